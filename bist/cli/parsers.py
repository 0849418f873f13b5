"""`python -m X.train` and `python -m X.parse`, for either parser X."""

import logging
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import bist
from bist.cli import common
from bist.core.settings import PACKAGES, PRESETS
from bist.formats.files import STANDARD_STREAM
from bist.formats.modelfile import DEFAULT_MODELS
from bist.parsing.reading import sources_of

logger = logging.getLogger(__name__)

_LARGE_BYTES = 5_000_000


def train(parser: str) -> None:
    arguments = common.Arguments(
        prog=f"python -m {PACKAGES[parser]}.train",
        description=f"Train the {parser} parser. The defaults are the paper's.",
    )
    add = arguments.add_argument
    add("--train", required=True, **common.FILES, help="treebanks, or the folders of UD's")
    add("--dev", **common.FILES, help="keep the epoch that is best here (default: the last)")
    add("--outdir", required=True, metavar="DIR", help="for model.bist and metrics.jsonl")
    add("--preset", choices=PRESETS, default="paper", help="full gives all columns; flags win")
    add("--init", metavar="MODEL", help="adapt this trained model instead of starting at random")
    add("--resume", action="store_true", help="go on from the last finished epoch in --outdir")
    add("--overwrite", action="store_true", help="replace the model in --outdir")
    common.add_encoding(arguments)
    common.add_max_words(arguments)
    add = arguments.add_argument_group("further data").add_argument
    add("--extrn", metavar="VECTORS", help="pretrained vectors, as GloVe or word2vec text")
    add("--lexicon", **common.FILES, help="a table of form, lemma and UPOS, or one of UniMorph's")
    add("--silver", **common.FILES, help="model-labelled CoNLL-U")
    add("--contextual", metavar="NAME", help="also read this Hugging Face model, or a folder")
    common.add_transformer_device(arguments)
    common.add_settings(arguments, parser)
    common.add_device(arguments)
    given = arguments.parse_args()

    common.start_dynet(given)
    bist.train(parser, **{k: v for k, v in vars(given).items() if not k.startswith("dynet_")})


def parse(parser: str) -> None:
    arguments = common.Arguments(
        prog=f"python -m {PACKAGES[parser]}.parse",
        description="Parse a file, and write it as CoNLL with its analysis.",
    )
    add = arguments.add_argument
    add(
        "files",
        nargs="*",
        default=[STANDARD_STREAM],
        metavar="FILE",
        help="or folders; default: stdin",
    )
    add(
        "--model",
        default=DEFAULT_MODELS[parser],
        help="a file, en, en-transition or ud (default: %(default)s)",
    )
    common.add_output(arguments)
    add("--jobs", type=int, default=1, metavar="N", help="processes; the output is the same")
    common.add_parsing_options(arguments)
    common.add_model_options(arguments)
    common.add_device(arguments)
    given = arguments.parse_intermixed_args()

    options = asdict(common.parsing_options(given))
    common.start_dynet(given)
    model = bist.load(
        given.model,
        gpu=given.dynet_gpu,
        engine=given.engine,
        contextual=given.contextual,
        device=given.device,
    )
    is_slower = given.engine == "dynet" and not given.dynet_gpu and find_spec("onnxruntime")
    if (
        is_slower
        and _size(given.files) > _LARGE_BYTES
        and not model._model.analyser.settings.as_written
    ):
        logger.info("note: --engine onnx-int8 would be faster on this much text")
    model.parse_file(given.files, given.output, jobs=given.jobs, **options)


def _size(files: list[str]) -> int:
    paths = (Path(str(source.file)) for source in sources_of(files))
    return sum(path.stat().st_size for path in paths if path.is_file())
