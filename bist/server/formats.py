"""UDPipe's formats: from a request's data to chunks of work, and from sentences to its result."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from bist.core.sentence import MISC, Sentence, blank_row
from bist.core.word import EMPTY, NO_SPACE, TOKEN_RANGE, misc_value, with_misc
from bist.formats import text
from bist.formats.conll import Block, split_blocks, with_provenance
from bist.formats.text import Passage
from bist.parsing.choosing import Chooser
from bist.parsing.pipeline import ItemText
from bist.parsing.summary import Summary
from bist.parsing.windows import Window
from bist.server.protocol import Served, Task

SOURCE = "data"  # as messages name it

_CHUNK_WORDS = 1500
_NUMBER = "\0"  # stands for a sent_id until all chunks are done; no data holds it


class Chunk(NamedTuple):
    """As much of a request as is parsed before others get their turn."""

    task: Task
    window: Window
    words: int  # about
    text: str = ""  # for the tokenizer: its passages with all space around them
    offset: int = 0


class Answer(NamedTuple):
    texts: list[ItemText]  # a chunk's
    summary: Summary  # of its whole batch


def chunks_of(task: Task, model: Served, data: str) -> Iterator[Chunk]:
    """At least one. A long request is read only as its turns come."""
    window, words, start = Window([], [], SOURCE), 0, 0
    for item, choice in filter(
        None, Chooser(model.source, model.runtime, task.options)(_items(task, data))
    ):
        if words >= _CHUNK_WORDS:
            end = item.offset if isinstance(item, Passage) else 0
            yield Chunk(task, window, words, data[start:end], start)
            window, words, start = Window([], [], SOURCE), 0, end
        window.items.append(item)
        window.choices.append(choice)
        if isinstance(item, Passage):
            words += 1 + len(item.text) // 5
        else:
            words += len(item.lines if isinstance(item, Block) else item)
    yield Chunk(task, window, words, data[start:] if task.input == "text" else "", start)


def _items(task: Task, data: str) -> Iterator[Passage | Block | Sentence]:
    if task.options.input_format == "lines":
        return filter(None, text.split_lines([data], SOURCE))
    if task.input == "text":
        return filter(None, text.split_paragraphs([data], text.LONG_PARAGRAPH))
    lines = (
        line.rstrip("\n")
        for line in io.StringIO(re.sub("^\ufeff(?=[^ \t\r\n])", "", data), newline=None)
    )
    if task.input == "conllu":
        # Its check of a sentence's size comes after each list of lines.
        lists = iter(lambda: [line for _, line in zip(range(1000), lines, strict=False)], [])
        return filter(None, split_blocks(lists, SOURCE))
    return _given_words(lines, task.input == "horizontal")


def _given_words(lines: Iterable[str], is_horizontal: bool) -> Iterator[Sentence]:
    """A blank line too many starts a paragraph."""
    forms, comments = list[str](), ["# newdoc", "# newpar"]
    for number, line in enumerate(_then_blank(lines), 1):
        if is_horizontal:
            forms = re.findall(r"[^ \t]+", line)
        elif line.strip(" \t"):
            forms.append(line.partition("\t")[0])
            continue
        if forms := [
            text.tidy(form) or form or EMPTY for form in forms
        ]:  # white space may be a word
            rows = [blank_row(place, form) for place, form in enumerate(forms, 1)]
            other_lines = [(0, c) for c in (*comments, f"# sent_id = {_NUMBER}")]
            yield Sentence(rows, other_lines, SOURCE, number - len(rows) * (not is_horizontal))
            forms, comments = [], []
        else:
            comments = comments or ["# newpar"]


def _then_blank(lines: Iterable[str]) -> Iterator[str]:
    yield from lines
    yield ""


def note_spacing(chunk: Chunk, sentences: Sequence[Sentence]) -> None:
    """Give the tokenizer's sentences the ids and the MISC that UDPipe's have."""
    tokens = [(sentence, token) for sentence in sentences for token in sentence.tokens()]
    spans = [(s.spans[t.words[0]][0], s.spans[t.words[-1]][1]) for s, t in tokens]
    starts = [start for start, _ in spans[1:]] + [chunk.offset + len(chunk.text)]

    def between(start: int, end: int) -> str:
        return chunk.text[start - chunk.offset : end - chunk.offset].replace("\ufeff", "")

    done = chunk.offset  # as far as MISC holds the text
    for (sentence, token), (start, end), following in zip(tokens, spans, starts, strict=False):
        after, spaces = between(end, following), {}
        is_joined = not after or token.is_joined
        misc = NO_SPACE if is_joined else EMPTY
        if chunk.task.keeps_spaces:
            spaces["SpacesAfter"] = "" if after == " " or is_joined else after
            spaces["SpacesBefore"], done = between(done, start), end if is_joined else following
            spaces["SpacesInToken"] = "" if (own := between(start, end)) == token.form else own
        for key, gap in spaces.items():
            misc = with_misc(misc, key, text.spelled_spaces(gap)) if gap else misc
        if chunk.task.ranges:
            misc = with_misc(misc, TOKEN_RANGE, f"{start}:{end}")
        _set_misc(sentence, token.words, misc)
    for sentence in sentences:
        lines = sentence.other_lines
        place = next(i for i, (_, line) in enumerate(lines) if line.startswith("# sent_id"))
        lines[place] = 0, f"# sent_id = {_NUMBER}"


def _set_misc(sentence: Sentence, words: range, misc: str) -> None:
    if len(words) == 1:
        sentence.rows[words[0]][MISC] = misc
        return
    for place, (before, line) in enumerate(sentence.other_lines):
        if before == words[0] and line[0] != "#":
            sentence.other_lines[place] = before, line.rpartition("\t")[0] + "\t" + misc


def formatted(task: Task, sentence: Sentence) -> str:
    if task.output == "conllu":
        return sentence.to_conll()
    if not sentence:
        return ""
    opens = any(re.match(r"#\s*new(doc|par)\b", line) for line in sentence.comments)
    if task.output == "plaintext":
        if "normalized_spaces" not in task.output_options:
            return "".join(_as_written(token.form, token.misc) for token in sentence.tokens())
        return ("\n" if opens else "") + sentence.changed(comments={"text": None}).text + "\n"
    start = "\n" if opens and "paragraphs" in task.output_options else ""
    if task.output == "vertical":
        return start + "\n".join(sentence.forms) + "\n\n"
    return start + " ".join(form.replace(" ", "\xa0") for form in sentence.forms) + "\n"


def _as_written(form: str, misc: str) -> str:
    def spaces(key: str) -> str:
        entries = (entry for entry in misc.split("|") if entry.startswith(key + "="))
        return text.unspelled_spaces(next(entries, "")[len(key) + 1 :])

    after = spaces("SpacesAfter") or ("" if misc_value(misc, "SpaceAfter") == "No" else " ")
    return spaces("SpacesBefore") + (spaces("SpacesInToken") or form) + after


def result_of(task: Task, answers: Iterable[Answer]) -> str:
    texts, numbers = (text for answer in answers for text in answer.texts), count(1)
    parts = with_provenance(
        (own.provenance if task.output == "conllu" else "", own.text) for own in texts
    )
    result = "".join(re.sub(_NUMBER, lambda _: str(next(numbers)), part) for part in parts)
    is_exact = task.output == "plaintext" and "normalized_spaces" not in task.output_options
    return result if is_exact else result.removeprefix("\n")
