"""The data of one language's model: python scripts/gather_language.py CODE TREEBANKS TEXTS OUTDIR

It writes PREFIX-train, PREFIX-related and PREFIX-dev files, and text.txt. TREEBANKS is laid out as
train_ud.sh describes: its "learn" and "more" files are to train on, and its "choose" files are dev.
TEXTS has CODE.txt.xz, and manifest.tsv with each source's genre, words and range of lines.
"""

import csv
import lzma
import sys
from collections import defaultdict
from pathlib import Path

import bist
from bist.core.sentence import DEPREL, FEATS, UPOS, XPOS
from bist.core.word import EMPTY

# A model follows one treebank's conventions. These treebanks have others, so they are --related.
_RELATED = "es_ancora fr_parisstories fr_rhapsodie pt_porttinari ru_poetry ru_taiga".split()
# A release of 2017, which tags far more verbs as auxiliaries than today's does.
_LEFT_OUT = "nl_alpino-more.conllu.xz"
# It has a whole post as one sentence, which would teach the splitter to miss sentence ends.
_WHOLE_POSTS = "it_twittiro"
# These have XPOS tags that their language's main treebank does not have today.
_STRAY_XPOS = "es_ancora", "es_gsd", "pt_bosque", "ru_taiga"
# The most words to take from one source, if its genre is far from today's everyday prose.
_MAX_WORDS = {"technical": 40_000, "parliament": 200_000, "novels": 90_000, "Wikipedia": 130_000}


def _role(prefix: str, split: str, sentence: bist.Sentence) -> str:
    """Return "train", "related" or "dev" for a sentence of "learn", "more" or "choose"."""
    if prefix == _WHOLE_POSTS:
        has_inner_end = any(form[-1] in ".?!" for form in sentence.forms[:-1])
        return "related" if has_inner_end else "train"
    if prefix in _RELATED:
        return "related"
    return "dev" if split == "choose" else "train"


def _update_annotation(sentence: bist.Sentence, code: str, prefix: str) -> None:
    for row in sentence.rows:
        if prefix in _STRAY_XPOS:
            row[XPOS] = EMPTY
        if code == "es" and row[UPOS] == "ADP" and row[DEPREL] == "advmod" and row[FEATS] == EMPTY:
            row[FEATS] = "ExtPos=ADV"  # as UD asks today, in "sin embargo"


def _read_treebanks(code: str, folder: Path) -> dict[str, list[bist.Sentence]]:
    """Return a language's sentences by the name of the file that they go to, PREFIX-ROLE."""
    files = defaultdict(list)
    for split in "learn", "more", "choose":
        for path in sorted(folder.rglob(f"{code}_*-{split}.conllu.xz")):
            prefix = path.name.partition("-")[0]
            if path.name == _LEFT_OUT or (split == "choose" and prefix in _RELATED):
                continue
            for sentence in bist.read_conll(path):
                _update_annotation(sentence, code, prefix)
                files[f"{prefix}-{_role(prefix, split, sentence)}"].append(sentence)
    return dict(files)


def _raw_lines(code: str, folder: Path) -> list[bytes]:
    """Return a language's raw text. A source with too many words is thinned out evenly."""
    all_lines = lzma.decompress((folder / f"{code}.txt.xz").read_bytes()).splitlines(keepends=True)
    manifest = (folder / "manifest.tsv").read_text("utf-8").splitlines()
    kept = []
    for source in csv.DictReader(manifest, delimiter="\t"):
        if source["language"] != code:
            continue
        lines = all_lines[int(source["first_line"]) - 1 : int(source["last_line"])]
        words = int(source["words"])
        genre = source["genre"].partition(",")[0]
        kept_words = min(words, _MAX_WORDS.get(genre, words))
        count = len(lines) * kept_words // words
        kept += [lines[number * len(lines) // count] for number in range(count)]
    return kept


def _training_lines(files: dict[str, list[bist.Sentence]]) -> list[bytes]:
    """Return the text of the training sentences, for a language that has no raw text."""
    lines = []
    for name, sentences in files.items():
        if name.endswith("-train"):
            lines += [f"{sentence.text}\n".encode() for sentence in sentences]
    return lines


def main(code: str, treebanks: str, texts: str, outdir: str) -> None:
    Path(outdir).mkdir(parents=True, exist_ok=True)
    files = _read_treebanks(code, Path(treebanks))
    if code == "ja":
        import japanese  # late, since it needs MeCab

        japanese.prepare(files["ja_gsd-train"])
    for name, sentences in files.items():
        bist.write_conll(Path(outdir, f"{name}.conllu"), sentences)

    if Path(texts, f"{code}.txt.xz").exists():
        lines = _raw_lines(code, Path(texts))
    else:
        lines = _training_lines(files)
    Path(outdir, "text.txt").write_bytes(b"".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
