"""The page of trees, in a real browser."""

import re

import pytest

import bist
from benchmarks.browser import CHROMIUM, open_page
from tests.helpers import sentence_of, written_sample

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def page():
    with open_page() as page:
        yield page


@pytest.fixture
def show(page, tmp_path):
    """Any script error, dialog or further request fails the test."""
    events = []
    listeners = {
        name: lambda event: events.append(event) for name in ("pageerror", "dialog", "request")
    }
    for name, listener in listeners.items():
        page.on(name, listener)

    def show(sentences, fragment="", **options):
        bist.view(sentences, tmp_path / "page.html", **options)
        page.goto((tmp_path / "page.html").as_uri() + fragment)
        return page

    yield show
    for name, listener in listeners.items():
        page.remove_listener(name, listener)
    assert len(events) == 1


def with_forms(sentence, forms):
    for row, form in zip(sentence.rows, forms, strict=True):
        row[1] = form
    return sentence


def shown(page):
    return page.locator("figure:not([hidden])").evaluate_all("all => all.map(f => f.id)")


def test_each_sentence_runs_in_its_own_direction(show):
    forms = [["הספינה", "יצאה", "."], ["船", "走了", "。"]]
    page = show([with_forms(sentence_of([2, 0, 2]), words) for words in forms])
    hebrew, chinese = (
        [page.locator("svg").get_by_text(form, exact=True).bounding_box()["x"] for form in words]
        for words in forms
    )
    assert hebrew == sorted(hebrew, reverse=True) and chinese == sorted(chinese)


def test_sixty_words_fit_the_screen_at_full_size_and_one_sheet(show):
    heads = [0, *(max(1, word - word % 7 - 1) for word in range(2, 61))]
    page = show([with_forms(sentence_of(heads), ["harbours"] * 60)])
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    assert page.locator("svg").bounding_box()["width"] == pytest.approx(
        float(page.get_attribute("svg", "width")), abs=1
    )
    assert page.locator("svg").get_by_text("harbours").count() == 60
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_search_switches_and_details(show):
    gold = [sentence_of([0, 1, 1]) for _ in range(3)]
    parse = [
        sentence_of([0, 1, 1]),
        sentence_of([0, 1, 2], ["root", "dep", "obl:x"]),
        sentence_of([0, 1, 1]),
    ]
    for sentence, chance in zip(parse, (0.99, 0.9, 0.3), strict=True):
        sentence.rows[1][9] = f"Confidence={chance}"
    parse[2].rows[0][2] = "Boat"
    page = show(parse, gold=gold)
    for query, expected in {
        "boat": ["s-3"],
        "obl ferry": ["s-2"],
        "ferr": [],
        "": ["s-1", "s-2", "s-3"],
    }.items():
        page.fill("#search", query)
        assert shown(page) == expected
    page.check("#doubt")
    assert shown(page) == ["s-3", "s-2", "s-1"]
    assert (
        page.locator("#s-3 path.doubtful[stroke-dasharray]").count()
        == page.get_by_text("dep ?").count()
        == 1
    )
    page.click("#s-3 summary")
    assert "Boat" in page.inner_text("#s-3 table") and "0.3" in page.inner_text("#s-3 table")
    page.check("#errors")
    assert shown(page) == ["s-2"] and page.locator("path.gold").count() == 1


def test_a_link_leads_to_a_late_sentence_with_its_text_and_multiword_token(show):
    sentences = written_sample(400)
    late = next(sentence for sentence in reversed(sentences) if "nearth" in sentence.text)
    late.other_lines.insert(0, (0, "# sent_id = a/b c"))
    page = show(sentences, "#s-a%2Fb%20c")
    page.locator("figure:target svg").get_by_text("nearth").first.wait_for()
    assert page.inner_text("figure:target a") == "a/b c" and late.text in page.inner_text(
        "figure:target p"
    )
    assert page.locator("svg").count() < 200


def test_words_that_differ_from_gold_are_marked(show):
    gold = with_forms(sentence_of([0, 1, 1, 3]), ["a", "b", "c", "d"])
    page = show([with_forms(sentence_of([0, 1, 1]), ["a", "bc", "d"])], gold=[gold])
    assert page.get_by_text("no gold word").count() == page.get_by_text("gold: ? dep").count() == 1


def test_markup_stays_text(show):
    markup = "</noscript></script><img src=x onerror=alert(1)>\"'&amp;"
    sentence = with_forms(sentence_of([0], [markup]), [markup])
    sentence.rows[0][2] = markup
    sentence.other_lines.append((0, f"# sent_id = {markup}"))
    page = show([sentence])
    page.click("summary")
    assert page.inner_text("table").count(markup) == 3 and not page.locator("img").count()
    assert page.locator("svg text").first.text_content() == markup
