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

_FROM_TEXT = "Words", "Sentences", "UPOS", "UFeats", "Lemmas", "LAS"
_LONG_SENTENCE = 10
_PEERS = "udpipe1_ud2.5", "stanza1.5.1_ud2.12"
_NOT_LEARNED = {"pl_mpdt"}  # Polish of the 17th century


def _rows(path: Path) -> dict[str, dict[str, str]]:
    with open(path, encoding="utf-8") as stream:
        return {row["prefix"]: row for row in csv.DictReader(stream, dialect="excel-tab")}


def _parse(parser: bist.Parser, test: Path, outdir: Path) -> Path:
    if not (parse := outdir / f"{test.name}.conllu").exists():
        parser.parse_file(StringIO(running_text(test)), parse, input_format="text")
    return parse


def _is_same(found: str | None, language: str) -> bool:
    return found == language or {found, language} == {"hr", "sr"}


def _print_credits(folder: Path, languages: list[str]) -> None:
    rows = {}
    for name in "more/manifest.tsv", "manifest.tsv":
        for prefix, row in _rows(folder / name).items():
            if prefix.partition("_")[0] in languages and prefix not in _NOT_LEARNED:
                title = (row.get("repository") or row["repo"]).rpartition("/UD_")[2]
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
    manifest, published = (_rows(given.folder / f"{n}.tsv") for n in ("manifest", "published"))
    parser, rows, told, against = bist.load(given.model), [], Counter[bool](), []
    if given.credits:
        return _print_credits(given.folder, parser.languages)

    given.outdir.mkdir(parents=True, exist_ok=True)
    for prefix, facts in manifest.items():
        test, code = given.folder / f"{prefix}-test.conllu.xz", facts["language_code"]
        if not test.exists() or code not in parser.languages or prefix in _NOT_LEARNED:
            continue
        parse = _parse(parser, test, given.outdir)
        long = (s for s in bist.read_conll(parse) if len(s) >= _LONG_SENTENCE)
        told.update(_is_same(s.comment("lang"), code) for s in long)
        scores = official_scores(test, parse)
        peers = [published.get(prefix, {}).get(name, "") for name in _PEERS]
        if peers[0]:
            against.append((scores["LAS"], float(peers[0])))
        lacks = {"Lemmas": facts["has_lemmas"] == "no", "UFeats": facts["has_feats"] == "no"}
        figures = ("" if lacks.get(name) else f"{scores[name]:.1f}" for name in _FROM_TEXT)
        shown = (peer and f"{float(peer):.1f}" for peer in peers)
        rows.append([facts["repository"].rpartition("/UD_")[2], code, *figures, *shown])
    print_table(["Treebank", "Code", *_FROM_TEXT, "UDPipe 1", "Stanza"], rows)
    ours, theirs = map(mean, zip(*against, strict=True))
    print(f"Mean LAS from text, {len(against)} tests: {ours:.2f}, and UDPipe 1 {theirs:.2f}")
    print(f"Long sentences given the right language: {told[True] / told.total():.2%}")


if __name__ == "__main__":
    main()
