"""The English models that ship with the package."""

import pytest
import spacy

import bist
from bist.core.settings import PACKAGES
from bist.formats.modelfile import DEFAULT_MODELS, model_path, read_model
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


@pytest.mark.parametrize(("name", "las"), [("en", 88.64), ("en-transition", 88.11)])
def test_its_dev_score_is_unchanged(treebanks, name, las):
    gold = list(bist.read_conll(treebanks / "en_ewt-ud-dev.conllu"))
    parse = bist.load(name).parse([sentence.forms for sentence in gold])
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
