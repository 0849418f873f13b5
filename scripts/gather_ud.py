"""The data of the packaged model `ud`: python scripts/gather_ud.py TREEBANKS EWT_PREFIX OUTDIR

It mends what must not be learned, and takes about as much of English as there is of the others.
"""

import shutil
import sys
from pathlib import Path

import bist
from bist.core.sentence import LEMMA
from bist.core.word import EMPTY

_MISALIGNED_LEMMAS = "uz_uzudt"
_RUN = 50  # English sentences that stay together, so that the splitter sees paragraphs


def _every(step: int, path: str) -> list[bist.Sentence]:
    return [s for number, s in enumerate(bist.read_conll(path)) if number // _RUN % step == 0]


def main(treebanks: str, english: str, outdir: str) -> None:
    Path(outdir).mkdir(parents=True, exist_ok=True)
    for part in "learn", "choose":
        for path in Path(treebanks).glob(f"*-{part}.conllu.xz"):
            if path.name.startswith(_MISALIGNED_LEMMAS):
                sentences = list(bist.read_conll(path))
                for row in (row for sentence in sentences for row in sentence.rows):
                    row[LEMMA] = EMPTY
                bist.write_conll(Path(outdir, path.name), sentences)
            else:
                shutil.copyfile(path, Path(outdir, path.name))
    for part, split, step in ("learn", "train", 3), ("choose", "dev", 12):
        sentences = _every(step, f"{english}-ud-{split}.conllu")
        bist.write_conll(Path(outdir, f"en_ewt-{part}.conllu.xz"), sentences)


if __name__ == "__main__":
    main(*sys.argv[1:])
