"""`python -m barchybrid` and `python -m bmstparser`: the original's flags and output files."""

import logging
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bist
from bist.cli import common
from bist.core.settings import GRAPH, PACKAGES, TRANSITION, flag
from bist.evaluation.scores import format_scores
from bist.formats.files import COMPRESSIONS
from bist.formats.modelfile import write_model
from bist.formats.output import locked_folder, protect_inputs, write_text
from bist.parsing.models import Runtime
from bist.training.files import TrainingFiles, listed
from bist.training.folder import described
from bist.training.history import Record
from bist.training.run import prepare
from bist.training.settings import Settings

if TYPE_CHECKING:
    from bist.training.loop import Epoch

logger = logging.getLogger(__name__)

_MODEL_NAMES = {GRAPH: "neuralfirstorder.model", TRANSITION: "barchybrid.model"}
_IGNORED_RATE = 0.1
# The original's names for some settings.
_ORIGINAL_FLAGS = {
    "word_dim": "--wembedding",
    "tag_dim": "--pembedding",
    "lstm_dim": "--lstmdims",
    "lstm_layers": "--lstmlayers",
    "stack_items": "--k",
    "seed": "--dynet-seed",
    "bilstm": "--disableblstm",
    "labels": "--disablelabels",
    "exploration": "--disableoracle",
    "cost_augmentation": "--disablecostaug",
}


def main(parser: str) -> None:
    package = PACKAGES[parser]
    arguments = common.Arguments(
        prog=f"python -m {package}",
        description=f"The original's command line. See also {package}.train and {package}.parse.",
    )
    add = arguments.add_argument
    add("--train", metavar="FILE")
    add("--dev", metavar="FILE")
    add("--test", metavar="FILE", help="the file that --predict parses")
    add("--extrn", metavar="VECTORS", help="needless with --predict")
    add("--outdir", type=Path, default=Path("results"), metavar="DIR")
    add("--model", default=_MODEL_NAMES[parser], help="training adds each epoch's number")
    add("--predict", action="store_true", help="parse instead of training")
    add("--bibi-lstm", action="store_true", help="needless: the BiLSTM is always the paper's")
    add("--rembedding", metavar="N", help="needless")
    add("--params", metavar="FILE", help="needless: the model is one file")
    if parser == TRANSITION:
        add("--usehead", action="store_true", help="features: the items' own vectors")
        add("--userlmost", action="store_true", help="features: their outermost children")
        add("--userl", action="store_true", help="features: their outermost descendants")
    common.add_encoding(arguments)
    common.add_max_words(arguments)
    common.add_device(arguments)
    common.add_settings(arguments, parser, _ORIGINAL_FLAGS)
    given = arguments.parse_args()
    if not (given.test if given.predict else given.train):
        arguments.error("give --train FILE, or --predict with --test FILE")

    common.start_dynet(given)
    if given.predict:
        _predict(given)
    else:
        _train(parser, given)


def _settings(given: Namespace) -> dict[str, Any]:
    flags = vars(given)
    settings = {f.name: flags[f.name] for f in fields(Settings) if f.name in flags}
    if settings.get("learning_rate") == _IGNORED_RATE:
        del settings["learning_rate"]
        logger.warning("--lr 0.1 is ignored, as in the original; using %s", Settings.learning_rate)
    if "patience" in settings:
        raise bist.BistError("--patience belongs to the .train command, which keeps the best model")
    own, children, descendants = (flags.get(name) for name in ("usehead", "userlmost", "userl"))
    if own or children or descendants:
        features = "extended" if children or descendants else "simple"
        chosen = {
            "features": features,
            "own_vectors": own,
            "descendants": descendants and not children,
        }
        for name, value in chosen.items():
            if settings.get(name, value) != value:
                logger.warning(
                    "%s has no effect with --usehead, --userlmost or --userl", flag(name)
                )
        if children and descendants:
            logger.warning("--userl has no effect with --userlmost")
        settings |= chosen
    return settings


class _EpochFiles:
    """A model for every epoch, with its parse of dev and that one's scores."""

    def __init__(self, given: Namespace) -> None:
        self._given = given

    def keep(self, epoch: "Epoch", about: dict[str, Any], history: list[Record]) -> None:
        given = self._given
        path = given.outdir / f"{Path(given.model).name}{epoch.number}"
        write_model(path, described(epoch.model, about, history[-1]))
        if epoch.dev:
            parse = given.outdir / f"dev_epoch_{epoch.number}{_flavour(given.dev)[0]}"
            protect_inputs(parse, [given.train, given.dev])
            bist.write_conll(parse, epoch.dev.parse, given.encoding)
            write_text(f"{parse}.txt", [format_scores(epoch.dev.scores, per_label=True)])


def _train(parser: str, given: Namespace) -> None:
    settings = _settings(given)
    if given.dev:
        settings.setdefault("convention", _flavour(given.dev)[1])
    files = TrainingFiles(
        [given.train],
        listed(given.dev),
        given.extrn,
        encoding=given.encoding,
        max_words=given.max_words,
    )
    with locked_folder(given.outdir):
        data = prepare(parser, "paper", settings, files, Runtime("dynet"))
        from bist.training.epochs import first_epoch, run_epochs  # which load DyNet

        run_epochs(data, first_epoch(data, given.outdir), _EpochFiles(given))


def _predict(given: Namespace) -> None:
    suffix, convention = _flavour(given.test)
    if idle := [
        flag(f.name) for f in fields(Settings) if f.name in given and f.name != "convention"
    ]:
        logger.warning("with --predict, the model decides: %s", ", ".join(idle))
    model = bist.load(given.model, gpu=given.dynet_gpu, engine="dynet")
    given.outdir.mkdir(parents=True, exist_ok=True)
    parse = given.outdir / f"test_pred{suffix}"
    protect_inputs(parse, [given.test])  # it is still to be scored
    model.parse_file(
        given.test, parse, input_format="conll", encoding=given.encoding, max_words=given.max_words
    )
    try:
        convention = vars(given).get("convention", convention)
        scores = bist.evaluate(given.test, parse, convention, given.encoding)
    except bist.BistError as error:
        Path(f"{parse}.txt").unlink(missing_ok=True)  # it would be of an earlier parse
        logger.warning("parsed, but not scored: %s", error)
    else:
        write_text(f"{parse}.txt", [format_scores(scores, per_label=True)])
        logger.info("test UAS %.2f LAS %.2f", scores.uas, scores.las)


def _flavour(name: str) -> tuple[str, str]:
    """The output's suffix and the convention: the original picks its scorer by the file's name."""
    suffixes = [suffix for suffix in Path(name.lower()).suffixes if suffix not in COMPRESSIONS]
    return (".conllu", "ud") if suffixes[-1:] == [".conllu"] else (".conll", "conllx")
