"""The language chooses the model. Tiny models stand for the packaged ones."""

import hashlib
import json

import pytest

import bist
from bist import BistError
from bist.formats.modelfile import write_model
from bist.languages.model_languages import Languages, languages_of
from bist.parsing import choosing
from bist.parsing.models import model_path, read_model
from tests.helpers import (
    INPUTS,
    fail,
    parsed_text,
    sentence_of,
    sentences_in,
    stored_model,
    succeed,
)

ENGLISH = "The ferry left the harbour early, and we had to wait for the next one."
GERMAN = "Die Fähre hat den Hafen früh verlassen, und wir mussten auf die nächste warten."
HUNGARIAN = "A komp korán elhagyta a kikötőt, és nekünk meg kellett várnunk a következőt."


@pytest.fixture
def auto(tmp_path, monkeypatch):
    tiny = read_model(stored_model("graph-full", 4))
    (folder := tmp_path / "packaged").mkdir()
    for code in "de", "en":
        own = tiny.with_languages_renamed({"".join(languages_of(tiny)): code})
        write_model(folder / f"{code}.bist", own.with_section(Languages([code])))
    monkeypatch.setattr("bist.parsing.models._PACKAGED", folder)
    monkeypatch.setattr("bist.contextual.hub.is_installed", lambda: False)
    choosing.model_for.cache_clear()
    yield bist.load()
    choosing.model_for.cache_clear()


def models(parser, texts, **options):
    documents = parser.parse_documents(texts, **options)
    return [next(bist.table([document]))["model"] for document in documents]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([GERMAN, ENGLISH, GERMAN], "de en de"),
        (["Super!", "Na ja.", GERMAN, "OK"], "de de de de"),
        (["Super!"], "en"),
        (["12 34", "Hi."], "en en"),
    ],
)
def test_each_document_gets_its_model_and_a_short_one_follows_the_others(auto, texts, expected):
    assert models(auto, texts) == expected.split()


def test_what_is_stated_comes_before_the_text(auto, tmp_path):
    assert models(auto, [ENGLISH], language="de") == ["de"]
    stated = sentence_of([0]).changed(comments={"lang": "de"})
    bist.write_conll(named := tmp_path / "de_x-ud-test.conllu", [sentence_of([0])])
    bist.write_conll(other := tmp_path / "other.conllu", [stated])
    for path in named, other:
        seen = []
        with pytest.MonkeyPatch.context() as patched:
            patched.setattr(
                choosing, "model_for", lambda code, runtime, seen=seen: seen.append(code)
            )
            auto.parse_file(path, tmp_path / "out")
        assert seen == ["de"]


def test_a_language_without_a_model_stops_or_is_left_out_and_counted(auto, caplog):
    with pytest.raises(BistError, match=r"<documents>:2: .*Hungarian.*\[ud\].*--model ud"):
        models(auto, [ENGLISH, HUNGARIAN])
    assert models(auto, [HUNGARIAN, ENGLISH, HUNGARIAN], skip_invalid=True) == ["en"]
    assert "2 document(s) are left out" in caplog.text


def test_a_parse_says_what_made_it_where_a_model_is_first_used(auto):
    lines = "".join(json.dumps({"text": text}) + "\n" for text in (GERMAN, GERMAN, ENGLISH))
    result = parsed_text(auto, lines)
    assert result.startswith(f"# generator = BIST {bist.__version__}\n")
    made = [line.split()[3:] for line in result.splitlines() if line.startswith("# bist_model")]
    digits = {n: hashlib.sha256(model_path(n).read_bytes()).hexdigest()[:12] for n in ("de", "en")}
    assert [own[:3] for own in made] == [[name, own, "onnx-int8"] for name, own in digits.items()]
    assert made[0][3].startswith("simplemma-")
    assert digits["de"] in succeed("bist", "info", model_path("de")).stdout
    assert "#" not in parsed_text(auto, sentence_of([0]).to_conll())


def test_a_named_model_reads_a_stated_language_or_refuses_it():
    english = bist.load("en")
    assert english.parse_text(ENGLISH, language="en") == english.parse_text(ENGLISH)
    with pytest.raises(BistError, match="reads English, not German"):
        english.parse_text(GERMAN, language="de")


def test_en_takes_no_sentence_of_its_treebank_for_foreign(treebanks, caplog):
    english = bist.load("en")
    for sentence in list(bist.read_conll(treebanks / "en_ewt-ud-dev.conllu"))[::8]:
        english.parse([sentence.forms])
    assert not caplog.messages


def test_the_format_needs_no_flag_and_damaged_conll_is_never_prose():
    clean = (INPUTS / "clean.conllu").read_text("utf-8")
    for stdin, count in (ENGLISH, 1), (clean, 2):
        assert len(sentences_in(succeed("bist", "parse", stdin=stdin).stdout)) == count
    for name in "spaces-for-tabs.conll", "short-row.conllu":
        assert "<stdin>:" in fail("bist", "parse", stdin=(INPUTS / name).read_text("utf-8"))
