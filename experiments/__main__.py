"""The command line of run_experiments.sh."""

import argparse
import json
import platform
import shlex
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bist
from bist.cli import common
from bist.core.errors import BistError
from bist.formats.files import STANDARD_STREAM
from bist.formats.output import write_text
from bist.parsing.options import check_jobs
from bist.training.settings import Settings
from experiments.corpora import STANDARD_SIZES, Corpus, penn_corpus, prefixed_corpus
from experiments.grid import CONFIGURATIONS, needed_cells
from experiments.report import Report
from experiments.runner import CONVENTION, Run
from experiments.sample import write_sample

_QUICK_NOTE = "**A quick run on a made-up sample: these figures mean nothing.**\n\n"


def _arguments() -> argparse.Namespace:
    arguments = common.Arguments(
        prog="run_experiments.sh", description="Train and score the paper's Tables 1 and 3."
    )
    add = arguments.add_argument
    data: dict[str, Any] = {"nargs": "+", "metavar": ("DIR", "VECTORS")}
    add("--ptb", **data, help="a folder with train, dev and test.conll; then, optionally, vectors")
    add("--ctb", **data, help="the same for the Chinese Treebank")
    add(
        "--treebank",
        nargs="+",
        action="append",
        default=[],
        metavar=("PREFIX", "VECTORS"),
        help="PREFIX-ud-train.conllu and so on; then, optionally, vectors; may be repeated",
    )
    add("--outdir", required=True, type=Path, metavar="DIR")
    add("--jobs", type=int, default=1, metavar="N", help="runs at a time (default: 1)")
    add("--seeds", type=int, default=1, metavar="N", help="runs of each row (default: 1)")
    add("--only", nargs="+", choices=CONFIGURATIONS, metavar="NAME", help="of: %(choices)s")
    add("--epochs", type=int, metavar="N", help="default: 30, or 2 with --quick")
    add("--patience", type=int, default=0, metavar="N", help="as for training (default: none)")
    add("--dry-run", action="store_true", help="print the training commands that are still to run")
    add("--quick", action="store_true", help="run every row on a made-up sample")
    given = arguments.parse_args()
    if given.quick == bool(given.ptb or given.ctb or given.treebank):
        arguments.error("give either --quick or at least one of --ptb, --ctb and --treebank")
    if given.seeds < 1:
        arguments.error("--seeds must be at least 1")
    if given.epochs is None:
        given.epochs = 2 if given.quick else Settings.epochs
    return given


def _corpora(given: argparse.Namespace, sample_folder: Path) -> list[Corpus]:
    def vectors(values: list[str]) -> Path | None:
        if len(values) > 2:
            raise BistError(f"a treebank takes one file of vectors, not: {' '.join(values[1:])}")
        return Path(values[1]) if values[1:] else None

    if given.quick:
        return [prefixed_corpus(*write_sample(sample_folder))]
    penn = {name: values for name in STANDARD_SIZES if (values := getattr(given, name))}
    corpora = [penn_corpus(name, Path(values[0]), vectors(values)) for name, values in penn.items()]
    corpora += [prefixed_corpus(values[0], vectors(values)) for values in given.treebank]
    if len({corpus.name for corpus in corpora}) < len(corpora):
        raise BistError("two treebanks have the same name, and would share a folder")
    return corpora


def _runs(given: argparse.Namespace, corpora: list[Corpus]) -> list[Run]:
    Settings(epochs=given.epochs, patience=given.patience)  # refuses bad values once, not each run
    flags = ["--epochs", str(given.epochs), "--patience", str(given.patience)]
    return [
        Run(corpus, cell, seed, sorted(splits), flags, given.outdir)
        for seed in range(1, given.seeds + 1)
        for corpus in corpora
        for cell, splits in needed_cells(bool(corpus.vectors)).items()
        if cell.configuration in (given.only or CONFIGURATIONS)
    ]


def main() -> None:
    given = _arguments()
    check_jobs(given.jobs)
    if given.dry_run:
        with TemporaryDirectory() as scratch:
            for run in _runs(given, _corpora(given, Path(scratch))):
                command = shlex.join(run.training_command())
                print(f"# {run.name} is finished" if run.finished() else command)
        return

    corpora = _corpora(given, given.outdir / "data")
    runs = _runs(given, corpora)
    with ThreadPoolExecutor(given.jobs) as threads:
        results = list(threads.map(Run.result, runs))
    report = Report(corpora, list(zip(runs, results, strict=True)))
    versions = {"bist": bist.__version__, "python": platform.python_version()}
    record = {
        "quick": given.quick,
        "convention": CONVENTION,
        "versions": versions | {name: version(name) for name in ("dynet38", "numpy")},
        "checksums": {corpus.name: corpus.checksums for corpus in corpora},
        "runs": results,
        "differences": report.comparisons,
    }
    write_text(given.outdir / "results.json", [json.dumps(record, indent=1), "\n"])
    write_text(STANDARD_STREAM, [_QUICK_NOTE * given.quick, report.markdown()])
    if failed := [result["run"] for result in results if result["status"] == "failed"]:
        raise BistError(f"{len(failed)} of {len(runs)} runs failed: {', '.join(failed)}")


if __name__ == "__main__":
    common.run(main)
