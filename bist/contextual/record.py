"""The training flags of a transformer, and the section of a model that identifies it.

This module needs none of the optional libraries.
"""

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
    """Which transformer a model was trained on. The model does not hold its weights."""

    SECTION: ClassVar[str] = "transformer"

    name: str = ""  # on the Hub, or an absolute path
    layers: list[int] = field(default_factory=list)  # the hidden states that are averaged
    fingerprint: str = ""  # of the weights
    tokeniser: str = ""  # the tokeniser's fingerprint; empty if it reads word by word
    revision: str = ""  # the commit on the Hub
