"""How an input is to be read and parsed. Each option is a flag, and an argument of `Parser`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypedDict

from bist.contextual.record import TransformerRecord
from bist.core.errors import BistError, quote
from bist.core.sentence import MAX_WORDS
from bist.core.settings import GRAPH, PACKAGES, flag
from bist.formats.conll import ENDLESS_SENTENCE_LINES
from bist.formats.files import File, check_encoding, format_suffix
from bist.formats.sources import FORMATS_BY_SUFFIX
from bist.formats.spreadsheets import QUOTES
from bist.formats.stored import StoredModel
from bist.formats.table_files import OUTPUT_FORMATS
from bist.languages.model_languages import is_code, languages_of
from bist.languages.names import language_name

logger = logging.getLogger(__name__)

DOCUMENT_FORMATS = "jsonl", "csv", "xlsx", "parquet"
INPUT_FORMATS = "conll", "tokens", "text", "lines", *DOCUMENT_FORMATS
MAX_JOBS = 1024
LONGEST_SENTENCE = ENDLESS_SENTENCE_LINES // 2  # that --max-words may allow

_UNCALIBRATED = "the model was never calibrated (train with --dev), so it is likely to be too sure"


def _option(default: Any, meaning: str, shown: str | None = None, choices: Any = None) -> Any:
    return field(default=default, metadata={"help": meaning, "metavar": shown, "choices": choices})


@dataclass(frozen=True)
class Options:
    input_format: str | None = _option(
        None,
        "CoNLL-U or CoNLL-X; a tokenised sentence a line; running text; an untokenised sentence a"
        " line; or documents (default: by the file's name, or else its start)",
        choices=INPUT_FORMATS,
    )
    output_format: str | None = _option(
        None, "CoNLL-U, or a row a word (default: by the output's name)", choices=OUTPUT_FORMATS
    )
    language: str | None = _option(
        None,
        "the text's language, such as de (default: as the text shows)",
        "CODE",
    )
    encoding: str = _option("utf-8", "of the text files (default: UTF-8)", "NAME")
    text_field: str = _option("text", "of a table of documents (default: text)", "NAME")
    id_field: str | None = _option(None, "likewise (default: id, else the row's number)", "NAME")
    quotes: str = _option(
        "auto", "in such a table: are quotation marks text, or CSV's?", choices=QUOTES
    )
    keep_fields: Sequence[str] = _option(
        (), "long fields of documents to put into a table too", "NAME"
    )
    line_breaks: str = _option(
        "wrap", "end: in running text, every line break ends a sentence", choices=("wrap", "end")
    )
    max_words: int = _option(MAX_WORDS, f"refuse longer sentences (default: {MAX_WORDS})", "N")
    skip_invalid: bool = _option(False, "report a bad sentence or row, and go on")
    retag: bool = _option(False, "rewrite all that the model predicts; drop DEPS and empty nodes")
    offsets: bool = _option(False, "write each token's place in the text into MISC")
    confidence: bool = _option(False, "write the probability that a word's arc is right into MISC")
    keep_arcs: bool = _option(False, "keep the heads and labels that the input gives")
    constraints: bool = _option(True, "off: allow patterns that the treebank never shows")
    id_prefix: str = _option("", "put this before each sent_id", "TEXT")

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        for option in fields(self):
            choices, value = option.metadata["choices"], getattr(self, option.name)
            if choices and value not in (option.default, *choices):
                raise BistError(f"{flag(option.name)} must be one of {', '.join(choices)}")
        kept = [self.keep_fields] if isinstance(self.keep_fields, str) else self.keep_fields
        object.__setattr__(self, "keep_fields", tuple(kept))
        if not 1 <= self.max_words <= LONGEST_SENTENCE:
            raise BistError(f"--max-words must be between 1 and {LONGEST_SENTENCE}")
        if not self.id_prefix.isprintable() or " " in self.id_prefix:
            raise BistError(f"--id-prefix may hold no white space: {quote(self.id_prefix)}")
        if self.language and not is_code(self.language):
            raise BistError(f"--language takes a code such as en or de, not {quote(self.language)}")

    @classmethod
    def among(cls, allowed: type, given: Mapping[str, Any]) -> "Options":
        """`allowed` is one of the types below."""
        if unexpected := given.keys() - allowed.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unexpected)!r}")
        return cls(**given)

    def changed(self) -> dict[str, Any]:
        """Those that differ from their defaults, so that a new option leaves this as it was."""
        return {
            o.name: value for o in fields(self) if (value := getattr(self, o.name)) != o.default
        }

    def format_of(self, file: File) -> str | None:
        return self.input_format or FORMATS_BY_SUFFIX.get(format_suffix(file))

    @property
    def text_format(self) -> str:
        """How input that is not CoNLL is split: as "tokens", "lines" or running "text"."""
        return self.input_format if self.input_format in ("tokens", "lines") else "text"

    def check(self, model: StoredModel) -> list[str]:
        """Refuse what a model cannot do, and return warnings of what it cannot do well."""
        if self.keep_arcs and model.shape.parser != GRAPH:
            raise BistError(f"--keep-arcs needs the graph parser ({PACKAGES[GRAPH]}.parse)")
        warnings, known = [], languages_of(model)
        if self.language and known and self.language not in known:
            name, own = language_name(self.language), ", ".join(map(language_name, known))
            if not (known[1:] and model.has(TransformerRecord)):  # which reads many others too
                raise BistError(
                    f"the model reads {own}, not {name}", "--model auto chooses one that does"
                )
            warnings.append(f"the model does not know {name}, and does its best")
        if not (self.constraints or model.settings.get("constraints")):
            warnings.append("--no-constraints has no effect: the model has none")
        return [*warnings, _UNCALIBRATED] if self.confidence and not model.calibration else warnings

    def idle(self, formats: set[str]) -> list[str]:
        """Warnings of the options that can have no effect on inputs of these formats."""
        applies = {
            "offsets": formats != {"conll"},
            "line_breaks": formats - {"conll", "tokens", "lines"},
            "quotes": "csv" in formats,
            **dict.fromkeys(["keep_arcs", "retag"], "conll" in formats),
            **dict.fromkeys(["text_field", "id_field"], formats & {*DOCUMENT_FORMATS}),
        }
        idle = [name for name in self.changed() if formats and not applies.get(name, True)]
        warnings = [
            f"{flag(name)} has no effect on {', '.join(sorted(formats))} input" for name in idle
        ]
        if "/" in self.id_prefix:
            warnings.append("--id-prefix: UD reserves the slash, so it is written as a colon")
        return warnings


class CommonOptions(TypedDict, total=False):
    language: str | None
    max_words: int
    confidence: bool
    constraints: bool


class WordOptions(CommonOptions, total=False):
    retag: bool
    keep_arcs: bool


class TextOptions(CommonOptions, total=False):
    input_format: str | None
    line_breaks: str
    offsets: bool


class DocumentOptions(TextOptions, total=False):
    text_field: str
    id_field: str | None
    skip_invalid: bool
    id_prefix: str


class FileOptions(DocumentOptions, WordOptions, total=False):
    output_format: str | None
    encoding: str
    quotes: str
    keep_fields: Sequence[str]


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise BistError(f"--jobs must be between 1 and {MAX_JOBS}, not {jobs}")
