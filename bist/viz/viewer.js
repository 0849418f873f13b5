"use strict";
const main = document.querySelector("main");
const figures = [...main.children];
const control = (id) => document.getElementById(id);
const COLUMNS = ["ID", "Form", "Lemma", "UPOS", "XPOS", "Features", "Head", "Label", "Confidence"];
const wordsOf = (figure) => (figure.words ??= JSON.parse(figure.dataset.words));

// A browser that runs scripts keeps <noscript> as mere text, so a tree costs nothing until it is seen.
function draw(figure) {
  const waiting = figure.querySelector("noscript");
  if (waiting) waiting.outerHTML = waiting.textContent;
}
const watcher = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)),
  { rootMargin: "1500px" },
);
figures.forEach((figure, index) => (index < 50 ? draw(figure) : watcher.observe(figure)));
addEventListener("beforeprint", () => figures.filter((figure) => !figure.hidden).forEach(draw));

function tabulate({ target }) {
  if (target.querySelector("table")) return;
  const table = target.appendChild(document.createElement("table"));
  for (const cells of [COLUMNS, ...wordsOf(target.closest("figure"))]) {
    const row = table.insertRow();
    for (const cell of cells) {
      row.appendChild(document.createElement(cells === COLUMNS ? "th" : "td")).textContent = cell;
    }
  }
}
main.addEventListener("toggle", tabulate, true);

const plain = (text) => text.normalize().toLowerCase();

function has(figure, term) {
  figure.terms ??= new Set(
    wordsOf(figure)
      .flatMap(([, form, lemma, upos, , , , label]) => [form, lemma, upos, label, label.split(":")[0]])
      .concat(JSON.parse(figure.dataset.tokens))
      .flatMap((text) => plain(text).split(" ")),
  );
  return figure.terms.has(term);
}

function filter() {
  const terms = plain(control("search").value).split(/\s+/).filter(Boolean);
  for (const figure of figures) {
    const isRight = control("errors")?.checked && figure.dataset.errors === "0";
    figure.hidden = isRight || !terms.every((term) => has(figure, term));
  }
  const shown = figures.filter((figure) => !figure.hidden).length;
  control("count").textContent = `${shown} of ${figures.length} sentences`;
}

function sort() {
  const byDoubt = (a, b) => (b.dataset.doubt ?? 0) - (a.dataset.doubt ?? 0);
  for (const figure of control("doubt").checked ? [...figures].sort(byDoubt) : figures) main.append(figure);
  scrollTo(0, 0);
}

control("search").addEventListener("input", filter);
control("errors")?.addEventListener("change", filter);
control("doubt").addEventListener("change", sort);
control("doubt").parentNode.hidden = !figures.some((figure) => figure.dataset.doubt);
filter();
