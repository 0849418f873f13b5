"""The one exception for mistakes that a user can mend."""

import re

# Control characters, those that reorder text, and the bytes of a name that is not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class BistError(Exception):
    """A bad file, setting or argument. The message is one line that names the cause.

    `advice` names the flag that would help. A caller that has no such flag shows `cause` alone.
    """

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause}; {advice}" if advice else cause)
        self.cause = cause


class MalformedModel(Exception):
    """The contents of a model file do not fit each other. Whoever opened it adds its name."""


class NewerModel(MalformedModel):
    """A model file has something that this release does not know, such as "the field 'x'"."""


def error_at(source: str, line: int, cause: str, advice: str = "") -> BistError:
    return BistError(f"{source}:{line}: {cause}", advice)


def quote(text: str, limit: int = 40) -> str:
    """A user's text, made short and safe to stand in a one-line message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def printable(text: str) -> str:
    """The text on one line, with everything that could command a terminal spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("udc", "x"), text)


def missing_extra(what: str, extra: str, first: str = "") -> BistError:
    commands = " && ".join(filter(None, [first, f"pip install '.[{extra}]'"]))
    return BistError(f"{what}: in BIST's folder, run {commands}")


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)
