"""Documents in, and tables and walkable trees out."""

import csv
import io
import itertools
import json

import pytest

import bist
from bist import BistError
from bist.formats.table import FIELDS
from tests.helpers import stored_model, succeed, validator_faults

ROWS = [
    {"id": "a/1", "text": "we saw it.\n\nshe saw\nthe ferry.", "stars": "5"},
    {"id": "b", "text": "", "stars": "2"},
    {"id": "c", "text": 'it saw "we".', "stars": "1\n1\tforged"},
]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.fixture(scope="module")
def full():
    return bist.load(stored_model("graph-full"))


@pytest.fixture
def parse(full, tmp_path):
    def parse(name, content, output="out", **options):
        (tmp_path / name).write_text(content, "utf-8", newline="")
        full.parse_file(tmp_path / name, tmp_path / output, **options)
        return (tmp_path / output).read_text("utf-8")

    return parse


def spreadsheet(delimiter, header=("id", "text", "stars")):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [header, [], ["", "", ""], *(r.values() for r in ROWS)]
    )
    return text.getvalue()


def test_documents_keep_their_ids_and_fields_and_forge_nothing(parse, tmp_path, caplog):
    text = parse("in.jsonl", JSONL, offsets=True)
    first, second, third = bist.read_conll(io.StringIO(text))
    assert first.comments[2:4] == ["# newdoc id = a/1", "# meta::stars = 5"]
    assert (second[0].start, third[0].start, third.comment("meta::stars")) == (12, 0, "1 1 forged")
    assert len({first.sent_id, second.sent_id, third.sent_id}) == 3
    assert not validator_faults(tmp_path / "out") and "1 document(s) have no text" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", spreadsheet(",")),
        ("in.CSV", "\ufeff" + spreadsheet(";", ["ID", " Text", "stars"])),
        ("in.tsv", spreadsheet("\t")),
        ("in.jsonl", "\ufeff" + JSONL.replace("\n", "\r\n\r\n")),
    ],
    ids=range(4),
)
def test_files_as_people_save_them(parse, name, content):
    assert parse(name, content) == parse("clean.jsonl", JSONL)


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("in.jsonl", '{"body": "x"}', "no field 'text'"),
        ("in.jsonl", '{"text": ', "one JSON object"),
        ("in.jsonl", '{"id": 1, "text": "x"}', r"also that of .*in.jsonl:2"),
        ("in.csv", "x,y,z", "3 cell"),
        ("in.csv", 'x,"open', "quotation mark"),
    ],
)
def test_a_bad_row_names_its_line_or_is_skipped(parse, name, bad, cause):
    good = ["", '{"id": 1, "text": "it"}', '{"id": 2, "text": "we"}']
    *before, after = good if name == "in.jsonl" else ["id,text", "1,it", "2,we"]
    content = "\n".join([*before, bad, after])
    with pytest.raises(BistError, match=f"{name}:3: .*{cause}"):
        parse(name, content)
    assert parse(name, content, skip_invalid=True).count("# newdoc") == 2


def test_a_table_read_as_text_gets_a_warning(parse, caplog):
    parse("in.txt", JSONL, input_format="text")
    assert "seems to be a table" in caplog.text


def test_each_file_of_a_folder_is_a_document(tmp_path):
    for name in "texts/b.txt", "texts/sub/a b.txt", "texts/.hidden":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("we saw it\nshe saw it. it saw it.")
    flags = "--model", stored_model("graph-full"), "--input-format", "text", "--line-breaks", "end"
    found = list(
        bist.read_conll(io.StringIO(succeed("bmstparser.parse", tmp_path / "texts", *flags).stdout))
    )
    assert [s.comment("newdoc id") for s in found] == [
        "b.txt",
        None,
        None,
        "sub/a b.txt",
        None,
        None,
    ]
    assert len({sentence.sent_id for sentence in found}) == 6


def test_tables_have_a_row_a_word_and_no_formula(full, parse, tmp_path):
    content = json.dumps({"id": 7, "text": "we saw =", "note": "=cmd()", "n": -1.5})
    rows = list(map(json.loads, parse("in.jsonl", content, "out.jsonl").splitlines()))
    assert list(rows[0]) == [*FIELDS, "note", "n"] and rows == list(
        bist.table(full.parse_documents([json.loads(content)]))
    )
    cells = "doc_id", "token_id", "token", "lemma", "head_token_id", "start", "end", "note", "n"
    assert [rows[1][name] for name in cells] == [7, 2, "saw", "see", 0, 3, 6, "=cmd()", -1.5]
    text = parse("in.jsonl", content, "out.csv", offsets=True)
    *_, last = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (last["token"], last["note"], last["n"], last["doc_id"]) == (
        "'=",
        "'=cmd()",
        "-1.5",
        "7",
    )
    parse("in.jsonl", content, offsets=True)
    assert succeed("bist", "table", tmp_path / "out").stdout == text.removeprefix("\ufeff")


def test_documents_in_python_are_lazy(full):
    endless = itertools.chain(ROWS, itertools.repeat("we saw it."))
    first, empty, _, plain = itertools.islice(full.parse_documents(endless), 4)
    assert (first.id, first.meta, len(first.sentences)) == ("a/1", {"stars": "5"}, 2)
    assert (empty.sentences, plain.id, plain.sentences[0].text) == ([], "row-4", "we saw it.")


def test_several_texts_make_one_valid_file(full, tmp_path):
    bist.write_conll(tmp_path / "out", full.parse_texts(["we saw it.", "", "she saw it."]))
    assert not validator_faults(tmp_path / "out")


def test_a_tree_can_be_walked_and_a_sentence_changed(full):
    [sentence] = full.parse_text("we saw the old ferry nearth island.")
    verb, ferry = sentence[1], sentence[4]
    assert (sentence.head(ferry), sentence.head(verb), verb.deprel) == (verb, None, "root")
    assert [word.form for word in sentence.children(ferry)] == ["the", "old"]
    assert [word.id for word in sentence.subtree(ferry)] == [3, 4, 5]
    assert [sentence.subtree_text(word) for word in (8, verb)] == ["nearth island", sentence.text]
    assert (verb.features, ferry.features, len(verb)) == ({"Tense": "Past"}, {}, 12)
    copy = sentence.changed({5: {"form": "map"}}, {"note": "a\nb"})
    assert (copy.text, copy.comment("note")) == ("we saw the old map nearth island.", "a b")
    assert sentence[4].form == "ferry"
    with pytest.raises(BistError, match="cannot set"):
        sentence.changed({1: {"lemma": "a\tb"}})
