"""Lemmas, agreeing tags and the treebank's constraints, from scores that the tests give."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import bist
from bist.analysis.batch import Batch
from bist.constraints.attachments import Attachments, attachments_of
from bist.constraints.grammar import Grammar
from bist.core.edits import edit_between
from bist.core.example import Example
from bist.core.trees import Tree
from bist.core.vocab import Vocabulary
from bist.experiments.sample import sample_sentences
from bist.formats.modelfile import write_model
from bist.morphology.agreement import Tagger, Tagging
from bist.morphology.dictionary import Dictionary
from bist.morphology.learning import with_lexicon
from bist.morphology.lemmas import Lemmatiser
from bist.morphology.lexicon_files import Listed, read_lexicon
from bist.morphology.paradigms import Entry
from bist.training.settings import Settings
from tests.helpers import examples_of, is_tree, random_network, stored, stored_model

SETTINGS = Settings(tagger=True, xpos=True, feats=True, lemmas=True, agreement=True)
WORDS = """\
walked walk VERB VBD Tense=Past
hoped hope VERB VBD Tense=Past
computes compute VERB VBZ Number=Sing|Tense=Pres
saw see VERB VBD Tense=Past
saw saw VERB VB Tense=Pres
old old ADJ JJ Degree=Pos
boats boat NOUN NN Case=Nom|Number=Plur
boat boat NOUN NN Case=Acc|Number=Sing
rope rope NOUN NN Case=Nom|Number=Sing"""


def vocabulary_of(words):
    forms, *cells = zip(*map(str.split, words.splitlines()), strict=True)
    cells = dict(zip(["lemmas", "upos", "xpos", "feats"], cells, strict=True))
    gold = [Example(list(forms), [], cells=cells)]
    return with_usages(with_classes(Vocabulary(), SETTINGS, gold), SETTINGS, gold)


def scores_of(vocabulary, given):
    """For one word; a class that is not given has -5."""

    def column(name, words):
        row = [given.get(value, -5) for value in vocabulary.classes[name]]
        return SimpleNamespace(array=lambda: np.array([row], "f"))

    return SimpleNamespace(column=column)


@pytest.mark.parametrize(
    ("form", "upos", "feats", "lemma"),
    [
        ("computed", "VERB", "Tense=Past", "compute"),  # a known lemma beats the best rule
        ("talked", "VERB", "Tense=Past", "talk"),
        ("saw", "VERB", "Tense=Past", "see"),
        ("saw", "VERB", "Tense=Pres", "saw"),
        ("BOATS", "NOUN", "_", "boat"),
        ("sped", "VERB", "Tense=Past", "speed"),  # the lexicon's
        ("Feet", "NOUN", "_", "foot"),
        ("wed", "VERB", "Tense=Past", "wed"),  # no rule may take the stem
    ],
)
def test_lemmas(form, upos, feats, lemma):
    vocabulary = vocabulary_of(WORDS)
    lexicon = [Listed("sped", "speed", "VERB"), Listed("feet", "foot", "NOUN")]
    vocabulary.usages[""] = with_lexicon(vocabulary.usages[""], lexicon, SETTINGS)
    scores = scores_of(
        vocabulary, {edit_between("walked", "walk"): 0, edit_between("hoped", "hope"): -2}
    )
    batch = Batch([Example([form], [])], root_first=True)
    assert Lemmatiser(vocabulary)(batch, scores, {"upos": [upos], "feats": [feats]}) == [lemma]


def test_a_lexicon_speaks_only_for_the_tags_that_it_covers():
    lexicon = [Listed(verb, verb, "VERB") for verb in ("ask", "wade", "wipe")]
    dictionary = Dictionary(with_lexicon(vocabulary_of(WORDS).usages[""], lexicon, SETTINGS))
    assert [dictionary.has_lexicon(upos) for upos in ("VERB", "NOUN", "X")] == [True, False, False]


def test_a_lexicons_regular_form_is_kept_only_if_the_rules_leave_a_doubt():
    rows = [
        f"{stem}{vowel}{ending} {stem}{vowel}{own} VERB VBD _"
        for stem in "bcdfghjklmnpqrstvwxz"
        for vowel, ending, own in [("at", "ed", "e"), ("ish", "ed", "")]
    ]
    pairs = [("waded", "wade"), ("wadded", "wad"), ("wiped", "wipe"), ("asked", "ask")]
    lexicon = [Listed(*pair, "VERB") for pair in pairs]
    usage = with_lexicon(vocabulary_of("\n".join(rows)).usages[""], lexicon, SETTINGS)
    kept = {entry.form for entry in map(Entry.parse, usage.entries) if not entry.occurrences}
    assert kept == {"waded", "wadded"}


@pytest.mark.parametrize(
    "text",
    [
        "feet\tfoot\tNOUN\nsped\tspeed\tVERB\n",
        "\ufeffForm\tLemma\tTag\r\n\r\nfeet\tfoot\tnoun\t\r\nsped \tspeed\tVERB",
        "foot\tfeet\tN;PL\n\nspeed\tsped\tV;V.PTCP;PST\n",
    ],
)
def test_a_lexicon_is_plain_or_unimorphs(tmp_path, text):
    (tmp_path / "words").write_text(text, newline="")
    assert list(read_lexicon(tmp_path / "words")) == [
        ("feet", "foot", "NOUN"),
        ("sped", "speed", "VERB"),
    ]
    (tmp_path / "words").write_text("a\ta\tNOUN\nfeet foot NOUN\n")
    with pytest.raises(bist.BistError, match=r"words:2: .*tabs"):
        list(read_lexicon(tmp_path / "words"))


@pytest.mark.parametrize(
    ("scores", "given", "expected"),
    [
        ({"VERB": 9, "JJ": 1, "Degree=Pos": 1, "Tense=Past": -1}, {}, "VERB VBD Tense=Past"),
        ({"NOUN": 9, "NN": 9, "Case=Acc": 9, "Number=Plur": 9}, {}, "NOUN NN Case=Acc|Number=Plur"),
        ({"VERB": 9, "VBD": 9, "Tense=Past": 9}, {"upos": ["ADJ"]}, "ADJ JJ Degree=Pos"),
        ({"VERB": 9, "VBD": 9, "Tense=Past": 9}, {"upos": ["ODD"]}, "ODD _ _"),
    ],
)
def test_a_words_tags_agree_and_its_bundle_may_be_new(scores, given, expected):
    vocabulary = vocabulary_of(WORDS)
    batch = Batch([Example(["x"], [], cells=given)], root_first=True)
    tagging = Tagging(Tagger(SETTINGS, vocabulary), batch, scores_of(vocabulary, scores))
    assert tagging.tags == [tuple(expected.split())]


def test_a_given_upos_stays_and_the_other_columns_fit_it(parser):
    model = bist.load(stored_model(f"{parser}-full", 3))
    [sentence] = model.parse([[("we", "PRON"), ("saw", "VERB"), ("missed", "NOUN")]])
    assert sentence.rows[1][2:6] == ["see", "VERB", "VBD", "Tense=Past"]
    assert (sentence[2].upos, sentence[2].xpos, sentence[2].feats) == ("NOUN", "NN", "_")


FULL = {"tags": "none", "tagger": True, "agreement": True, "constraints": True}


def test_what_a_treebank_never_shows_is_a_fault():
    usage = with_usages(Vocabulary(), Settings(**FULL), examples_of(sample_sentences(400))).usages[
        ""
    ]
    grammar, tags = Grammar(usage.patterns), ["PRON", "VERB", "PRON", "PUNCT"]

    def faults(heads, labels):
        return grammar.faults(Tree(heads, labels.split()), tags)

    assert faults([2, 0, 2, 2], "nsubj root obj punct") == []
    assert faults([2, 0, 2, 2], "nsubj root advmod punct") == [(2,)]  # by its tag
    assert faults([2, 0, 2, 2], "obj root obl punct") == [(0,)]  # by its side
    assert (2, 0) in faults([2, 0, 2, 2], "nsubj root nsubj punct")  # twice
    assert (2, 3) in faults([2, 0, 4, 2], "nsubj root obj punct")  # below a leaf


def test_constraints_mend_an_untrained_parse_and_a_flag_turns_them_off(parser, tmp_path):
    network = random_network(examples_of(sample_sentences(400)), parser=parser, **FULL)
    write_model(tmp_path / "model", stored(network))
    grammar, model = Grammar(network.vocabulary.usages[""].patterns), bist.load(tmp_path / "model")
    counts = []
    for constraints in True, False:
        parse = model.parse(sample_sentences(20, 2), retag=True, constraints=constraints)
        assert all(is_tree(s.heads) and s.heads.count(0) == 1 for s in parse)
        counts.append(sum(len(grammar.faults(Tree(s.heads, s.labels), s.column(3))) for s in parse))
    assert (
        counts[0] < 0.6 * counts[1]
    )  # of a parse at random; a trained one has few, and keeps fewer


def test_attachments_prefer_what_the_treebank_shows_and_reach_the_parse(tmp_path):
    examples = examples_of(sample_sentences(100))
    scores = Attachments(attachments_of(examples))(["DET", "NOUN", "VERB", "DET", "NOUN", "ODD"])
    assert scores.argmax(axis=1)[:5].tolist() == [2, 3, 0, 5, 3]

    model = stored(random_network(examples, **FULL | {"constraints": False}))
    arrays = {name: array * (not name.startswith("arcs.")) for name, array in model.arrays.items()}
    write_model(tmp_path / "model", replace(model, arrays=arrays))
    gold = sample_sentences(20, 2)
    assert bist.evaluate(gold, bist.load(tmp_path / "model").parse(gold)).uas > 85
