"""Every file of tests/inputs, in both parsers and in `evaluate`."""

import gzip
import re
import struct

import pytest

import bist
from bist import BistError
from bist.core.sentence import COLUMNS
from bist.core.settings import PACKAGES
from bist.core.vocab import RESERVED, Vocabulary
from bist.formats.vectors import read_vectors
from tests.helpers import (
    INPUTS,
    arcs_of,
    fail,
    is_tree,
    stored_model,
    succeed,
    train_tiny,
    validator_faults,
)

CLEAN = INPUTS / "clean.conllu"
FAULTS = {
    "spaces-for-tabs.conll": ":1: columns must be separated by tabs",
    "latin1.conllu": ":10: not UTF-8 text; name the file's encoding with --encoding",
    "short-row.conllu": ":9: 3 columns",
    "missing-blank-line.conllu": ":6: the ID restarts at 1",
}
NO_GOLD = {
    "unannotated.conllu": ":1: .*no tree",
    "gold-cycle.conllu": ":7: .*cycle",
    "gold-head-out-of-range.conllu": ":10: HEAD 9 .* at line 7",
    "empty.conllu": ": there are no sentences",
}
SAME = ["windows.conllu", "loose-blank-lines.conllu", "eight-columns.conll"]


@pytest.fixture
def parse(model, tmp_path):
    def parse(path, model=model, **options):
        bist.load(model).parse_file(INPUTS / path, tmp_path / "out", **options)
        return (tmp_path / "out").read_bytes().decode(options.get("encoding", "utf-8"))

    return parse


def without_arcs(text):
    return [line.split("\t")[:6] + line.split("\t")[8:] for line in text.split("\n")]


@pytest.mark.parametrize("name", [*SAME, *list(NO_GOLD)[:3]])
def test_parses_as_the_clean_file(parse, name):
    expected = parse(CLEAN)
    assert parse(name) == (expected.replace("\t_\t_\n", "\n") if "eight" in name else expected)


@pytest.mark.parametrize("name", SAME)
def test_scores_as_the_clean_file(name):
    assert bist.evaluate(CLEAN, INPUTS / name).las == bist.evaluate(INPUTS / name, CLEAN).las == 100


@pytest.mark.parametrize(("name", "message"), FAULTS.items())
def test_a_fault_is_one_line_and_no_output(parser, model, tmp_path, name, message):
    arguments = "--model", model, INPUTS / name, "--output", tmp_path / "out"
    assert name + message in fail(f"{PACKAGES[parser]}.parse", *arguments)
    assert not list(tmp_path.iterdir())
    with pytest.raises(BistError, match=name + message):
        bist.evaluate(CLEAN, INPUTS / name)


@pytest.mark.parametrize(("name", "message"), (NO_GOLD | FAULTS).items())
def test_bad_gold_is_refused_before_any_epoch(parser, tmp_path, name, message):
    for train, dev in (INPUTS / name, None), (CLEAN, INPUTS / name):
        with pytest.raises(BistError, match=name + message):
            train_tiny(parser, train, tmp_path, dev=dev)
    assert not list(tmp_path.iterdir())
    with pytest.raises(BistError, match=name + message):
        bist.evaluate(INPUTS / name, INPUTS / name)


def test_latin1_with_its_encoding(parse):
    assert parse("latin1.conllu", encoding="latin-1") == parse(CLEAN)
    assert bist.evaluate(*[INPUTS / "latin1.conllu"] * 2, encoding="latin-1").words == 10


def test_no_tags(parser, parse, tmp_path):
    with pytest.raises(BistError, match=r":1: .*XPOS \(column 5\) is empty.*--tags none"):
        parse("no-tags.conllu")
    parse("no-tags.conllu", model=train_tiny(parser, CLEAN, tmp_path, tags="none"))
    assert all(is_tree(heads) for heads, _ in arcs_of(bist.read_conll(tmp_path / "out")))


def test_unknown_tags_get_one_warning(parse, model, caplog):
    parse("unseen-tag.conllu")
    [warning] = caplog.messages
    assert "1 of 10 tags" in warning and "probably" not in warning
    bist.load(model).parse([[("We", "PRON"), ("left", "VERB"), (".", ".")]])
    assert "2 of 3 tags" in caplog.messages[1] and "probably wrong" in caplog.messages[1]


