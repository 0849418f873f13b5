import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bist.core.trees import nonprojective_words
from bmstparser.edmonds import edmonds
from bmstparser.eisner import eisner
from tests.helpers import all_trees, is_projective, is_tree


def score(matrix, heads):
    return matrix[np.arange(len(heads)), heads].sum()


@pytest.mark.parametrize("single_root", [True, False])
@pytest.mark.parametrize("decode", [eisner, edmonds])
def test_the_tree_is_the_best_of_all_trees(decode, single_root):
    candidates = {
        length: [
            tree
            for tree in all_trees(length)
            if (decode is edmonds or is_projective(tree))
            and (tree.count(0) == 1 or not single_root)
        ]
        for length in range(1, 6)
    }
    rng = np.random.default_rng(1)
    matrices = [rng.normal(size=(n, n + 1)).astype("f") for n in rng.integers(1, 6, 150)]
    for matrix, heads in zip(matrices, decode(matrices, single_root), strict=True):
        assert heads == max(candidates[len(matrix)], key=lambda tree: score(matrix, tree))


def test_a_sentence_decodes_alike_alone_and_among_others():
    rng = np.random.default_rng(2)
    matrices = [rng.normal(size=(n, n + 1)).astype("f") for n in (3, 330, 1, 40, 200, 40, 17)]
    assert eisner(matrices, True) == [eisner([matrix], True)[0] for matrix in matrices]


whole_numbers = st.integers(-3, 3) | st.integers(-(10**30), 10**30)  # small ones give ties
matrices = st.integers(1, 9).flatmap(
    lambda n: arrays(object, (n, n + 1), elements=whole_numbers).map(lambda a: a.astype("f"))
)


@pytest.mark.parametrize("decode", [eisner, edmonds])
@given(st.lists(matrices, min_size=1, max_size=3))
def test_any_scores_give_a_tree_with_one_root(decode, scores):
    for heads in decode(scores, True):
        assert is_tree(heads) and heads.count(0) == 1
        assert decode is edmonds or is_projective(heads)


def test_nonprojective_words_are_found_exactly_where_arcs_cross():
    assert all(bool(nonprojective_words(tree)) != is_projective(tree) for tree in all_trees(5))
    assert nonprojective_words([3, 0, 2, 1]) == [1, 4]
