"""The packed, batched network against DyNet's own LSTM, and against its formulas in NumPy."""

import numpy as np
import pytest

from barchybrid.oracle import Oracle
from bist.analysis.batch import Batch
from bist.analysis.inputs import Lookups
from bist.analysis.packing import Packing, batches_by_length
from bist.morphology.columns import Classes
from bist.nn import backend
from bist.nn.backend import dy, from_numpy, new_graph, to_numpy
from bist.nn.encoder import EncodedBatch
from bist.nn.layers import BiLSTM
from bist.nn.network import Network
from bist.nn.weights import Weights
from bist.parsing.models import read_model
from bmstparser.scorer import BatchScorer
from experiments.sample import sample_sentences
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
    written_sample,
)

SENTENCES = [*written_sample(7), sentence_of([0]), sentence_of([2, 0])]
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


def entropy(scores, right):
    return np.log(np.exp(scores).sum()) - scores[right]


def assert_gradients(network, expected):
    for name, gradient in take_gradients(network).items():
        np.testing.assert_allclose(gradient, expected[name], atol=2e-3, rtol=1e-3, err_msg=name)


def linear(arrays, name, x):
    return x @ arrays[f"{name}.matrix"].T + arrays[f"{name}.bias"]


def mlp(arrays, name, x):
    return linear(arrays, f"{name}.output", np.tanh(linear(arrays, f"{name}.first", x)))


def vectors_of(network, example, root_first=True):
    with new_graph():
        return list(map(to_numpy, network.encoder(Batch([example], root_first), None)))


def assert_loss_and_its_slope(network, loss_of):
    """`loss_of` computes in NumPy, from the arrays and one example."""

    def loss(arrays):
        network.weights.assign(arrays)
        return sum(float(loss_of(arrays, example)) for example in EXAMPLES)

    arrays, rng = network.weights.export(), np.random.default_rng(1)
    assert network.backward(EXAMPLES, rng)[0] == pytest.approx(loss(arrays), 1e-4)
    for name, gradient in take_gradients(network).items():
        step = (0.003 * gradient / (np.linalg.norm(gradient) + 1e-9)).astype("f")
        up, down = (loss(arrays | {name: arrays[name] + sign * step}) for sign in (1, -1))
        assert (up - down) / 0.006 == pytest.approx(np.linalg.norm(gradient), rel=0.03, abs=0.1), (
            name
        )


def test_the_biaffine_scorer_and_the_heads_learn_by_cross_entropy():
    beyond = {"tagger": True, "feats": True, "agreement": True}
    network = random_network(EXAMPLES, biaffine=True, loss="cross-entropy", tags="none", **beyond)
    known, classes = network.vocabulary, network.start.section(Classes).cells

    def loss_of(arrays, example):
        vectors, for_columns = vectors_of(network, example)
        heads, dependents = (
            np.tanh(linear(arrays, f"arcs.{n}", vectors)) for n in ("head", "dependent")
        )
        arcs, total = linear(arrays, "arcs.form", dependents) @ heads.T, 0
        cells = zip(
            example.heads, example.labels, *map(example.annotation, ("upos", "feats")), strict=True
        )
        for word, (head, label, upos, feats) in enumerate(cells, 1):
            labels = mlp(arrays, "labels", np.concatenate([vectors[head], vectors[word]]))
            total += entropy(arcs[word], head) + entropy(labels, known.label_ids[label])
            total += entropy(mlp(arrays, "tagger", for_columns[word]), classes["upos"].index(upos))
            odds = mlp(arrays, "feats", for_columns[word])
            signs = [-1 if feature in feats.split("|") else 1 for feature in classes["feats"]]
            total += np.log1p(np.exp(signs * odds)).sum()
        return total

    assert_loss_and_its_slope(network, loss_of)


@pytest.mark.parametrize("kind", ["hinge", "cross-entropy"])
def test_without_exploration_the_transition_parser_follows_the_oracle(kind):
    network = random_network(EXAMPLES, parser="transition", exploration=False, loss=kind)
    search, loss = network.losses.search, 0.0
    for example in EXAMPLES:
        labels = [network.vocabulary.label_ids[label] for label in example.labels]
        oracle, batch = Oracle(example.heads, labels), Batch([example], False)
        with next(network.scores([batch])) as scores:
            for step in search.steps(batch, search.initial(batch)):
                [row] = scores.parser.moves(step.tokens).array()
                [configuration] = step.configurations
                correct = oracle.correct_moves(configuration)
                right = max(correct, key=row.__getitem__)
                wrong = set(np.flatnonzero(search.legal.training[step.legality_rows[0]])) - {
                    *correct
                }
                hinge = max([0, *(1 + row[move] - row[right] for move in wrong)])
                loss += hinge if kind == "hinge" else entropy(row, right)
                configuration.apply(right)
    assert network.backward(EXAMPLES, np.random.default_rng(1))[0] == pytest.approx(loss, 1e-4)


def test_gradients_of_one_graph_a_sentence_add_up_to_the_batchs(parser):
    extra = {"biaffine": True} if parser == "graph" else {"exploration": False}
    beyond = {"char_dim": 4, "tagger": True, "loss": "cross-entropy", "hidden2": 5}
    network = random_network(EXAMPLES, parser=parser, **beyond, **extra)
    rng = np.random.default_rng()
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
    monkeypatch.setattr(backend, "graph_budget", lambda: backend.GraphBudget(900, 30))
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
    characters, forms = network.encoder.inputs[-1], ["the", "zebra", "", "the", "x" * 500, "pilot"]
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
                to_numpy(p(Lookups.of(list(batch.tokens()), encoder._tables), batch))
                for p in encoder.inputs
            ]
        )
        after = to_numpy(encoder(batch, np.random.default_rng(1)).vectors)
        assert to_numpy(encoder(batch, None).vectors).all()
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
            to_numpy(network.encoder(Batch(examples, True), None).vectors)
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
