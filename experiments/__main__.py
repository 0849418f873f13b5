"""The command line of run_experiments.sh."""

import argparse
import json
import platform
import shlex
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import bist
from bist.cli import common
from bist.core.errors import BistError
from bist.formats.files import STANDARD_STREAM
from bist.formats.output import write_text
from bist.parsing.options import check_jobs
from bist.training.settings import Settings
from experiments.corpora import Corpus, penn_corpus, prefixed_corpus
from experiments.grid import CONFIGURATIONS, needed_cells
from experiments.report import Outcome, Report
from experiments.runner import CONVENTION, Run
from experiments.sample import write_sample

_QUICK_EPOCHS = 2
_QUICK_NOTE = "**A quick run on a made-up sample: these figures mean nothing.**\n\n"


def _parse_arguments() -> argparse.Namespace:
    cli = common.Arguments(
        prog="run_experiments.sh", description="Train and score the paper's Tables 1 and 3."
    )
    add = cli.add_argument
    add(
        "--ptb",
        nargs="+",
        metavar=("DIR", "VECTORS"),
        help="a folder with train, dev and test.conll; then, optionally, vectors",
    )
    add("--ctb", nargs="+", metavar=("DIR", "VECTORS"), help="the same for the Chinese Treebank")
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

    args = cli.parse_args()
    has_data = bool(args.ptb or args.ctb or args.treebank)
    if args.quick == has_data:
        cli.error("give either --quick or at least one of --ptb, --ctb and --treebank")
    if args.seeds < 1:
        cli.error("--seeds must be at least 1")
    if args.epochs is None:
        args.epochs = _QUICK_EPOCHS if args.quick else Settings.epochs
    return args


def _location_and_vectors(values: list[str]) -> tuple[str, Path | None]:
    """Read the one or two values of --ptb, --ctb or --treebank."""
    location, *vectors = values
    if len(vectors) > 1:
        raise BistError(f"a treebank takes one file of vectors, not: {' '.join(vectors)}")
    return location, Path(vectors[0]) if vectors else None


def _find_corpora(args: argparse.Namespace, sample_folder: Path) -> list[Corpus]:
    if args.quick:
        prefix, sample_vectors = write_sample(sample_folder)
        return [prefixed_corpus(prefix, sample_vectors)]

    corpora = []
    for name, values in ("ptb", args.ptb), ("ctb", args.ctb):
        if values:
            folder, vectors = _location_and_vectors(values)
            corpora.append(penn_corpus(name, Path(folder), vectors))
    for values in args.treebank:
        prefix, vectors = _location_and_vectors(values)
        corpora.append(prefixed_corpus(prefix, vectors))
    if len({corpus.name for corpus in corpora}) < len(corpora):
        raise BistError("two treebanks have the same name, and would share a folder")
    return corpora


def _plan_runs(args: argparse.Namespace, corpora: list[Corpus]) -> list[Run]:
    Settings(epochs=args.epochs, patience=args.patience)  # refuses bad values once, not in each run
    flags = ["--epochs", str(args.epochs), "--patience", str(args.patience)]
    configurations = args.only or CONFIGURATIONS
    runs = []
    for seed in range(1, args.seeds + 1):
        for corpus in corpora:
            for cell, splits in needed_cells(corpus.has_vectors).items():
                if cell.configuration in configurations:
                    runs.append(Run(corpus, cell, seed, sorted(splits), flags, args.outdir))
    return runs


def _print_commands(args: argparse.Namespace) -> None:
    with TemporaryDirectory() as scratch:
        for run in _plan_runs(args, _find_corpora(args, Path(scratch))):
            if run.stored_result():
                print(f"# {run.name} is finished")
            else:
                print(shlex.join(run.training_command()))


def _write_results(path: Path, report: Report, is_quick: bool) -> None:
    record = {
        "quick": is_quick,
        "convention": CONVENTION,
        "versions": {
            "bist": bist.__version__,
            "python": platform.python_version(),
            "dynet38": version("dynet38"),
            "numpy": version("numpy"),
        },
        "checksums": {corpus.name: corpus.checksums for corpus in report.corpora},
        "runs": [outcome.result for outcome in report.outcomes],
        "differences": report.differences,
    }
    write_text(path, [json.dumps(record, indent=1), "\n"])


def main() -> None:
    args = _parse_arguments()
    check_jobs(args.jobs)
    if args.dry_run:
        _print_commands(args)
        return

    corpora = _find_corpora(args, args.outdir / "data")
    runs = _plan_runs(args, corpora)
    with ThreadPoolExecutor(args.jobs) as threads:  # each thread waits for a run's processes
        results = list(threads.map(Run.complete, runs))
    outcomes = [Outcome(run, result) for run, result in zip(runs, results, strict=True)]

    report = Report(corpora, outcomes)
    _write_results(args.outdir / "results.json", report, args.quick)
    note = _QUICK_NOTE if args.quick else ""
    write_text(STANDARD_STREAM, [note, report.markdown()])
    failed = [outcome.run.name for outcome in outcomes if outcome.has_failed]
    if failed:
        raise BistError(f"{len(failed)} of {len(runs)} runs failed: {', '.join(failed)}")


if __name__ == "__main__":
    common.run(main)
