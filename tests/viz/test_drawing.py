from xml.etree import ElementTree

import bist
from tests.helpers import INPUTS, fail, sentence_of, succeed, train_tiny

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_users_text_stays_text(tmp_path):
    [sentence] = bist.read_conll(INPUTS / "odd-forms.conllu")
    assert set(sentence.forms) <= set(texts(sentence._repr_svg_()))
    path = tmp_path / "<i>.conllu"
    bist.write_conll(path, [sentence.annotated(sentence.heads, ["<script>\x01"] * 7)])
    page = succeed("bist", "view", path).stdout
    assert page.startswith("<!DOCTYPE html>") and "&lt;b&gt;&amp;" in page
    assert not any(markup in page for markup in ("<b>", "<i>", "src=", 'href="h'))
    assert page.count("<script") == 1  # the page's own
    assert "<script>\ufffd" in texts(succeed("bist", "view", path, "--format", "svg").stdout)


def test_wrong_arcs_are_marked(tmp_path):
    bist.write_conll(tmp_path / "gold", [sentence_of([2, 0, 2, 2]), sentence_of([0])])
    bist.write_conll(
        tmp_path / "parse",
        [sentence_of([2, 0, 4, 2], ["x", "root", "dep", "dep"]), sentence_of([0])],
    )
    succeed(
        "bist",
        "view",
        tmp_path / "parse",
        "--gold",
        tmp_path / "gold",
        "--output",
        tmp_path / "a.svg",
    )
    svg = (tmp_path / "a.svg").read_text()
    assert svg.count('class="wrong"') == texts(svg).count("gold: 2 dep") == 2
    assert "words differ" in fail(
        "bist", "view", tmp_path / "parse", "--gold", INPUTS / "clean.conllu"
    )


def test_sentences_that_are_no_trees_are_drawn_too():
    for name in "unannotated", "gold-cycle", "gold-head-out-of-range":
        assert "café" in texts(list(bist.read_conll(INPUTS / f"{name}.conllu"))[1]._repr_svg_())
    assert texts(sentence_of([1])._repr_svg_()).count("ferry") == 1


def test_curves(sample, tmp_path):
    train_tiny("graph", sample["dev"], tmp_path / "a&b", dev=sample["dev"], epochs=3)
    train_tiny("graph", sample["dev"], tmp_path / "no-dev")
    svg = succeed("bist", "curves", "a&b", "no-dev", cwd=tmp_path).stdout
    lines = ElementTree.fromstring(svg).iter(f"{SVG}polyline")
    assert [len(line.get("points").split()) for line in lines] == [3, 3, 3, 1]
    assert {"a&b", "no-dev", "Dev LAS"} <= set(texts(svg))
    (tmp_path / "metrics.jsonl").write_text("[]\n")
    assert "metrics.jsonl:1: " in fail("bist", "curves", tmp_path)
