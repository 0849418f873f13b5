"""`train` and `parse`: as commands of `bist`, and as the paper's programs `X.train` and `X.parse`.

The paper's programs name their `parser`, and have the paper's defaults and DyNet.
"""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict

import bist
from bist.cli import common
from bist.core.settings import GRAPH, PACKAGES
from bist.formats.files import STANDARD_STREAM
from bist.parsing.models import AUTO, DEFAULT_MODELS, read_model
from bist.training.settings import PRESETS


def train(parser: str) -> None:
    purpose = f"Train the {parser} parser. The defaults are the paper's."
    arguments = common.Arguments(prog=f"python -m {PACKAGES[parser]}.train", description=purpose)
    _add_training(arguments, parser)
    _train(arguments.parse_args(namespace=Namespace(parser=parser)))


def parse(parser: str) -> None:
    purpose = "Parse files, and write them with their analysis."
    arguments = common.Arguments(prog=f"python -m {PACKAGES[parser]}.parse", description=purpose)
    _add_parsing(arguments, parser)
    _parse(arguments.parse_intermixed_args())


def add_commands(command: common.AddCommand) -> None:
    _add_parsing(command("parse", _parse, "give text its lemmas, tags and trees"), None)
    _add_training(command("train", _train, "train a model on a treebank"), None)


def add_word_files(add: Callable[..., object]) -> None:
    add(
        "--related",
        **common.FILES,
        help="treebanks of other conventions, which teach only the network",
    )
    add("--lexicon", **common.FILES, help="a table of form, lemma and UPOS, or one of UniMorph's")
    add(
        "--word-list",
        **common.FILES,
        help="for the splitter: abbreviations, or words without spaces",
    )
    add("--extrn", metavar="VECTORS", help="pretrained vectors, as GloVe or word2vec text")


def _add_training(arguments: common.Arguments, parser: str | None) -> None:
    add, preset = arguments.add_argument, "paper" if parser else "full"
    add("--train", required=True, **common.FILES, help="treebanks, or the folders of UD's")
    add("--dev", **common.FILES, help="keep the epoch that is best here (default: the last)")
    add("--outdir", required=True, metavar="DIR", help="for model.bist and metrics.jsonl")
    if not parser:
        add("--parser", choices=PACKAGES, help="default: graph, or that of --init")
    add(
        "--preset",
        choices=PRESETS,
        default="paper" if parser else None,
        help=f"full gives all columns; flags win (default: {preset})",
    )
    add("--init", metavar="MODEL", help="adapt this trained model instead of starting at random")
    add("--resume", action="store_true", help="go on from the last finished epoch in --outdir")
    add("--overwrite", action="store_true", help="replace the model in --outdir")
    common.add_encoding(arguments)
    common.add_max_words(arguments)
    add = arguments.add_argument_group("further data").add_argument
    add_word_files(add)
    add("--silver", **common.FILES, help="model-labelled CoNLL-U")
    add("--contextual", metavar="NAME", help="also read this Hugging Face model, or a folder")
    common.add_transformer_device(arguments)
    common.add_settings(arguments, parser)
    common.add_device(arguments)


def _train(given: Namespace) -> None:
    """A model to adapt brings its own parser and settings."""
    common.start_dynet(given)
    flags = {k: v for k, v in vars(given).items() if not k.startswith(("dynet_", "function"))}
    flags["parser"] = given.parser or (read_model(given.init).shape.parser if given.init else GRAPH)
    flags["preset"] = given.preset or ("paper" if given.init else "full")
    bist.train(**flags)


def _add_parsing(arguments: common.Arguments, parser: str | None) -> None:
    add = arguments.add_argument
    add(
        "files",
        nargs="*",
        default=[STANDARD_STREAM],
        metavar="FILE",
        help="or folders; default: stdin",
    )
    meaning = "a file, a packaged model, or auto, which goes by the language (default: %(default)s)"
    add("--model", default=DEFAULT_MODELS[parser] if parser else AUTO, help=meaning)
    common.add_output(arguments)
    meaning = (
        f"processes; the output is the same (default: {1 if parser else 'all cores, if it pays'})"
    )
    add("--jobs", type=int, default=1 if parser else None, metavar="N", help=meaning)
    common.add_parsing_options(arguments)
    common.add_model_options(arguments, "dynet" if parser else None)
    common.add_device(arguments)


def _parse(given: Namespace) -> None:
    options = asdict(common.parsing_options(given))
    common.start_dynet(given)
    how = {name: getattr(given, name) for name in ("engine", "contextual", "device")}
    model, jobs = bist.load(given.model, gpu=given.dynet_gpu, **how), given.jobs
    has_card = given.dynet_gpu or given.device != "cpu"
    model.parse_file(
        given.files, given.output, jobs=1 if has_card and jobs is None else jobs, **options
    )