@pytest.mark.parametrize("name", ["odd-forms", "ranges-and-empty-nodes", "unseen-tag", "empty"])
def test_only_heads_and_labels_change(parse, tmp_path, name):
    path = INPUTS / f"{name}.conllu"
    assert without_arcs(parse(path)) == without_arcs(path.read_text("utf-8"))
    if name != "empty":
        assert bist.evaluate(path, tmp_path / "out").words == (10 if name == "unseen-tag" else 7)


def test_skip_invalid_passes_the_sentence_through(parser, model):
    path = INPUTS / "short-row.conllu"
    done = succeed(f"{PACKAGES[parser]}.parse", "--model", model, path, "--skip-invalid")
    [warning] = done.stderr.splitlines()
    assert "short-row.conllu:9" in warning
    assert done.stdout.split("\n\n")[1] == path.read_text("utf-8").split("\n\n")[1]
    assert without_arcs(done.stdout) == without_arcs(path.read_text("utf-8"))


def test_a_predicted_tag_never_replaces_a_given_one(parser):
    tagger = bist.load(stored_model(f"{parser}-modern"))
    [sentence] = tagger.parse([[("we", "MINE"), ("saw", "_"), "it", "."]])
    assert [word.upos for word in sentence] == ["MINE", "VERB", "PRON", "PUNCT"]


@pytest.mark.parametrize("treebank", ["en_ewt", "zh_gsd", "hu_szeged"])
def test_real_treebanks_pass_through_and_validate(parser, parse, treebanks, tmp_path, treebank):
    sentences = list(bist.read_conll(treebanks / f"{treebank}-ud-dev.conllu"))
    has_empty_node = [s for s in sentences if re.search(r"(?m)^[0-9]+\.", s.to_conll())]
    sample = sentences[::8] + [s for s in has_empty_node if s not in sentences[::8]]
    bist.write_conll(path := tmp_path / "sample.conllu", sample)
    options = {} if treebank == "en_ewt" else {"model": stored_model(f"{parser}-modern")}
    assert without_arcs(parse(path, **options)) == without_arcs(path.read_text("utf-8"))

    # The Chinese file predates UD 2, so only faults that it does not have itself count.
    assert validator_faults(tmp_path / "out") <= validator_faults(path)


def test_glove_vectors():
    vectors = read_vectors(INPUTS / "vectors-glove.txt", set(), 99)
    assert vectors.words == ["the", "ferry", ". . .", "left"]
    assert vectors.values[2].tolist() == pytest.approx([0.7, 0.8, 0.9])


def test_word2vec_vectors(caplog):
    vectors = read_vectors(INPUTS / "vectors-word2vec.vec", set(), 99)
    assert vectors.words == ["the", "ferry", "10 000"]
    assert vectors.values[0].tolist() == pytest.approx([0.1, 0.2, 0.3])
    assert "1 duplicate" in caplog.text
    vocabulary = Vocabulary(vector_words=vectors.words)
    assert vocabulary.vector_id("10 000") == vocabulary.vector_id("10\u00a0000") == RESERVED + 2


def test_a_short_row_of_vectors(parser, tmp_path):
    with pytest.raises(BistError, match=r"short-row.vec:3: 2 numbers, where 3"):
        train_tiny(parser, CLEAN, tmp_path, extrn=INPUTS / "vectors-short-row.vec")


@pytest.mark.parametrize(
    "text",
    ["\ufeff2 2\r\n1 .5 1\r\nb 2 -3e0\r\n", "1\t0.5\t1\n\nb\t2\t-3", "1  0.5  1\n b 2 -3 \n"],
)
def test_vectors_as_tools_save_them(tmp_path, text):
    (tmp_path / "vec").write_bytes(text.encode())
    vectors = read_vectors(tmp_path / "vec", set(), 99)
    assert (vectors.words, vectors.values.tolist()) == (["1", "b"], [[0.5, 1], [2, -3]])


@pytest.mark.parametrize(
    "row", ["b 0.1 0.2 0.3", "b 1 nan", "b 1 1e99", "b 0,1 0,2", "b 1 2 3", "b -1 0.5 2", "b"]
)
def test_bad_rows_of_vectors(tmp_path, row):
    (tmp_path / "vec").write_text(f"a 1 2\n{row}\n")
    with pytest.raises(BistError, match="vec:2: "):
        read_vectors(tmp_path / "vec", set(), 99)


def test_the_limit_keeps_training_words_and_the_first_others(tmp_path):
    (tmp_path / "vec").write_text("".join(f"w{n} {n}.5\n" for n in range(50)))
    assert read_vectors(tmp_path / "vec", {"w0", "w40"}, 2).words == ["w0", "w1", "w2", "w40"]


