"""Beyond the paper: a small, fast student of a slow teacher, from text that nobody annotated."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from bist.contextual.record import TransformerRecord
from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.core.settings import Setting
from bist.formats.conll import write_conll
from bist.formats.files import FilePath, checksum
from bist.formats.modelfile import write_model
from bist.formats.output import protect_inputs
from bist.languages.model_languages import stated_language
from bist.parsing.models import ModelSource, Runtime, model_path, read_model
from bist.parsing.options import FileOptions, Options, check_jobs
from bist.parsing.parts import digest_of, recipe_of
from bist.parsing.summary import warn
from bist.splitting.learned import with_commonest_features
from bist.training.choices import chosen_settings
from bist.training.files import Files, TrainingFiles, listed
from bist.training.folder import MODEL
from bist.training.labelling import Texts, count_forms, label
from bist.training.run import train_from
from bist.training.teacher_vectors import MOST_WORDS, write_vectors
from bist.training.treebank import first_words, read_treebank

logger = logging.getLogger(__name__)

WORDS = 1_000_000
TEXT_OPTIONS = (
    "input_format language encoding text_field id_field quotes line_breaks skip_invalid".split()
)
AGREEMENT = "agreement with the teacher, on labelled text that was held out"

_HELD_OUT, _FEWEST_WORDS = 20_000, 200
_IN_MEMORY = 250_000  # words that stand in for a treebank; they give the tags and the dictionary
_OFTEN = 5  # occurrences of a verb that show how the treebank treats it
_COUNTED = 3  # times the labelled words; from so much text come the words that get a vector
# With the teacher's vectors, a student needs fewer numbers of its own, and so it stays small.
_ROWS = 42_000  # for those vectors and its splitter's features together
_BESIDE_VECTORS: dict[str, Setting] = {
    "word_dim": 40,
    "word_limit": 12_000,
    "affix_dim": 48,
    "dropout": 0.2,
    "tune_vectors": False,
    "extrn_limit": MOST_WORDS,
}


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
    related: Files = (),
    word_list: Files = (),
    extrn: FilePath | None = None,
    init: FilePath | None = None,
    jobs: int = 1,
    engine: str | None = None,
    contextual: FilePath | None = None,
    device: str = "cpu",
    **settings: Setting,
) -> Path:
    """Label `text`, train a `full` student, and return its path. The same call resumes.

    `settings` are the student's, and the options for reading text.
    """
    options = Options.among(
        FileOptions, {n: settings.pop(n) for n in TEXT_OPTIONS if n in settings}
    )
    if words < _FEWEST_WORDS or not listed(text):
        raise BistError(f"a student needs text, and --words must be at least {_FEWEST_WORDS}")
    check_jobs(jobs)
    # All is refused before the labelling.
    chosen_settings(parser, "full", read_model(init) if init else None, settings)
    further = listed(lexicon), listed(related), listed(word_list)
    files = TrainingFiles(listed(train), listed(dev), extrn, init, (), *further, options.encoding)
    files = files.with_folders_opened()
    gold_forms, verbs = Counter[str](), Counter[tuple[str, str]]()
    for path in (*files.train, *files.dev, *files.related):
        for sentence in read_treebank(path, files, [], bool(settings.get("partial"))):
            gold_forms.update(() if path in files.dev else sentence.forms)
            if path in files.train:
                verbs.update((w.lemma, w.upos) for w in sentence if w.upos in ("AUX", "VERB"))
    read = files.train, files.dev, *further, listed(extrn), list(map(model_path, listed(init)))
    source = ModelSource.of(teacher, Runtime.of(engine, False, contextual, device))
    result = Path(outdir, MODEL)
    protect_inputs(result, [model_path(teacher), *read[-1]])
    if result.exists() and "teacher" not in read_model(result).training:
        raise BistError(f"{outdir} already holds a model that distil did not make")
    warn(options.check(source.read()), set())
    lends_vectors = source.read().has(TransformerRecord) and not (extrn or init)
    settings = (_BESIDE_VECTORS if lends_vectors else {}) | settings
    texts = Texts(listed(text), options, outdir)

    # Each student has a folder, so that its run resumes and another one's starts afresh.
    recipe = recipe_of(source), texts.checksum, options.changed(), words, sorted(settings.items())
    folder = Path(
        outdir, f"{parser}-{digest_of(recipe, [list(map(checksum, own)) for own in read])[:8]}"
    )
    remarks = {"teacher": f"{Path(source.name).name} (SHA-256 {source.checksum[:16]})"}
    lacking = [role for role in ("train", "dev") if not getattr(files, role)]
    remarks["model_labelled"] = ", ".join(["silver", *lacking])
    if not files.dev:
        remarks["dev_scores_are"] = AGREEMENT
        logger.info("without --dev, the scores below are no accuracy, but %s", AGREEMENT)
    with closing(label(source, texts, options, words, Path(outdir, "labels"), jobs)) as labelled:
        fitting = _without_other_auxiliaries(labelled, verbs)
        files = _with_labels(files, fitting, min(words, texts.characters // 6), folder / "data")
    if lends_vectors:
        files = replace(files, extrn=(vectors := folder / "data" / "teacher.vec"))
        if not vectors.exists():
            counts = count_forms(source, texts, options, _COUNTED * words) | gold_forms
            write_vectors(vectors, source, counts, stated_language(options.language))
    student = train_from(
        files, parser, folder, "full", settings, Runtime("dynet"), True, remarks=remarks
    )
    model = read_model(student)
    if lends_vectors and model.splitter_arrays():
        model = with_commonest_features(model, _ROWS - len(model.vocabulary.vector_words))
    write_model(result, model, compact=True)
    scores = model.training
    meaning = AGREEMENT if "dev_scores_are" in remarks else "on dev"
    logger.info("%s: UAS %.2f, LAS %.2f %s", result, scores["dev_uas"], scores["dev_las"], meaning)
    return result


def _without_other_auxiliaries(
    labelled: Iterator[Sentence], verbs: Counter[tuple[str, str]]
) -> Iterator[Sentence]:
    """A teacher may take for an auxiliary what is a full verb in the treebank, as Dutch willen.
    `verbs` counts the treebank's lemmas with their tags."""
    full = {verb for verb, _ in verbs if verbs[verb, "VERB"] >= _OFTEN and not verbs[verb, "AUX"]}
    return (s for s in labelled if not any(w.upos == "AUX" and w.lemma in full for w in s))


def _with_labels(
    files: TrainingFiles, labelled: Iterator[Sentence], words: int, folder: Path
) -> TrainingFiles:
    """Where there is no gold data, labelled text takes its place."""
    sizes = {"dev": min(_HELD_OUT, words // 10), "train": _IN_MEMORY, "silver": 1 << 60}
    folder.mkdir(parents=True, exist_ok=True)
    for role, size in sizes.items():
        if getattr(files, role):
            continue
        if first := next(labelled, None):
            path = folder / f"labelled-{role}.conllu.gz"
            write_conll(path, first_words(chain([first], labelled), size), files.encoding)
            files = replace(files, **{role: [path]})  # type: ignore[arg-type]
        elif role != "silver":
            raise BistError("--text holds too few sentences to learn from")
    return files
