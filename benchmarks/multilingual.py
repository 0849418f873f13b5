"""A model on the text of each test file in its languages, with no language named.

The folder holds PREFIX-test.conllu.xz, manifest.tsv and published.tsv. Parses that are already in
--outdir are not made again. `--credits` prints each treebank's line for the model's card.
"""

import argparse
import csv
from collections import Counter
from io import StringIO
from pathlib import Path
from statistics import mean

import bist
from benchmarks.accuracy import official_scores
from benchmarks.measure import print_table, running_text

FROM_TEXT = "Words", "Sentences", "UPOS", "UFeats", "Lemmas", "LAS"
_LONG_SENTENCE = 10
_PEERS = "udpipe1_ud2.5", "stanza1.5.1_ud2.12"
_NOT_LEARNED = {"pl_mpdt"}  # Polish of the 17th century


def rows_of(path: Path) -> dict[str, dict[str, str]]:
    with open(path, encoding="utf-8") as stream:
        return {row["prefix"]: row for row in csv.DictReader(stream, dialect="excel-tab")}


def title_of(facts: dict[str, str]) -> str:
    return (facts.get("repository") or facts["repo"]).rpartition("/UD_")[2]


def published_las(folder: Path, prefix: str) -> list[str]:
    """UDPipe 1's and Stanza's, or "" for one that has none."""
    row = rows_of(folder / "published.tsv").get(prefix, {})
    return [f"{float(row[name]):.1f}" if row.get(name) else "" for name in _PEERS]


def parse_of(parser: bist.Parser, test: Path, outdir: Path) -> Path:
    outdir.mkdir(parents=True, exist_ok=True)
    if not (parse := outdir / f"{test.name}.conllu").exists():
        parser.parse_file(StringIO(running_text(test)), parse, input_format="text")
    return parse


def _is_same(found: str | None, language: str) -> bool:
    return found == language or {found, language} == {"hr", "sr"}


def _print_credits(folder: Path, languages: list[str]) -> None:
    rows = {}
    for name in "more/manifest.tsv", "manifest.tsv":
        for prefix, row in rows_of(folder / name).items():
            if prefix.partition("_")[0] in languages and prefix not in _NOT_LEARNED:
                title = title_of(row)
                release = row.get("tag") or row["commit"][:7]
                rows[title] = [title, release, row["licence"], row["contributors"]]
    print_table(["Treebank", "Release", "Licence", "By"], sorted(rows.values()))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--model", default="ud")
    arguments.add_argument("--outdir", type=Path, required=True)
    arguments.add_argument("--credits", action="store_true")
    given = arguments.parse_args()
    parser, rows, told, against = bist.load(given.model), [], Counter[bool](), []
    if given.credits:
        return _print_credits(given.folder, parser.languages)

    for prefix, facts in rows_of(given.folder / "manifest.tsv").items():
        test, code = given.folder / f"{prefix}-test.conllu.xz", facts["language_code"]
        if not test.exists() or code not in parser.languages or prefix in _NOT_LEARNED:
            continue
        parse = parse_of(parser, test, given.outdir)
        long = (s for s in bist.read_conll(parse) if len(s) >= _LONG_SENTENCE)
        told.update(_is_same(s.comment("lang"), code) for s in long)
        scores = official_scores(test, parse)
        peers = published_las(given.folder, prefix)
        if peers[0]:
            against.append((scores["LAS"], float(peers[0])))
        lacks = {"Lemmas": facts["has_lemmas"] == "no", "UFeats": facts["has_feats"] == "no"}
        figures = ("" if lacks.get(name) else f"{scores[name]:.1f}" for name in FROM_TEXT)
        rows.append([title_of(facts), code, *figures, *peers])
    print_table(["Treebank", "Code", *FROM_TEXT, "UDPipe 1", "Stanza"], rows)
    ours, theirs = map(mean, zip(*against, strict=True))
    print(f"Mean LAS from text, {len(against)} tests: {ours:.2f}, and UDPipe 1 {theirs:.2f}")
    print(f"Long sentences given the right language: {told[True] / told.total():.2%}")


if __name__ == "__main__":
    main()
