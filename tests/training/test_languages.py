"""One model for several languages: the sample's, and the same with other letters."""

import io

import numpy as np
import pytest

import bist
from bist.core.example import Example
from bist.formats.modelfile import write_model
from bist.languages.model_languages import Languages, languages_of
from bist.morphology.paradigms import Morphology
from bist.parsing.models import read_model
from bist.training.sources import Balanced
from tests.helpers import stored_model, train_tiny, written_sample

SHIFT = str.maketrans("aeioustr", "äëïöüßþř")
OTHER = "she saw the heavy ferry".translate(SHIFT)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, other = tmp_path_factory.mktemp("languages"), []
    for sentence in written_sample(40):  # "it" is a word of both
        cells = {
            w.id: {"lemma": "other"} if w.form == "it" else {"form": w.form.translate(SHIFT)}
            for w in sentence
        }
        other.append(bist.Sentence(sentence.changed(cells).rows))
    bist.write_conll(folder / "aa_x-train.conllu", written_sample(80))
    bist.write_conll(folder / "bb_x-train.conllu", other)
    options = {"epochs": 8, "splitter_epochs": 14, "learning_rate": 0.02, "char_dim": 0}
    sizes = {"affix_dim": 4, "splitter_dim": 16, "dropout": 0.0}
    return bist.load(
        train_tiny(
            "graph", sorted(folder.iterdir()), folder / "run", preset="full", **options, **sizes
        )
    )


def test_it_tells_each_sentences_language_unless_that_is_given(model):
    def languages(text, **options):
        return [s.comment("lang") for s in model.parse_text(text, input_format="lines", **options)]

    text = f"she saw the heavy ferry.\n{OTHER}."
    assert model.languages == languages(text) == ["aa", "bb"]
    assert languages(text, language="bb") == ["bb", "bb"]
    assert model.parse([OTHER.split()])[0].comment("lang") == "bb"


def test_lemmas_and_multiword_tokens_are_each_languages_own(model):
    text = "it saw the ferry nearth island."
    first, second = (
        model.parse_text(text, language=code, input_format="lines")[0] for code in ("aa", "bb")
    )
    assert "near" in first.forms and "nearth" in second.forms
    tagged = [[("it", "PRON")]]
    assert [model.parse(tagged, language=code)[0][0].lemma for code in ("aa", "bb")] == [
        "it",
        "other",
    ]


def test_an_unknown_language_gets_one_warning_and_a_parse(model, caplog):
    text = "Το πλοίο έφυγε νωρίς από το λιμάνι και δεν το είδαμε ποτέ ξανά.\n\n" * 3
    model.parse_file(io.StringIO(text), output := io.StringIO(), input_format="lines")
    assert output.getvalue().count("# lang = und") == output.getvalue().count("\t0\troot") == 3
    [warning] = caplog.messages
    assert "does not know" in warning


def test_an_epoch_favours_the_small_language():
    examples = [Example(["a"], [], language=code) for code in "a" * 900 + "b" * 100]
    [epoch] = Balanced(examples).chunks(1, np.random.default_rng(1))
    assert [sum(e.language == code for e in epoch) for code in "ab"] == [750, 250]


def test_adapting_finds_the_language_in_the_text_and_spares_the_rest(tmp_path):
    before = read_model(stored_model("multilingual", 3)).with_languages_renamed(
        {"xa": "en", "xb": "xb"}
    )
    write_model(start := tmp_path / "start", before := before.with_section(Languages(["en", "xb"])))
    [own, other] = languages_of(before)
    bist.write_conll(tmp_path / "given.conllu", written_sample(5, 3))
    after = read_model(bist.train("graph", tmp_path / "given.conllu", tmp_path / "run", init=start))
    grown = [
        after.section(Morphology, c).size > before.section(Morphology, c).size for c in (own, other)
    ]
    assert own in languages_of(after) and grown == [True, False]
    assert not after.calibration
