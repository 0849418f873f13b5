"""Finished windows on disk, so that an interrupted run can go on.

A result's file is named by all that decides the result, so a stale one is never read.
"""

import gzip
import hashlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bist.core.sentence import Sentence
from bist.formats.conll import ConllText
from bist.formats.output import atomic_output
from bist.formats.segment import Segment
from bist.parsing.models import ModelSource
from bist.parsing.options import Options
from bist.parsing.pipeline import Step
from bist.parsing.results import Result
from bist.parsing.running import Runner, Work
from bist.parsing.summary import Summary
from bist.parsing.windows import Window


def digest_of(*facts: object) -> str:
    """A short name that changes if any of the facts does."""
    return hashlib.sha256(repr(facts).encode(errors="surrogatepass")).hexdigest()[:24]


def recipe_of(model: ModelSource | None) -> tuple[str, str] | None:
    """The facts that decide a model's results: its contents and its engine, but not its path."""
    return (model.checksum, model.runtime.engine) if model else None


class ResultStore:
    def __init__(self, folder: Path, options: Options, step: Step) -> None:
        self._folder = folder
        self._step = partial(step, options)
        self._recipe = options.changed(), step.__name__

    def submit(self, runner: Runner, window: Window) -> Work[Result]:
        """As `runner.submit`; but a stored result is only read, and a new one is stored."""
        choices = [(recipe_of(model), language) for model, language in window.choices]
        path = self._folder / f"{digest_of(self._recipe, window.segments, choices)}.json.gz"
        if path.exists():
            return partial(_read, path, window)
        return partial(_write, path, runner.submit(partial(self._step, window)))


def _write(path: Path, wait_for_result: Callable[[], Result]) -> Result:
    result = wait_for_result()
    content = {
        "summary": result.summary.to_json(),
        "sentences": [list(map(_sentence_to_json, sentences)) for sentences in result.sentences],
        "conll": result.conll,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_output(path) as stream:
        stream.write(gzip.compress(json.dumps(content).encode(), compresslevel=1))
    return result


def _read(path: Path, window: Window) -> Result:
    content = json.loads(gzip.decompress(path.read_bytes()))
    # A result that is CoNLL text has no sentences at all, so the lists may differ in length.
    sentences = [
        [_sentence_from_json(stored, segment) for stored in of_segment]
        for segment, of_segment in zip(window.segments, content["sentences"], strict=False)
    ]
    conll = [ConllText(*text) for text in content["conll"]]
    return Result(Summary.from_json(content["summary"]), sentences, conll)


def _sentence_to_json(sentence: Sentence) -> dict[str, Any]:
    """The rest is restored from the segment, since JSON cannot hold every field of a document."""
    return {
        "rows": sentence.rows,
        "other_lines": sentence.other_lines,
        "spans": sentence.spans,
        "provenance": sentence.provenance,
    }


def _sentence_from_json(stored: dict[str, Any], segment: Segment) -> Sentence:
    return Sentence(
        stored["rows"],
        list(map(tuple, stored["other_lines"])),
        segment.source,
        segment.line_in_file,
        segment.layout,
        spans=list(map(tuple, stored["spans"])),
        document=segment.document if segment.is_text else None,  # CoNLL's comments name theirs
        provenance=stored["provenance"],
    )
