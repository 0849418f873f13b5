"""A made-up treebank from a toy grammar, for trying commands and for tests. It teaches nothing."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from bist.core.sentence import Sentence
from bist.formats.conll import write_conll
from bist.formats.output import write_text

_LEXICON = {
    ("DET", "DT"): "the a every that",
    ("ADJ", "JJ"): "small late green quiet heavy old",
    ("NOUN", "NN"): "ferry pilot harbour gull rope lantern cook map island storm",
    ("PRON", "PRP"): "we she they it",
    ("VERB", "VBD"): "saw carried missed painted found followed",
    ("ADP", "IN"): "near behind under",
    ("ADV", "RB"): "early slowly again",
    ("PUNCT", "."): ". !",
}


@dataclass
class _Phrase:
    upos: str
    label: str
    left: list["_Phrase"] = field(default_factory=list)
    right: list["_Phrase"] = field(default_factory=list)

    def words(self, head: "_Phrase | None" = None) -> list[tuple["_Phrase", "_Phrase | None"]]:
        """Each word in order, with its head."""
        left = [word for child in self.left for word in child.words(self)]
        right = [word for child in self.right for word in child.words(self)]
        return [*left, (self, head), *right]


def _nominal(rng: random.Random, label: str) -> _Phrase:
    phrase = _Phrase("PRON", label)
    if rng.random() < 0.8:
        adjectives = [_Phrase("ADJ", "amod") for _ in range(rng.randrange(3))]
        phrase = _Phrase("NOUN", label, [_Phrase("DET", "det"), *adjectives])
    if label in ("obl", "nmod"):
        phrase.left.insert(0, _Phrase("ADP", "case"))
    if label == "nsubj" and rng.random() < 0.3:
        phrase.right.append(_nominal(rng, "nmod"))
    return phrase


def _sentence(rng: random.Random) -> Sentence:
    optional = [_nominal(rng, "obj"), _nominal(rng, "obl"), _Phrase("ADV", "advmod")]
    right = [phrase for phrase in optional if rng.random() < 0.6] + [_Phrase("PUNCT", "punct")]
    words = _Phrase("VERB", "root", [_nominal(rng, "nsubj")], right).words()
    numbers = {id(word): str(number) for number, (word, _) in enumerate(words, 1)}
    rows = []
    for word, head in words:
        [(tags, forms)] = [entry for entry in _LEXICON.items() if entry[0][0] == word.upos]
        form, arc = rng.choice(forms.split()), (numbers.get(id(head), "0"), word.label)
        rows.append([numbers[id(word)], form, "_", *tags, "_", *arc, "_", "_"])
    return Sentence(rows)


def sample_sentences(count: int, seed: int = 1) -> list[Sentence]:
    rng = random.Random(seed)
    return [_sentence(rng) for _ in range(count)]


def write_sample(folder: Path) -> tuple[str, Path]:
    """Write the three splits and random vectors; return the splits' prefix and the vectors."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (split, count) in enumerate({"train": 60, "dev": 20, "test": 20}.items()):
        write_conll(folder / f"sample-ud-{split}.conllu", sample_sentences(count, seed))
    rng = random.Random(1)
    words = " ".join(_LEXICON.values()).split()
    rows = (word + "".join(f" {rng.uniform(-1, 1):.3f}" for _ in range(8)) + "\n" for word in words)
    write_text(folder / "sample.vec", rows)
    return str(folder / "sample"), folder / "sample.vec"
