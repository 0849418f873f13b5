import numpy as np
import pytest

import bist
from bist.analysis.confidence import arc_probabilities, calibrate, log_odds
from experiments.sample import sample_sentences
from tests.helpers import train_tiny


def test_log_odds_are_those_of_a_softmax():
    scores = np.log([[0.1, 0.6, 0.3], [0.5, 0.25, 0.25]]).astype("f") + 7
    np.testing.assert_allclose(log_odds(scores, [1, 2]), np.log([0.6 / 0.4, 0.25 / 0.75]), 1e-5)


def test_calibration_finds_a_temperature():
    rng = np.random.default_rng(1)
    evidence = rng.normal(3, 4, (20_000, 3)).astype("f")
    true = arc_probabilities(evidence / 2, [])
    heads, labels = (rng.random(true.shape) < true).T
    assert (
        np.abs(arc_probabilities(evidence, calibrate(evidence, heads, labels)) - true).mean() < 0.01
    )
    assert np.abs(arc_probabilities(evidence, []) - true).mean() > 0.05


@pytest.mark.parametrize("loss", ["hinge", "cross-entropy"])
def test_a_half_trained_model_knows_how_often_it_is_right(parser, loss, sample, tmp_path, caplog):
    bist.write_conll(dev := tmp_path / "dev", sample_sentences(150, 5))
    path = train_tiny(
        parser,
        sample["dev" if parser == "graph" else "train"],
        tmp_path,
        dev=dev,
        loss=loss,
        epochs=3,
        learning_rate=0.02,
    )
    gold = sample_sentences(150, 6)
    parse = bist.load(path).parse(gold, confidence=True)
    pairs = [pair for both in zip(gold, parse, strict=True) for pair in zip(*both, strict=True)]
    right, sure = np.array([(a[6:8] == b[6:8], b.confidence) for a, b in pairs]).T
    assert 0.1 < right.mean() < 0.95 and sure.mean() == pytest.approx(right.mean(), abs=0.05)
    assert sure[right == 1].mean() > sure[right == 0].mean() + 0.1
    assert "calibrated" not in caplog.text
    assert [s.heads for s in bist.load(path).parse(parse)] == [s.heads for s in parse]
    assert all(word.misc == "_" for sentence in bist.load(path).parse(parse) for word in sentence)


def test_a_model_that_was_never_calibrated_warns_once(model, caplog):
    parser = bist.load(model)
    for _ in range(2):
        [sentence] = parser.parse(sample_sentences(1), confidence=True)
    assert all(0 < word.confidence <= 1 for word in sentence)
    [warning] = caplog.messages
    assert "never calibrated" in warning
