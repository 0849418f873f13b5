"""Finding a treebank's three files, and what the paper expects of the Penn treebanks."""

import logging
from dataclasses import dataclass
from pathlib import Path

from bist.core.errors import BistError
from bist.formats.conll import read_conll
from bist.formats.files import COMPRESSIONS, checksum

logger = logging.getLogger("bist.experiments")  # the command shows what is logged under "bist"

SPLITS = "train", "dev", "test"
# Sentences in the standard splits (docs/experiments.md).
STANDARD_SIZES = {"ptb": (39_832, 1_700, 2_416), "ctb": (16_091, 803, 1_910)}
_ENDINGS = [
    name + packed for name in (".conllu", ".conll", ".conllx") for packed in ("", *COMPRESSIONS)
]


@dataclass(frozen=True)
class Corpus:
    name: str
    files: dict[str, Path]  # by split
    vectors: Path | None
    checksums: dict[str, str]


def penn_corpus(name: str, folder: Path, vectors: Path | None) -> Corpus:
    corpus = _corpus(name, {split: [folder / split] for split in SPLITS}, vectors)
    for split, expected in zip(SPLITS, STANDARD_SIZES[name], strict=True):
        path = corpus.files[split]
        if (found := sum(map(bool, read_conll(path)))) != expected:
            logger.warning("%s has %d sentences; the standard split has %d", path, found, expected)
    return corpus


def prefixed_corpus(prefix: str, vectors: Path | None) -> Corpus:
    stems = {s: [Path(prefix + joint + s) for joint in ("-ud-", "-", ".", "")] for s in SPLITS}
    return _corpus(Path(prefix).name.removesuffix("-").removesuffix("-ud"), stems, vectors)


def _corpus(name: str, stems: dict[str, list[Path]], vectors: Path | None) -> Corpus:
    files = {}
    for split, choices in stems.items():
        paths = (Path(f"{stem}{ending}") for stem in choices for ending in _ENDINGS)
        if not (found := next(filter(Path.is_file, paths), None)):
            raise BistError(f"there is no {choices[0]}.conllu (or .conll) for {name}")
        files[split] = found.resolve()
    checksums = {split: checksum(path) for split, path in files.items()}
    if vectors:
        checksums["vectors"] = checksum(vectors)
    return Corpus(name, files, vectors and vectors.resolve(), checksums)
