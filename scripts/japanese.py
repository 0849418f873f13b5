"""What Japanese-GSD needs before a model learns from it: pip install fugashi unidic-lite

Most of it is at hand only in a release of 2022 without lemmas. The treebank's lemmas are UniDic's,
so MeCab can restore them: where it gives one, it agrees with 99.8% of those of today's release.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from random import Random

import fugashi

import bist
from bist.core.sentence import DEPREL, FORM, HEAD, ID, LEMMA, UPOS, XPOS
from bist.core.word import EMPTY, NO_SPACE

_NEGATIONS = "助動詞-助動詞-ナイ", "助動詞-助動詞-ヌ"
# The treebank has narrow letters and marks, and no brackets. Much other text is unlike that.
_WIDE = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}
_BRACKETS = ("(", "補助記号-括弧開"), (")", "補助記号-括弧閉")
_WIDE_EVERY, _ASIDE_EVERY = 4, 6  # sentences
_LONGEST_ASIDE = 10  # words


def prepared(sentences: list[bist.Sentence]) -> Iterator[bist.Sentence]:
    tagger, rng, phrases = fugashi.Tagger(), Random(1), list[list[bist.Word]]()
    for number, sentence in enumerate(sentences):
        _add_lemmas(sentence, tagger)
        _update_labels(sentence)
        own = list(_noun_phrases(sentence))
        if number % _ASIDE_EVERY == 0 and own and phrases:
            _add_aside(sentence, rng.choice(own)[-1].id, rng.choice(phrases))
        phrases = [phrase for phrase in own if len(phrase) <= _LONGEST_ASIDE]
        if number % _WIDE_EVERY == 0:
            _widen(sentence)
        yield sentence


def _add_lemmas(sentence: bist.Sentence, tagger: fugashi.Tagger) -> None:
    """Only where MeCab finds the same word with the same part of speech."""
    words = tagger(sentence.text)
    ends = accumulate(len(word.surface) for word in words)
    found = {(end, word.surface): word.feature for end, word in zip(ends, words, strict=True)}
    ends = accumulate(len(form.replace(" ", "")) for form in sentence.forms)
    for end, row in zip(ends, sentence.rows, strict=True):
        entry = found.get((end, row[FORM]))
        if row[LEMMA] == EMPTY and entry and row[XPOS].startswith(entry.pos1):
            # UniDic's lemma of a name is its reading, and a loan's ends in "-" and its source.
            lemma = entry.orthBase if entry.pos2 == "固有名詞" else entry.lemma
            is_own = row[FORM].isascii() or not lemma
            row[LEMMA] = row[FORM] if is_own else lemma.partition("-")[0] or row[FORM]


def _update_labels(sentence: bist.Sentence) -> None:
    """Since 2022 a negation is an auxiliary, and all subjects of a word but the last are outer."""
    with_subject = set()
    for row in reversed(sentence.rows):
        if row[XPOS] in _NEGATIONS and row[UPOS] == "SCONJ":
            row[UPOS], row[DEPREL] = "AUX", row[DEPREL].replace("mark", "aux")
        if row[DEPREL] in ("nsubj", "csubj"):
            row[DEPREL] += ":outer" if row[HEAD] in with_subject else ""
            with_subject.add(row[HEAD])


def _noun_phrases(sentence: bist.Sentence) -> Iterator[list[bist.Word]]:
    """Those before a particle, without it. Each ends in its head."""
    for noun, after in pairwise(sentence):
        if noun.upos in ("NOUN", "PROPN") and (after.label, after.head) == ("case", noun.id):
            phrase = [word for word in sentence.subtree(noun) if word.id <= noun.id]
            if len(phrase) == noun.id - phrase[0].id + 1 and all(
                (word.head or 0) <= noun.id for word in phrase[:-1]
            ):
                yield phrase


def _add_aside(sentence: bist.Sentence, host: int, phrase: list[bist.Word]) -> None:
    """Put the phrase in brackets after the word `host`, as its apposition."""
    shift, head = host + 2 - phrase[0].id, host + len(phrase) + 1
    words = [
        (w.form, w.lemma, w.upos, w.xpos, w.feats, (w.head or 0) + shift, w.label) for w in phrase
    ]
    words[-1] = (*words[-1][:5], host, "appos")
    start, end = ((mark, mark, "PUNCT", xpos, EMPTY, head, "punct") for mark, xpos in _BRACKETS)
    added = [["", *map(str, cells), EMPTY, NO_SPACE] for cells in (start, *words, end)]
    for row in (row for row in sentence.rows if int(row[HEAD]) > host):
        row[HEAD] = str(int(row[HEAD]) + len(added))
    sentence.rows[host:host] = added
    for number, row in enumerate(sentence.rows, 1):
        row[ID] = str(number)
    sentence.set_comment("text", None)
    sentence.set_comment("text", sentence.text)


def _widen(sentence: bist.Sentence) -> None:
    sentence.set_comment("text", sentence.text.translate(_WIDE))
    for row in sentence.rows:
        form = row[FORM].translate(_WIDE)
        row[FORM], row[LEMMA] = form, form if row[LEMMA] == row[FORM] else row[LEMMA]
