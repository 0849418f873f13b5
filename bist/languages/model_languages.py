"""The languages that a model reads, and how a treebank says its own."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from bist.core.settings import Group, component
from bist.formats.files import FilePath
from bist.formats.stored import StoredModel
from bist.languages.names import code_of

UNKNOWN_LANGUAGE = "und"  # ISO 639's code for it

_CODE = re.compile(r"[a-z]{2,3}")
_UD_NAME = re.compile(r"(?!my_(?!.*-ud-))([a-z]{2,3})_[a-z0-9]+-")  # my_data-... is not Burmese


@dataclass(frozen=True)
class LanguageSettings(Group):
    """several languages (beyond the paper)"""

    languages: bool = component("tell languages apart, by # lang or file names such as de_gsd-...")


@dataclass(frozen=True)
class Languages:
    """Other parts keep a section for each code. If the one language has no name, that is ""."""

    SECTION: ClassVar[str] = "languages"
    codes: list[str] = field(default_factory=list)
    weak: list[str] = field(default_factory=list)  # whose parses are often wrong

    def check(self) -> None:
        if not all(map(is_code, self.codes)):
            raise ValueError("a language's code is malformed")


def languages_of(model: StoredModel) -> list[str]:
    return model.section(Languages).codes


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def language_in_name(path: FilePath) -> str:
    """By UD's names for files: de_gsd-ud-train.conllu is German. "" for any other name."""
    return found[1] if (found := _UD_NAME.match(Path(path).name)) else ""


def stated_language(value: str | None) -> str:
    """That of a `# lang`, which may be a whole tag such as pt-BR; or ""."""
    code = code_of(re.split("[-_]", (value or "").strip().lower())[0])
    return code if is_code(code) and code != UNKNOWN_LANGUAGE else ""
