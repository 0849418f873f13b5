"""The packed, batched network against DyNet's own LSTM and plain one-sentence parsers."""

import numpy as np
import pytest

from barchybrid.features import Features
from barchybrid.oracle import Oracle
from barchybrid.transitions import LEFT, MISSING, RIGHT, SHIFT, Configuration
from bist.analysis.batch import Batch, Lookups
from bist.analysis.packing import Packing, batches_by_length
from bist.core.trees import Tree
from bist.core.vocab import ROOT, normalise
from bist.experiments.sample import sample_sentences
from bist.formats.modelfile import read_model
from bist.nn import backend
from bist.nn.backend import dy, from_numpy, new_graph, to_numpy
from bist.nn.encoder import EncodedBatch
from bist.nn.layers import BiLSTM
from bist.nn.network import Network
from bist.nn.weights import Weights
from bmstparser.eisner import eisner
from bmstparser.scorer import BatchScorer
from tests.helpers import (
    all_trees,
    arcs_of,
    examples_of,
    is_projective,
    is_tree,
    parse_with,
    random_network,
    sentence_of,
    stored_model,
    take_gradients,
)

SENTENCES = [*sample_sentences(7), sentence_of([0]), sentence_of([2, 0])]
EXAMPLES = examples_of(SENTENCES)


@pytest.mark.parametrize("lengths", [[4, 1, 7, 4, 2], [1], [3]])
def test_the_packed_bilstm_equals_dynets_builder(lengths):
    backend.start()
    rng = np.random.default_rng(1)
    weights = Weights({}, rng)
    layer, arrays = BiLSTM(weights, "lstm", 5, 3), weights.export()
    inputs = rng.normal(size=(sum(lengths), 5)).astype("f")
    builders = [dy.VanillaLSTMBuilder(1, 5, 3, weights.collection) for _ in range(2)]
    for direction, builder in enumerate(builders):
        input_matrix, state_matrix, _ = builder.get_parameters()[0]
        input_matrix.set_value(np.split(arrays["lstm.input"], 2)[direction])
        state_matrix.set_value(arrays["lstm.state"][..., direction])

    with new_graph():
        expected, finals = [], []
        for rows in np.split(inputs, np.cumsum(lengths)[:-1]):
            words = [dy.inputTensor(row) for row in rows]
            forward = builders[0].initial_state().transduce(words)
            backward = builders[1].initial_state().transduce(words[::-1])[::-1]
            expected += [a.value() + b.value() for a, b in zip(forward, backward, strict=True)]
            finals.append(forward[-1].value() + backward[0].value())
        packed = from_numpy(inputs), Packing(lengths)
        np.testing.assert_allclose(to_numpy(layer(*packed)), expected, atol=1e-5)
        np.testing.assert_allclose(to_numpy(layer.final_states(*packed)), finals, atol=1e-5)


