"""The settings and the vocabulary as they stand in a model file's header."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, get_args, get_origin

from bist.core.edits import Edit
from bist.core.settings import Settings
from bist.core.usage import Usage
from bist.core.vocab import Vocabulary

# These columns' classes have keys of their own, each with the format that first held it.
_OWN_KEYS = {"upos": 1, "xpos": 2, "feats": 2, "lemmas": 2}


def encode(settings: Settings, vocabulary: Vocabulary) -> tuple[dict[str, Any], int]:
    """The header's entries, and the lowest format that can hold them.

    What later formats added is left out unless it is used, so that older releases open the rest.
    """
    own = {name: c for name, c in vocabulary.classes.items() if name in _OWN_KEYS and c}
    others = {name: c for name, c in vocabulary.classes.items() if name not in _OWN_KEYS}
    contents: dict[str, Any] = {"settings": {}, "vocabulary": own}
    version = max([1, *(_OWN_KEYS[name] for name in own)])
    for key, part in ("settings", settings), ("vocabulary", replace(vocabulary, classes=others)):
        unused = type(part)()
        for entry in fields(part):
            value, since = getattr(part, entry.name), entry.metadata.get("since", 1)
            if since == 1 or value != getattr(unused, entry.name):
                contents[key][entry.name], version = value, max(version, since)
    return contents, version


def plain(value: Usage) -> dict[str, Any]:
    """For `json.dumps`; `asdict` would copy every entry."""
    return {entry.name: getattr(value, entry.name) for entry in fields(value)}


def decode_vocabulary(stored: dict[str, Any]) -> Vocabulary:
    """Raises TypeError or ValueError if it is malformed."""
    values = dict(stored)
    own = {name: values.pop(name) for name in _OWN_KEYS if name in values}
    values["classes"] = {n: c for n, c in own.items() if c != []} | values.get("classes", {})
    values["usages"] = {n: Usage(**usage) for n, usage in dict(values.get("usages", {})).items()}
    vocabulary = Vocabulary(**values)
    _check_types(vocabulary, Vocabulary, "vocabulary")
    if len(vocabulary.counts) != len(vocabulary.words) or not all(vocabulary.common_forms):
        raise ValueError("the lists of words do not agree")
    seen = {*vocabulary.root_labels, *vocabulary.word_labels}
    if not vocabulary.root_labels or seen != set(vocabulary.labels):
        raise ValueError("the lists of labels do not agree")
    for rule in (*vocabulary.classes.get("lemmas", ()), *vocabulary.expansions):
        Edit.parse(rule)
    if not all("\t" in entry for entry in vocabulary.known_lemmas):
        raise ValueError("bad list of known lemmas")
    for language, usage in vocabulary.usages.items():
        has_rules = all(0 <= rule < len(vocabulary.expansions) for rule in usage.expansions)
        if not (has_rules and usage.is_well_formed() and language.isprintable()):
            raise ValueError("the lists of a language are malformed")
    return vocabulary


def _check_types(value: Any, kind: Any, name: str) -> None:
    if type(value) is not (get_origin(kind) or kind):
        raise TypeError(f"bad {name}")
    if is_dataclass(value):
        for entry in fields(value):
            _check_types(getattr(value, entry.name), entry.type, entry.name)
    elif isinstance(value, list | dict):
        items, of_items = value.values() if isinstance(value, dict) else value, get_args(kind)[-1]
        if {*map(type, items)} - {get_origin(of_items) or of_items}:
            raise TypeError(f"bad list of {name}")
        for item in () if of_items in (str, int) else items:
            _check_types(item, of_items, name)
