import copy
import io
import itertools

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bist
from bist.core.edits import edit_between
from bist.core.errors import printable
from bist.core.trees import NO_HEAD, projective_conflict
from tests.helpers import all_trees, is_projective, is_tree

TEXT = (
    "# sent_id = a\n"
    "1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tde\tde\tADP\t_\t_\t3\tcase\t_\tTokenRange=0:3\n"
    "2\tel\tel\tDET\t_\tDefinite=Def\t3\tdet\t_\tTokenRange=0:3|Confidence=0.93\n"
    "3\tmar\tmar\tNOUN\t_\t_\t0\troot\t_\tSpaceAfter=No\n"
    "4\t.\t.\tPUNCT\t_\t_\t3\tpunct\t_\tConfidence=high\n\n"
)


def test_a_word_is_a_record_of_all_columns():
    [sentence] = bist.read_conll(io.StringIO(TEXT))
    word = sentence[1]
    assert word[:9] == (2, "el", "el", "DET", "_", "Definite=Def", 3, "det", "_")
    assert (word.start, word.end, word.confidence, word.deprel) == (0, 3, 0.93, "det")
    assert word != word._replace(lemma="lo") and word == copy.deepcopy(word)
    assert sentence[3].confidence is sentence[3].start is None
    assert list(pandas.DataFrame(list(sentence))["lemma"]) == ["de", "el", "mar", "."]


def test_a_sentence_knows_its_text_and_its_comments():
    [sentence] = bist.read_conll(io.StringIO(TEXT))
    assert (sentence.sent_id, sentence.comments) == ("a", ["# sent_id = a"])
    assert sentence.text == "del mar."
    assert next(bist.read_conll(io.StringIO("#text= a = b \n" + TEXT))).text == "a = b"


@pytest.mark.parametrize("content", [TEXT, TEXT.encode()], ids=["text", "bytes"])
def test_open_files_are_read_and_written_and_left_open(content):
    kind = io.StringIO if isinstance(content, str) else io.BytesIO
    source, output = kind(content), kind()
    bist.write_conll(output, bist.read_conll(source))
    assert output.getvalue() == content and not source.closed


@given(*[st.text("abAB'İßσΣ", min_size=1, max_size=6)] * 2)
def test_an_edit_gives_its_target(form, target):
    assert edit_between(form, target).apply(form) == target


def test_an_edit_ignores_case_and_fits_only_its_kind():
    rule = edit_between("Ferries", "ferry")
    assert rule == edit_between("CITIES", "city") == edit_between("ponies", "pony")
    assert [rule.apply(form) for form in ("Flies", "boats", "ies")] == ["fly", "", ""]


def test_a_partial_tree_has_a_conflict_just_when_no_projective_tree_holds_it():
    trees = list(filter(is_projective, all_trees(4)))
    for heads in itertools.product(range(NO_HEAD, 5), repeat=4):
        if is_tree([max(head, 0) for head in heads]):
            fitting = [
                t for t in trees if all(a in (NO_HEAD, b) for a, b in zip(heads, t, strict=True))
            ]
            assert bool(fitting) == (projective_conflict(heads) is None), heads
            assert not fitting or heads.count(0) > 1 or any(t.count(0) == 1 for t in fitting)


def test_nothing_printable_commands_a_terminal():
    assert printable("é\x1b[2J\x9b\n\u202e\udce9") == r"é\x1b[2J\x9b\n\u202e\xe9"
