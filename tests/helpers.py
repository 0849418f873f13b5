import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np

import bist
from bist import backend
from bist.conll import FORM, UPOS, XPOS
from bist.modelfile import StoredModel
from bist.network import Network
from bist.settings import PACKAGES, Settings
from bist.trees import find_cycle
from bist.vocab import Example, Vocabulary

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "tests" / "inputs"
PARSERS = list(PACKAGES)
TINY = {"word_dim": 12, "tag_dim": 6, "lstm_dim": 10, "hidden": 14}
TINY_FLAGS = ["--word-dim", 12, "--tag-dim", 6, "--lstm-dim", 10, "--hidden", 14]


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run(module, *arguments, stdin="", **options):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 500} | options
    return subprocess.run(command(module, *arguments), input=stdin, **options)


def succeed(module, *arguments, **options):
    done = run(module, *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def fail(module, *arguments, **options):
    """The one error line of a command that must fail and print no data."""
    done = run(module, *arguments, **options)
    assert done.returncode in (1, 2), done.stderr
    assert not done.stdout
    [line] = done.stderr.splitlines()
    assert line.startswith("error: ")
    return line


def is_tree(heads):
    return all(0 <= head <= len(heads) for head in heads) and not find_cycle([0, *heads])


def is_projective(heads):
    arcs = [sorted((head, word)) for word, head in enumerate(heads, 1)]
    return not any(a < c < b < d for a, b in arcs for c, d in arcs)


def all_trees(length):
    return [list(t) for t in itertools.product(range(length + 1), repeat=length) if is_tree(t)]


def examples_of(sentences):
    return [
        Example(s.column(FORM), s.column(XPOS), s.heads, s.labels, s.column(UPOS))
        for s in sentences
    ]


def random_network(examples, **settings):
    """An untrained network, with biases that are not zero, so that a misplaced one shows."""
    backend.start()
    chosen = Settings(**{"tags": "xpos", "word_dropout": 0.0, **TINY, **settings})
    rng = np.random.default_rng(1)
    network = Network(StoredModel(chosen, Vocabulary().grown(examples), {}), rng)
    arrays = network.weights.export()
    noisy = {name: a + rng.normal(0, 0.3, a.shape).astype(a.dtype) for name, a in arrays.items()}
    network.weights.assign(noisy)
    return network


def take_gradients(network):
    """The dense parameters' gradients, which are then cleared."""
    gradients = {name: p.grad_as_array() for name, p in network.weights.dense.items()}
    for parameter in network.weights.dense.values():
        parameter.scale_gradient(0)
    return gradients


def stored_model(name):
    return ROOT / "tests" / "models" / "format1" / f"{name}.bist"


def train_tiny(parser, data, outdir, **options):
    return bist.train(parser, data, outdir, **{"epochs": 1, **TINY, **options})


def arcs_of(sentences):
    return [(sentence.heads, sentence.labels) for sentence in sentences if sentence]


def sentence_of(heads, labels=None):
    """A sentence of the sample's words and tags with this tree."""
    rows = [[str(n), "ferry", "_", "NOUN", "NN", *"_____"] for n in range(1, len(heads) + 1)]
    labels = labels or ["dep" if head else "root" for head in heads]
    return bist.Sentence(rows).annotated(heads, labels)
