"""The commands that make a model from another, or tell of one."""

import json
from argparse import Namespace
from pathlib import Path

from bist.cli import common
from bist.cli.info import facts_of, format_facts, format_models, packaged_models
from bist.cli.parsers import add_word_files
from bist.core.settings import GRAPH, PACKAGES
from bist.formats.output import format_for, protect_inputs, write_text
from bist.training.distil import TEXT_OPTIONS, WORDS, distil
from bist.training.folder import METRICS
from bist.viz.curves import curves_svg


def _models(given: Namespace) -> None:
    facts = packaged_models()
    common.show(json.dumps(facts) + "\n" if given.json else format_models(facts))


def _info(given: Namespace) -> None:
    facts = facts_of(given.model)
    common.show(json.dumps(facts) + "\n" if given.json else format_facts(facts))


def _curves(given: Namespace) -> None:
    protect_inputs(given.output, [*given.folders, *(Path(f, METRICS) for f in given.folders)])
    format_for(given.output, None, ["svg"])
    write_text(given.output, [curves_svg(given.folders, METRICS)])


def _distil(given: Namespace) -> None:
    distil(**{name: value for name, value in vars(given).items() if name != "function"})


def add_commands(command: common.AddCommand) -> None:
    models = command("models", _models, "list the packaged models, with their languages")
    info = command("info", _info, "show a model's settings, sizes, data and scores")
    info.add_argument("model", metavar="MODEL", help="a file, or a packaged model")
    for arguments in models, info:
        arguments.add_argument("--json", action="store_true", help="print JSON")

    curves = command("curves", _curves, "draw learning curves as SVG")
    curves.add_argument("folders", nargs="+", metavar="DIR", help="the --outdir of a training run")
    common.add_output(curves)

    student = command("distil", _distil, "make a small, fast model from a slow one and plain text")
    add = student.add_argument
    add("--teacher", required=True, metavar="MODEL", help="such as ud")
    add("--text", required=True, **common.FILES, help="files or folders, of text or documents")
    add("--outdir", required=True, metavar="DIR", help="for model.bist; the same call resumes")
    add("--words", type=int, default=WORDS, metavar="N", help="to label (default: %(default)s)")
    add("--parser", choices=PACKAGES, default=GRAPH, help="the student (default: %(default)s)")
    add("--train", **common.FILES, help="gold data to learn from too")
    add("--dev", **common.FILES, help="gold data to choose on (default: held-out labels)")
    add_word_files(add)
    add("--init", metavar="MODEL", help="for the student to go on from")
    add("--jobs", type=int, default=1, metavar="N", help="processes that label")
    common.add_parsing_options(student, only=TEXT_OPTIONS)
    common.add_model_options(student)
    common.add_settings(student, None)
