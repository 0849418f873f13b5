"""What the paper's two parsers share: the BiLSTM, the MLP and the training loop.

Sections are those of Kiperwasser and Goldberg (2016). All is plain DyNet, with one graph for each
sentence. The packages compute the same for many sentences at once, and the tests check that.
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

__all__ = ["dy"]  # the two parsers import it from here

Expression = Any  # DyNet has no type stubs

# Table 2.
WORD_DIM = 100
TAG_DIM = 25
LSTM_DIM = 125  # in each direction
LSTM_LAYERS = 2
HIDDEN = 100  # units of an MLP
ALPHA = 0.25  # of word dropout

MARGIN = 1  # by which a correct choice must outscore a wrong one
UPDATE_EVERY = 50  # non-zero losses

# The first rows of each embedding table.
UNKNOWN = 0
ROOT = 1
RESERVED_ROWS = 2


def normalised(form: str) -> str:
    """Return the form under which a word is looked up. All numbers share one embedding."""
    return "NUM" if form[0].isdecimal() else form.lower()


def tag_of(word: bist.Word) -> str:
    return word.upos if word.xpos == "_" else word.xpos


class Labels:
    """The dependency labels of the training data, and where they were seen."""

    def __init__(self, train: Sequence[Sentence]) -> None:
        words = [word for sentence in train for word in sentence]
        self.names = list(dict.fromkeys(word.label for word in words))
        self.ids = {name: label for label, name in enumerate(self.names)}
        self.on_root_arcs = {self.ids[word.label] for word in words if word.head == 0}
        self.on_word_arcs = {self.ids[word.label] for word in words if word.head != 0}

    def __len__(self) -> int:
        return len(self.names)


class Encoder:
    """Section 3: a word's vector is the output of a deep BiLSTM over words and tags."""

    def __init__(self, model: Any, train: Sequence[Sentence]) -> None:
        words = [word for sentence in train for word in sentence]
        self.counts = Counter(normalised(word.form) for word in words)
        tags = dict.fromkeys(tag_of(word) for word in words)
        self.word_rows = {form: row for row, form in enumerate(self.counts, RESERVED_ROWS)}
        self.tag_rows = {tag: row for row, tag in enumerate(tags, RESERVED_ROWS)}
        self.words = _embeddings(model, RESERVED_ROWS + len(self.word_rows), WORD_DIM)
        self.tags = _embeddings(model, RESERVED_ROWS + len(self.tag_rows), TAG_DIM)

        self.layers = []
        input_size = WORD_DIM + TAG_DIM
        for _ in range(LSTM_LAYERS):
            forward = dy.VanillaLSTMBuilder(1, input_size, LSTM_DIM, model)
            backward = dy.VanillaLSTMBuilder(1, input_size, LSTM_DIM, model)
            self.layers.append((forward, backward))
            input_size = 2 * LSTM_DIM  # the next layer reads both directions

    def __call__(self, sentence: Sentence, root_first: bool, training: bool) -> list[Expression]:
        """Return the vector v_i of every word, with ROOT's before or after them."""
        rows = [
            (self._word_row(word.form, training), self.tag_rows.get(tag_of(word), UNKNOWN))
            for word in sentence
        ]
        rows.insert(0 if root_first else len(rows), (ROOT, ROOT))
        vectors = [dy.concatenate([self.words[word], self.tags[tag]]) for word, tag in rows]
        for forward, backward in self.layers:
            forward_states = forward.initial_state().transduce(vectors)
            backward_states = backward.initial_state().transduce(vectors[::-1])[::-1]
            pairs = zip(forward_states, backward_states, strict=True)
            vectors = [dy.concatenate(list(pair)) for pair in pairs]
        return vectors

    def _word_row(self, form: str, training: bool) -> int:
        """Section 6, word dropout: the rarer a word, the more often it counts as unknown."""
        form = normalised(form)
        if training and random.random() < ALPHA / (self.counts[form] + ALPHA):
            return UNKNOWN
        return self.word_rows.get(form, UNKNOWN)


def _embeddings(model: Any, rows: int, size: int) -> Any:
    """Add a lookup table with random values."""
    # By default, DyNet's initial values would be the smaller, the larger the vocabulary is.
    initializer = dy.UniformInitializer(math.sqrt(3 / size))
    return model.add_lookup_parameters((rows, size), init=initializer)


class MLP:
    """Section 3: MLP(x) = W2 tanh(W1 x + b1) + b2."""

    def __init__(self, model: Any, inputs: int, outputs: int) -> None:
        self.w1 = model.add_parameters((HIDDEN, inputs))
        self.b1 = model.add_parameters(HIDDEN, init=dy.ConstInitializer(0))
        self.w2 = model.add_parameters((outputs, HIDDEN))
        self.b2 = model.add_parameters(outputs, init=dy.ConstInitializer(0))

    def __call__(self, x: Expression) -> Expression:
        return self.top(self.w1 * x + self.b1)

    def top(self, first_layer: Expression) -> Expression:
        """Compute the rest of the MLP from W1 x + b1."""
        return self.w2 * dy.tanh(first_layer) + self.b2


def argmax(values: Sequence[float], among: Iterable[int]) -> int:
    """Return the one of these indices that has the highest value."""
    return max(among, key=lambda index: values[index])


class Parser(Protocol):
    def losses(self, sentence: Sentence) -> list[Expression]:
        """Return the terms of the sentence's loss that are not zero."""

    def parse(self, sentence: Sentence) -> Tree: ...


def train_epoch(parser: Parser, trainer: Any, sentences: list[Sentence]) -> None:
    """Section 4.1, footnote 8: gradients add up until 50 non-zero losses have gathered."""
    random.shuffle(sentences)
    pending_losses = 0
    for sentence in sentences:
        dy.renew_cg()
        losses = parser.losses(sentence)
        if losses:
            dy.esum(losses).backward()
            pending_losses += len(losses)
        if pending_losses >= UPDATE_EVERY:
            trainer.update()
            pending_losses = 0
    if pending_losses:
        trainer.update()


def parse_all(parser: Parser, sentences: list[Sentence]) -> list[Sentence]:
    """Return copies of the sentences, with the parser's trees."""
    parses = []
    for sentence in sentences:
        dy.renew_cg()
        tree = parser.parse(sentence)
        parsed = sentence.copy()
        parsed.annotate(tree.heads, tree.labels)
        parses.append(parsed)
    return parses


def read_treebank(path: str) -> list[Sentence]:
    return [sentence for sentence in bist.read_conll(path) if len(sentence) > 0]


def main(make_parser: Callable[[Any, Sequence[Sentence]], Parser]) -> None:
    command = argparse.ArgumentParser(description="Train, and print the dev LAS of each epoch.")
    command.add_argument("train")
    command.add_argument("dev")
    command.add_argument("--epochs", type=int, default=30)
    arguments = command.parse_args()
    train = read_treebank(arguments.train)
    dev = read_treebank(arguments.dev)

    start()
    dy.reset_random_seed(1)
    random.seed(1)
    model = dy.ParameterCollection()
    parser = make_parser(model, train)
    trainer = dy.AdamTrainer(model)
    for epoch in range(1, arguments.epochs + 1):
        train_epoch(parser, trainer, train)
        scores = bist.evaluate(dev, parse_all(parser, dev))
        print(f"epoch {epoch}: dev UAS {scores.uas:.2f} LAS {scores.las:.2f}", flush=True)
