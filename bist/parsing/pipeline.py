"""The pipeline from segments of input to analysed sentences.

`parse` runs all of it. `parse-corpus` and the server share their workers among many inputs, so
they call its two halves themselves: `windows_of` where the input is, and `annotate` in a worker.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain, groupby

from bist.core.errors import BistError, error_at
from bist.formats.conll import ConllText
from bist.formats.segment import Pause, Segment
from bist.parsing.choosing import Chooser
from bist.parsing.options import Options
from bist.parsing.pauses import rejoin_after_abbreviations
from bist.parsing.results import Result
from bist.parsing.running import Runner, results_of
from bist.parsing.stages import analyse_window
from bist.parsing.summary import Summary
from bist.parsing.tokenising import tokenise_window
from bist.parsing.windows import FOR_A_STREAM, Window, WindowSizes, cut_windows

Step = Callable[[Options, Window], Result]  # `annotate` or `annotate_as_conll`


def parse(
    segments: Iterable[Segment | Pause],
    chooser: Chooser,
    runner: Runner,
    step: Step,
    sizes: WindowSizes = FOR_A_STREAM,
) -> Iterator[tuple[Window, Result]]:
    """Yield each window with its result, in the input's order."""
    windows = windows_of(segments, chooser, sizes)
    return results_of(runner, partial(step, chooser.options), windows)


def windows_of(
    segments: Iterable[Segment | Pause], chooser: Chooser, sizes: WindowSizes = FOR_A_STREAM
) -> Iterator[Window | Pause]:
    """Give each segment its model, and gather the segments into units of work."""
    segments = rejoin_after_abbreviations(segments, chooser)
    assigned = chooser.assign_models(segments)
    return cut_windows(assigned, sizes)


def annotate(options: Options, window: Window, only: Collection[str] | None = None) -> Result:
    """Find the window's sentences and words, and run its models' stages on them.

    By default all stages run, and the tagger keeps given cells. The server names the stages in
    `only`, and those overwrite their columns, as UDPipe's do.
    """
    summary = Summary()
    try:
        sentences = tokenise_window(window, options, summary)
        analyse_window(window, sentences, options, summary, only)
    except MemoryError:
        raise _out_of_memory(window) from None
    return Result(summary, sentences=sentences)


def annotate_as_conll(options: Options, window: Window) -> Result:
    """Annotate, and return CoNLL text, which is far cheaper to send to another process."""
    result = annotate(options, window)
    sentences = chain.from_iterable(result.sentences)
    conll = [
        ConllText("".join(sentence.to_conll() for sentence in run), provenance)
        for provenance, run in groupby(sentences, lambda sentence: sentence.provenance)
    ]
    return Result(result.summary, conll=conll)


def step_for(output_format: str) -> Step:
    return annotate_as_conll if output_format == "conll" else annotate


def _out_of_memory(window: Window) -> BistError:
    longest = max(window.segments, key=Segment.estimated_words)
    cause = "out of memory; this is the longest sentence nearby, and --max-words limits those"
    return error_at(longest.source, longest.line_in_file, cause)
