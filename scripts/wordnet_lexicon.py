"""WordNet as a table for --lexicon: python scripts/wordnet_lexicon.py FOLDER OUTPUT

FOLDER holds index.noun, noun.exc and so on; Debian's wordnet-base has them in /usr/share/wordnet.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

_TAGS = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}


def _rows(folder: Path) -> Iterator[str]:
    for name, tag in _TAGS.items():
        index = (folder / f"index.{name}").read_text("utf-8").splitlines()
        # Its licence is indented, and a phrase has underscores.
        lemmas = {line.split()[0] for line in index if line[0] != " "}
        yield from (f"{lemma}\t{lemma}\t{tag}\n" for lemma in sorted(lemmas) if lemma.isalpha())
        for line in (folder / f"{name}.exc").read_text("utf-8").splitlines():
            form, *own = line.split()
            yield from (f"{form}\t{lemma}\t{tag}\n" for lemma in own if (form + lemma).isalpha())


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("".join(_rows(Path(sys.argv[1]))), "utf-8")
