"""`python -m bist`: the commands that serve both parsers."""

import json
import logging
import os
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import bist
from bist.cli import common
from bist.cli.info import facts_of, format_facts
from bist.core.errors import missing_extra
from bist.evaluation.comparison import compare_words
from bist.evaluation.full import format_full
from bist.evaluation.mistakes import format_report, report_of
from bist.evaluation.scores import CONVENTIONS, format_scores
from bist.evaluation.significance import compare
from bist.formats.files import STANDARD_STREAM, source_name
from bist.formats.modelfile import model_path, read_model
from bist.formats.output import protect_inputs, write_text
from bist.parsing.corpus import Job
from bist.parsing.models import ModelSource
from bist.parsing.options import check_jobs
from bist.training.folder import METRICS
from bist.viz.curves import curves_svg
from bist.viz.mistakes import mistakes_page

logger = logging.getLogger(__name__)


def _print(text: str) -> None:
    write_text(STANDARD_STREAM, [text])


def _evaluate(given: Namespace) -> None:
    if given.full:
        return _evaluate_full(given)
    scores = bist.evaluate(given.gold, given.system, given.convention, given.encoding)
    _note_given_tags(scores.upos)
    if given.json:
        record = {k: v for k, v in asdict(scores).items() if k != "labels" or given.per_label}
        _print(json.dumps(record) + "\n")
    else:
        _print(format_scores(scores, given.per_label))


def _evaluate_full(given: Namespace) -> None:
    if given.per_label or given.convention != "ud":
        logger.warning("--per-label and --convention have no effect with --full")
    scores = bist.evaluate_full(given.gold, given.system, given.encoding)
    _note_given_tags(scores["UPOS"].f1)
    record = {name: asdict(score) for name, score in scores.items()}
    _print(json.dumps(record) + "\n" if given.json else format_full(scores))


def _note_given_tags(upos: float) -> None:
    if upos == 100:
        logger.info("note: every UPOS equals gold; a parse keeps given tags, unless it has --retag")


def _compare(given: Namespace) -> None:
    files = given.gold, given.a, given.b
    found = compare(*files, given.convention, given.encoding, given.samples, given.seed)
    if given.json:
        record = {metric: asdict(difference) for metric, difference in found.items()}
        _print(json.dumps({"convention": given.convention, **record}) + "\n")
        return
    _print(f"Paired bootstrap, {given.samples} samples, convention {given.convention}\n")
    for metric, d in found.items():
        _print(
            f"{metric.upper()}  A {d.a:.2f}  B {d.b:.2f}  B - A {d.difference:+.2f}"
            f"  95% interval [{d.low:+.2f}, {d.high:+.2f}]  p = {d.p_value:.4f}\n"
        )


def _view(given: Namespace) -> None:
    options = {name: getattr(given, name) for name in ("gold", "format", "limit", "encoding")}
    bist.view(given.file, given.output, **options)


def _errors(given: Namespace) -> None:
    protect_inputs(given.output, [given.gold, given.system])
    parse = compare_words(given.gold, given.system, given.encoding)
    named = Path(given.output).suffix.lower().lstrip(".")
    kind = "json" if given.json else given.format or named
    if kind == "html":
        title = f"Errors of {Path(source_name(given.system)).name}"
        write_text(given.output, mistakes_page(parse, given.convention, title))
    else:
        report = report_of(parse, given.convention)
        write_text(
            given.output, [json.dumps(report) + "\n" if kind == "json" else format_report(report)]
        )


def _least_sure(given: Namespace) -> None:
    protect_inputs(given.output, [given.file])
    sentences = bist.least_sure(given.file, given.count, given.encoding)
    bist.write_conll(given.output, sentences, given.encoding)


def _info(given: Namespace) -> None:
    facts = facts_of(model_path(given.model))
    _print(json.dumps(facts) + "\n" if given.json else format_facts(facts))


def _curves(given: Namespace) -> None:
    protect_inputs(given.output, [*given.folders, *(Path(f, METRICS) for f in given.folders)])
    write_text(given.output, [curves_svg(given.folders, METRICS)])


def _parse_corpus(given: Namespace) -> None:
    if not find_spec("distributed"):
        raise missing_extra("parse-corpus needs Dask", "cluster")
    from bist.parsing.cluster import CorpusRun
    from bist.parsing.connection import connect

    check_jobs(jobs := os.cpu_count() or 1 if given.jobs is None else given.jobs)
    if given.scheduler and given.jobs:
        logger.warning("--jobs has no effect with --scheduler")
    source = ModelSource.of(given.model, given.engine, contextual=given.contextual)
    model = read_model(model_path(given.model))  # a bad model is one fault, not one for each file
    options = common.parsing_options(given)
    options.check(model.settings, bool(model.calibration), set())
    job = Job(
        source, model.settings, options, given.outdir.absolute(), given.suffix, given.unique_ids
    )
    with connect(given.scheduler, jobs) as client:
        CorpusRun(client, job, model.vocabulary).parse(given.files)


def main() -> None:
    top = common.Arguments(prog="python -m bist", description="Tools for both parsers.")
    top.add_argument("--version", action="version", version=bist.__version__)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: Callable[[Namespace], None], purpose: str) -> common.Arguments:
        arguments = commands.add_parser(name, help=purpose, description=purpose)
        arguments.set_defaults(function=function)
        return arguments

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

    errors = command("errors", _errors, "show which labels are confused, and where arcs go wrong")
    errors.add_argument("gold", metavar="GOLD")
    errors.add_argument("system", metavar="SYSTEM")
    errors.add_argument(
        "--format", choices=("text", "json", "html"), help="default: by --output, else text"
    )

    doubtful = command("least-sure", _least_sure, "write the sentences most worth correcting")
    doubtful.add_argument(
        "file", nargs="?", default=STANDARD_STREAM, help="parsed with --confidence"
    )
    doubtful.add_argument("--count", type=int, default=20, metavar="N", help="default: 20")

    info = command("info", _info, "show a model's settings, sizes, data and scores")
    info.add_argument("model", metavar="MODEL", help="a file, en or en-transition")

    curves = command("curves", _curves, "draw learning curves as SVG")
    curves.add_argument("folders", nargs="+", metavar="DIR", help="the --outdir of a training run")

    corpus = command("parse-corpus", _parse_corpus, "parse many or large files on a Dask cluster")
    add = corpus.add_argument
    add("files", nargs="+", metavar="FILE")
    add("--model", default="en", help="default: the packaged English graph parser")
    add("--outdir", required=True, type=Path, metavar="DIR")
    add("--scheduler", metavar="ADDRESS", help="default: start a cluster on this machine")
    add("--jobs", type=int, metavar="N", help="its workers (default: one for each core)")
    add("--suffix", help="end the outputs' names so, such as .conllu (default: as the inputs')")
    add("--unique-ids", action="store_true", help="put the output's name before each sent_id")
    common.add_parsing_options(corpus)

    for arguments in evaluate, bootstrap, errors:
        arguments.add_argument(
            "--convention", choices=CONVENTIONS, default="ud", help="default: ud"
        )
    for arguments in evaluate, bootstrap, errors, info:
        arguments.add_argument("--json", action="store_true", help="print JSON")
    for arguments in evaluate, bootstrap, errors, view, doubtful:
        common.add_encoding(arguments)
    for arguments in errors, view, doubtful, curves:
        arguments.add_argument("--output", default=STANDARD_STREAM, help="default: stdout")

    given = top.parse_args()
    given.function(given)
