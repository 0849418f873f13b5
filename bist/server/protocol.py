"""What a request asks for: its parameters, its model, and its steps."""

import email.policy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from email.parser import BytesParser
from itertools import compress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from bist.core.errors import BistError, quote
from bist.languages.model_languages import languages_of, stated_language
from bist.languages.names import NAMES
from bist.morphology.columns import predicted
from bist.parsing.models import AUTO, ModelSource, Runtime, is_packaged
from bist.parsing.options import Options

_INPUTS = "conllu", "horizontal", "vertical"
_OUTPUTS = "conllu", "horizontal", "vertical", "plaintext"
_STEPS = "tokenizer", "tagger", "parser"
_OPTIONS = {
    "tokenizer": ("presegmented", "ranges", "normalized_spaces"),
    "input": ("v1", "v2"),
    "output": ("v2", "paragraphs", "normalized_spaces"),
}
_YES = {"", "1", "yes", "true", "on"}  # what clients send to ask for a step
_MOST_PARAMETERS = 100
_LICENCE = "https://creativecommons.org/licenses/by-sa/4.0/"


class Refusal(BistError):
    """With another status than 400."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Served(NamedTuple):
    name: str
    source: ModelSource | None  # None goes by the language
    runtime: Runtime
    components: list[str]
    languages: list[str]

    @classmethod
    def of(cls, name: str, runtime: Runtime) -> "Served":
        if name == AUTO:
            return cls(name, None, runtime, list(_STEPS), [])
        model = (source := ModelSource.of(name, runtime)).read()
        has = model.settings.get("splitter"), predicted(model.settings), True
        return cls(source.title, source, runtime, list(compress(_STEPS, has)), languages_of(model))

    @property
    def acknowledgements(self) -> list[str]:
        is_ours = not self.source or is_packaged(self.source.name)
        return ["https://universaldependencies.org", _LICENCE] if is_ours else []


@dataclass(frozen=True)
class Task:
    """All of a request but its text and its model."""

    options: Options
    input: str  # one of UDPipe's formats, or "text" for the tokenizer
    tagger: bool = True
    parser: bool = True
    output: str = "conllu"
    ranges: bool = False
    keeps_spaces: bool = True
    output_options: frozenset[str] = frozenset()
    is_for_page: bool = False  # then it is parsed as the command would, and shares no batch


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
    return parameters["data"]


def chosen_model(name: str, models: Sequence[Served]) -> tuple[Served, str | None]:
    """By its name, by the start of that up to a hyphen, or by a language, which that then fixes."""
    by_name = [m for m in models if name in (m.name, "")]
    if found := by_name or [m for m in models if m.name.startswith(name + "-")]:
        return found[0], None
    language = stated_language(name)  # also of english-ewt-ud-2.15, eng or en_ewt
    by_size = sorted((m for m in models if language in m.languages), key=lambda m: len(m.languages))
    if found := by_size or [m for m in models if not m.source and language in NAMES]:
        return found[0], language
    raise BistError(
        f"there is no model {quote(name)}; there are {', '.join(m.name for m in models)}"
    )


def task_of(parameters: Mapping[str, str], model: Served, language: str | None) -> Task:
    steps = {s for s in _STEPS if parameters.get(s, "none") != "none"}
    if missing := sorted(steps.difference(model.components)):
        raise BistError(f"the model {model.name} has no {missing[0]}")
    output, output_options = _format("output", parameters, _OUTPUTS)
    chosen = frozenset().union(*(_options(step, parameters[step]) for step in steps))
    options = Options(language=language, confidence="confidence" in parameters)
    task = Task(options, "text", "tagger" in steps, "parser" in steps, output)
    task = replace(task, output_options=output_options)
    if "tokenizer" not in steps:
        return replace(task, input=_format("input", parameters, _INPUTS)[0])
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
    return name, _options(key, options)


def _options(key: str, text: str) -> frozenset[str]:
    found = {option.partition("=")[0].strip() for option in text.split(";")}
    offered = _OPTIONS.get(key, ())
    if unknown := sorted(
        option for option in found.difference(offered) if option.lower() not in _YES
    ):
        advice = (
            f"it takes {', '.join(offered)}, joined by semicolons" if offered else "it takes none"
        )
        raise BistError(f"the {key}'s option {quote(unknown[0])} is not offered; {advice}")
    return frozenset(found)
