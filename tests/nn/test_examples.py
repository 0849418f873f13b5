"""The packed, batched parsers against the plain ones in examples/."""

import re
import subprocess
import sys

import common
import numpy as np
import pytest
import transition_parser
from graph_parser import GraphParser

from bist.nn.backend import dy, new_graph
from experiments.sample import sample_sentences
from tests.helpers import (
    ROOT,
    TINY,
    arcs_of,
    examples_of,
    parse_with,
    random_network,
    sentence_of,
    take_gradients,
)

SENTENCES = [*sample_sentences(7), sentence_of([0]), sentence_of([2, 0])]


def in_our_layout(plain, read):
    """The example's weights, or their gradients, under the batched network's names."""
    arrays = {"words": read(plain.encoder.words), "tags": read(plain.encoder.tags)}
    for number, directions in enumerate(plain.encoder.layers):
        both = ([read(p) for p in builder.get_parameters()[0]] for builder in directions)
        inputs, states, biases = zip(*both)  # noqa: B905
        arrays[f"lstm{number}.input"] = np.concatenate(inputs)
        arrays[f"lstm{number}.state"] = np.stack(states, axis=2)
        arrays[f"lstm{number}.bias"] = np.concatenate(biases)
    if isinstance(plain, GraphParser):
        tops = {"arcs": plain.arc_mlp, "labels": plain.label_mlp}
        arrays["arcs.head"], arrays["arcs.dependent.matrix"] = np.hsplit(read(plain.arc_mlp.w1), 2)
        arrays["arcs.dependent.bias"] = read(plain.arc_mlp.b1)
        arrays["labels.first.matrix"] = read(plain.label_mlp.w1)
        arrays["labels.first.bias"] = read(plain.label_mlp.b1)
    else:
        tops = {"unlabelled": plain.unlabelled, "labelled": plain.labelled}
        first = np.concatenate([read(mlp.w1) for mlp in tops.values()])
        arrays["moves.first"] = first.reshape(len(first), -1, 2 * common.LSTM_DIM).swapaxes(1, 2)
        arrays["moves.bias"] = np.concatenate([read(mlp.b1) for mlp in tops.values()])
        arrays["moves.pad"] = read(plain.pad)
    for name, mlp in tops.items():
        arrays[f"{name}.output.matrix"] = read(mlp.w2).reshape(-1, common.HIDDEN)
        arrays[f"{name}.output.bias"] = np.atleast_1d(read(mlp.b2))
    return {name: array.astype("f") for name, array in arrays.items()}


@pytest.mark.parametrize(
    "settings",
    [
        {"parser": "graph"},
        {"parser": "transition", "aggressive_exploration": 0.0},
        {"parser": "transition", "aggressive_exploration": 1.0, "features": "simple"},
    ],
    ids=str,
)
def test_losses_parses_and_all_gradients_equal_the_examples(settings, monkeypatch):
    network, model = random_network(examples_of(SENTENCES), **settings), dy.ParameterCollection()
    for name, size in (TINY | {"alpha": 0}).items():
        monkeypatch.setattr(common, name.upper(), size)
    if settings["parser"] == "graph":
        plain = GraphParser(model, SENTENCES)
    else:
        chance = settings["aggressive_exploration"]
        monkeypatch.setattr(transition_parser, "AGGRESSIVE_EXPLORATION", chance)
        plain = transition_parser.TransitionParser(model, SENTENCES, "features" not in settings)
    rng = np.random.default_rng(1)
    for parameter in model.parameters_list():
        parameter.set_value(rng.normal(0, 0.4, parameter.shape()))
    for table in model.lookup_parameters_list():
        table.init_from_array(rng.normal(0, 0.4, table.shape()))
    weights = in_our_layout(plain, lambda parameter: np.array(parameter.as_array()))
    for name in "lstm0.bias", "lstm1.bias":  # DyNet's builder adds this to the forget gate
        weights[name] += np.repeat([0, 1, 0, 0] * 2, common.LSTM_DIM)
    network.weights.assign(weights)

    loss, terms, trees = 0.0, 0, []
    for sentence in SENTENCES:
        with new_graph():
            trees.append(plain.parse(sentence))
            if losses := plain.losses(sentence):
                loss, terms = loss + dy.esum(losses).value(), terms + len(losses)
                dy.esum(losses).backward()
    found = network.backward(examples_of(SENTENCES), rng)
    assert found == (pytest.approx(loss, 1e-4), terms)
    expected = in_our_layout(plain, lambda parameter: np.array(parameter.grad_as_array()))
    gradients = take_gradients(network)
    assert gradients.keys() == expected.keys() >= {"words", "tags"}
    for name, gradient in gradients.items():
        assert np.any(gradient) or name == "arcs.output.bias", name
        np.testing.assert_allclose(gradient, expected[name], atol=2e-3, rtol=1e-3, err_msg=name)
    assert arcs_of(parse_with(network, SENTENCES)) == trees


def test_an_example_trains_and_prints_its_dev_score(parser, sample):
    script = ROOT / "examples" / f"{parser}_parser.py"
    command = [sys.executable, script, sample["train"], sample["dev"], "--epochs", "2"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=280)
    first, last = map(float, re.findall(r"LAS (\S+)", done.stdout))
    assert first + 5 < last


def test_the_examples_update_once_fifty_losses_have_gathered():
    class Counted:
        updates, seen = [], 0

        def losses(self, count):
            self.seen += count
            return [dy.scalarInput(1.0)] * count

        def update(self):
            self.updates.append(self.seen)

    common.start()
    common.train_epoch(counted := Counted(), counted, [20] * 7)
    assert counted.updates == [60, 120, 140]
