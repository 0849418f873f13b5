"""WordNet as a table for --lexicon: python scripts/wordnet_lexicon.py FOLDER OUTPUT

FOLDER holds index.noun, noun.exc and so on; Debian's wordnet-base has them in /usr/share/wordnet.
WordNet lists irregular forms alone, so the regular ones of nouns and verbs are spelled here.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

_TAGS = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
# WordNet has no function words. These are what is left of an auxiliary before n't.
_BEFORE_NOT = {"ai": "be", "ca": "can", "sha": "shall", "wo": "will"}


def _regular(lemma: str, tag: str, irregular: list[str]) -> Iterator[str]:
    """An irregular form displaces the regular one: "wadded" leaves "waded" to "wade"."""
    endings = {"ing" if f.endswith("ing") else "s" if f.endswith("s") else "ed" for f in irregular}
    if tag in ("NOUN", "VERB") and "s" not in endings:
        yield lemma + ("es" if lemma.endswith(("s", "x", "z", "ch", "sh")) else "s")
    if tag == "VERB" and "ed" not in endings:
        yield lemma.removesuffix("e") + "ed"
    if tag == "VERB" and "ing" not in endings:
        yield re.sub("(?<=[^eo])e$", "", lemma) + "ing"


def _rows(folder: Path, name: str, tag: str) -> Iterator[tuple[str, str]]:
    # Its licence is indented, and a phrase has underscores.
    lines = (folder / f"index.{name}").read_text("utf-8").splitlines()
    entries = [cells for line in lines if line[0] != " " and (cells := line.split())[0].isalpha()]
    irregular = defaultdict(list)
    for line in (folder / f"{name}.exc").read_text("utf-8").splitlines():
        form, *lemmas = line.split()
        for lemma in (lemma for lemma in lemmas if (form + lemma).isalpha()):
            irregular[lemma].append(form)
            yield form, lemma
    yield from ((cells[0], cells[0]) for cells in entries)
    # Of two lemmas with one form, one that WordNet's corpus has displaces one that it lacks.
    regular = defaultdict(list)
    for cells in entries:
        for form in _regular(cells[0], tag, irregular[cells[0]]):
            regular[form].append((cells[-1 - int(cells[2])] != "0", cells[0]))
    for form, rivals in regular.items():
        yield from ((form, lemma) for is_seen, lemma in rivals if is_seen == max(rivals)[0])


if __name__ == "__main__":
    rows = [(*row, tag) for n, tag in _TAGS.items() for row in _rows(Path(sys.argv[1]), n, tag)]
    rows += ((*row, "AUX") for row in _BEFORE_NOT.items())
    Path(sys.argv[2]).write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
