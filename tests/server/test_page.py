"""The server's page, in a real browser."""

from pathlib import Path

import pytest

from benchmarks.browser import IS_FIREFOX
from benchmarks.client import running_server
from tests.helpers import sentence_of


def test_text_goes_in_and_trees_and_downloads_come_out(server, page):
    page.goto(server.url)
    page.fill("#text", "we missed the <b>ferry.\n\nshe saw it.")
    held = []
    page.route("**/analyse", lambda route: held.append(route))
    with page.expect_request("**/analyse"):
        page.click("#parse")
    assert page.is_disabled("#parse") and "Parsing" in page.inner_text("#status")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    page.wait_for_selector("figure svg")
    assert page.locator("figure").count() == 2 and not page.locator("main b").count()
    page.fill("#search", "lemma:see")
    assert page.inner_text("#count") == "1 of 2 sentences"
    if IS_FIREFOX:
        pytest.skip("its driver reports no downloads")
    saved = []
    for button in "#conllu", "#csv", "figure:visible >> text=Save SVG":
        with page.expect_download() as download:
            page.click(button)
        saved.append(Path(download.value.path()).read_text("utf-8"))
    assert "2\tsaw\tsee\tVERB" in saved[0] and "Confidence=" in saved[0]
    assert saved[1].startswith("\ufeffdoc_id,") and ",saw,see,VERB," in saved[1]
    assert saved[2].startswith("<svg") and ">saw<" in saved[2]
    assert all(url.startswith(server.url) for url in page.requested)


def test_a_refusal_is_explained_and_the_text_stays(server, page, tmp_path):
    page.goto(server.url)
    (tmp_path / "good.txt").write_text("we saw café.", "utf-16")
    (tmp_path / "bad.txt").write_text("we saw café.", "latin-1")
    page.set_input_files("#file", tmp_path / "good.txt")
    page.locator("#text").evaluate("t => new Promise(d => setInterval(() => t.value && d(), 9))")
    page.set_input_files("#file", tmp_path / "bad.txt")
    page.get_by_text("not plain text in UTF-8").wait_for()
    page.select_option("#model", "transition")
    page.click("#parse")
    page.get_by_text("cannot split text").wait_for()
    assert page.input_value("#text") == "we saw café." and page.is_enabled("#parse")


def parse(page, text):
    page.fill("#text", text)
    page.click("#parse")
    page.wait_for_selector("#parse:enabled")


def test_the_page_says_what_made_a_result_and_gives_every_warning(page):
    with running_server() as server:
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(server.url)
        assert page.input_value("#model") == "auto" and "English (en)" in page.inner_text("#model")
        parse(page, "We missed the ferry.\n\n\nThey saw it.")
        assert "as English by the model en" in page.inner_text("#made")
        assert "line 4" in page.locator("figcaption").last.inner_text()
        controls = page.locator("button:visible, select, input:visible:not([type=checkbox])").all()
        assert min(control.bounding_box()["height"] for control in controls) >= 36
        page.select_option("#model", "en")
        parse(page, "Wir haben die letzte Fähre verpasst und mussten im Hafen schlafen.")
        assert "seem to be German" in page.inner_text("#warnings")


def test_old_trees_are_marked_or_gone_and_a_file_can_be_chosen_again(server, page, tmp_path):
    page.goto(server.url)
    parse(page, "we saw it.")
    page.fill("#text", "we saw it too.")
    assert page.is_visible("#stale")
    for text in "she saw it.", "she saw the map.":
        (tmp_path / "a.txt").write_text(text)
        page.set_input_files("#file", tmp_path / "a.txt")
        page.wait_for_function("text => document.getElementById('text').value === text", arg=text)
        assert page.is_hidden("#result") and not page.locator("figure").count()


def test_a_files_trees_stay_until_it_is_parsed_again_and_can_be_queried(server, page):
    page.goto(server.url)
    parse(page, sentence_of([0, 1], ["root", "mine"]).to_conll() + sentence_of([0]).to_conll())
    assert "nothing was parsed" in page.inner_text("#made") and "mine" in page.text_content("main")
    page.fill("#request", "pattern { X -[mine]-> Y }")
    page.click("#find")
    page.get_by_text("1 match").wait_for()
    assert page.locator("figure").count() == 1
    page.click("#again")
    page.get_by_text("by the model graph-full").wait_for()
    assert "mine" not in page.text_content("main")


def test_a_parse_can_be_cancelled(server, page):
    page.goto(server.url)
    page.route("**/analyse", lambda route: None)
    page.fill("#text", "we saw it.")
    page.click("#parse")
    assert page.is_visible("#progress")
    page.click("#cancel")
    page.get_by_text("Cancelled").wait_for()
    assert page.is_enabled("#parse")
