"""The data of the packaged model `ud`: python scripts/gather_ud.py TREEBANKS EWT_PREFIX OUTDIR

It writes PREFIX-learn, PREFIX-more, PREFIX-related and PREFIX-choose files. It mends what must not
be learned, and takes about as much of English as there is of the others.
"""

import sys
from pathlib import Path

import bist
from bist.core.sentence import FORM, LEMMA
from bist.core.word import EMPTY

# Vedic in transliteration, and Polish of the 17th century: no use on today's text.
_LEFT_OUT = {"sa_vedic", "pl_mpdt"}
_MISALIGNED_LEMMAS, _LATIN_COMMAS = "uz_uzudt", "ar_pud"
# These follow other conventions than their language's main treebank, or are speech or have errors.
_RELATED = {
    *"es_ancora fi_ftb ko_gsd tr_framenet tr_gb tr_kenet tr_penn zh_cfl zh_hk".split(),
    *"cs_poetry fr_parisstories fr_rhapsodie nl_alpino nn_lia pt_porttinari sv_swell".split(),
}
_RUN = 50  # English sentences that stay together, so that the splitter sees paragraphs


def _every(step: int, path: str) -> list[bist.Sentence]:
    return [s for number, s in enumerate(bist.read_conll(path)) if number // _RUN % step == 0]


def _mended(path: Path) -> list[bist.Sentence]:
    sentences = list(bist.read_conll(path))
    if path.name.startswith(_MISALIGNED_LEMMAS):
        for row in (row for sentence in sentences for row in sentence.rows):
            row[LEMMA] = EMPTY
    if path.name.startswith(_LATIN_COMMAS):  # real Arabic text has its own
        for sentence in sentences[::2]:
            for row in (row for row in sentence.rows if row[FORM] == ","):
                row[FORM] = row[LEMMA] = "\u060c"
            sentence.set_comment("text", None)
    return sentences


def main(treebanks: str, english: str, outdir: str) -> None:
    Path(outdir).mkdir(parents=True, exist_ok=True)
    for part in "learn", "more", "choose":
        for path in Path(treebanks).rglob(f"*-{part}.conllu.xz"):
            prefix = path.name.partition("-")[0]
            role = "related" if part == "more" and prefix in _RELATED else part
            if prefix not in _LEFT_OUT:
                bist.write_conll(Path(outdir, f"{prefix}-{role}.conllu"), _mended(path))
    for part, split, step in ("learn", "train", 3), ("choose", "dev", 12):
        sentences = _every(step, f"{english}-ud-{split}.conllu")
        bist.write_conll(Path(outdir, f"en_ewt-{part}.conllu"), sentences)


if __name__ == "__main__":
    main(*sys.argv[1:])
