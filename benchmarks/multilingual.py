"""A model of many languages on each test file of a folder, with no language named.

The folder holds PREFIX-test.conllu.xz, manifest.tsv and published.tsv. Parses that are already in
--outdir are not made again. `--credits` prints each treebank's line for the model's card.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path
from statistics import mean

import bist
from benchmarks.accuracy import official_scores
from benchmarks.measure import print_table, running_text

_FROM_TEXT = "Words", "Sentences", "UPOS", "UFeats", "Lemmas", "LAS"
_LONG_SENTENCE = 10


def _rows(path: Path) -> dict[str, dict[str, str]]:
    with open(path, encoding="utf-8") as stream:
        return {row["prefix"]: row for row in csv.DictReader(stream, dialect="excel-tab")}


def _parses(parser: bist.Parser, test: Path, outdir: Path) -> tuple[Path, Path]:
    """From gold words, and from text."""
    words, text, split = (outdir / f"{test.name}.{end}" for end in ("words", "text", "split"))
    if not split.exists():
        parser.parse_file(test, words, retag=True)
        text.write_text(running_text(test), "utf-8")
        parser.parse_file(text, split, input_format="text")
    return words, split


def _is_same(found: str | None, language: str) -> bool:
    return found == language or {found, language} == {"hr", "sr"}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--model", default="ud")
    arguments.add_argument("--engine", default="dynet")
    arguments.add_argument("--outdir", type=Path, required=True)
    arguments.add_argument("--credits", action="store_true")
    given = arguments.parse_args()
    manifest, published = (_rows(given.folder / f"{n}.tsv") for n in ("manifest", "published"))
    if given.credits:
        cells = "repository", "tag", "licence", "contributors"
        credits = ([row[cell].rpartition("/UD_")[2] for cell in cells] for row in manifest.values())
        return print_table(["Treebank", "Release", "Licence", "By"], credits)

    given.outdir.mkdir(parents=True, exist_ok=True)
    parser, rows, told = bist.load(given.model, engine=given.engine), [], Counter[bool]()
    from_words, against = [], []
    for prefix, facts in manifest.items():
        if not (test := given.folder / f"{prefix}-test.conllu.xz").exists():
            continue
        words, split = _parses(parser, test, given.outdir)
        long = (s for s in bist.read_conll(split) if len(s) >= _LONG_SENTENCE)
        told.update(_is_same(s.comment("lang"), facts["language_code"]) for s in long)
        from_words.append(official_scores(test, words)["LAS"])
        scores, peer = (
            official_scores(test, split),
            published.get(prefix, {}).get("udpipe1_ud2.5", ""),
        )
        if peer:
            against.append((scores["LAS"], float(peer)))
        lacks = {"Lemmas": facts["has_lemmas"] == "no", "UFeats": facts["has_feats"] == "no"}
        figures = ("" if lacks.get(name) else f"{scores[name]:.1f}" for name in _FROM_TEXT)
        name, size = facts["repository"].rpartition("/UD_")[2], int(facts["learn_words"])
        rows.append(
            [name, facts["language_code"], f"{size:,}", *figures, f"{from_words[-1]:.1f}", peer]
        )
    header = ["Treebank", "Code", "Learned from", *_FROM_TEXT, "LAS, gold words", "UDPipe 1"]
    print_table(header, rows)
    ours, theirs = map(mean, zip(*against, strict=True))
    print(f"Mean LAS from gold words, {len(rows)} tests: {mean(from_words):.2f}")
    print(f"Mean LAS from text, {len(against)} tests: {ours:.2f}, and UDPipe 1 {theirs:.2f}")
    print(f"Long sentences given the right language: {told[True] / told.total():.2%}")


if __name__ == "__main__":
    main()
