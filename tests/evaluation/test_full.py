"""The CoNLL 2018 table, against the official scorer."""

import io
import json
import random
from itertools import repeat

import pytest
from udtools import udeval

import bist
from bist.evaluation.alignment import aligned_parts
from tests.helpers import INPUTS, succeed


def random_analysis(text, rng):
    """Any tokens, multiword tokens, sentences, columns and trees over this text."""
    tokens, lines = [], []
    while text:
        size = rng.choice([1, 2, 2, 2, 3])
        words = (
            rng.choices(["a", "B", "b", "ab", "a b", "É"], k=rng.randint(2, 3))
            if rng.random() < 0.25
            else []
        )
        tokens.append((rng.choice(["", "", " ", "\xa0"]).join(text[:size]), words))
        text = text[size:]
    while tokens:
        size, rows = rng.choice([1, 2, 3, 5]), []
        for token, words in tokens[:size]:
            if words:
                number = sum(not isinstance(row, list) for row in rows) + 1
                rows.append([f"{number}-{number + len(words) - 1}", token, *"_" * 8])
            rows += words or [token]
        del tokens[:size]
        number = 0
        for row in rows:
            if not isinstance(row, list):
                head = rng.randint(max(1, number - 1), number) if number else 0
                label = rng.choice(["obj", "obj:x", "det", "punct"]) if head else "root"
                feats = rng.choice(["_", "Case=Nom|Typo=Yes", "Case=Nom"])
                number += 1
                row = [
                    number,
                    row,
                    *rng.choices("l_", k=1),
                    *rng.choices("XXXY", k=2),
                    feats,
                    head,
                    label,
                    "_",
                    "_",
                ]
            lines.append("\t".join(map(str, row)))
        lines.append("")
    return "\n".join(lines) + "\n"


def assert_official(gold, system):
    official = udeval.evaluate(
        *(udeval.load_conllu(io.StringIO(t), "", {}) for t in (gold, system))
    )
    ours = bist.evaluate_full(io.StringIO(gold), io.StringIO(system))
    assert len(ours) == 13
    for name, score in ours.items():
        theirs = official[name]
        assert (score.gold, score.system, score.correct) == (
            theirs.gold_total,
            theirs.system_total,
            theirs.correct,
        ), name
        assert (score.f1, score.aligned_accuracy or 0) == pytest.approx(
            (100 * theirs.f1, 100 * (theirs.aligned_accuracy or 0))
        )


def test_random_analyses_score_as_officially(monkeypatch):
    monkeypatch.setattr("bist.evaluation.alignment._PART_CHARACTERS", 0)  # cut wherever it may be
    rng = random.Random(1)
    for _ in range(600):
        text = "".join(rng.choices("aabbBé", k=rng.randint(1, 50)))
        assert_official(random_analysis(text, rng), random_analysis(text, rng))


@pytest.mark.parametrize("name", ["he_htb", "en_ewt"])
def test_a_real_parse_scores_as_officially(treebanks, name):
    gold = list(bist.read_conll(treebanks / f"{name}-ud-dev.conllu"))[:200]
    parse = bist.load("en").parse_text(" ".join(sentence.text for sentence in gold))
    assert_official(*("".join(s.to_conll() for s in side) for side in (gold, parse)))


def test_the_command_prints_the_table_and_refuses_another_text():
    clean = INPUTS / "clean.conllu"
    table = succeed("bist", "evaluate", "--full", clean, clean).stdout
    assert "LAS        |    100.00 |    100.00 |    100.00 |    100.00" in table
    assert (
        json.loads(succeed("bist", "evaluate", "--full", "--json", clean, clean).stdout)["Words"][
            "gold"
        ]
        == 10
    )
    with pytest.raises(
        bist.BistError, match=r"odd-forms.conllu:\d+: the words differ, and the text"
    ):
        bist.evaluate_full(clean, INPUTS / "odd-forms.conllu")


def test_long_files_are_scored_in_parts():
    sentence = next(bist.read_conll(INPUTS / "clean.conllu"))
    part = next(aligned_parts(repeat(sentence), repeat(sentence)))
    assert len(part.pairs) == len(part.gold.words) < 5000
