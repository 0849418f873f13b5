"""The one store of finished work: parsed windows on disk, named by all that decides them."""

import gzip
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, starmap
from pathlib import Path

from bist.formats.conll import with_provenance
from bist.formats.files import File
from bist.formats.output import atomic_output, write_text
from bist.formats.table import write_as
from bist.parsing.models import ModelSource
from bist.parsing.options import Options
from bist.parsing.pipeline import ItemText, sentences_in, write_window
from bist.parsing.running import Runner
from bist.parsing.summary import Summary
from bist.parsing.windows import Window

WindowPart = tuple[list[ItemText], Summary]


def digest_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode(errors="surrogatepass")).hexdigest()[:24]


def recipe_of(model: ModelSource | None) -> tuple[str, str] | None:
    """Where a model lies, and its transformer, changes nothing."""
    return model and (model.checksum, model.runtime.engine)


class Parts:
    def __init__(self, folder: Path, options: Options, with_spans: bool = False) -> None:
        self._folder, self._recipe = folder, (options.changed(), with_spans)
        self._step = partial(write_window, options, with_spans)

    def work(self, runner: Runner, window: Window) -> Callable[[], WindowPart]:
        """What gives the window's part: the disk, or else the runner, and then it is stored."""
        choices = [(recipe_of(model), language) for model, language in window.choices]
        path = self._folder / f"{digest_of(self._recipe, window.items, choices)}.json.gz"
        if path.exists():
            return partial(_read, path)
        return partial(_write, path, runner.submit(partial(self._step, window)))


def _read(path: Path) -> WindowPart:
    texts, summary = json.loads(gzip.decompress(path.read_bytes()))
    counters = {name: Counter(own) for name, own in summary.items() if isinstance(own, dict)}
    return [ItemText(*text) for text in texts], Summary(**summary | counters)


def _write(path: Path, result: Callable[[], WindowPart]) -> WindowPart:
    texts, summary = result()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_output(path) as stream:
        stream.write(gzip.compress(json.dumps([texts, vars(summary)]).encode(), 1))
    return texts, summary


def write_parts(
    output: File, parts: Iterable[tuple[Window, WindowPart]], kind: str, options: Options
) -> Summary:
    """As CoNLL or as a table."""
    total = Summary()

    def counted() -> Iterator[tuple[Window, list[ItemText]]]:
        for window, (texts, summary) in parts:
            total.add(summary)
            yield window, texts

    if kind == "conll":
        runs = (
            run for _, texts in counted() for run in groupby(texts, lambda text: text.provenance)
        )
        joined = ((provenance, "".join(own.text for own in texts)) for provenance, texts in runs)
        write_text(output, with_provenance(joined), options.encoding)
    else:
        sentences = chain.from_iterable(starmap(sentences_in, counted()))
        write_as(output, sentences, kind, options.encoding, options.keep_fields)
    return total
