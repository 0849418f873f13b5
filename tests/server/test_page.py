"""The server's page, in a real browser."""

from pathlib import Path

import pytest

from benchmarks.browser import IS_FIREFOX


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
    page.get_by_text("has no tokenizer").wait_for()
    assert page.input_value("#text") == "we saw café." and page.is_enabled("#parse")
