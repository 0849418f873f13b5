"""Finding a treebank's three files, and checking that a Penn treebank has its standard splits."""

import logging
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from bist.core.errors import BistError
from bist.formats.conll import read_conll
from bist.formats.files import COMPRESSIONS, checksum

logger = logging.getLogger("bist.experiments")  # the command shows what is logged under "bist"

SPLITS = "train", "dev", "test"
# Sentences in the standard splits (docs/experiments.md).
STANDARD_SIZES = {
    "ptb": {"train": 39_832, "dev": 1_700, "test": 2_416},
    "ctb": {"train": 16_091, "dev": 803, "test": 1_910},
}
_SEPARATORS = "-ud-", "-", ".", ""  # between a treebank's prefix and the name of a split
_EXTENSIONS = ".conllu", ".conll", ".conllx"


@dataclass(frozen=True)
class Corpus:
    name: str
    files: dict[str, Path]  # by split
    vectors: Path | None
    checksums: dict[str, str]  # by split, and "vectors"

    @property
    def has_vectors(self) -> bool:
        return self.vectors is not None


def penn_corpus(name: str, folder: Path, vectors: Path | None) -> Corpus:
    """Find "ptb" or "ctb" in a folder, and warn of each split that has not its standard size."""
    files = {split: _find_file(name, [folder / split]) for split in SPLITS}
    corpus = _with_checksums(name, files, vectors)
    for split, path in files.items():
        count = sum(1 for sentence in read_conll(path) if sentence)
        expected = STANDARD_SIZES[name][split]
        if count != expected:
            logger.warning("%s has %d sentences; the standard split has %d", path, count, expected)
    return corpus


def prefixed_corpus(prefix: str, vectors: Path | None) -> Corpus:
    """Find PREFIX-ud-train.conllu, or a similar name, and the other two splits."""
    name = Path(prefix).name.removesuffix("-").removesuffix("-ud")
    files = {}
    for split in SPLITS:
        stems = [Path(prefix + separator + split) for separator in _SEPARATORS]
        files[split] = _find_file(name, stems)
    return _with_checksums(name, files, vectors)


def _find_file(corpus_name: str, stems: list[Path]) -> Path:
    """Return the first CoNLL file, compressed or not, that has one of these stems."""
    for stem, extension, compression in product(stems, _EXTENSIONS, ["", *COMPRESSIONS]):
        path = Path(f"{stem}{extension}{compression}")
        if path.is_file():
            return path.resolve()
    raise BistError(f"there is no {stems[0]}.conllu (or .conll) for {corpus_name}")


def _with_checksums(name: str, files: dict[str, Path], vectors: Path | None) -> Corpus:
    checksums = {split: checksum(path) for split, path in files.items()}
    if vectors:
        checksums["vectors"] = checksum(vectors)
        vectors = vectors.resolve()
    return Corpus(name, files, vectors, checksums)
