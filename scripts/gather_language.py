"""The data of one language's model: python scripts/gather_language.py CODE TREEBANKS TEXTS OUTDIR

It writes PREFIX-train, PREFIX-related and PREFIX-dev files, and text.txt. TEXTS has CODE.txt.xz,
and manifest.tsv with each source's genre, words and range of lines.
"""

import csv
import lzma
import sys
from pathlib import Path

import bist
from bist.core.sentence import DEPREL, FEATS, UPOS, XPOS
from bist.core.word import EMPTY

# A model has the conventions of one treebank. These others of its language have their own.
_RELATED = "es_ancora fr_parisstories fr_rhapsodie pt_porttinari ru_poetry ru_taiga".split()
_LEFT_OUT = "nl_alpino", "more"  # a release of 2017, with far more auxiliaries
_WHOLE_POSTS = "it_twittiro"  # as one sentence, which would teach the splitter to miss their ends
_STRAY_XPOS = "es_ancora", "es_gsd", "pt_bosque", "ru_taiga"  # that the main treebank has not today
# Words of the genres that are far from today's everyday prose.
_MOST_WORDS = {"technical": 40_000, "parliament": 200_000, "novels": 90_000, "Wikipedia": 130_000}


def _role(prefix: str, part: str, sentence: bist.Sentence) -> str:
    if prefix == _WHOLE_POSTS:
        return "related" if any(form[-1] in ".?!" for form in sentence.forms[:-1]) else "train"
    if prefix in _RELATED:
        return "related"
    return "dev" if part == "choose" else "train"


def _treebanks(code: str, folder: Path) -> dict[str, list[bist.Sentence]]:
    """By the name of the file that they go to."""
    files: dict[str, list[bist.Sentence]] = {}
    for part in "learn", "more", "choose":
        for path in sorted(folder.rglob(f"{code}_*-{part}.conllu.xz")):
            prefix = path.name.partition("-")[0]
            if (part == "choose" and prefix in _RELATED) or (prefix, part) == _LEFT_OUT:
                continue
            for sentence in bist.read_conll(path):
                for row in sentence.rows if prefix in _STRAY_XPOS else ():
                    row[XPOS] = EMPTY
                for row in sentence.rows if code == "es" else ():
                    if (row[UPOS], row[FEATS], row[DEPREL]) == ("ADP", EMPTY, "advmod"):
                        row[FEATS] = "ExtPos=ADV"  # as UD asks today, in "sin embargo"
                files.setdefault(f"{prefix}-{_role(prefix, part, sentence)}", []).append(sentence)
    return files


def _raw_text(code: str, folder: Path) -> list[bytes]:
    lines = lzma.decompress((folder / f"{code}.txt.xz").read_bytes()).splitlines(keepends=True)
    manifest = (folder / "manifest.tsv").read_text("utf-8").splitlines()
    kept = []
    for source in csv.DictReader(manifest, delimiter="\t"):
        if source["language"] == code:
            own = lines[int(source["first_line"]) - 1 : int(source["last_line"])]
            words, genre = int(source["words"]), source["genre"].partition(",")[0]
            count = len(own) * min(words, _MOST_WORDS.get(genre, words)) // words
            kept += [own[n * len(own) // count] for n in range(count)]
    return kept


def main(code: str, treebanks: str, texts: str, outdir: str) -> None:
    Path(outdir).mkdir(parents=True, exist_ok=True)
    files = _treebanks(code, Path(treebanks))
    if code == "ja":
        from japanese import prepared

        files["ja_gsd-train"] = list(prepared(files["ja_gsd-train"]))
    for name, sentences in files.items():
        bist.write_conll(Path(outdir, f"{name}.conllu"), sentences)
    if Path(texts, f"{code}.txt.xz").exists():
        lines = _raw_text(code, Path(texts))
    else:
        train = (s for name, own in files.items() if name.endswith("train") for s in own)
        lines = [f"{sentence.text}\n".encode() for sentence in train]
    Path(outdir, "text.txt").write_bytes(b"".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
