"""The text that the splitter learns from, and its scores on dev."""

import random
import re

import pytest

from bist.core.written import WrittenToken
from bist.formats.tokens import given_tokens
from bist.splitting.layout_augmentation import LayoutAugmentation
from bist.splitting.running_text import Text, WrittenSentence, text_of
from bist.splitting.splitter import Split
from bist.splitting.token_augmentation import TokenAugmentation
from bist.splitting.treebank_tokens import TreebankTokens
from bist.training.development import score_splitter
from tests.helpers import sentence_of, written_sample

EXTRA = [
    *(
        WrittenToken("Dr."),
        WrittenToken("Ada"),
        WrittenToken("met"),
        WrittenToken("Bo"),
        WrittenToken("5", ""),
        WrittenToken("kg"),
        WrittenToken("7", ""),
        WrittenToken("%"),
    ),
    WrittenToken("shouldn't", words=("should", "n't")),
    *(WrittenToken("we've", "", ("we", "'ve")), WrittenToken(".")),
]


def altered(extra):
    sentences = [
        *Text.of(written_sample(300)).sentences,
        *[WrittenSentence(extra, True)] * 9 * bool(extra),
    ]
    rng = random.Random(1)
    of_tokens = TokenAugmentation([s.tokens for s in sentences], rng)
    alterations = LayoutAugmentation(sentences, of_tokens, rng)
    return [paragraph for _ in range(30) for paragraph in alterations.paragraphs()]


@pytest.fixture(scope="module")
def paragraphs():
    return altered(EXTRA)


@pytest.mark.parametrize(
    "pattern",
    [
        r"\w\n\|[a-z]", r"^[A-Z |]{30}", r"^- \|.*\n$", r"\|#\w+", r"\|https://", "shouldn't've",
        "[\U0001f600-\U0001f64f]", r"\|[A-Z]+\d+ \|", r"\|\d+\|[a-z]{2} \|", r"\.\|\[\|\d+\|\] $",
        r"\|[A-Z]\|\. $", r"\|[A-Z]\.[A-Z]\. $", r"\?\|” \|[A-Z]\S+ \|\w+\|\. $", r"^« \|",
        r"\|\w+\.\w+/\w+-\w+ \|", r"Bo \|[A-Z]\. \|Bo ", r"\|(?!should)\w+dn't \|", r"7\|%\|\. $",
    ],
)  # fmt: skip
def test_each_kind_of_oddity_occurs(paragraphs, pattern):
    sentences = ("|".join(t.form + t.gap for t in s) for p in paragraphs for s in p)
    assert any(re.search(pattern, sentence) for sentence in sentences)


def test_tokens_stay_whole_and_about_as_many(paragraphs):
    tokens = [token for paragraph in paragraphs for sentence in paragraph for token in sentence]
    assert all(token.form.split() == [token.form] for token in tokens)
    own = sum(len(sentence.tokens()) for sentence in written_sample(300)) + 9 * len(EXTRA)
    assert 1 < len(tokens) / (30 * own) < 1.25


def test_what_the_treebank_does_not_show_is_not_made_up():
    text = "".join(map(text_of, altered([])))
    assert not re.search(r"[A-Z]\.[A-Z]\. |'ve| \d+[a-z]{1,3} ", text)


def test_the_splitters_dev_scores_count_spans_and_skip_invisible_characters():
    def by_spaces(texts):
        return [[Split(given_tokens(text.replace("\u200b", " ")))] for text in texts]

    cells = {1: {"form": "a\u200b"}, 2: {"misc": "SpaceAfter=No"}}
    sentences = [
        sentence_of([0, 1, 1]).changed(cells),
        sentence_of([0]).changed(comments={"newpar": ""}),
    ]
    scores = score_splitter(by_spaces, [sentences])
    assert scores == pytest.approx(
        {"dev_tokens": 400 / 7, "dev_words": 400 / 7, "dev_sentences": 100}
    )


def test_any_clitic_may_follow_another_but_not_a_bare_apostrophe():
    pairs = ("should", "n't"), ("they", "'d"), ("we", "'ve"), ("girls", "'")
    tokens = [WrittenToken("".join(words), words=words) for words in pairs]
    chains = {token.form for token in TreebankTokens([tokens] * 9).double_contractions}
    assert chains == {"shouldn't'd", "shouldn't've", "they'd'd", "they'd've"}
