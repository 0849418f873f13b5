"""How an input is to be read and parsed."""

import logging
from dataclasses import dataclass

from bist.core.errors import BistError, quote
from bist.core.sentence import MAX_WORDS
from bist.core.settings import GRAPH, PACKAGES, Settings
from bist.formats.conll import ENDLESS_SENTENCE_LINES
from bist.formats.files import check_encoding

logger = logging.getLogger(__name__)

INPUT_FORMATS = "conll", "tokens", "text", "lines"
MAX_JOBS = 1024
LONGEST_SENTENCE = ENDLESS_SENTENCE_LINES // 2  # that --max-words may allow

_UNCALIBRATED = "the model was never calibrated (train with --dev), so it is likely to be too sure"


@dataclass(frozen=True)
class Options:
    """Each field is also a flag of `parse` and an argument of `Parser.parse_file`."""

    input_format: str = "conll"
    encoding: str = "utf-8"
    language: str | None = None  # of spaCy's rules; None prefers the model's splitter
    max_words: int = MAX_WORDS
    skip_invalid: bool = False
    retag: bool = False
    offsets: bool = False
    confidence: bool = False
    keep_arcs: bool = False
    id_prefix: str = ""

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if self.input_format not in INPUT_FORMATS:
            raise BistError(f"--input-format must be one of {', '.join(INPUT_FORMATS)}")
        if not 1 <= self.max_words <= LONGEST_SENTENCE:
            raise BistError(f"--max-words must be between 1 and {LONGEST_SENTENCE}")
        if not self.id_prefix.isprintable() or " " in self.id_prefix:
            raise BistError(f"--id-prefix may hold no white space: {quote(self.id_prefix)}")

    def uses_splitter(self, settings: Settings) -> bool:
        return (
            settings.splitter and self.language is None and self.input_format in ("text", "lines")
        )

    def check(self, settings: Settings, is_calibrated: bool, warned: set[str]) -> None:
        """Refuse what this model cannot do. Warn of what is in vain, unless it is in `warned`."""
        if self.keep_arcs and settings.parser != GRAPH:
            raise BistError(f"--keep-arcs needs the graph parser ({PACKAGES[GRAPH]}.parse)")
        is_conll, is_split = self.input_format == "conll", self.input_format in ("conll", "tokens")
        idle = f"has no effect with --input-format {self.input_format}"
        warnings = {
            f"--language {idle}": self.language not in (None, "en") and is_split,
            f"--offsets {idle}": self.offsets and is_conll,
            f"--keep-arcs {idle}": self.keep_arcs and not is_conll,
            _UNCALIBRATED: self.confidence and not is_calibrated,
        }
        for warning, applies in warnings.items():
            if applies and warning not in warned:
                warned.add(warning)
                logger.warning(warning)


def check_jobs(jobs: int) -> None:
    if not 1 <= jobs <= MAX_JOBS:
        raise BistError(f"--jobs must be between 1 and {MAX_JOBS}, not {jobs}")
