import json

import pytest
from udtools import udeval

import bist
from bist import BistError
from bist.evaluation.significance import across_seeds, compare
from tests.helpers import INPUTS, fail, sentence_of, stored_model, succeed, without_upos

CLEAN = INPUTS / "clean.conllu"


@pytest.fixture
def system(tmp_path):
    """The clean file with a wrong head on a full stop, a wrong label and a wrong subtype."""
    text = CLEAN.read_text("utf-8").replace("3\tpunct", "4\tpunct").replace("\tobj", "\tobl")
    (tmp_path / "system").write_text(text.replace("advmod", "advmod:tmod"), "utf-8")
    return tmp_path / "system"


@pytest.mark.parametrize(
    ("convention", "expected"),
    [("ud", (10, 90, 80)), ("conllx", (8, 100, 75)), ("ptb", (8, 100, 75))],
)
def test_conventions(system, convention, expected):
    scores = bist.evaluate(CLEAN, system, convention)
    assert (scores.words, scores.uas, scores.las) == expected


def test_exact_match_and_labels():
    gold = [sentence_of([0, 1], ["root", "a"]), sentence_of([0, 1, 1], ["root", "a", "b"])]
    scores = bist.evaluate(gold, [gold[0], sentence_of([0, 1, 1], ["root", "a", "a"])])
    assert scores.exact_match == 50
    assert scores.labels["a"] == bist.LabelScores(2, 3, 2, pytest.approx(200 / 3), 100, 80)


def test_the_command(system):
    text = succeed("bist", "evaluate", CLEAN, system, "--per-label").stdout
    assert "ud (CoNLL 2018" in text and "80.00" in text and "nsubj" in text
    record = json.loads(
        succeed("bist", "evaluate", CLEAN, system, "--json", "--convention", "ptb").stdout
    )
    assert record.items() >= {"convention": "ptb", "uas": 100, "las": 75, "exact_match": 0}.items()


def test_different_words_are_refused_at_the_first_place(system):
    system.write_text(system.read_text("utf-8").replace("missed", "kissed"), "utf-8")
    line = fail("bist", "evaluate", CLEAN, system)
    assert "system:8: " in line and "'kissed' here, but 'missed'" in line
    first, second = bist.read_conll(CLEAN)
    for gold, found in ([first], [first, second]), ([first, second], [first]):
        with pytest.raises(BistError, match=r":7: .* ends before"):
            bist.evaluate(gold, found)


def test_scores_equal_the_official_scorers(treebanks, tmp_path):
    gold, parse = treebanks / "en_ewt-ud-dev.conllu", tmp_path / "parse"
    bist.load(stored_model("graph")).parse_file(gold, parse)
    official = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, parse)))
    ours = bist.evaluate(gold, parse)
    assert (ours.uas, ours.las) == pytest.approx(
        (100 * official["UAS"].f1, 100 * official["LAS"].f1)
    )
    assert 0 < ours.las < ours.uas < 100


@pytest.mark.parametrize(("convention", "left_out"), [("ud", 0), ("conllx", 3153), ("ptb", 2707)])
def test_the_words_that_each_convention_leaves_out(treebanks, convention, left_out):
    gold = treebanks / "en_ewt-ud-test.conllu"
    assert bist.evaluate(gold, gold, convention).words == 25_094 - left_out


def test_the_bootstrap_agrees_with_the_binomial():
    right, wrong = sentence_of([0, 1]), sentence_of([2, 0])
    gold, a, b = [right] * 400, [right] * 200 + [wrong] * 200, [right] * 240 + [wrong] * 160
    found = compare(gold, a, b)["uas"]
    assert (found.a, found.b, found.difference) == (50, 60, 10)
    reach = 1.96 * 100 * (0.1 * 0.9 / 400) ** 0.5
    assert (found.low, found.high) == pytest.approx((10 - reach, 10 + reach), abs=0.3)
    assert found.p_value < 0.001
    assert compare(gold, a, a[::-1], samples=200)["las"].p_value == 1


def test_the_compare_command(system):
    assert "B - A -20.00" in succeed("bist", "compare", CLEAN, CLEAN, system).stdout


def test_chinese_punctuation_is_left_out_under_ptb():
    gold = sentence_of([0, 1, 1])
    gold.rows[2][4] = "PU"
    assert bist.evaluate([gold], [sentence_of([0, 1, 2])], "ptb").uas == 100


def test_compare_reads_a_piped_gold_file_once():
    clean = INPUTS / "clean.conllu"
    done = succeed(
        "bist", "compare", "-", clean, clean, "--samples", 9, stdin=clean.read_text("utf-8")
    )
    assert "UAS  A 100.00  B 100.00" in done.stdout


def test_tags_that_all_equal_gold_get_a_note_beside_the_scores(tmp_path):
    clean = INPUTS / "clean.conllu"
    done = succeed("bist", "evaluate", clean, clean, "--json")
    assert "--retag" in done.stderr and "retag" not in done.stdout
    bist.write_conll(tmp_path / "untagged", [without_upos(s) for s in bist.read_conll(clean)])
    assert not succeed("bist", "evaluate", clean, tmp_path / "untagged").stderr


def test_an_interval_over_seeds_adds_students_to_the_bootstraps():
    gold = [sentence_of([0, *[1] * 9])] * 20

    def with_errors(count):
        return [sentence_of([0, 1, *[2] * count, *[1] * (8 - count)])] * 20

    a, b = [with_errors(n) for n in (4, 5, 6)], [with_errors(n) for n in (1, 2, 3)]
    found = across_seeds(gold, a, b, "ud")
    margin = 2.776 * (200 / 3) ** 0.5  # the sentences are all alike, and add nothing
    assert (found["low"], found["high"]) == pytest.approx((30 - margin, 30 + margin))
    mixed = [with_errors(0)[:10] + with_errors(8)[:10]]
    plain = compare(gold, a[0], mixed[0])["uas"]
    found = across_seeds(gold, a[:1], mixed, "ud")
    assert (found["low"], found["high"]) == pytest.approx((plain.low, plain.high))
