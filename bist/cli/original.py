"""`python -m barchybrid` and `python -m bmstparser`: the original's flags and output files."""

import logging
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import bist
from bist.cli import common
from bist.evaluation import format_scores
from bist.files import COMPRESSIONS, write_text
from bist.modelfile import write_model
from bist.runs import describe_data, record
from bist.settings import GRAPH, PACKAGES, TRANSITION, Settings

logger = logging.getLogger(__name__)

_MODEL_NAMES = {GRAPH: "neuralfirstorder.model", TRANSITION: "barchybrid.model"}
_IGNORED_RATE = 0.1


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
    common.add_settings(arguments, parser)
    given = arguments.parse_args()
    if not (given.test if given.predict else given.train):
        arguments.error("give --train FILE, or --predict with --test FILE")

    common.start_dynet(given)
    if given.predict:
        _predict(given)
    else:
        _train(given, Settings(parser=parser, **_settings(given)))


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
        settings["features"] = "extended" if children or descendants else "simple"
        settings |= {"own_vectors": own, "descendants": descendants and not children}
    return settings


def _train(given: Namespace, settings: Settings) -> None:
    from bist.training import Trainer  # these load DyNet, which --help must not
    from bist.treebank import read_training_data

    if given.dev and "convention" not in given:
        settings = replace(settings, convention=_flavour(given.dev)[1])
    files = [given.train], given.dev, given.extrn, None
    data = read_training_data(settings, *files, given.encoding, given.max_words)
    about = describe_data(*files, len(data.examples), given.encoding)
    given.outdir.mkdir(parents=True, exist_ok=True)
    for epoch in Trainer(data).epochs():
        path = given.outdir / f"{Path(given.model).name}{epoch.number}"
        write_model(path, replace(epoch.model, training=about | record(epoch)))
        if epoch.dev_scores:
            parse = given.outdir / f"dev_epoch_{epoch.number}{_flavour(given.dev)[0]}"
            bist.write_conll(parse, epoch.dev_parse, given.encoding)
            write_text(f"{parse}.txt", [format_scores(epoch.dev_scores, per_label=True)])


def _predict(given: Namespace) -> None:
    suffix, convention = _flavour(given.test)
    model = bist.load(given.model, gpu=given.dynet_gpu)
    given.outdir.mkdir(parents=True, exist_ok=True)
    parse = given.outdir / f"test_pred{suffix}"
    model.parse_file(given.test, parse, encoding=given.encoding, max_words=given.max_words)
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
