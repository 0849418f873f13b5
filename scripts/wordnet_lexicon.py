"""WordNet as a table for --lexicon: python scripts/wordnet_lexicon.py FOLDER OUTPUT

FOLDER holds index.noun, noun.exc and so on; Debian's wordnet-base has them in /usr/share/wordnet.
WordNet lists only irregular forms, so the regular ones of nouns and verbs are spelled here.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_UPOS_BY_FILE = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
# WordNet has no function words. These are what is left of an auxiliary before n't.
_AUXILIARY_LEMMAS = {"ai": "be", "ca": "can", "sha": "shall", "wo": "will"}


class Entry(NamedTuple):
    lemma: str
    is_attested: bool  # in WordNet's sense-tagged corpus


def _read_index(path: Path) -> list[Entry]:
    """Read the entries that are single words."""
    entries = []
    for line in path.read_text("utf-8").splitlines():
        if line.startswith(" "):  # the licence
            continue
        # Lemma, part of speech, number of senses, ..., number of attested senses, one id a sense.
        cells = line.split()
        lemma = cells[0]
        if lemma.isalpha():  # a phrase has underscores
            senses = int(cells[2])
            attested_senses = int(cells[-1 - senses])
            entries.append(Entry(lemma, attested_senses > 0))
    return entries


def _read_irregular(path: Path) -> list[tuple[str, str]]:
    """Read the pairs of form and lemma that are single words."""
    pairs = []
    for line in path.read_text("utf-8").splitlines():
        form, *lemmas = line.split()
        pairs += [(form, lemma) for lemma in lemmas if form.isalpha() and lemma.isalpha()]
    return pairs


def _regular_ending(irregular_form: str) -> str:
    """Return the regular ending that an irregular form stands in for."""
    if irregular_form.endswith("ing"):
        return "ing"
    return "s" if irregular_form.endswith("s") else "ed"


def _regular_forms(lemma: str, upos: str, irregular_forms: list[str]) -> Iterator[str]:
    """Yield the regular forms that no irregular one replaces.

    "wad" has the irregular "wadded", so it does not get "waded", which is a form of "wade".
    """
    replaced = {_regular_ending(form) for form in irregular_forms}
    if upos in ("NOUN", "VERB") and "s" not in replaced:
        yield lemma + ("es" if lemma.endswith(("s", "x", "z", "ch", "sh")) else "s")
    if upos == "VERB" and "ed" not in replaced:
        yield lemma.removesuffix("e") + "ed"
    if upos == "VERB" and "ing" not in replaced:
        yield re.sub("(?<=[^eo])e$", "", lemma) + "ing"


def _regular_pairs(
    entries: list[Entry], upos: str, irregular_pairs: list[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    """Yield each regular form with its lemmas. If any of them is attested, omit the others."""
    irregular_by_lemma = defaultdict(list)
    for form, lemma in irregular_pairs:
        irregular_by_lemma[lemma].append(form)

    entries_by_form = defaultdict(list)
    for entry in entries:
        for form in _regular_forms(entry.lemma, upos, irregular_by_lemma[entry.lemma]):
            entries_by_form[form].append(entry)

    for form, candidates in entries_by_form.items():
        attested = [entry for entry in candidates if entry.is_attested]
        for entry in attested or candidates:
            yield form, entry.lemma


def main(folder: str, output: str) -> None:
    lines = []
    for name, upos in _UPOS_BY_FILE.items():
        entries = _read_index(Path(folder, f"index.{name}"))
        irregular = _read_irregular(Path(folder, f"{name}.exc"))
        uninflected = [(entry.lemma, entry.lemma) for entry in entries]
        regular = list(_regular_pairs(entries, upos, irregular))
        lines += [f"{form}\t{lemma}\t{upos}\n" for form, lemma in irregular + uninflected + regular]
    lines += [f"{form}\t{lemma}\tAUX\n" for form, lemma in _AUXILIARY_LEMMAS.items()]
    Path(output).write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
