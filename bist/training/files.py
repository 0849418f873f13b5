"""The files that a run reads."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bist.core.errors import BistError
from bist.core.sentence import MAX_WORDS
from bist.formats.files import FilePath, is_named

logger = logging.getLogger(__name__)

Files = FilePath | Sequence[FilePath]

_SPLIT = r".*\b{}(-\w+)*\.conllu(\.gz|\.bz2|\.xz)?"


@dataclass(frozen=True)
class TrainingFiles:
    train: Sequence[FilePath]
    dev: Sequence[FilePath] = ()
    extrn: FilePath | None = None
    init: FilePath | None = None
    silver: Sequence[FilePath] = ()
    lexicon: Sequence[FilePath] = ()
    related: Sequence[FilePath] = ()
    word_list: Sequence[FilePath] = ()
    encoding: str = "utf-8"
    max_words: int = MAX_WORDS

    def __post_init__(self) -> None:
        if self.init and self.extrn:
            raise BistError(
                "--init cannot go with --extrn: the model keeps the vectors that it has"
            )

    def with_folders_opened(self) -> "TrainingFiles":
        """A cloned treebank gives its train files, and its dev file unless --dev names another."""
        train, dev = list[FilePath](), list[FilePath]()
        for path in self.train:
            if not os.path.isdir(path):
                train.append(path)
                continue
            if not (found := _split_files(path, "train")):
                raise BistError(f"{path}: the folder has no file such as de_gsd-ud-train.conllu")
            train, dev = train + found, dev + _split_files(path, "dev")
        named = [
            own for p in self.dev for own in (_split_files(p, "dev") if os.path.isdir(p) else [p])
        ]
        if self.dev and not named:
            raise BistError(f"{self.dev[0]}: the folder has no file such as de_gsd-ud-dev.conllu")
        if train != list(self.train):
            logger.info("files: %s", ", ".join(Path(path).name for path in train + (named or dev)))
        return replace(self, train=train, dev=named or dev)


def _split_files(folder: FilePath, split: str) -> list[FilePath]:
    return [p for p in sorted(Path(folder).iterdir()) if re.fullmatch(_SPLIT.format(split), p.name)]


def listed(paths: Files | None) -> list[FilePath]:
    return [paths] if is_named(paths) else list(paths or ())  # type: ignore[list-item, arg-type]
