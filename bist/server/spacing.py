"""UDPipe keeps all of a text's spacing in MISC, so that the text can be put together again."""

from collections.abc import Sequence

from bist.core.sentence import MISC, Sentence, Token
from bist.core.word import EMPTY, NO_SPACE, TOKEN_RANGE, misc_value, with_misc
from bist.formats.lines import BYTE_ORDER_MARK
from bist.formats.tokens import escape_spaces, unescape_spaces
from bist.server.chunks import Chunk


def note_spacing(chunk: Chunk, sentences: Sequence[Sentence]) -> None:
    """Give each token of the chunk's sentences the MISC that UDPipe's tokenizer gives it."""

    def between(start: int, end: int) -> str:
        return chunk.text[start - chunk.offset : end - chunk.offset].replace(BYTE_ORDER_MARK, "")

    tokens = [(sentence, token) for sentence in sentences for token in sentence.tokens()]
    starts = [sentence.spans[token.words[0]][0] for sentence, token in tokens]
    starts.append(chunk.offset + len(chunk.text))  # as if a token followed the last
    noted_until = chunk.offset  # the text before this is already in some token's FORM or MISC

    for index, (sentence, token) in enumerate(tokens):
        start = starts[index]
        end = sentence.spans[token.words[-1]][1]
        next_start = starts[index + 1]
        gap = between(end, next_start)
        is_joined = not gap or token.is_joined
        misc = NO_SPACE if is_joined else EMPTY
        if chunk.task.keeps_spaces:
            if not is_joined and gap != " ":
                misc = _with_spaces(misc, "SpacesAfter", gap)
            misc = _with_spaces(misc, "SpacesBefore", between(noted_until, start))
            if between(start, end) != token.form:
                misc = _with_spaces(misc, "SpacesInToken", between(start, end))
            noted_until = end if is_joined else next_start
        if chunk.task.ranges:
            misc = with_misc(misc, TOKEN_RANGE, f"{start}:{end}")
        _set_misc(sentence, token, misc)


def as_written(token: Token) -> str:
    """The token with the spaces that its MISC records."""

    def spaces(key: str) -> str:
        # Unlike `misc_value`, this strips nothing.
        entries = (entry for entry in token.misc.split("|") if entry.startswith(key + "="))
        return unescape_spaces(next(entries, "").removeprefix(key + "="))

    usual_gap = "" if misc_value(token.misc, "SpaceAfter") == "No" else " "
    form = spaces("SpacesInToken") or token.form
    return spaces("SpacesBefore") + form + (spaces("SpacesAfter") or usual_gap)


def _with_spaces(misc: str, key: str, spaces: str) -> str:
    return with_misc(misc, key, escape_spaces(spaces)) if spaces else misc


def _set_misc(sentence: Sentence, token: Token, misc: str) -> None:
    """A multiword token's MISC is the last cell of its own line."""
    if len(token.words) == 1:
        sentence.rows[token.words[0]][MISC] = misc
        return
    for index, (words_before, line) in enumerate(sentence.other_lines):
        if words_before == token.words[0] and not line.startswith("#"):
            other_cells = line.rpartition("\t")[0]
            sentence.other_lines[index] = words_before, f"{other_cells}\t{misc}"
