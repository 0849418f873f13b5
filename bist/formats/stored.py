"""What a model file holds: the paper's model, and a section for each component beyond it.

A section is a dataclass that is stored as compressed JSON. It stays compressed until a component
asks for it. docs/model-format.md says how to add and delete its fields.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar, cast, get_args, get_origin

from bist.core.arrays import Floats
from bist.core.errors import BistError, MalformedModel, NewerModel, quote
from bist.core.settings import Shape, UnknownChoice
from bist.core.vocab import Vocabulary
from bist.formats.files import FilePath

CONTEXT_SCALE = "context.scale"  # array (2, width): mean and deviation of a transformer's vectors
UNAVERAGED = "unaveraged/"  # starts the names of the second set of weights in a checkpoint
_SPLITTER = "splitter."  # starts the names of the splitter's arrays

_MAX_JSON_BYTES = 1 << 30  # after decompression
_MAX_CAUSE_LENGTH = 200  # characters of an error message that a malformed file can supply


class Section(Protocol):
    # The name in the file. If there is a section for each language, the name ends in a slash, and
    # the language's code is appended.
    SECTION: ClassVar[str]


SectionType = TypeVar("SectionType", bound=Section)


@dataclass(frozen=True)
class StoredModel:
    """A model as plain data, from which an engine builds its network."""

    settings: Mapping[str, Any]  # by name; `Group.of` picks out each group's
    vocabulary: Vocabulary
    arrays: dict[str, Floats]
    training: dict[str, Any] = field(default_factory=dict)  # the data, the epoch and its scores
    calibration: list[float] = field(default_factory=list)  # see `analysis.confidence`
    sections: Mapping[str, Any] = field(default_factory=dict)  # each a `Section`, or its bytes
    source: str = field(default="<model>", compare=False)  # the file's name, for messages

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.settings)

    def has(self, kind: type[Section], language: str = "") -> bool:
        return kind.SECTION + language in self.sections

    def section(self, kind: type[SectionType], language: str = "") -> SectionType:
        """Return the model's section of this kind, or an empty one if it has none.

        A compressed section is decoded anew at every call, so keep the result.
        """
        section = self.sections.get(kind.SECTION + language)
        if not section:
            return kind()
        if isinstance(section, bytes):
            with header_errors(self.source):
                section = decode(unpack(section), kind)
        return cast(SectionType, section)

    def with_section(self, section: Section, language: str = "") -> "StoredModel":
        return replace(self, sections={**self.sections, section.SECTION + language: section})

    def with_languages_renamed(self, new_codes: Mapping[str, str]) -> "StoredModel":
        """Store each language's sections under its new code. Drop those of other languages."""
        sections = {}
        for name, section in self.sections.items():
            kind, slash, language = name.partition("/")
            if not slash:
                sections[name] = section
            elif language in new_codes:
                sections[f"{kind}/{new_codes[language]}"] = section
        return replace(self, sections=sections)

    def for_parsing(self) -> "StoredModel":
        """Drop the arrays that a checkpoint holds only for resuming."""
        return replace(self, arrays=self._arrays_without(UNAVERAGED))

    def parser_arrays(self) -> dict[str, Floats]:
        return self._arrays_without(_SPLITTER)

    def splitter_arrays(self) -> dict[str, Floats]:
        return self._arrays_with(_SPLITTER)

    def unaveraged(self) -> dict[str, Floats]:
        """Return a checkpoint's unaveraged weights, under their ordinary names."""
        arrays = self._arrays_with(UNAVERAGED)
        return {name.removeprefix(UNAVERAGED): array for name, array in arrays.items()}

    def _arrays_with(self, prefix: str) -> dict[str, Floats]:
        return {name: array for name, array in self.arrays.items() if name.startswith(prefix)}

    def _arrays_without(self, prefix: str) -> dict[str, Floats]:
        return {name: array for name, array in self.arrays.items() if not name.startswith(prefix)}


