"""The data of the packaged model `ud`: python scripts/gather_ud.py TREEBANKS EWT_PREFIX OUTDIR

It writes PREFIX-learn and PREFIX-more files for --train, PREFIX-related files for --related, and
PREFIX-choose files for --dev. It repairs what must not be learned, and takes about as much of
English as there is of each other language.
"""

import sys
from pathlib import Path

import bist
from bist.core.sentence import FORM, LEMMA
from bist.core.word import EMPTY

# Vedic in transliteration, and Polish of the 17th century: no use on today's text.
_LEFT_OUT = {"sa_vedic", "pl_mpdt"}
# These follow other conventions than their language's main treebank, or are speech or have errors.
_RELATED = {
    *"es_ancora fi_ftb ko_gsd tr_framenet tr_gb tr_kenet tr_penn zh_cfl zh_hk".split(),
    *"cs_poetry fr_parisstories fr_rhapsodie nl_alpino nn_lia pt_porttinari sv_swell".split(),
}
_MISALIGNED_LEMMAS = "uz_uzudt"
_LATIN_COMMAS = "ar_pud"  # real Arabic text has a comma of its own
_ARABIC_COMMA = "\u060c"
_BLOCK_SENTENCES = 50  # English is sampled in blocks, so that the splitter sees paragraphs


def _read_repaired(path: Path, prefix: str) -> list[bist.Sentence]:
    sentences = list(bist.read_conll(path))
    if prefix == _MISALIGNED_LEMMAS:
        for sentence in sentences:
            for row in sentence.rows:
                row[LEMMA] = EMPTY
    if prefix == _LATIN_COMMAS:
        for sentence in sentences[::2]:
            _use_arabic_commas(sentence)
    return sentences


def _use_arabic_commas(sentence: bist.Sentence) -> None:
    for row in sentence.rows:
        if row[FORM] == ",":
            row[FORM] = _ARABIC_COMMA
            row[LEMMA] = _ARABIC_COMMA
    sentence.set_comment("text", None)


def _read_sample(path: str, one_in: int) -> list[bist.Sentence]:
    """Read a sample of a treebank: one in every `one_in` blocks of adjacent sentences."""
    kept = []
    for number, sentence in enumerate(bist.read_conll(path)):
        block = number // _BLOCK_SENTENCES
        if block % one_in == 0:
            kept.append(sentence)
    return kept


def main(treebanks: str, english: str, outdir: str) -> None:
    Path(outdir).mkdir(parents=True, exist_ok=True)
    for split in "learn", "more", "choose":
        for path in Path(treebanks).rglob(f"*-{split}.conllu.xz"):
            prefix = path.name.partition("-")[0]
            if prefix in _LEFT_OUT:
                continue
            role = "related" if split == "more" and prefix in _RELATED else split
            bist.write_conll(Path(outdir, f"{prefix}-{role}.conllu"), _read_repaired(path, prefix))

    train = _read_sample(f"{english}-ud-train.conllu", one_in=3)
    bist.write_conll(Path(outdir, "en_ewt-learn.conllu"), train)
    dev = _read_sample(f"{english}-ud-dev.conllu", one_in=12)
    bist.write_conll(Path(outdir, "en_ewt-choose.conllu"), dev)


if __name__ == "__main__":
    main(*sys.argv[1:])
