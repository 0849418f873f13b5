"""Beyond the paper: a small, fast student of a slow teacher, from text that nobody annotated."""

import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.formats.conll import write_conll
from bist.formats.files import FilePath, checksum
from bist.formats.modelfile import model_path, read_model
from bist.formats.output import atomic_output, protect_inputs
from bist.parsing.models import ModelSource
from bist.parsing.options import Options, check_jobs
from bist.training.choices import chosen_settings
from bist.training.folder import MODEL
from bist.training.inputs import Files, Inputs, listed
from bist.training.labelling import Texts, first_words, label
from bist.training.run import train_from
from bist.training.treebank import read_treebank

logger = logging.getLogger(__name__)

WORDS = 1_000_000
TEXT_OPTIONS = "input_format language encoding text_field id_field line_breaks skip_invalid".split()
AGREEMENT = "agreement with the teacher, on labelled text that was held out"

_HELD_OUT, _FEWEST_WORDS = 20_000, 200
_IN_MEMORY = 250_000  # words that stand in for a treebank; they give the tags and the dictionary


def distil(
    teacher: FilePath,
    text: Files,
    outdir: FilePath,
    *,
    parser: str = "graph",
    words: int = WORDS,
    train: Files = (),
    dev: Files = (),
    lexicon: Files = (),
    extrn: FilePath | None = None,
    init: FilePath | None = None,
    jobs: int = 1,
    engine: str = "dynet",
    contextual: FilePath | None = None,
    device: str = "cpu",
    **settings: Any,
) -> Path:
    """Label `text`, train a `full` student, and return its path. The same call resumes.

    `settings` are the student's, and the options for reading text.
    """
    options = Options(**{name: settings.pop(name) for name in TEXT_OPTIONS if name in settings})
    if options.input_format == "conll" or not listed(text):
        raise BistError(
            "--text takes text; give CoNLL-U that is labelled already to train --silver"
        )
    if words < _FEWEST_WORDS:
        raise BistError(f"--words must be at least {_FEWEST_WORDS}")
    check_jobs(jobs)
    initial = read_model(model_path(init)) if init else None
    chosen_settings(parser, "full", initial, settings)  # all is refused before the labelling
    inputs = Inputs(listed(train), listed(dev), extrn, init, lexicon=listed(lexicon))
    inputs = replace(inputs, encoding=options.encoding).with_folders_opened()
    for path in (*inputs.train, *inputs.dev):
        sum(1 for _ in read_treebank(path, inputs, [], settings.get("partial", False)))
    files = (
        inputs.train,
        inputs.dev,
        inputs.lexicon,
        listed(extrn),
        [model_path(init)] if init else [],
    )
    given = [list(map(checksum, own)) for own in files]
    source, result = ModelSource.of(teacher, engine, False, contextual, device), Path(outdir, MODEL)
    protect_inputs(result, [model_path(teacher), *files[-1]])
    if result.exists() and "teacher" not in read_model(result).training:
        raise BistError(f"{outdir} already holds a model that distil did not make")
    model = read_model(model_path(teacher)).for_parsing()
    texts = Texts(listed(text), options, model.settings)
    options.check(model, {options.format_of(file, "text") for file in listed(text)}, set())
    labelled = label(source, texts, options, words, Path(outdir, "labels"), jobs)

    # Each student has a folder, so that its run resumes and another one's starts afresh.
    key = json.dumps([words, given, settings], sort_keys=True, default=str)
    folder = Path(outdir, f"{parser}-{hashlib.sha256(key.encode()).hexdigest()[:8]}")
    remarks = {"teacher": f"{Path(source.name).name} (SHA-256 {source.checksum[:16]})"}
    remarks["model_labelled"] = ", ".join(
        ["silver", *["train"] * (not inputs.train), *["dev"] * (not inputs.dev)]
    )
    if not inputs.dev:
        remarks["dev_scores_are"] = AGREEMENT
        logger.info("without --dev, the scores below are no accuracy, but %s", AGREEMENT)
    inputs = _with_labels(inputs, labelled, min(words, texts.characters // 6), folder / "data")
    student = train_from(inputs, parser, folder, "full", settings, resume=True, remarks=remarks)
    with atomic_output(result) as stream:
        stream.write(student.read_bytes())
    scores = read_model(result).training
    meaning = AGREEMENT if "dev_scores_are" in remarks else "on dev"
    logger.info("%s: UAS %.2f, LAS %.2f %s", result, scores["dev_uas"], scores["dev_las"], meaning)
    return result


def _with_labels(inputs: Inputs, labelled: Iterator[Sentence], words: int, folder: Path) -> Inputs:
    """Where there is no gold data, labelled text takes its place."""
    sizes = {"dev": min(_HELD_OUT, words // 10), "train": _IN_MEMORY, "silver": 1 << 60}
    folder.mkdir(parents=True, exist_ok=True)
    for role, size in sizes.items():
        if getattr(inputs, role):
            continue
        if first := next(labelled, None):
            path = folder / f"labelled-{role}.conllu.gz"
            write_conll(path, first_words(chain([first], labelled), size), inputs.encoding)
            inputs = replace(inputs, **{role: [path]})  # type: ignore[arg-type]
        elif role != "silver":
            raise BistError("--text holds too few sentences to learn from")
    return inputs
