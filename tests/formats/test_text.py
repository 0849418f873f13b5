from hypothesis import given
from hypothesis import strategies as st

from bist.formats.lines import line_chunks
from bist.formats.text import split_paragraphs
from bist.formats.tokens import TextToken, given_tokens

TEXTS = st.lists(st.sampled_from(["word", ". ", " ", "\n", "\r", "\r\n", "\ufeff", "é"])).map(
    "".join
)


@given(TEXTS, st.integers(1, 9))
def test_segments_are_the_text_itself_however_it_arrives(text, size):
    whole = list(split_paragraphs([text] if text else [], "", 12))
    assert whole == list(
        split_paragraphs([text[i : i + size] for i in range(0, len(text), size)], "", 12)
    )
    assert all(text.startswith(segment.text, segment.offset) for segment in whole)
    visible = [c for segment in whole for c in segment.text if c not in " \r\n\ufeff"]
    assert visible == [c for c in text if c not in " \r\n\ufeff"]
    assert len({(segment.line, segment.part) for segment in whole}) == len(whole)


@given(TEXTS, st.integers(1, 9))
def test_lines_are_the_same_however_the_text_arrives(text, size):
    chunks = [text[i : i + size] for i in range(0, len(text), size)]
    lines = [line for some in line_chunks(chunks, "") for line in some]
    expected = text.splitlines()
    if expected:
        expected[0] = expected[0].removeprefix("\ufeff")
    assert lines == expected


def test_given_tokens_are_composed_and_lose_byte_order_marks():
    tokens = given_tokens("\ufeffcafe\u0301  a\ufeffb\n")
    assert tokens == [TextToken("caf\u00e9", 1, 6), TextToken("ab", 8, 11)]


def test_text_without_line_breaks_comes_in_bounded_segments():
    def endless():
        while True:
            yield "The ferry left early. "

    segments = split_paragraphs(endless(), "", 1000)
    first, second = next(segments), next(segments)
    assert len(first.text) <= 1000 and first.text.endswith("early. ")
    assert (first.opens, second.opens, second.offset) == ("document", "", len(first.text))
