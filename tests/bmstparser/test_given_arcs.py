"""--keep-arcs."""

import numpy as np
import pytest

import bist
from bist.analysis.batch import Batch
from bist.core.example import Example
from bist.core.trees import NO_HEAD
from bist.core.vocab import Vocabulary
from bist.training.settings import Settings
from bmstparser.given_arcs import favour_given_arcs
from bmstparser.search import Search
from tests.helpers import INPUTS, all_trees, fail, is_projective, is_tree, sentence_of, stored_model


@pytest.mark.parametrize("single_root", [True, False])
@pytest.mark.parametrize("nonprojective", [False, True])
def test_the_tree_is_the_best_of_all_that_keep_the_given_arcs(nonprojective, single_root):
    labels = {"labels": ["root", "dep"], "root_labels": ["root"], "word_labels": ["dep"]}
    vocabulary = Vocabulary(**labels)
    search = Search(Settings(nonprojective=nonprojective), vocabulary)
    rng = np.random.default_rng(1)
    trees = [t for t in all_trees(5) if nonprojective or is_projective(t)]
    trees = np.array([tree for tree in trees if tree.count(0) == 1 or not single_root])
    for tree in rng.choice(trees, 150):
        scores = rng.normal(0, 30, (5, 6)).astype("f")
        given = np.where(rng.random(5) < 0.4, tree, NO_HEAD)
        no_root = (rng.random(5) < 0.3) & (tree > 0)
        example = Example(["w"] * 5, [], given.tolist(), ["dep" * int(flag) for flag in no_root])
        fitting = trees[
            ((trees == given) | (given == NO_HEAD)).all(axis=1) & trees[:, no_root].all(axis=1)
        ]
        best = fitting[scores[range(5), fitting].sum(axis=1).argmax()]
        favoured = favour_given_arcs([scores], Batch([example], True), vocabulary)
        assert search.decode(favoured, single_root) == [best.tolist()]


@pytest.mark.parametrize("engine", ["dynet", "onnx-int8"])
def test_given_heads_and_labels_stay_and_count_as_sure(engine):
    parser = bist.load("en", engine=engine)
    [sentence] = parser.parse(
        bist.read_conll(INPUTS / "some-arcs.conllu"), keep_arcs=True, confidence=True
    )
    assert is_tree(sentence.heads)
    assert (sentence[6][6:8], sentence[3][6:8]) == ((4, "nmod"), (2, "obj"))
    assert sentence[6].confidence == 1


@pytest.mark.parametrize(
    ("heads", "cause"),
    [
        ("21_", ":1: .*cycle"),
        ("0_0", ":3: a second root"),
        ("30_", ":2: .*cross"),
        ("9__", ":1: HEAD 9"),
    ],
)
def test_arcs_that_fit_no_tree_are_refused_with_their_line(tmp_path, heads, cause):
    bist.write_conll(path := tmp_path / "given", [sentence_of(list(heads), list("___"))])
    parser = bist.load(stored_model("graph"))
    with pytest.raises(bist.BistError, match=cause):
        parser.parse_file(path, path, keep_arcs=True)
    before = path.read_bytes()
    assert parser.parse_file(path, path, keep_arcs=True, skip_invalid=True).skipped == 1
    assert path.read_bytes() == before


def test_the_transition_parser_names_the_other():
    assert "bmstparser" in fail(
        "barchybrid.parse", "--model", stored_model("transition"), "--keep-arcs"
    )
