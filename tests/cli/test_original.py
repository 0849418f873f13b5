"""The original's command line."""

import sys

import numpy as np
import pytest

import bist
from bist.cli import original
from bist.core.settings import PACKAGES
from bist.parsing.models import read_model
from tests.helpers import INPUTS, TINY_FLAGS, fail, stored_model, succeed

MODEL_NAMES = {"graph": "neuralfirstorder.model", "transition": "barchybrid.model"}


@pytest.fixture
def train(sample, tmp_path, monkeypatch):
    def train(parser, flags):
        data = "--train", sample["dev"], "--outdir", tmp_path, "--model", "m", "--epochs", 1
        flags = flags.format(**sample).split()
        monkeypatch.setattr(sys, "argv", list(map(str, ["", *data, *TINY_FLAGS, *flags])))
        original.main(parser)
        return np.concatenate(
            [a.ravel() for a in read_model(tmp_path / "m1").arrays.values()]
        ).tolist()

    return train


def test_the_originals_own_example(parser, sample, tmp_path):
    package, name = PACKAGES[parser], MODEL_NAMES[parser]
    flags = (
        "--dynet-seed 123456789 --dynet-mem 32 --epochs 2 --lstmdims 8 --lstmlayers 2 --bibi-lstm"
    )
    flags += " --k 3 --usehead --userl" * (parser == "transition")
    (tmp_path / f"{name}1").write_text("of an earlier run")
    succeed(
        package,
        *flags.split(),
        "--outdir",
        tmp_path,
        "--train",
        sample["train"],
        "--dev",
        sample["dev"],
    )
    test = INPUTS / "eight-columns.conll"
    model = "--model", tmp_path / f"{name}2", "--params", tmp_path / "params.pickle"
    succeed(package, "--predict", "--outdir", tmp_path, "--test", test, *model, "--extrn", "gone")

    parses = "dev_epoch_1.conllu", "dev_epoch_2.conllu", "test_pred.conll"
    expected = {f"{name}1", f"{name}2", *parses, *(f"{parse}.txt" for parse in parses)}
    assert {path.name for path in tmp_path.iterdir()} == expected
    for gold, parse, convention in (sample["dev"], parses[1], "ud"), (test, parses[2], "conllx"):
        text = (tmp_path / f"{parse}.txt").read_text()
        assert f"{convention} (" in text
        assert f"LAS          {bist.evaluate(gold, tmp_path / parse, convention).las:.2f}" in text


SHARED = {
    "--wembedding 7": {"word_dim": 7},
    "--pembedding 7": {"tag_dim": 7},
    "--pembedding 0": {"tag_dim": 0, "tags": "none"},
    "--hidden 7": {"hidden": 7},
    "--hidden2 7": {"hidden2": 7},
    "--lstmdims 7": {"lstm_dim": 7},
    "--lstmlayers 1": {"lstm_layers": 1},
    **{f"--activation {name}": {"activation": name} for name in ("sigmoid", "relu", "tanh3")},
    "--lr 0.01": {"learning_rate": 0.01},
    "--disableblstm": {"bilstm": False},
    "--disablelabels": {"labels": False},
    "--dynet-seed 2": {"seed": 2},
    "--extrn {vectors}": {},
}
OWN = {
    "graph": {"--disablecostaug": {"cost_augmentation": False}},
    "transition": {
        "--k 2": {"stack_items": 2},
        "--usehead": {"features": "simple"},
        "--userlmost": {"own_vectors": False},
        "--userl": {"own_vectors": False, "descendants": True},
        "--usehead --userl": {"descendants": True},
        "--disableoracle": {"exploration": False},
    },
}


def test_each_flag_changes_its_own_setting_and_the_weights(parser, train, tmp_path):
    seen = {tuple(train(parser, "")): ""}
    default = read_model(tmp_path / "m1").settings
    for flags, changes in (SHARED | OWN[parser]).items():
        assert seen.setdefault(tuple(train(parser, flags)), flags) == flags
        model = read_model(tmp_path / "m1")
        assert model.settings == default | changes
        assert ("vectors" in model.arrays) == ("extrn" in flags)


@pytest.mark.parametrize(
    "flags",
    ["--usehead --userlmost", "--usehead --userlmost --userl", "--bibi-lstm --rembedding 25"],
)
def test_flags_that_mean_the_default(train, flags):
    assert train("transition", flags) == train("transition", "")


def test_the_rate_that_the_original_ignores_is_ignored_with_a_warning(train, caplog):
    assert train("graph", "--lr 0.1") == train("graph", "")
    assert "--lr 0.1 is ignored" in caplog.text


def test_a_test_file_without_trees_is_parsed_but_not_scored(tmp_path):
    test, model = INPUTS / "unannotated.conllu", stored_model("graph")
    done = succeed(
        "bmstparser", "--predict", "--test", test, "--model", model, "--outdir", tmp_path
    )
    assert "not scored" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["test_pred.conllu"]
    assert "--test" in fail("bmstparser", "--predict")