def test_a_key_cut_within_a_character_loses_only_its_row(caplog):
    assert len(read_vectors(INPUTS / "vectors-cut-key.vec", set(), 99).words) == 3
    [warning] = caplog.messages
    assert "1 row" in warning and "--encoding" in warning


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (
            b"2 3\nthe "
            + struct.pack("<3f", 0.1, -0.7, 0.33)
            + b"\nof "
            + struct.pack("<3f", 0.2, 0.3, 0.9),
            "binary",
        ),
        (b"2 3\nthe " + struct.pack("<3f", 0, 1, 2), "binary"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "binary"),
        (b"PK\x03\x04\x14\0", "zip"),
        (gzip.compress(b"a 1 2", mtime=0), "compressed"),
    ],
)
def test_a_file_that_is_not_text_is_named_for_what_it_is(tmp_path, content, what):
    (tmp_path / "vec").write_bytes(content)
    with pytest.raises(BistError, match=what):
        read_vectors(tmp_path / "vec", set(), 99)


def test_conllu_plus_is_read_by_its_columns_names(parser, parse, tmp_path):
    path, full = INPUTS / "plus-columns.conllup", stored_model(f"{parser}-full")
    before, after = path.read_text("utf-8"), parse(path, model=full)
    for old, new in zip(before.splitlines(), after.splitlines(), strict=True):
        old, new = old.split("\t"), new.split("\t")
        assert old[:3] + old[5:] == new[:3] + new[5:] and "_" not in new[3:5]
    [sentence] = bist.read_conll(tmp_path / "out")
    assert (sentence[1].upos, sentence[2].misc) == ("VERB", "SpaceAfter=No") and is_tree(
        sentence.heads
    )
    assert bist.evaluate(tmp_path / "out", [sentence]).words == 4
    assert bist.load(train_tiny(parser, tmp_path / "out", tmp_path / "run")).tags == "upos"


@pytest.mark.parametrize("order", [range(12), [11, 1, 0, 7, 6, 10, 4], [1, 0, 4, 6, 7]])
def test_any_columns_in_any_order_parse_as_conllu_does(model, tmp_path, order):
    names = [*COLUMNS, "A:B", "C"]
    sentences = [
        s
        for n in ("odd-forms", "ranges-and-empty-nodes")
        for s in bist.read_conll(INPUTS / f"{n}.conllu")
    ]

    def rearranged(sentences):
        lines = "".join(sentence.to_conll() for sentence in sentences).split("\n")
        rows = (
            "\t".join([*line.split("\t"), "x", "#"][i] for i in order) if "\t" in line else line
            for line in lines
        )
        return f"# global.columns = {' '.join(names[i] for i in order)}\n" + "\n".join(rows)

    (path := tmp_path / "plus").write_bytes(rearranged(sentences).encode())
    bist.load(model).parse_file(path, path)
    assert path.read_bytes().decode() == rearranged(bist.load(model).parse(sentences))
    bist.write_conll(path, last := list(bist.read_conll(path))[1:])
    assert [list(sentence) for sentence in bist.read_conll(path)] == [list(last[0])]


def test_an_old_graph_gets_a_warning_and_retag_drops_it(parse, caplog, tmp_path):
    full = stored_model("graph-full")
    assert "3:amod" in parse("stale-deps.conllu", model=full)
    [warning] = caplog.messages
    assert "DEPS" in warning and "--retag" in warning
    assert "3:amod" not in parse("stale-deps.conllu", model=full, retag=True)
    assert not re.search(
        r"^\d+\.\d", parse("ranges-and-empty-nodes.conllu", model=full, retag=True), re.M
    )
    assert not validator_faults(tmp_path / "out") and len(caplog.messages) == 1


@pytest.mark.parametrize("saved_as", ["utf-8", "latin-1"])
def test_vectors_keys_whatever_the_treebanks_encoding(tmp_path, saved_as):
    (tmp_path / "vec").write_text("  café 1 2\nWindows 7\t3\t4\n\tb\t5\t6\n c 7 8\n", saved_as)
    vectors = read_vectors(tmp_path / "vec", set(), 99, "latin-1")
    assert vectors.words == ["café", "Windows 7", "b", "c"]
    assert vectors.values.ravel().tolist() == [1, 2, 3, 4, 5, 6, 7, 8]


def test_folding_folds_the_vectors_keys(tmp_path):
    (tmp_path / "vec").write_text("n’t 1 2\n", "utf-8")
    assert read_vectors(tmp_path / "vec", {"n't"}, 0, folds=True).words == ["n't"]
