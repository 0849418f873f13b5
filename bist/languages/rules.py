"""What BIST must be told about single languages, because no treebank shows it often enough.

A language needs a line in `RULES` only where it differs from the defaults of `Rules`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    # --- For telling the language of a text
    # Many people write it, so a doubtful text is more likely to be in it than in a rarer language.
    is_common: bool = False
    # Frequent words that no other language has. Where they abound, the language is certain.
    telltale_words: frozenset[str] = frozenset()

    # --- For splitting a text. One text may mix languages, so these hold in every text.
    # Marks that touch a word but are never part of it.
    separate_marks: str = ""
    # Brackets and quotation marks that cannot begin a sentence.
    closing_marks: str = ""
    # A regular expression for a character that certainly ends a sentence.
    sentence_end: str = ""

    # --- For splitting a text of this language only
    # A regular expression for a mark that is part of a word.
    mark_inside_word: str = ""

    # --- For lemmas
    # A dictionary writes a verb's particle before the verb (aufbauen), not after it (give up).
    particle_precedes_verb: bool = False
    # The XPOS of a separated particle. It implies `particle_precedes_verb`, even without # lang.
    particle_xpos: str = ""
    # What joins a particle to its verb in a lemma, in those treebanks that join them: op_bellen.
    particle_joiner: str = "_"
    # Each shape of quotation mark is its own lemma. A treebank shows that only if it has several
    # shapes; with only ", it looks like one that gives that lemma to all, as English-EWT does.
    quotes_are_own_lemmas: bool = False
    # What a past participle puts before the verb: gefahren.
    participle_prefix: str = ""


_DIALOGUE_DASHES = "\u2014\u2015"  # the em dash and the horizontal bar

_CJK_CLOSING_MARKS = "》」』】）"
# A full-width question or exclamation mark ends a sentence, unless a further mark or a closing one
# follows, or a Japanese particle that makes it a quotation (と, って).
_CJK_SENTENCE_END = f'[？！](?![？！、。…{_CJK_CLOSING_MARKS}”’")とっ])'

# The star, colon or gap of Lehrer*innen, Leser:in and Student_innen.
_GENDER_MARK = r"[*:_](?<=[a-zäöüß].)(?=in\b|innen)"

_ENGLISH_WORDS = frozenset(
    "about and are because been but could from have his it that the their there they this those"
    " were what when which who with would you your".split()
)

RULES = {
    "af": Rules(particle_precedes_verb=True),
    "de": Rules(
        is_common=True,
        quotes_are_own_lemmas=True,
        particle_precedes_verb=True,
        particle_xpos="PTKVZ",
        mark_inside_word=_GENDER_MARK,
        participle_prefix="ge",
    ),
    "en": Rules(is_common=True, telltale_words=_ENGLISH_WORDS),
    "es": Rules(is_common=True, quotes_are_own_lemmas=True, separate_marks=_DIALOGUE_DASHES + "¡¿"),
    "fr": Rules(is_common=True, quotes_are_own_lemmas=True, separate_marks=_DIALOGUE_DASHES),
    "hu": Rules(particle_precedes_verb=True),
    "it": Rules(is_common=True, quotes_are_own_lemmas=True, separate_marks=_DIALOGUE_DASHES),
    "ja": Rules(
        is_common=True,
        quotes_are_own_lemmas=True,
        closing_marks=_CJK_CLOSING_MARKS,
        sentence_end=_CJK_SENTENCE_END,
    ),
    "lb": Rules(participle_prefix="ge"),
    "nl": Rules(
        is_common=True,
        quotes_are_own_lemmas=True,
        particle_precedes_verb=True,
        participle_prefix="ge",
    ),
    "pt": Rules(is_common=True, quotes_are_own_lemmas=True, separate_marks=_DIALOGUE_DASHES),
    "ru": Rules(is_common=True, quotes_are_own_lemmas=True, separate_marks=_DIALOGUE_DASHES),
    # Thai has no full stop, so a Thai letter at the end of a line ends its sentence.
    "th": Rules(sentence_end="[\u0e01-\u0e5b](?=[ \\t]*[\\r\\n])"),
    "zh": Rules(is_common=True, closing_marks=_CJK_CLOSING_MARKS, sentence_end=_CJK_SENTENCE_END),
}


def rules_of(language: str) -> Rules:
    return RULES.get(language, Rules())
