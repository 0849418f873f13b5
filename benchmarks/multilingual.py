"""A model on the text of each test file in its languages, with no language named.

The folder holds PREFIX-test.conllu.xz, manifest.tsv and published.tsv. Parses that are already in
--outdir are not made again. `--credits` prints each treebank's line for the model's card.
"""

import argparse
import csv
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import bist
from benchmarks.accuracy import official_scores
from benchmarks.measure import print_table, running_text

METRICS = "Words", "Sentences", "UPOS", "UFeats", "Lemmas", "LAS"
_LONG_SENTENCE = 10  # words; language detection is scored on these
_PUBLISHED_COLUMNS = "udpipe1_ud2.5", "stanza1.5.1_ud2.12"
_NOT_LEARNED = {"pl_mpdt"}  # `ud` was not trained on this Polish of the 17th century


class TestSet(NamedTuple):
    path: Path
    prefix: str  # such as de_gsd
    title: str  # such as German-GSD
    language: str
    unannotated: list[str]  # the metrics that its treebank has no column for


def find_test_sets(folder: Path) -> Iterator[TestSet]:
    """Yield the treebanks of the folder's manifest that have a test file."""
    for prefix, row in _rows_by_prefix(folder / "manifest.tsv").items():
        path = folder / f"{prefix}-test.conllu.xz"
        if path.exists():
            annotated = {"Lemmas": row["has_lemmas"], "UFeats": row["has_feats"]}
            unannotated = [metric for metric, answer in annotated.items() if answer == "no"]
            yield TestSet(path, prefix, _title(row), row["language_code"], unannotated)


def published_las(folder: Path, prefix: str) -> list[str]:
    """Return the published LAS of UDPipe 1 and of Stanza, with "" where there is none."""
    row = _rows_by_prefix(folder / "published.tsv").get(prefix, {})
    return [f"{float(row[name]):.1f}" if row.get(name) else "" for name in _PUBLISHED_COLUMNS]


def parse_once(parser: bist.Parser, test: Path, outdir: Path) -> Path:
    """Parse a test file's running text into `outdir`, unless that parse is there already."""
    outdir.mkdir(parents=True, exist_ok=True)
    parse = outdir / f"{test.name}.conllu"
    if not parse.exists():
        parser.parse_file(StringIO(running_text(test)), parse, input_format="text")
    return parse


def _rows_by_prefix(path: Path) -> dict[str, dict[str, str]]:
    with open(path, encoding="utf-8") as stream:
        return {row["prefix"]: row for row in csv.DictReader(stream, dialect="excel-tab")}


def _title(manifest_row: dict[str, str]) -> str:
    repository = manifest_row.get("repository") or manifest_row["repo"]
    return repository.rpartition("/UD_")[2]


def _detection_results(parse: Path, language: str) -> list[bool]:
    """Tell whether each long sentence got its language. Croatian and Serbian count as one."""
    accepted = {"hr", "sr"} if language in ("hr", "sr") else {language}
    return [
        sentence.comment("lang") in accepted
        for sentence in bist.read_conll(parse)
        if len(sentence) >= _LONG_SENTENCE
    ]


def _print_scores(folder: Path, parser: bist.Parser, outdir: Path) -> None:
    rows = []
    is_detected = []
    # These two cover only the test sets that UDPipe 1 has a score for.
    our_las = []
    udpipe_las = []
    for test in find_test_sets(folder):
        if test.language not in parser.languages or test.prefix in _NOT_LEARNED:
            continue
        parse = parse_once(parser, test.path, outdir)
        is_detected += _detection_results(parse, test.language)
        scores = official_scores(test.path, parse)
        udpipe, stanza = published_las(folder, test.prefix)
        if udpipe:
            our_las.append(scores["LAS"])
            udpipe_las.append(float(udpipe))
        cells = ["" if name in test.unannotated else f"{scores[name]:.1f}" for name in METRICS]
        rows.append([test.title, test.language, *cells, udpipe, stanza])

    print_table(["Treebank", "Code", *METRICS, "UDPipe 1", "Stanza"], rows)
    print(
        f"Mean LAS from text, {len(our_las)} tests: {mean(our_las):.2f},"
        f" and UDPipe 1 {mean(udpipe_las):.2f}"
    )
    print(f"Long sentences given the right language: {sum(is_detected) / len(is_detected):.2%}")


def _print_credits(folder: Path, languages: list[str]) -> None:
    rows_by_title = {}
    for manifest in "more/manifest.tsv", "manifest.tsv":  # the later one wins
        for prefix, row in _rows_by_prefix(folder / manifest).items():
            if prefix.partition("_")[0] in languages and prefix not in _NOT_LEARNED:
                title = _title(row)
                release = row.get("tag") or row["commit"][:7]
                rows_by_title[title] = [title, release, row["licence"], row["contributors"]]
    print_table(["Treebank", "Release", "Licence", "By"], sorted(rows_by_title.values()))


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("folder", type=Path)
    cli.add_argument("--model", default="ud")
    cli.add_argument("--outdir", type=Path, required=True)
    cli.add_argument("--credits", action="store_true")
    args = cli.parse_args()

    parser = bist.load(args.model)
    if args.credits:
        _print_credits(args.folder, parser.languages)
    else:
        _print_scores(args.folder, parser, args.outdir)


if __name__ == "__main__":
    main()
