"""Stepping through the text of a request, with errors that point to their place."""

import re

from bist.core.errors import BistError, quote

_SPACE_AND_COMMENTS = re.compile(r"(?:\s+|%[^\n]*)*")
_WRONG_QUOTES = "\u201c", "\u201d", "\u201e", "'"


class Scanner:
    """Reads a text from left to right, by the regular expressions that a parser asks for."""

    def __init__(self, text: str, source: str) -> None:
        self._text = text
        self._source = source  # the text's name in errors
        self._position = 0
        self.token_start = 0  # of the token that was read last

    def accept(self, pattern: str) -> re.Match[str] | None:
        """Skip spaces and comments, and read the pattern if it comes next."""
        space = _SPACE_AND_COMMENTS.match(self._text, self._position)
        if space:
            self._position = space.end()
        token = re.compile(pattern).match(self._text, self._position)
        if token:
            self.token_start, self._position = token.span()
        return token

    def expect(self, pattern: str, description: str, hint: str = "") -> re.Match[str]:
        """Read the pattern, or raise an error that says what was expected."""
        token = self.accept(pattern)
        if token:
            return token
        if self.next_character() in _WRONG_QUOTES:
            hint = 'a value is quoted with straight double marks: "like this"'
        raise self.error(f"expected {description}", hint, self._position)

    def at_end(self) -> bool:
        return self.accept(r"\Z") is not None

    def next_character(self) -> str:
        """Peek at the next character that is not a space. It is empty at the end of the text."""
        return self._text[self._position :].lstrip()[:1]

    def error(self, cause: str, hint: str = "", position: int | None = None) -> BistError:
        """Return an error at this position, or by default at the token that was read last."""
        if position is None:
            position = self.token_start
        lines_before = self._text[:position].split("\n")
        line = len(lines_before)
        column = len(lines_before[-1]) + 1
        rest_of_line = self._text[position:].partition("\n")[0]
        excerpt = quote(rest_of_line, 20) if rest_of_line else "its end"
        message = f"{self._source}, line {line}, column {column}, at {excerpt}: {cause}"
        return BistError(f"{message}; {hint}" if hint else message)
