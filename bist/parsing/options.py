"""How an input is to be read and parsed. Each option is a flag, and an argument of `Parser`."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from bist.core.errors import BistError, quote
from bist.core.sentence import MAX_WORDS
from bist.core.settings import GRAPH, PACKAGES, Settings
from bist.formats.conll import ENDLESS_SENTENCE_LINES
from bist.formats.documents import FORMATS_BY_SUFFIX
from bist.formats.files import File, check_encoding, format_suffix
from bist.formats.table import OUTPUT_FORMATS

logger = logging.getLogger(__name__)

INPUT_FORMATS = "conll", "tokens", "text", "lines", "jsonl", "csv"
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
        " line; or documents (default: conll, unless the name ends in .jsonl, .csv or .tsv)",
        choices=INPUT_FORMATS,
    )
    output_format: str | None = _option(
        None, "CoNLL-U, or a row a word (default: by the output's name)", choices=OUTPUT_FORMATS
    )
    language: str | None = _option(
        None,
        "one of the model's languages; if it has none, split by spaCy's rules for this",
        "CODE",
    )
    encoding: str = _option("utf-8", "of the text files (default: UTF-8)", "NAME")
    text_field: str = _option("text", "of a table of documents (default: text)", "NAME")
    id_field: str | None = _option(None, "likewise (default: id, else the row's number)", "NAME")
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
        if self.input_format not in (None, *INPUT_FORMATS):
            raise BistError(f"--input-format must be one of {', '.join(INPUT_FORMATS)}")
        if self.line_breaks not in ("wrap", "end"):
            raise BistError("--line-breaks must be wrap or end")
        if not 1 <= self.max_words <= LONGEST_SENTENCE:
            raise BistError(f"--max-words must be between 1 and {LONGEST_SENTENCE}")
        if not self.id_prefix.isprintable() or " " in self.id_prefix:
            raise BistError(f"--id-prefix may hold no white space: {quote(self.id_prefix)}")
        if self.language and not re.fullmatch(r"[a-z]{2,3}", self.language):
            raise BistError(f"--language takes a code such as en or de, not {quote(self.language)}")

    @classmethod
    def among(cls, allowed: Collection[str], given: dict[str, Any]) -> "Options":
        if unexpected := given.keys() - allowed:
            raise TypeError(f"unexpected keyword argument {min(unexpected)!r}")
        return cls(**given)

    def format_of(self, file: File, default: str = "conll") -> str:
        return self.input_format or FORMATS_BY_SUFFIX.get(format_suffix(file), default)

    @property
    def text_format(self) -> str:
        """How input that is not CoNLL is split: as "tokens", "lines" or running "text"."""
        return self.input_format if self.input_format in ("tokens", "lines") else "text"

    def uses_splitter(self, settings: Settings) -> bool:
        by_rules = self.language is not None and not settings.languages
        return settings.splitter and not by_rules and self.text_format != "tokens"

    def check(self, model: Any, formats: Collection[str], warned: set[str]) -> None:
        """Refuse what a model cannot do. Warn of what is in vain, unless that is in `warned`.

        `model` is stored or open, and `formats` are those of the inputs.
        """
        settings, languages, kinds = model.settings, model.vocabulary.languages, set(formats)
        if self.keep_arcs and settings.parser != GRAPH:
            raise BistError(f"--keep-arcs needs the graph parser ({PACKAGES[GRAPH]}.parse)")
        has_rows = kinds & {"jsonl", "csv"}
        idle = f"has no effect on {', '.join(sorted(kinds))} input"
        warnings = {
            f"--language {idle}": self.language and not languages and kinds <= {"conll", "tokens"},
            f"--offsets {idle}": self.offsets and kinds == {"conll"},
            f"--keep-arcs {idle}": self.keep_arcs and "conll" not in kinds,
            f"--retag {idle}": self.retag and "conll" not in kinds,
            f"--line-breaks {idle}": self.line_breaks == "end"
            and not (has_rows or "text" in kinds),
            f"--text-field {idle}": self.text_field != "text" and not has_rows,
            f"--id-field {idle}": self.id_field and not has_rows,
            "--no-constraints has no effect: the model has none": not (
                self.constraints or settings.constraints
            ),
            "--id-prefix: UD reserves the slash, so it is written as a colon": "/"
            in self.id_prefix,
            f"the model does not know the language {self.language}, and does its best": (
                languages and self.language and self.language not in languages
            ),
            _UNCALIBRATED: self.confidence and not model.calibration,
        }
        for warning, applies in warnings.items():
            if applies and warning not in warned:
                warned.add(warning)
                logger.warning(warning)


def check_jobs(jobs: int) -> None:
    if not 1 <= jobs <= MAX_JOBS:
        raise BistError(f"--jobs must be between 1 and {MAX_JOBS}, not {jobs}")
