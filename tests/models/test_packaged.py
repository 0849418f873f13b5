"""The models that ship with the package."""

import json
import os
import sys

import pytest
import spacy

import bist
from bist.core.settings import PACKAGES
from bist.parsing.models import DEFAULT_MODELS, model_path, read_model
from tests.helpers import INPUTS, arcs_of, succeed


def test_the_default_model_tags_and_parses_bare_words(parser, tmp_path):
    succeed(f"{PACKAGES[parser]}.parse", INPUTS / "no-tags.conllu", "--output", tmp_path / "out")
    scores = bist.evaluate(INPUTS / "clean.conllu", tmp_path / "out")
    assert (scores.las, scores.upos) == (100, 100)
    assert bist.load(DEFAULT_MODELS[parser]).kind == parser
    assert model_path(DEFAULT_MODELS[parser]).stat().st_size <= 12 * 10**6
    assert read_model(model_path(DEFAULT_MODELS[parser])).calibration


def test_it_is_the_spacy_components_default():
    nlp = spacy.blank("en")
    nlp.add_pipe("bist")
    assert [token.dep_ for token in nlp("The ferry left.")] == ["det", "nsubj", "root", "punct"]


def test_given_tags_do_not_affect_it():
    english = bist.load("en")
    tagged, bare = (bist.read_conll(INPUTS / f"{n}.conllu") for n in ("unseen-tag", "no-tags"))
    assert arcs_of(english.parse(tagged)) == arcs_of(english.parse(bare))


@pytest.mark.parametrize(("name", "las"), [("en", 89.47), ("en-transition", 89.0)])
def test_its_dev_score_is_unchanged(treebanks, name, las):
    gold = list(bist.read_conll(treebanks / "en_ewt-ud-dev.conllu"))
    parse = bist.load(name, engine="dynet").parse([sentence.forms for sentence in gold])
    assert bist.evaluate(gold, parse).las == pytest.approx(las, abs=0.05)


@pytest.mark.parametrize("name", DEFAULT_MODELS.values())
def test_it_splits_what_users_paste(name):
    parser = bist.load(name)

    def split(text):
        return [text[s[0].start : s[-1].end] for s in parser.parse_text(text)]

    for case in (INPUTS / "sentences.txt").read_text("utf-8").strip().split("\n\n"):
        assert split(case.replace("\n", " ")) == case.split("\n")
    assert len(split((INPUTS / "layout.txt").read_text("utf-8"))) == 10
    first, _, _ = parser.parse_text((INPUTS / "invisible-characters.txt").read_text("utf-8"))
    assert first.forms == ["The", "fer\u00adry", "left", "early", "."] and first[1].lemma == "ferry"
    [sentence] = parser.parse_text("@ada didn’t get v2.4.1 from https://example.org/a?b=1 #sad")
    assert sentence.forms[:3] == ["@ada", "did", "n’t"] and len(sentence) == 8


def answer(parser, case):
    sentences = list(parser.parse_text(case["text"]))
    lemmas = {word.form: word.lemma for sentence in sentences for word in sentence}
    return {
        "sentences": [sentence.text for sentence in sentences],
        "words": [form for sentence in sentences for form in sentence.forms],
        "lemmas": {form: lemmas.get(form) for form in case.get("lemmas", ())},
    }


def test_en_gets_the_hard_cases_right_but_for_those_that_its_card_names():
    parser = bist.load("en")
    lines = (INPUTS / "english-cases.jsonl").read_text("utf-8").splitlines()
    wrong = [
        case["text"]
        for case in map(json.loads, lines)
        if any(case.get(key, found) != found for key, found in answer(parser, case).items())
    ]
    card = " ".join(model_path("en").with_name("README.md").read_text("utf-8").split())
    assert len(lines) - len(wrong) >= 65 and [text for text in wrong if text not in card] == []


def test_they_are_listed_with_their_languages():
    listed = json.loads(succeed("bist", "models", "--json").stdout)
    assert [listed[name]["languages"] for name in DEFAULT_MODELS.values()] == [["en"], ["en"]]
    languages, card = (
        listed["ud"]["languages"],
        model_path("ud").with_suffix(".md").read_text("utf-8"),
    )
    assert len(languages) == 48 and "hu" not in languages and listed["ud"]["megabytes"] <= 20
    assert all(f"| {code} |" in card for code in languages)


def test_ud_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(bist.BistError, match=r"pip install '.\[ud\]'"):
        bist.load("ud", engine="onnx-int8")


@pytest.mark.skipif(not os.environ.get("BIST_DOWNLOADS"), reason="BIST_DOWNLOADS=1 fetches 1.1 GB")
def test_ud_reads_any_of_its_languages_without_being_told():
    texts = (
        "Die Fähre ist zum Hafen gefahren.",
        "El barco salió del puerto ayer.",
        "我們昨天去了北京。",
    )
    german, spanish, chinese = bist.load("ud").parse_text("\n\n".join(texts), confidence=True)
    assert [s.comment("lang") for s in (german, spanish, chinese)] == ["de", "es", "zh"]
    assert [word.lemma for word in german] == "der Fähre sein zu der Hafen fahren .".split()
    assert spanish.forms[3:5] == ["de", "el"] and "北京" in chinese.forms
    assert german.heads == [2, 7, 7, 6, 6, 7, 0, 7] and german[0].confidence > 0.9
