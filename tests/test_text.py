"""Text in: tokens, running text, and the spaCy component."""

import sys

import pytest
import spacy
from spacy.matcher import DependencyMatcher
from udtools.validator import Validator

import bist
from bist import BistError, text
from tests.helpers import stored_model

MODEL = stored_model("graph-modern")


@pytest.fixture
def parse(tmp_path):
    def parse(content, input_format, **options):
        (tmp_path / "in").write_bytes(content.encode())
        bist.load(MODEL).parse_file(
            tmp_path / "in", tmp_path / "out", input_format=input_format, **options
        )
        state = Validator(lang="ud", level=2, output=None).validate_files([str(tmp_path / "out")])
        assert state.passed(), list(map(str, state.error_tracker))
        return list(bist.read_conll(tmp_path / "out"))

    return parse


def test_tokens_are_a_sentence_a_line(parse):
    sentences = parse("\ufeffwe  saw\tit .\r\n\r\n# it's _\n", "tokens")
    assert [s.forms for s in sentences] == [["we", "saw", "it", "."], ["#", "it's", "_"]]


def test_running_text_gives_valid_conllu(parse):
    sentences = parse(
        "We didn't see\nthe cafe\u0301. (It  left!)\n\nA title\n\n\u00a0\nEnd", "text"
    )
    assert sentences[0].forms == ["We", "did", "n't", "see", "the", "café", "."]
    assert [row[9] for row in sentences[0].rows] == [
        "_",
        "SpaceAfter=No",
        "_",
        "_",
        "_",
        "SpaceAfter=No",
        "_",
    ]
    texts = [s.other_lines[-1][1].removeprefix("# text = ") for s in sentences]
    assert texts == ["We didn't see the café.", "(It left!)", "A title", "End"]


def test_the_language_chooses_the_tokeniser(parse):
    assert parse("l'eau", "text", language="fr")[0].forms == ["l'", "eau"]
    with pytest.raises(BistError, match="--language zz"):
        parse("word", "text", language="zz")


def test_text_without_blank_lines_is_cut_between_sentences():
    lines = ["The ferry", "left early."] * 9000
    blocks = list(text.split_paragraphs([lines], 1))
    assert len(blocks) > 2 and all(block.lines[-1] == "left early." for block in blocks)
    assert [n for b in blocks for n, _ in enumerate(b.lines, b.line)] == list(range(1, 18001))


def test_without_spacy_the_message_says_what_to_install(parse, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(BistError, match=r"pip install '.\[text\]'"):
        parse("word", "text", language="de")


@pytest.fixture
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("bist", config={"model": str(MODEL)})
    return nlp


def test_the_component_serves_the_matcher_and_displacy(nlp):
    doc = nlp("we missed the ferry. she saw it.")
    assert [token.head.i for token in doc] == [1, 1, 3, 1, 1, 6, 6, 6, 6]
    assert [token.pos_ for token in doc[:4]] == ["PRON", "VERB", "DET", "NOUN"]
    assert len(list(doc.sents)) == 2
    matcher = DependencyMatcher(nlp.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"POS": "VERB"}}
    child = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "object", "RIGHT_ATTRS": {"DEP": "obj"}}
    matcher.add("object", [[verb, child]])
    assert [tokens for _, tokens in matcher(doc)] == [[1, 3], [6, 7]]
    assert "nsubj" in spacy.displacy.render(doc, jupyter=False)


def test_the_component_takes_white_space_empty_texts_and_given_tags(nlp):
    tagged = nlp.make_doc("we saw it")
    tagged[0].pos_ = "X"
    empty, blank, spaced, tagged = nlp.pipe(["", " \n", "  we  saw it.\n\nshe saw it.", tagged])
    assert (len(empty), len(blank), tagged[0].pos_) == (0, 1, "X")
    assert [token.text for token in spaced if token.head == token] == ["saw", "saw"]
    assert len(list(spaced.sents)) == 2


def test_the_component_is_saved_and_loaded_with_its_pipeline(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("we saw it.")[0].dep_ == "nsubj"