def pack(value: Any, level: int) -> bytes:
    """Encode a value as JSON, compressed at this zlib level. Bytes are taken to be packed already.

    A dataclass becomes an object, and a named tuple becomes a list.
    """
    if isinstance(value, bytes):
        return value
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=_field_values)
    return zlib.compress(text.encode(errors="surrogatepass"), level)


def _field_values(record: Any) -> dict[str, Any]:
    # `dataclasses.asdict` would copy every list.
    return {declared.name: getattr(record, declared.name) for declared in fields(record)}


def unpack(data: bytes) -> Any:
    """Decompress and parse JSON. The header of formats 1 and 2 was not compressed."""
    if not data.startswith(b"{"):
        data = zlib.decompressobj().decompress(data, _MAX_JSON_BYTES)
    return json.loads(data)


def decode(value: Any, kind: Any) -> Any:
    """Convert parsed JSON to the type `kind`, or raise a `TypeError` if it is not of that type.

    `kind` is a plain type, a named tuple of plain types, or a list, dict or dataclass of any of
    these. If a dataclass or named tuple has a method `check`, that is called on the result.
    """
    if type(value) is kind:
        return value
    if get_origin(kind) is list and type(value) is list:
        [item_type] = get_args(kind)
        return _decoded_items(value, item_type)
    if get_origin(kind) is dict and type(value) is dict:
        _, item_type = get_args(kind)
        items = _decoded_items(list(value.values()), item_type)
        return dict(zip(value.keys(), items, strict=True))

    if is_dataclass(kind) and type(value) is dict:
        record = _decoded_dataclass(value, kind)
    elif _fits_named_tuple(value, kind):
        record = kind._make(value)
    else:
        raise TypeError(f"expected {kind.__name__}, not {quote(str(value))}")
    if hasattr(record, "check"):
        record.check()
    return record


def _decoded_items(items: list[Any], item_type: Any) -> list[Any]:
    if set(map(type, items)) <= {item_type}:  # the quick way for long lists of strings or numbers
        return items
    return [decode(item, item_type) for item in items]


def _decoded_dataclass(stored_fields: dict[str, Any], kind: Any) -> Any:
    """Ignore the fields that the class lists in `RETIRED`; other unknown ones are an error."""
    field_types = {declared.name: declared.type for declared in fields(kind)}
    retired = getattr(kind, "RETIRED", ())
    values = {}
    for name, value in stored_fields.items():
        if name in field_types:
            values[name] = decode(value, field_types[name])
        elif name not in retired:
            raise NewerModel(f"the field {quote(name)} in {kind.__name__}")
    return kind(**values)


def _fits_named_tuple(value: Any, kind: Any) -> bool:
    is_named_tuple = hasattr(kind, "_make")
    return is_named_tuple and list(map(type, value)) == list(kind.__annotations__.values())


class ModelFileError(BistError):
    """An error in a model's contents. Its message names the file already."""


@contextmanager
def malformed_model_errors(path: FilePath) -> Iterator[None]:
    """Turn a `MalformedModel` or a `NewerModel` into an error for the user that names the file."""
    try:
        yield
    except NewerModel as error:
        cause = f"the model seems to be from a newer BIST, since it has {error}: upgrade"
        raise ModelFileError(f"{path}: {cause}") from None
    except MalformedModel as error:
        cause = " ".join(str(error).split())[:_MAX_CAUSE_LENGTH]
        raise ModelFileError(f"{path}: the model is malformed or was altered: {cause}") from None


@contextmanager
def header_errors(path: FilePath) -> Iterator[None]:
    """Blame the model file for any wrong key, type or value.

    Use this only around code that takes the file's JSON apart, since it would hide other bugs.
    """
    with malformed_model_errors(path):
        try:
            yield
        except ModelFileError:
            raise
        except UnknownChoice as error:
            raise NewerModel(f"a setting with an unknown value ({error})") from None
        except (BistError, LookupError, TypeError, ValueError, RecursionError, zlib.error) as error:
            raise MalformedModel(error) from None
