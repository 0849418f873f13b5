"""What the paper's two parsers share: the BiLSTM, the MLP and the training loop.

Sections are those of Kiperwasser and Goldberg (2016). All is plain DyNet, with one graph a
sentence. The packages compute the same for many sentences at once, and the tests hold them to it.
"""

import argparse
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import bist
from bist import Sentence
from bist.core.trees import Tree
from bist.nn.backend import dy, start  # `import dynet` would read our command line

__all__ = ["dy"]

Expression = Any

# Table 2.
WORD_DIM, TAG_DIM, LSTM_DIM, LSTM_LAYERS, HIDDEN = 100, 25, 125, 2, 100
ALPHA = 0.25  # of word dropout
UPDATE_EVERY = 50  # non-zero losses

UNKNOWN, ROOT = 0, 1  # the first two rows of each embedding table


def normalised(form: str) -> str:
    return "NUM" if form[0].isdecimal() else form.lower()


def tag_of(word: bist.Word) -> str:
    return word.upos if word.xpos == "_" else word.xpos


class Encoder:
    """Section 3: a word's vector is the output of a deep BiLSTM over words and tags."""

    def __init__(self, model: Any, train: Sequence[Sentence]) -> None:
        words = [word for sentence in train for word in sentence]
        self.counts = Counter(normalised(word.form) for word in words)
        self.word_rows = {form: row for row, form in enumerate(self.counts, 2)}
        self.tag_rows = {tag: row for row, tag in enumerate(dict.fromkeys(map(tag_of, words)), 2)}
        self.words = _embeddings(model, len(self.word_rows) + 2, WORD_DIM)
        self.tags = _embeddings(model, len(self.tag_rows) + 2, TAG_DIM)
        self.layers = [
            [dy.VanillaLSTMBuilder(1, size, LSTM_DIM, model) for _ in ("forward", "backward")]
            for size in [WORD_DIM + TAG_DIM] + [2 * LSTM_DIM] * (LSTM_LAYERS - 1)
        ]

    def __call__(self, sentence: Sentence, root_first: bool, training: bool) -> list[Expression]:
        rows = [
            (self._word_row(word.form, training), self.tag_rows.get(tag_of(word), UNKNOWN))
            for word in sentence
        ]
        rows.insert(0 if root_first else len(rows), (ROOT, ROOT))
        vectors = [dy.concatenate([self.words[word], self.tags[tag]]) for word, tag in rows]
        for forward, backward in self.layers:
            ahead = forward.initial_state().transduce(vectors)
            behind = backward.initial_state().transduce(vectors[::-1])[::-1]
            vectors = [dy.concatenate([a, b]) for a, b in zip(ahead, behind, strict=True)]
        return vectors

    def _word_row(self, form: str, training: bool) -> int:
        """Section 6, word dropout: the rarer a word, the more often it counts as unknown."""
        form = normalised(form)
        if training and random.random() < ALPHA / (self.counts[form] + ALPHA):
            return UNKNOWN
        return self.word_rows.get(form, UNKNOWN)


def _embeddings(model: Any, rows: int, size: int) -> Any:
    """DyNet's own range shrinks as the vocabulary grows."""
    return model.add_lookup_parameters(
        (rows, size), init=dy.UniformInitializer(math.sqrt(3 / size))
    )


class MLP:
    """W2 tanh(W1 x + b1) + b2"""

    def __init__(self, model: Any, inputs: int, outputs: int) -> None:
        self.w1 = model.add_parameters((HIDDEN, inputs))
        self.b1 = model.add_parameters(HIDDEN, init=dy.ConstInitializer(0))
        self.w2 = model.add_parameters((outputs, HIDDEN))
        self.b2 = model.add_parameters(outputs, init=dy.ConstInitializer(0))

    def __call__(self, x: Expression) -> Expression:
        return self.top(self.w1 * x + self.b1)

    def top(self, first_layer: Expression) -> Expression:
        return self.w2 * dy.tanh(first_layer) + self.b2


def best(values: Sequence[float], among: Iterable[int]) -> int:
    return max(among, key=values.__getitem__)


class Parser(Protocol):
    def losses(self, sentence: Sentence) -> list[Expression]:
        """The terms of its loss that are not zero."""

    def parse(self, sentence: Sentence) -> Tree: ...


def train_epoch(parser: Parser, trainer: Any, sentences: list[Sentence]) -> None:
    """Section 4.2, the lazy update: gradients add up until 50 losses have gathered."""
    random.shuffle(sentences)
    pending = 0
    for sentence in sentences:
        dy.renew_cg()
        if losses := parser.losses(sentence):
            dy.esum(losses).backward()
            pending += len(losses)
        if pending >= UPDATE_EVERY:
            trainer.update()
            pending = 0
    if pending:
        trainer.update()


def main(make_parser: Callable[[Any, Sequence[Sentence]], Parser]) -> None:
    arguments = argparse.ArgumentParser(description="Train, and print the dev LAS of each epoch.")
    arguments.add_argument("train")
    arguments.add_argument("dev")
    arguments.add_argument("--epochs", type=int, default=30)
    given = arguments.parse_args()
    train, dev = (list(filter(None, bist.read_conll(path))) for path in (given.train, given.dev))

    start()
    dy.reset_random_seed(1)
    random.seed(1)
    model = dy.ParameterCollection()
    parser, trainer = make_parser(model, train), dy.AdamTrainer(model)
    for epoch in range(1, given.epochs + 1):
        train_epoch(parser, trainer, train)
        parses = []
        for sentence in dev:
            dy.renew_cg()
            parses.append(sentence.copy())
            parses[-1].annotate(*parser.parse(sentence))
        scores = bist.evaluate(dev, parses)
        print(f"epoch {epoch}: dev UAS {scores.uas:.2f} LAS {scores.las:.2f}", flush=True)
