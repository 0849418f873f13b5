"""What a request asks for: its parameters, its model, and its steps."""

import email.policy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from email.parser import BytesParser
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize
from urllib.parse import parse_qsl

from bist.analysis.columns import predicted
from bist.core.errors import BistError, quote
from bist.formats.modelfile import PACKAGED, model_path, read_model
from bist.parsing.models import ModelSource
from bist.parsing.options import Options

_INPUTS = "conllu", "horizontal", "vertical"
_OUTPUTS = "conllu", "horizontal", "vertical", "plaintext"
_MOST_PARAMETERS = 100
_LICENCE = "https://creativecommons.org/licenses/by-sa/4.0/"


class Refusal(BistError):
    """With another status than 400."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Served(NamedTuple):
    name: str
    source: ModelSource
    components: list[str]
    languages: list[str]

    @classmethod
    def of(cls, source: ModelSource) -> "Served":
        """A file's folder names it, if it is called model.bist as training leaves it."""
        model, path = read_model(model_path(source.name)), Path(source.name)
        name = path.parent.name or path.stem if path.stem == "model" else path.stem
        has = {"tokenizer": model.settings.splitter, "tagger": predicted(model.settings)}
        components = [*(step for step in has if has[step]), "parser"]
        return cls(name, source, components, model.vocabulary.languages)

    @property
    def acknowledgements(self) -> list[str]:
        return ["https://universaldependencies.org", _LICENCE] * (self.source.name in PACKAGED)


@dataclass(frozen=True)
class Task:
    """All of a request but its text. Those of one `source` and `options` can share a batch."""

    source: ModelSource
    options: Options
    input: str  # one of UDPipe's formats, or "text" for the tokenizer
    tagger: bool
    parser: bool
    output: str
    ranges: bool = False
    keeps_spaces: bool = True
    output_options: frozenset[str] = frozenset()


def parameters_of(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    """Those of the body win. A key without a value counts."""
    kind = content_type.partition(";")[0].strip().lower()
    try:
        found = _url_encoded(query)
        if kind == "multipart/form-data":
            return found | _multipart(content_type, body)
        if body and kind not in ("", "application/x-www-form-urlencoded"):
            raise BistError(f"a body of {quote(kind)} is not offered; send a form")
        return found | _url_encoded(body)
    except UnicodeError:
        raise BistError("the request is not UTF-8") from None
    except ValueError:
        raise BistError(f"there are over {_MOST_PARAMETERS} parameters") from None


def _url_encoded(form: bytes) -> dict[str, str]:
    limits: dict[str, Any] = {"errors": "strict", "max_num_fields": _MOST_PARAMETERS}
    return dict(parse_qsl(form.decode(), keep_blank_values=True, **limits))


def _multipart(content_type: str, body: bytes) -> dict[str, str]:
    if body.count(b"form-data;") > 10 * _MOST_PARAMETERS:  # each costs a millisecond
        raise ValueError
    header = f"Content-Type: {content_type}\r\n\r\n".encode("latin-1")
    message: Any = BytesParser(policy=email.policy.HTTP).parsebytes(header + body)
    if message.defects or any(part.is_multipart() for part in message.iter_parts()):
        raise BistError("the multipart body is malformed, or cut short")
    return {
        str(part.get_param("name", header="content-disposition")): part.get_payload(
            decode=True
        ).decode()
        for part in message.iter_parts()
    }


def data_of(parameters: Mapping[str, str]) -> str:
    if "data" not in parameters:
        raise BistError("the parameter 'data' is missing")
    if "\0" in parameters["data"]:
        raise BistError("the data holds a NUL character; it must be UTF-8 text")
    return normalize("NFC", parameters["data"])


def chosen_model(name: str, models: Sequence[Served]) -> tuple[Served, str | None]:
    """By its name, by the start of that up to a hyphen, or by a language, which that then fixes."""
    by_name = [m for m in models if name in (m.name, "")]
    if found := by_name or [m for m in models if m.name.startswith(name + "-")]:
        return found[0], None
    if found := [m for m in models if name in m.languages]:
        return found[0], name
    raise BistError(
        f"there is no model {quote(name)}; there are {', '.join(m.name for m in models)}"
    )


def task_of(parameters: Mapping[str, str], model: Served, language: str | None) -> Task:
    steps = {s for s in ("tokenizer", "tagger", "parser") if parameters.get(s, "none") != "none"}
    if missing := sorted(steps.difference(model.components)):
        raise BistError(f"the model {model.name} has no {missing[0]}")
    output, output_options = _format("output", parameters, _OUTPUTS)
    if "v1" in output_options:
        raise BistError("output=conllu=v1 is not offered")
    options = Options(language=language, confidence="confidence" in parameters)
    task = Task(model.source, options, "text", "tagger" in steps, "parser" in steps, output)
    task = replace(task, output_options=output_options)
    if "tokenizer" not in steps:
        return replace(task, input=_format("input", parameters, _INPUTS)[0])
    chosen = _options(parameters["tokenizer"])
    if "joint_with_parsing" in chosen:
        raise BistError("tokenizer=joint_with_parsing is not offered")
    return replace(
        task,
        options=replace(options, input_format="lines" if "presegmented" in chosen else "text"),
        ranges="ranges" in chosen,
        keeps_spaces="normalized_spaces" not in chosen,
    )


def _format(
    key: str, parameters: Mapping[str, str], offered: Sequence[str]
) -> tuple[str, frozenset[str]]:
    name, _, options = (parameters.get(key) or offered[0]).partition("=")
    if name not in offered:
        raise BistError(f"the {key} format {quote(name)} is not offered; use {', '.join(offered)}")
    return name, _options(options)


def _options(text: str) -> frozenset[str]:
    return frozenset(option.partition("=")[0].strip() for option in text.split(";"))
