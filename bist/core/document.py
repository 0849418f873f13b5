"""A text with a name and with metadata, and how CoNLL-U holds those."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize
from urllib.parse import quote

META = "meta::"

_NOT_IN_A_LINE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_IN_AN_ID = re.compile(r"[\s/%:]")  # UD reserves the slash


@dataclass(frozen=True)
class DocumentMetadata:
    """What is known of a document before it is parsed."""

    id: Any
    meta: Mapping[str, Any] = field(default_factory=dict)
    source: str = "<documents>"
    line: int = 0  # of its row, in a table of documents

    def comments(self) -> list[str]:
        pairs = ((comment_name(name), one_line(value)) for name, value in self.meta.items())
        meta = (f"# {META}{name} = {value}" for name, value in pairs if value)
        return [f"# newdoc id = {one_line(self.id)}", *meta]

    def id_prefix(self) -> str:
        """Different documents' sentences get different ids from this."""
        return _NOT_IN_AN_ID.sub(lambda found: quote(found[0], safe=""), one_line(self.id)) + ":"


def comment_name(field: Any) -> str:
    return re.sub("[ =]", "_", one_line(field))


def one_line(value: Any) -> str:
    """Any value as text that cannot leave its comment."""
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    value = "" if value is None else str(value)
    return normalize("NFC", _SURROGATE.sub("\ufffd", _NOT_IN_A_LINE.sub(" ", value)).strip())
