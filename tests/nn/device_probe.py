"""Print losses, gradients and parses on one device. A process can start DyNet on only one."""

import json
import sys

import numpy as np

from bist.nn import backend
from experiments.sample import sample_sentences
from tests.helpers import examples_of, parse_with, random_network, take_gradients

BEYOND = {"char_dim": 5, "tagger": True, "nonprojective": True, "loss": "cross-entropy"}
CASES = {
    "graph": {"parser": "graph"},
    "transition": {"parser": "transition"},
    "graph-modern": {"parser": "graph", "biaffine": True, **BEYOND},
    "transition-modern": {"parser": "transition", **BEYOND},
}

if __name__ == "__main__":
    backend.start(gpu=sys.argv[1] == "gpu")
    sentences = sample_sentences(30)
    examples = examples_of(sentences)
    results = {}
    for name, settings in CASES.items():
        network = random_network(examples, **settings)
        loss, terms = network.backward(examples, np.random.default_rng(1))
        gradients = np.concatenate([g.ravel() for g in take_gradients(network).values()])
        parse = "".join(sentence.to_conll() for sentence in parse_with(network, sentences))
        results[name] = {
            "loss": loss,
            "terms": terms,
            "gradients": gradients.tolist(),
            "parse": parse,
        }
    json.dump(results, sys.stdout)
