"""Which transformer a model reads."""

import re
from dataclasses import dataclass, field
from typing import ClassVar

from bist.core.errors import BistError
from bist.core.settings import Group, setting

DEVICES = "cpu", "cuda"


@dataclass(frozen=True)
class ContextualSettings(Group):
    """a transformer's vectors (beyond the paper)"""

    contextual_layers: str = setting("auto", "the layers to average, such as 5-9", network=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"auto|[0-9]{1,3}(-[0-9]{1,3})?", self.contextual_layers):
            raise BistError("--contextual-layers must be auto, a layer, or a range such as 5-9")


@dataclass(frozen=True)
class TransformerRecord:
    SECTION: ClassVar[str] = "transformer"
    name: str = ""
    layers: list[int] = field(default_factory=list)
    fingerprint: str = ""  # of its weights
    tokeniser: str = ""  # a fingerprint too, if it reads the text as it is written
    revision: str = ""  # on the Hub
