"""What comes of a window, and writing the results of all windows to one output."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bist.core.sentence import Sentence
from bist.formats.conll import ConllText, with_provenance
from bist.formats.files import File
from bist.formats.output import write_text
from bist.formats.table import write_as
from bist.parsing.options import Options
from bist.parsing.summary import Summary


class Result(NamedTuple):
    """It holds either the sentences, or their text if the output is CoNLL."""

    summary: Summary
    sentences: Sequence[list[Sentence]] = ()  # those of each segment
    conll: Sequence[ConllText] = ()


def write_results(
    output: File, results: Iterable[Result], output_format: str, options: Options
) -> Summary:
    """Write each result as soon as it comes, and return the sum of their summaries."""
    total = Summary()

    def counted() -> Iterator[Result]:
        for result in results:
            total.add(result.summary)
            yield result

    if output_format == "conll":
        texts = (text for result in counted() for text in result.conll)
        write_text(output, with_provenance(texts), options.encoding)
    else:
        by_segment = (sentences for result in counted() for sentences in result.sentences)
        sentences = (sentence for sentences in by_segment for sentence in sentences)
        write_as(output, sentences, output_format, options.encoding, options.keep_fields)
    return total
