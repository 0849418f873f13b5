import json

import pytest

import bist
from bist.evaluation.mistakes import headline
from tests.helpers import fail, sentence_of, succeed

GOLD = [sentence_of([3, 0, 2, 2], ["obj", "root", "obl:x", "<b>"]), sentence_of([0, *[1] * 11])]
PARSE = [sentence_of([2, 0, 2, 2], ["nsubj", "root", "obl", "obj"]), GOLD[1]]


def test_confusions_and_groups():
    report = bist.analyse_errors(GOLD, PARSE)
    scores = bist.evaluate(GOLD, PARSE)
    assert (report["words"], report["uas"], report["las"]) == (16, scores.uas, scores.las)
    assert report["confusions"] == [
        {"gold": "obj", "system": "nsubj", "count": 1, "right_head": 0},
        {"gold": "<b>", "system": "obj", "count": 1, "right_head": 1},
    ]
    assert report["crossing"]["crossing"] == {"words": 1, "uas": 0, "las": 0}
    assert report["sentence_length"]["1-10"] == {"words": 4, "uas": 75, "las": 50}
    lengths = {name: row["words"] for name, row in report["arc_length"].items()}
    assert lengths == {"root": 2, "1": 2, "2": 3, "3": 1, "4-6": 3, "7-10": 4, "11+": 1}


def test_the_command_writes_text_json_and_a_page(tmp_path):
    files = tmp_path / "gold", tmp_path / "parse"
    for path, sentences in zip(files, (GOLD, PARSE), strict=True):
        bist.write_conll(path, sentences)
    assert "Crossing arcs" in succeed("bist", "errors", *files).stdout
    assert json.loads(succeed("bist", "errors", *files, "--json").stdout) == bist.analyse_errors(
        *files
    )
    succeed("bist", "errors", *files, "--output", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<figure") == 1 and "<b>" not in page and "&lt;b&gt; parsed as obj" in page


def test_the_least_sure_sentences_come_first(tmp_path):
    sentences = [sentence_of([0, 1, 1]) for _ in range(3)] + [sentence_of([0])]
    for sentence, chance in zip(sentences, (0.9, 0.5, 0.99, 0.4), strict=True):
        for row in sentence.rows:
            row[9] = f"Confidence={chance}"
    assert bist.least_sure(sentences, 3) == [sentences[1], sentences[3], sentences[0]]
    bist.write_conll(tmp_path / "parse", sentences)
    assert (
        succeed("bist", "least-sure", tmp_path / "parse", "--count", 1).stdout
        == sentences[1].to_conll()
    )
    assert "--count" in fail("bist", "least-sure", tmp_path / "parse", "--count", 0)
    with pytest.raises(bist.BistError, match="--confidence"):
        bist.least_sure(GOLD, 1)


def worded(forms, heads):
    return sentence_of(heads).changed({n: {"form": form} for n, form in enumerate(forms, 1)})


def test_gold_words_that_the_parse_lacks_count_as_wrong():
    report = bist.analyse_errors([worded("abcd", [0, 1, 1, 1])], [worded(["a", "bcd"], [0, 1])])
    names = "words", "las", "missed_words", "unmatched_words", "aligned_words", "aligned_las"
    assert [report[name] for name in names] == [4, 25, 3, 1, 1, 100]
    assert "Aligned accuracy" in headline(report)


def test_the_two_sides_may_part_late_and_meet_again():
    same = [worded("ab", [0, 1])] * 3000
    gold = [*same, worded("abc", [0, 1, 1]), *same]
    parse = [*same, worded(["a", "bc"], [0, 1]), *same]
    full, report = bist.evaluate_full(gold, parse)["LAS"], bist.analyse_errors(gold, parse)
    assert (report["las"], report["aligned_las"]) == (full.recall, full.aligned_accuracy)
    assert (full.gold, full.correct) == (12003, 12001)
