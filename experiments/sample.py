"""A made-up treebank from a toy grammar, for trying commands and for tests.

Stored test models and their expected parses depend on its sentences, so the order of the random
draws must not change.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bist.core.sentence import Sentence
from bist.formats.conll import write_conll
from bist.formats.output import write_text


class _WordClass(NamedTuple):
    xpos: str
    forms: list[str]


_LEXICON = {
    "DET": _WordClass("DT", "the a every that".split()),
    "ADJ": _WordClass("JJ", "small late green quiet heavy old".split()),
    "NOUN": _WordClass("NN", "ferry pilot harbour gull rope lantern cook map island storm".split()),
    "PRON": _WordClass("PRP", "we she they it".split()),
    "VERB": _WordClass("VBD", "saw carried missed painted found followed".split()),
    "ADP": _WordClass("IN", "near behind under".split()),
    "ADV": _WordClass("RB", "early slowly again".split()),
    "PUNCT": _WordClass(".", ". !".split()),
}
_SPLIT_SIZES = {"train": 60, "dev": 20, "test": 20}  # sentences
_VECTOR_WIDTH = 8


@dataclass(eq=False)  # compared and hashed by identity
class _Node:
    """A word that has no form yet, with its dependents on each side."""

    upos: str
    label: str
    left: list["_Node"] = field(default_factory=list)
    right: list["_Node"] = field(default_factory=list)

    def arcs(self, head: "_Node | None" = None) -> Iterator[tuple["_Node", "_Node | None"]]:
        """Yield each word of the subtree with its head, from left to right."""
        for dependent in self.left:
            yield from dependent.arcs(self)
        yield self, head
        for dependent in self.right:
            yield from dependent.arcs(self)


def _random_nominal(rng: random.Random, label: str) -> _Node:
    if rng.random() < 0.8:
        adjectives = [_Node("ADJ", "amod") for _ in range(rng.randrange(3))]
        nominal = _Node("NOUN", label, left=[_Node("DET", "det"), *adjectives])
    else:
        nominal = _Node("PRON", label)
    if label in ("obl", "nmod"):
        nominal.left.insert(0, _Node("ADP", "case"))
    if label == "nsubj" and rng.random() < 0.3:
        nominal.right.append(_random_nominal(rng, "nmod"))
    return nominal


def _random_clause(rng: random.Random) -> _Node:
    optional = [_random_nominal(rng, "obj"), _random_nominal(rng, "obl"), _Node("ADV", "advmod")]
    after_verb = [dependent for dependent in optional if rng.random() < 0.6]
    subject = _random_nominal(rng, "nsubj")
    return _Node("VERB", "root", left=[subject], right=[*after_verb, _Node("PUNCT", "punct")])


def _random_sentence(rng: random.Random) -> Sentence:
    arcs = list(_random_clause(rng).arcs())
    ids = {word: str(number) for number, (word, _) in enumerate(arcs, 1)}
    rows = []
    for word, head in arcs:
        xpos, forms = _LEXICON[word.upos]
        form = rng.choice(forms)
        head_id = ids[head] if head else "0"
        rows.append([ids[word], form, "_", word.upos, xpos, "_", head_id, word.label, "_", "_"])
    return Sentence(rows)


def sample_sentences(count: int, seed: int = 1) -> list[Sentence]:
    rng = random.Random(seed)
    return [_random_sentence(rng) for _ in range(count)]


def _random_vector_lines() -> Iterator[str]:
    rng = random.Random(1)
    for word_class in _LEXICON.values():
        for form in word_class.forms:
            numbers = " ".join(f"{rng.uniform(-1, 1):.3f}" for _ in range(_VECTOR_WIDTH))
            yield f"{form} {numbers}\n"


def write_sample(folder: Path) -> tuple[str, Path]:
    """Write the three splits and random vectors.

    Return the prefix of the splits' files, and the path of the vectors.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (split, count) in enumerate(_SPLIT_SIZES.items()):
        write_conll(folder / f"sample-ud-{split}.conllu", sample_sentences(count, seed))
    vectors = folder / "sample.vec"
    write_text(vectors, _random_vector_lines())
    return str(folder / "sample"), vectors
