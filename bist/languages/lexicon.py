"""What the library `simplemma` knows of a language's words. A model stores none of it."""

from functools import cache, cached_property, lru_cache
from typing import Any

# Its Latin and Ancient Greek may not be used commercially.
_COVERED = (
    "ar ast bg ca cs cy da de el en eo es et fa fi fr ga gd gl gv he hi hr hu hy id is it ka lb lt"
    " lv mk ml ms nb nl nn pl pt ro ru se sk sl sq sr sv sw tl tr uk"
).split()
_ITS_CODES = {"hr": "hbs", "sr": "hbs"}


class Lexicon:
    """It knows no tags, so a form has one lemma at most. It is loaded when it is first asked."""

    def __init__(self, language: str) -> None:
        self._code = _ITS_CODES.get(language, language)
        self.lemma = lru_cache(1 << 14)(self._lemma)

    @cached_property
    def _words(self) -> Any:
        from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

        return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(self._code)

    def _lemma(self, form: str) -> str:
        """Of the form as it is written, or else in other case; "" if it is not known."""
        spellings = dict.fromkeys([form, form.lower(), form.capitalize()])
        return next(filter(None, map(self._words.get, spellings)), "")


@cache
def lexicon_of(language: str) -> Lexicon | None:
    return Lexicon(language) if language in _COVERED else None


@cache
def lexicon_version() -> str:
    from importlib.metadata import version

    return f"simplemma-{version('simplemma')}"
