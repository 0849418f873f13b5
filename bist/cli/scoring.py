"""The commands that score a parse, or draw it."""

import json
import logging
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import bist
from bist.cli import common
from bist.core.errors import BistError
from bist.evaluation.comparison import compare_words
from bist.evaluation.full import format_full
from bist.evaluation.mistakes import format_report
from bist.evaluation.scores import CONVENTIONS, format_scores
from bist.evaluation.significance import compare
from bist.formats.files import STANDARD_STREAM, source_name
from bist.formats.output import format_for, protect_inputs, write_text
from bist.viz.mistakes import mistakes_page

logger = logging.getLogger(__name__)


def _evaluate(given: Namespace) -> None:
    if given.full:
        return _evaluate_full(given)
    scores = bist.evaluate(given.gold, given.system, given.convention, given.encoding)
    _note_given_tags(scores.upos)
    if given.json:
        record = {k: v for k, v in asdict(scores).items() if k != "labels" or given.per_label}
        common.show(json.dumps(record) + "\n")
    else:
        common.show(format_scores(scores, given.per_label))


def _evaluate_full(given: Namespace) -> None:
    if given.per_label or given.convention != "ud":
        logger.warning("--per-label and --convention have no effect with --full")
    scores = bist.evaluate_full(given.gold, given.system, given.encoding)
    _note_given_tags(scores["UPOS"].f1)
    record = {name: asdict(score) for name, score in scores.items()}
    common.show(json.dumps(record) + "\n" if given.json else format_full(scores))


def _note_given_tags(upos: float) -> None:
    if upos == 100:
        logger.info("note: every UPOS equals gold; a parse keeps given tags, unless it has --retag")


def _compare(given: Namespace) -> None:
    files = given.gold, given.a, given.b
    found = compare(*files, given.convention, given.encoding, given.samples, given.seed)
    if given.json:
        record = {metric: asdict(difference) for metric, difference in found.items()}
        common.show(json.dumps({"convention": given.convention, **record}) + "\n")
        return
    common.show(f"Paired bootstrap, {given.samples} samples, convention {given.convention}\n")
    for metric, d in found.items():
        common.show(
            f"{metric.upper()}  A {d.a:.2f}  B {d.b:.2f}  B - A {d.difference:+.2f}"
            f"  95% interval [{d.low:+.2f}, {d.high:+.2f}]  p = {d.p_value:.4f}\n"
        )


def _view(given: Namespace) -> None:
    names = "gold", "format", "limit", "encoding", "ids", "convention"
    bist.view(given.file, given.output, **{name: getattr(given, name) for name in names})


def _errors(given: Namespace) -> None:
    if given.json and given.format not in (None, "json"):
        raise BistError(f"--json cannot go with --format {given.format}")
    kind = format_for(
        given.output, "json" if given.json else given.format, ["text", "json", "html"]
    )
    protect_inputs(given.output, [given.gold, given.system])
    sides = given.gold, given.system, given.convention, given.encoding
    if kind == "html":
        title = f"Errors of {Path(source_name(given.system)).name}"
        write_text(given.output, mistakes_page(compare_words(*sides), given.convention, title))
    else:
        report = bist.analyse_errors(*sides)
        text = json.dumps(report) + "\n" if kind == "json" else format_report(report)
        write_text(given.output, [text])


def add_commands(command: common.AddCommand) -> None:
    evaluate = command("evaluate", _evaluate, "score a parse against gold trees")
    evaluate.add_argument("gold", metavar="GOLD")
    evaluate.add_argument("system", metavar="SYSTEM")
    evaluate.add_argument("--per-label", action="store_true", help="add a table of labels")
    meaning = "the CoNLL 2018 table, for which the words may differ"
    evaluate.add_argument("--full", action="store_true", help=meaning)

    bootstrap = command("compare", _compare, "test the difference between two parses")
    for name in "gold", "a", "b":
        bootstrap.add_argument(name, metavar=name.upper())
    bootstrap.add_argument("--samples", type=int, default=10_000, metavar="N")
    bootstrap.add_argument("--seed", type=int, default=1, metavar="N")

    view = command("view", _view, "draw trees as HTML or SVG")
    view.add_argument("file", nargs="?", default=STANDARD_STREAM, metavar="FILE")
    view.add_argument("--gold", metavar="FILE", help="mark the arcs that differ from these")
    view.add_argument("--format", choices=("html", "svg"), help="default: by --output, else html")
    view.add_argument("--limit", type=int, metavar="N", help="draw only the first N sentences")
    meaning = "draw only the sentences with this sent_id; it may be repeated"
    view.add_argument("--id", action="append", default=[], dest="ids", metavar="ID", help=meaning)
    meaning = "what counts as an error (default: every word, and whole labels)"
    view.add_argument("--convention", choices=CONVENTIONS, help=meaning)

    errors = command("errors", _errors, "show which labels are confused, and where arcs go wrong")
    errors.add_argument("gold", metavar="GOLD")
    errors.add_argument("system", metavar="SYSTEM")
    errors.add_argument(
        "--format", choices=("text", "json", "html"), help="default: by --output, else text"
    )

    for arguments in evaluate, bootstrap, errors:
        arguments.add_argument(
            "--convention", choices=CONVENTIONS, default="ud", help="default: ud"
        )
        arguments.add_argument("--json", action="store_true", help="print JSON")
    for arguments in evaluate, bootstrap, errors, view:
        common.add_encoding(arguments)
    for arguments in errors, view:
        common.add_output(arguments)
