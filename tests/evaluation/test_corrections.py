"""The annotation loop: choosing sentences, scoring corrections, and merging them back."""

import io
import re

import pytest

import bist
from bist import BistError
from bist.evaluation.merging import merged
from bist.evaluation.significance import compare
from tests.helpers import ROOT, fail, sentence_of, stored_model, succeed, written_sample


def numbered(sent_id, length=3, confidence=0.5, **comments):
    sentence = sentence_of([0] + [1] * (length - 1))
    cells = {n: {"misc": f"Confidence={confidence}"} for n in range(1, length + 1)}
    return sentence.changed(cells, {**comments, "sent_id": sent_id})


PARSE = [numbered("a", **{"newdoc id": "d", "meta::x": "1"}), *map(numbered, "bcde")]
SKIPPED = "# sent_id = f\n1\tbroken\n\n"


def as_file(sentences, rest=""):
    return io.StringIO("".join(sentence.to_conll() for sentence in sentences) + rest)


def test_least_sure_leaves_out_what_is_done_long_or_skipped():
    parse = [*PARSE[:2], numbered("long", 25), numbered("huge", 90), sentence_of([0])]

    def picks(**options):
        return [s.sent_id for s in bist.least_sure(as_file(parse, SKIPPED), 9, **options)]

    assert picks() == ["long", "huge", "a", "b"]
    assert picks(max_words=25, exclude=PARSE[:1]) == ["long", "b"]


def test_a_corrected_subset_is_scored_against_its_parse(tmp_path, caplog):
    gold = [PARSE[3].changed({3: {"head": 2}}), PARSE[0]]
    (tmp_path / "parse").write_text(as_file(PARSE, SKIPPED).read())
    for parse in PARSE, tmp_path / "parse":
        found = bist.evaluate(gold, parse).las, bist.analyse_errors(gold, parse)["las"]
        assert (*found, bist.evaluate_full(gold, parse)["LAS"].f1) == pytest.approx([500 / 6] * 3)
    assert "2 of the parse's 5 sentences" in caplog.text
    with pytest.raises(BistError, match="ends before"):  # equal ids of other text are no subset
        bist.evaluate([numbered("b", 4)], [numbered("x", 4), *PARSE])


def test_partial_gold_counts_only_what_it_gives(caplog):
    gold = sentence_of([0, 1, 1, 1]).changed({2: {"head": None}, 3: {"label": None}})
    parse = sentence_of([0, 3, 1, 1], ["root", "x", "y", "z"])
    scores, report = bist.evaluate([gold], [parse]), bist.analyse_errors([gold], [parse])
    assert (scores.words, scores.uas, scores.las) == (3, 100, 50)
    assert (report["words"], report["uas"], report["las"]) == (3, 100, 50)
    assert compare([gold], [parse], [parse], samples=1)["las"].a == 50
    assert "1 of 4 gold words have no head" in caplog.text
    with pytest.raises(BistError, match="no tree"):
        bist.evaluate([gold.changed({n: {"head": None} for n in (1, 3, 4)})], [parse])


def test_merging_replaces_by_id_and_keeps_the_rest():
    first = numbered("a").changed({3: {"head": 2}})
    mended = numbered("f", 1)
    text = "".join(merged(as_file(PARSE), [as_file([first])], "utf-8"))
    found = list(bist.read_conll(io.StringIO(text)))
    assert found[1:] == PARSE[1:] and found[0].comments == PARSE[0].comments
    assert [(w.head, w.confidence) for w in found[0]] == [(0, 0.5), (1, 0.5), (2, None)]
    for corrected, end in ([], SKIPPED), ([mended], mended.to_conll()):
        assert list(merged(as_file(PARSE, SKIPPED), [as_file(corrected)], "utf-8"))[-1] == end


@pytest.mark.parametrize(
    ("parse", "corrected", "cause"),
    [
        (PARSE, [numbered("z")], ":1: .* has no sent_id 'z'"),
        (PARSE, [sentence_of([0])], "has no sent_id to find"),
        (PARSE, PARSE[1:2] * 2, "that of line 1 too"),
        (PARSE * 2, PARSE[1:2], "a second sentence"),
        (PARSE, [numbered("b", text="Quite another one")], "is another"),
        (PARSE, [PARSE[1].changed({1: {"head": 2}})], "cycle"),
    ],
)
def test_what_cannot_be_merged_is_named(parse, corrected, cause):
    with pytest.raises(BistError, match=cause):
        list(merged(as_file(parse), [as_file(corrected)], "utf-8"))


def test_the_command_merges_in_place_or_leaves_the_parse_whole(tmp_path):
    files = parse, corrected = tmp_path / "parse", tmp_path / "corrected"
    bist.write_conll(parse, PARSE)
    bist.write_conll(corrected, [fixed := PARSE[1].changed({2: {"lemma": "x"}}), numbered("z")])
    fail("bist", "merge", *files, "--output", parse)
    assert list(bist.read_conll(parse)) == PARSE
    bist.write_conll(corrected, fixed)
    succeed("bist", "merge", *files, "--output", parse)
    assert list(bist.read_conll(parse)) == [PARSE[0], fixed, *PARSE[2:]]


def test_messages_point_the_right_way(tmp_path, caplog):
    (tmp_path / "text").write_text("Plain text.\n")
    assert "--input-format" not in fail("bist", "view", tmp_path / "text")
    assert "--input-format text" in fail("bmstparser.parse", tmp_path / "text")
    assert "only one of the files" in fail("bist", "evaluate", "-", "-")
    untagged = [sentence_of([0]).changed({1: {"xpos": None}})]
    bist.evaluate(untagged, untagged, "ptb")
    bist.evaluate(PARSE, PARSE, "ptb")
    [warning] = caplog.messages
    assert "no punctuation is left out" in warning


def test_the_manuals_loop_runs_as_printed(tmp_path):
    (tmp_path / "mine.txt").write_text(" ".join(s.text for s in written_sample(30)))
    page = (ROOT / "docs" / "treebanks.md").read_text("utf-8").partition("\n## ")[0]
    tiny = str(stored_model("graph-full", 3))
    for line in re.findall(r"\n    python -m (.*)", page):
        words = [tiny if word == "en" else word for word in line.split()]
        succeed(*words, *["--model", tiny] * words[0].endswith(".parse"), cwd=tmp_path)
    given, later = (
        {s.sent_id for s in bist.read_conll(tmp_path / f"{n}.conllu")} for n in ("given", "next")
    )
    assert len(given) == 20 and later and not given & later
