"""Real trees, as a browser lays them out."""

import pytest

import bist

_FAULTS = """() => [...document.querySelectorAll("figure")].flatMap((figure) => {
  figure.style.contentVisibility = "visible";
  draw(figure);
  const tree = [...figure.querySelectorAll(".tree")]
    .find((t) => getComputedStyle(t).display !== "none");
  const frame = tree.querySelector("svg").getBoundingClientRect();
  const texts = [...tree.querySelectorAll("text")]
    .map((t) => [t.textContent, t.getBoundingClientRect()]);
  // A line's box is taller than its letters.
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.3 * Math.max(a.height, b.height);
  const isOutside = frame.right > innerWidth || frame.left < 0;
  const faults = isOutside || tree.scrollWidth > tree.clientWidth + 1 ? ["wide"] : [];
  texts.forEach(([text, box], n) => {
    if (box.left < frame.left - 1 || box.right > frame.right + 1) faults.push(`${text} is cut`);
    for (const [other, its] of texts.slice(0, n))
      if (overlap(box, its)) faults.push(`${text} on ${other}`);
  });
  figure.hidden = true; // so that the next layout is quick
  return faults.map((fault) => `${figure.id}: ${fault}`);
})"""


@pytest.mark.parametrize("name", ["en_ewt", "he_htb", "zh_gsd"])
def test_no_text_overlaps_another_or_leaves_the_window(page, treebanks, tmp_path, name):
    sentences = list(bist.read_conll(treebanks / f"{name}-ud-test.conllu"))
    for start in range(0, len(sentences), 100):
        bist.view(sentences[start : start + 100], path := tmp_path / f"{start}.html")
        for width in 390, 1280:
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(path.as_uri())
            assert page.evaluate(_FAULTS) == [], width
