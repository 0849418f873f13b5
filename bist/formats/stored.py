"""What a model file holds: the paper's model, and a section for each part beyond it.

A section is a dataclass with a name, `SECTION`. It stays compressed until a part asks for it.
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

UNAVERAGED = "unaveraged/"  # starts the names of the second set of weights in a checkpoint
CONTEXT_SCALE = "context.scale"  # (2, width): the mean and deviation of a transformer's vectors

_SPLITTER = "splitter."  # starts the names of the splitter's arrays
_MAX_JSON_BYTES = 1 << 30  # once it is decompressed


class Section(Protocol):
    SECTION: ClassVar[str]


Kind = TypeVar("Kind", bound=Section)


@dataclass(frozen=True)
class StoredModel:
    """Plain data, from which an engine builds its network."""

    settings: Mapping[str, Any]  # by name; each group reads its own
    vocabulary: Vocabulary
    arrays: dict[str, Floats]
    training: dict[str, Any] = field(default_factory=dict)  # the data, the epoch and its scores
    calibration: list[float] = field(default_factory=list)  # see analysis.confidence
    sections: Mapping[str, Any] = field(default_factory=dict)  # each a `Section`, or its bytes
    source: str = field(default="<model>", compare=False)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.settings)

    def has(self, kind: type[Section], language: str = "") -> bool:
        return _name(kind, language) in self.sections

    def section(self, kind: type[Kind], language: str = "") -> Kind:
        """An empty one, if the model has none."""
        found = self.sections.get(_name(kind, language)) or kind()
        with header_errors(self.source):
            return cast(Kind, decoded(unpacked(found), kind) if type(found) is bytes else found)

    def with_section(self, section: Section, language: str = "") -> "StoredModel":
        return replace(self, sections={**self.sections, _name(type(section), language): section})

    def with_languages_renamed(self, names: Mapping[str, str]) -> "StoredModel":
        """The sections of a language that has no new name are dropped."""
        sections = {}
        for name, section in self.sections.items():
            kind, slash, language = name.partition("/")
            if not slash or language in names:
                sections[kind + slash + names[language] if slash else kind] = section
        return replace(self, sections=sections)

    def for_parsing(self) -> "StoredModel":
        """A checkpoint without what only resuming needs."""
        arrays = {n: array for n, array in self.arrays.items() if not n.startswith(UNAVERAGED)}
        return replace(self, arrays=arrays)

    def parser_arrays(self) -> dict[str, Floats]:
        return {n: array for n, array in self.arrays.items() if not n.startswith(_SPLITTER)}

    def splitter_arrays(self) -> dict[str, Floats]:
        return {n: array for n, array in self.arrays.items() if n.startswith(_SPLITTER)}

    def unaveraged(self) -> dict[str, Floats]:
        names = (name for name in self.arrays if name.startswith(UNAVERAGED))
        return {name.removeprefix(UNAVERAGED): self.arrays[name] for name in names}


def _name(kind: type[Section], language: str) -> str:
    """The name of a kind that each language has ends in a slash."""
    return kind.SECTION + language


def packed(value: Any, level: int) -> bytes:
    """Compressed JSON, in which a dataclass is an object and a named tuple a list."""
    if isinstance(value, bytes):
        return value

    def plain(record: Any) -> dict[str, Any]:  # `asdict` would copy every list
        return {own.name: getattr(record, own.name) for own in fields(record)}

    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=plain)
    return zlib.compress(text.encode(errors="surrogatepass"), level)


def unpacked(data: bytes) -> Any:
    is_plain = data[:1] == b"{"  # as the header of formats 1 and 2 is
    return json.loads(data if is_plain else zlib.decompressobj().decompress(data, _MAX_JSON_BYTES))


def decoded(value: Any, kind: Any) -> Any:
    """JSON as that type, or a TypeError. A record with a method `check` is checked too."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is dict and type(value) is dict:
        return dict(zip(value, decoded(list(value.values()), list[arguments[1]]), strict=True))  # type: ignore[valid-type]
    if origin is list and type(value) is list:
        is_plain = {*map(type, value)} <= {arguments[0]}
        return value if is_plain else [decoded(item, arguments[0]) for item in value]
    if type(value) is kind:
        return value
    if is_dataclass(kind) and type(value) is dict:
        record = cast(Any, kind)(**_decoded_fields(value, kind))
    elif hasattr(kind, "_make") and list(map(type, value)) == list(kind.__annotations__.values()):
        record = kind._make(value)
    else:
        raise TypeError(f"expected {kind.__name__}, not {quote(str(value))}")
    getattr(record, "check", bool)()
    return record


def _decoded_fields(stored_fields: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Decode a dataclass's fields. Those that it lists as `RETIRED` are left out."""
    field_types = {declared.name: declared.type for declared in fields(kind)}
    retired = getattr(kind, "RETIRED", ())
    values = {}
    for name, value in stored_fields.items():
        if name in field_types:
            values[name] = decoded(value, field_types[name])
        elif name not in retired:
            raise NewerModel(f"the field {quote(name)} in {kind.__name__}")
    return values


class ModelFileError(BistError):
    """An error in a model's contents. Its message names the file already."""


@contextmanager
def malformed_model_errors(path: FilePath) -> Iterator[None]:
    """Name the file whose contents turn out not to fit each other."""
    try:
        yield
    except NewerModel as error:
        cause = f"the model seems to be from a newer BIST, since it has {error}: upgrade"
        raise ModelFileError(f"{path}: {cause}") from None
    except MalformedModel as error:
        cause = " ".join(str(error).split())[:200]
        raise ModelFileError(f"{path}: the model is malformed or was altered: {cause}") from None


@contextmanager
def header_errors(path: FilePath) -> Iterator[None]:
    """For code that only takes a header's JSON apart, where a wrong key or type is the file's."""
    with malformed_model_errors(path):
        try:
            yield
        except ModelFileError:
            raise
        except UnknownChoice as error:
            raise NewerModel(f"a setting with an unknown value ({error})") from None
        except (BistError, LookupError, TypeError, ValueError, RecursionError, zlib.error) as error:
            raise MalformedModel(error) from None
