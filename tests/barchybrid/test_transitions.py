import copy
import random

import pytest

from barchybrid.features import Features
from barchybrid.lifting import lift, lower
from barchybrid.oracle import ANY_LABEL, Oracle
from barchybrid.transitions import LEFT, MISSING, RIGHT, SHIFT, Configuration
from bist.core.settings import MAX_STACK_ITEMS
from bist.core.trees import NO_HEAD, Tree
from bist.training.settings import Settings
from tests.helpers import all_trees, is_projective, is_tree


def after(configuration, move):
    moved = copy.deepcopy(configuration)
    moved.apply(move)
    return moved


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5])
def test_costs_equal_the_arcs_lost_by_exhaustive_search(length):
    def most_gold_arcs(configuration):
        """Of the arcs still to be made, in the best tree that can be reached."""
        stack, front = configuration.stack, configuration.buffer[-1]
        if (state := (*stack, front)) not in known:
            legal = {SHIFT: front < length, LEFT: len(stack) > 0, RIGHT: len(stack) > 1}
            reach = {}
            for move in filter(legal.get, legal):
                moved = after(configuration, move)
                gained = move != SHIFT and moved.conll_heads()[stack[-1]] == gold[stack[-1]]
                reach[move] = gained + most_gold_arcs(moved)
            known[state] = max(reach.values(), default=0)
            assert oracle.costs(configuration) == {m: known[state] - n for m, n in reach.items()}
        return known[state]

    for gold in filter(is_projective, all_trees(length)):
        oracle, known = Oracle(gold, [0] * length), {}
        assert most_gold_arcs(Configuration(length)) == length


def test_correct_moves_rebuild_heads_and_labels():
    for gold in filter(is_projective, all_trees(4)):
        oracle, configuration = Oracle(gold, [3, 0, 2, 1]), Configuration(4)
        for _ in range(8):
            configuration.apply(oracle.correct_moves(configuration)[-1])
        assert (configuration.conll_heads(), configuration.labels) == (gold, [3, 0, 2, 1])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"features": "simple"}, [6, 2, MISSING, MISSING]),
        ({"features": "simple", "stack_items": 1}, [6, 2]),
        ({"features": "simple", "stack_items": MAX_STACK_ITEMS}, [6, 2, *[MISSING] * 15]),
        ({}, [6, 2, MISSING, MISSING, 5, 1, 3, *[MISSING] * 4]),
        ({"descendants": True}, [6, 2, MISSING, MISSING, 5, 0, 4, *[MISSING] * 4]),
        ({"own_vectors": False}, [5, 1, 3, *[MISSING] * 4]),
    ],
)
def test_features(settings, expected):
    chosen = Settings(parser="transition", **settings)
    configuration = Configuration(7, chosen.descendants)
    # 0 <- 1 <- 2 -> 3 -> 4, and 5 <- 6
    for move in SHIFT, LEFT, SHIFT, LEFT, SHIFT, SHIFT, SHIFT, RIGHT, RIGHT, SHIFT, LEFT:
        configuration.apply(move)
    assert Features(chosen)([configuration]).tolist() == [expected]


def test_a_missing_child_is_the_word_itself():
    configuration = after(Configuration(2), SHIFT)
    features = Features(Settings(parser="transition", stack_items=1))
    assert features([configuration]).tolist() == [[1, 0, 1, 0, 0]]


def test_lifting_makes_any_tree_projective_and_lowering_gives_a_tree():
    for heads in all_trees(5):
        tree = Tree(heads, list("abcde"))
        lifted = lift(tree)
        assert is_projective(lifted.heads) and is_tree(lifted.heads)
        assert is_tree(lower(lifted).heads) and lower(lifted).labels == tree.labels
        if sum(a != b for a, b in zip(heads, lifted.heads, strict=True)) <= 1:
            assert lower(lifted) == tree


def test_with_a_partial_tree_correct_moves_keep_every_given_arc():
    rng = random.Random(1)
    for gold in filter(is_projective, all_trees(5)):
        given = [rng.choice([head, NO_HEAD]) for head in gold]
        oracle, configuration = Oracle(given, [ANY_LABEL, 1, 1, 1, 1], 2), Configuration(5)
        for _ in range(10):
            configuration.apply(rng.choice(oracle.correct_moves(configuration)))
        assert all(
            a in (NO_HEAD, b) for a, b in zip(given, configuration.conll_heads(), strict=True)
        )
        assert configuration.labels[1:] == [1] * 4
