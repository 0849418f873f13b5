"""The one exception for mistakes that a user can mend."""


class BistError(Exception):
    """A bad file, setting or argument. The message is one line that names the cause."""


def error_at(source: str, line: int, cause: str) -> BistError:
    return BistError(f"{source}:{line}: {cause}")


def quote(text: str, limit: int = 40) -> str:
    """A user's text, made short and safe to stand in a one-line message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)
