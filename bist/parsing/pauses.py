"""Answering a program that writes a sentence into a pipe and waits.

When the input pauses after a full stop, the reader ends its segment there. Only a model can tell
whether that full stop ends a sentence or an abbreviation, as in "He lives in the U.S.".
"""

import re
from collections.abc import Iterable, Iterator

from bist.formats.segment import PAUSE, Pause, Segment
from bist.formats.text import LONG_PARAGRAPH
from bist.parsing.choosing import Chooser
from bist.parsing.open_model import opened
from bist.parsing.tokenising import split_texts

_CONTEXT_CHARACTERS = 300  # the splitter sees so much of a segment's end
_FINAL_PUNCTUATION = re.compile(r"[.!?\u3002\uff01\uff1f]+")


def rejoin_after_abbreviations(
    segments: Iterable[Segment | Pause], chooser: Chooser
) -> Iterator[Segment | Pause]:
    """Hold back a segment that may stop in mid-sentence, and join it to its continuation."""
    held = None
    for segment in segments:
        if segment is PAUSE:
            yield PAUSE
            continue
        continues_paragraph = segment.is_text and not segment.opens
        if held and continues_paragraph:
            segment = _joined(held, segment)
        elif held:
            yield held
        elif continues_paragraph and not segment.text:
            continue  # it only says that the paragraph has ended, and nothing waits for that

        held = None
        if segment.may_continue and not _surely_ends(segment.text or "", chooser):
            held = segment
        else:
            yield segment
    if held:
        yield held


def _joined(first: Segment, second: Segment) -> Segment:
    text = f"{first.text}{second.text}"
    may_continue = second.may_continue and len(text) < LONG_PARAGRAPH
    return first._replace(text=text, is_cut=second.is_cut, may_continue=may_continue)


def _surely_ends(text: str, chooser: Chooser) -> bool:
    """Whether its last mark is still a token of its own when the lower-case "and" follows."""
    model = opened(chooser.likely_model())
    [sentences] = split_texts(model, [text[-_CONTEXT_CHARACTERS:] + "and"], chooser.options)
    forms = [token.form for sentence in sentences for token in sentence.tokens]
    if len(forms) < 2:
        return False
    last_mark = forms[-2]
    return bool(_FINAL_PUNCTUATION.fullmatch(last_mark)) and ".." not in last_mark