class Plain:
    """The paper as written: one sentence, one expression for each word, arc and configuration."""

    def __init__(self, network, example):
        self.network, self.example = network, example
        self.weights, self.vocabulary = network.weights.dense, network.vocabulary
        tables, is_graph = network.weights.tables, network.settings.parser == "graph"
        ids = [
            (self.vocabulary.word_ids[normalise(form)], self.vocabulary.tag_ids[tag])
            for form, tag in zip(example.forms, example.tags, strict=True)
        ]
        ids.insert(0 if is_graph else len(ids), (ROOT, ROOT))
        self.vectors = [
            dy.concatenate([tables["words"](np.array([w])), tables["tags"](np.array([t]))])
            for w, t in ids
        ]
        for name in "lstm0", "lstm1":
            forward = self.lstm(name, 0, self.vectors)
            backward = self.lstm(name, 1, self.vectors[::-1])[::-1]
            self.vectors = [dy.concatenate(list(p)) for p in zip(forward, backward, strict=True)]

    def lstm(self, name, direction, inputs):
        n = self.network.settings.lstm_dim
        rows = 4 * n * direction, 4 * n * (direction + 1)
        matrix = dy.pick_range(self.weights[f"{name}.input"], *rows)
        bias = dy.pick_range(self.weights[f"{name}.bias"], *rows)
        recurrent = dy.pick(self.weights[f"{name}.state"], direction, 2)
        state, cell, states = dy.zeros(n), dy.zeros(n), []
        for x in inputs:
            total = matrix * x + recurrent * state + bias
            i, f, o, g = (total[k * n : (k + 1) * n] for k in range(4))
            cell = dy.cmult(dy.logistic(f), cell) + dy.cmult(dy.logistic(i), dy.tanh(g))
            state = dy.cmult(dy.logistic(o), dy.tanh(cell))
            states.append(state)
        return states

    def linear(self, name, x):
        return self.weights[f"{name}.matrix"] * x + self.weights[f"{name}.bias"]

    def arc(self, head, word):
        if self.network.settings.biaffine:
            dependent = dy.tanh(self.linear("arcs.dependent", self.vectors[word]))
            as_head = dy.tanh(self.linear("arcs.head", self.vectors[head]))
            return dy.dot_product(as_head, self.linear("arcs.form", dependent))
        first = self.weights["arcs.head"] * self.vectors[head]
        first += self.linear("arcs.dependent", self.vectors[word])
        return self.linear("arcs.output", dy.tanh(first))

    def arc_scores(self):
        tokens = range(len(self.vectors))
        return np.array([[self.arc(h, m).value() for h in tokens] for m in tokens[1:]], "f")

    def label_scores(self, head, word):
        first = self.linear(
            "labels.first", dy.concatenate([self.vectors[head], self.vectors[word]])
        )
        return self.linear("labels.output", dy.tanh(first))

    def graph_losses(self):
        gold, terms = self.example.heads, []
        if self.network.settings.loss == "cross-entropy":
            for word, (head, label) in enumerate(zip(gold, self.example.labels, strict=True), 1):
                heads = dy.concatenate([self.arc(h, word) for h in range(len(gold) + 1)])
                labels = self.label_scores(head, word)
                terms += entropy(heads, head), entropy(labels, self.vocabulary.label_ids[label])
            return terms
        augmented = self.arc_scores() + (np.arange(len(gold) + 1) != np.array(gold)[:, None])
        [rival] = eisner([augmented], single_root=False)
        for word, (right, wrong) in enumerate(zip(gold, rival, strict=True), 1):
            if right != wrong:
                terms.append(self.arc(wrong, word) - self.arc(right, word) + 1)
            scores = self.label_scores(right, word)
            label = self.vocabulary.label_ids[self.example.labels[word - 1]]
            terms += hinge(scores, [label], range(len(self.vocabulary.labels)))[0]
        return terms

    def graph_tree(self):
        [heads], labels = eisner([self.arc_scores()], single_root=True), []
        for word, head in enumerate(heads, 1):
            scores = self.label_scores(head, word).value()
            allowed = self.vocabulary.word_labels if head else self.vocabulary.root_labels
            labels.append(max(allowed, key=lambda name: scores[self.vocabulary.label_ids[name]]))
        return Tree(heads, labels)

    def move_scores(self, configuration):
        first = self.weights["moves.bias"]
        for slot, word in enumerate(Features(self.network.settings)([configuration])[0].tolist()):
            vector = self.weights["moves.pad"] if word == MISSING else self.vectors[word]
            first += dy.pick(self.weights["moves.first"], slot, 2) * vector
        n = self.network.settings.hidden
        unlabelled = self.linear("unlabelled.output", dy.tanh(first[:n]))
        kinds = [SHIFT, *[LEFT, RIGHT] * len(self.vocabulary.labels)]
        labelled = self.linear("labelled.output", dy.tanh(first[n : 2 * n]))
        return labelled + dy.concatenate([unlabelled[kind] for kind in kinds])

    def legal(self, configuration):
        depth, labels = len(configuration.stack), range(len(self.vocabulary.labels))
        moves = [SHIFT] * (configuration.buffer[-1] < configuration.root)
        return moves + [2 * n + kind for n in labels for kind in (LEFT, RIGHT) if depth >= kind]

    def transition_losses(self):
        labels = [self.vocabulary.label_ids[label] for label in self.example.labels]
        oracle, configuration = Oracle(self.example.heads, labels), Configuration(len(labels))
        settings, terms = self.network.settings, []
        for _ in range(2 * len(labels)):
            scores, correct = self.move_scores(configuration), oracle.correct_moves(configuration)
            term, right, wrong, lead = hinge(scores, correct, self.legal(configuration))
            terms += term if settings.loss == "hinge" else [entropy(scores, right)]
            explores = settings.exploration and lead < settings.aggressive_exploration  # 0 or 1
            configuration.apply(wrong if explores else right)
        return terms

    def transition_tree(self):
        configuration, names = Configuration(len(self.example.forms)), self.vocabulary.labels

        def is_allowed(move):
            to_root = move % 2 == LEFT and configuration.buffer[-1] == configuration.root
            is_root_label = move != SHIFT and names[(move - 1) // 2] == "root"
            return to_root == is_root_label and not (to_root and len(configuration.stack) > 1)

        while moves := list(filter(is_allowed, self.legal(configuration))):
            configuration.apply(max(moves, key=self.move_scores(configuration).value().__getitem__))
        return Tree(configuration.conll_heads(), [names[label] for label in configuration.labels])


def entropy(scores, right):
    return dy.log(dy.sum_elems(dy.exp(scores))) - scores[right]


def assert_gradients(network, expected):
    for name, gradient in take_gradients(network).items():
        np.testing.assert_allclose(gradient, expected[name], atol=2e-3, rtol=1e-3, err_msg=name)


def hinge(scores, correct, candidates):
    score = scores.value().__getitem__
    right = max(correct, key=score)
    wrong = max((c for c in candidates if c not in correct), key=score, default=None)
    lead = np.inf if wrong is None else score(right) - score(wrong)
    return [scores[wrong] - scores[right] + 1] if lead < 1 else [], right, wrong, lead


@pytest.mark.parametrize(
    "settings",
    [
        {"parser": "graph"},
        {"parser": "graph", "biaffine": True},
        {"parser": "graph", "biaffine": True, "loss": "cross-entropy"},
        {"parser": "transition", "exploration": False, "loss": "cross-entropy"},
        {"parser": "transition", "aggressive_exploration": 0.0},
        {"parser": "transition", "aggressive_exploration": 1.0, "features": "simple"},
        {"parser": "transition", "exploration": False},
    ],
    ids=str,
)
def test_batched_losses_gradients_and_parses_equal_the_plain_parsers(settings):
    network = random_network(EXAMPLES, **settings)
    loss, terms, trees = 0.0, 0, []
    for example in EXAMPLES:
        with new_graph():
            plain = Plain(network, example)
            trees.append(getattr(plain, f"{settings['parser']}_tree")())
            if losses := getattr(plain, f"{settings['parser']}_losses")():
                total = dy.esum(losses)
                loss, terms = loss + total.value(), terms + len(losses)
                total.backward()
    expected = take_gradients(network)

    assert network.backward(EXAMPLES, np.random.default_rng(1)) == (
        pytest.approx(loss, 1e-4),
        terms,
    )
    assert all(np.any(expected[name]) for name in expected if name != "arcs.output.bias")
    assert_gradients(network, expected)
    assert arcs_of(parse_with(network, SENTENCES)) == trees


def test_gradients_of_one_graph_a_sentence_add_up_to_the_batchs(parser):
    extra = {"biaffine": True} if parser == "graph" else {"exploration": False}
    beyond = {"char_dim": 4, "tagger": True, "loss": "cross-entropy", "hidden2": 5}
    network, rng = (
        random_network(EXAMPLES, parser=parser, **beyond, **extra),
        np.random.default_rng(),
    )
    loss = sum(network.backward([example], rng)[0] for example in EXAMPLES)
    expected = take_gradients(network)
    assert network.backward(EXAMPLES, rng)[0] == pytest.approx(loss, 1e-4)
    assert_gradients(network, expected)


@pytest.mark.parametrize("biaffine", [False, True])
@pytest.mark.parametrize("kind", ["hinge", "cross-entropy"])
def test_scoring_piecewise_changes_nothing_even_under_dropout(monkeypatch, biaffine, kind):
    noisy = {"dropout": 0.3, "word_dropout": 5.0, "tagger": True}
    network = random_network(EXAMPLES, biaffine=biaffine, loss=kind, **noisy)
    loss, terms = network.backward(EXAMPLES, np.random.default_rng(1))
    expected, sizes, grid = take_gradients(network), [], network.scorer.arcs.grid
    monkeypatch.setattr(
        network.scorer.arcs,
        "grid",
        lambda h, d: sizes.append((dy.cg_version(), h.dim()[1] * d.dim()[1])) or grid(h, d),
    )
    parse = parse_with(network, SENTENCES)
    sizes.clear()
    monkeypatch.setattr(backend, "graph_budget", lambda: (900, 30))
    assert network.backward(EXAMPLES, np.random.default_rng(1)) == (
        pytest.approx(loss, 1e-4),
        terms,
    )
    assert len(dict(sizes)) == len(sizes) and max(size for _, size in sizes) <= 36
    assert_gradients(network, expected)
    assert parse_with(network, SENTENCES) == parse


@pytest.mark.parametrize(
    ("settings", "gold", "gold_score", "expected"),
    [
        ({}, [2, 0, 2], 0.75, 3),  # every rival arc gains 1, which outweighs 0.75
        ({}, [2, 0, 2], 1.25, 0),
        ({"cost_augmentation": False}, [2, 0, 2], 0.25, 0),
        ({"cost_augmentation": False, "tree_margin": 1.0}, [2, 0, 2], 0.75, 1),  # the runner-up
        ({"cost_augmentation": False, "tree_margin": 1.0}, [2, 0, 2], 1.25, 0),
        ({}, [3, 0, 2], 5.0, 0),  # no projective tree reaches this gold tree's score
        ({"clamp": False}, [3, 0, 2], 5.0, 1),
    ],
)
def test_which_arcs_the_graph_loss_updates(monkeypatch, settings, gold, gold_score, expected):
    examples = examples_of([sentence_of(gold)])
    network = random_network(examples, labels=False, **settings)
    scores = np.zeros((3, 4), "f")
    scores[range(3), gold] = gold_score
    monkeypatch.setattr(BatchScorer, "arcs", lambda _: [scores])
    assert network.backward(examples, np.random.default_rng())[1] == expected


def test_the_runner_up_is_the_second_best_tree():
    model, rng = random_network(EXAMPLES).losses, np.random.default_rng(1)
    trees = list(filter(is_projective, all_trees(4)))
    for scores in rng.normal(size=(10, 4, 5)).astype("f"):
        *_, second, best = sorted(trees, key=lambda tree: scores[range(4), tree].sum())
        assert model._runner_up(scores, best) == second


@pytest.mark.parametrize("nonprojective", [False, True])
def test_an_untrained_parser_gives_trees_with_one_root_and_its_label(parser, nonprojective):
    network = random_network(EXAMPLES, parser=parser, nonprojective=nonprojective)
    for heads, labels in arcs_of(parse_with(network, sample_sentences(50, seed=3))):
        assert is_tree(heads) and heads.count(0) == 1
        assert [label == "root" for label in labels] == [head == 0 for head in heads]


def test_cached_spellings_equal_computed_ones():
    network = random_network(EXAMPLES, char_dim=4)
    characters, forms = network.encoder.parts[-1], ["the", "zebra", "", "the", "x" * 500, "pilot"]
    with new_graph():
        expected = to_numpy(characters.vectors(forms))
    characters.cache(["pilot", "the", "gull"])
    with new_graph():
        np.testing.assert_allclose(to_numpy(characters.vectors(forms)), expected, atol=1e-6)


def test_dropout_zeroes_its_share_scales_the_rest_and_spares_parsing():
    network, batch = random_network(EXAMPLES, dropout=0.25), Batch(EXAMPLES * 20, True)
    encoder, seen = network.encoder, []
    encoder.layers = [lambda x, *_: seen.append(to_numpy(x)) or x]
    with new_graph():
        plain = np.hstack(
            [
                to_numpy(p(Lookups.of(list(batch.tokens()), network.vocabulary), batch))
                for p in encoder.parts
            ]
        )
        after = to_numpy(encoder(batch, np.random.default_rng(1)))
        assert to_numpy(encoder(batch, None)).all()
    for inputs, outputs in (plain, seen[0]), (seen[0], after):
        assert (outputs[inputs != 0] == 0).mean() == pytest.approx(0.25, abs=0.02)
        np.testing.assert_allclose(outputs[outputs != 0], inputs[outputs != 0] / 0.75, rtol=1e-5)


def test_an_encoding_outlives_its_graph():
    network = random_network(EXAMPLES)  # its parameters die with it
    with new_graph():
        encoding = EncodedBatch(network.encoder, Batch(EXAMPLES, True), None)
        expected = to_numpy(encoding.vectors)
    with new_graph():
        np.testing.assert_array_equal(to_numpy(encoding.vectors), expected)


def test_a_loaded_model_encodes_a_sentence_alike_alone_and_among_others():
    backend.start()
    network = Network(read_model(stored_model("graph")))
    with new_graph():
        vectors = [
            to_numpy(network.encoder(Batch(examples, True), None))
            for examples in ([EXAMPLES[0]], [EXAMPLES[0]] * 2)
        ]
    np.testing.assert_allclose(np.tile(vectors[0], (2, 1)), vectors[1], atol=1e-5)


def test_weights_start_within_the_papers_ranges():
    backend.start()
    weights = Weights({}, np.random.default_rng(1))
    weights.embedding("table", 20_000, 12)  # DyNet's own range would shrink with the rows
    weights.matrix("matrix", 50, 100)
    weights.bias("bias", 5)
    largest = {name: np.abs(array).max() for name, array in weights.export().items()}
    assert largest == pytest.approx({"table": 0.5, "matrix": 0.2, "bias": 0}, rel=0.01)


def test_batches_keep_to_the_budget():
    lengths = [2, 50, 3, 9, 9, 1, 4, 4]
    assert list(batches_by_length(lengths, int, 12)) == [[1], [3], [4], [6, 7, 2], [0, 5]]
    assert list(batches_by_length(lengths, lambda n: n * n, 180)) == [[1], [3, 4, 6], [7, 2, 0, 5]]
