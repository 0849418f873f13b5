// The controls of a page of trees. search.js comes before this.
const main = document.querySelector("main");
const header = document.querySelector("header");
const control = (id) => document.getElementById(id);
const element = (tag, text = "", properties = {}) =>
  Object.assign(document.createElement(tag), { textContent: text }, properties);
const COLUMNS = ["ID", "Form", "Lemma", "UPOS", "XPOS", "Features", "Head", "Label", "Confidence"];
const LEAST_SURE = 50;
let figures = [];

function download(name, type, content) {
  const link = element("a", "", { download: name, href: URL.createObjectURL(new Blob([content], { type })) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// A browser that runs scripts keeps <noscript> as mere text, so a tree costs nothing until it is seen.
function unfold(tree) {
  const waiting = tree.querySelector("noscript");
  if (waiting) waiting.outerHTML = waiting.textContent;
  return tree.querySelector("svg");
}

function draw(figure) {
  for (const tree of figure.querySelectorAll(".tree")) if (getComputedStyle(tree).display !== "none") unfold(tree);
  if (!figure.isDrawn) {
    const picture = () => new XMLSerializer().serializeToString(unfold(figure.querySelector(".wide")));
    const save = () => download(`${nameOf(figure)}.svg`, "image/svg+xml", picture());
    const printAlone = () => (notePlace(), figure.classList.add("alone"), print());
    const buttons = [element("button", "Save SVG", { onclick: save }), element("button", "Print", { onclick: printAlone })];
    figure.querySelector("figcaption p").before(...buttons);
  }
  figure.isDrawn = true;
  mark(figure);
}

function mark(figure) {
  const hits = new Set(figure.hits);
  for (const part of figure.querySelectorAll("[data-word]")) part.classList.toggle("hit", hits.has(+part.dataset.word));
  const text = textOf(figure);
  const parts = [];
  let done = 0;
  for (const word of [...hits].sort((a, b) => a - b)) {
    const [start, end] = spansOf(figure).slice(2 * word - 2, 2 * word);
    if (word && done <= start && start < end) parts.push(text.slice(done, start), element("mark", text.slice(start, (done = end))));
  }
  if (parts.length || figure.querySelector("mark")) figure.querySelector("figcaption p").replaceChildren(...parts, text.slice(done));
}

const watcher = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)),
  { rootMargin: "1500px" },
);

function tabulate({ target }) {
  if (target.querySelector("table")) return;
  const table = target.appendChild(element("table"));
  table.insertRow().append(...COLUMNS.map((name) => element("th", name)));
  for (const word of wordsOf(target.closest("figure"))) {
    const row = table.insertRow();
    row.dataset.word = word[ID];
    row.append(...word.map((cell) => element("td", cell)));
  }
  mark(target.closest("figure"));
}

function listLeastSure() {
  const arcs = figures.flatMap((figure) => wordsOf(figure).map((word) => ({ figure, word })));
  const known = arcs.filter(({ word }) => word[CONFIDENCE] !== null);
  const least = known.sort((a, b) => a.word[CONFIDENCE] - b.word[CONFIDENCE]).slice(0, LEAST_SURE);
  const items = least.map(({ figure, word }) => {
    const head = word[HEAD] ? ` of \u2068${wordsOf(figure)[word[HEAD] - 1]?.[FORM]}\u2069` : "";
    const item = element("li", `${word[CONFIDENCE].toFixed(2)} `);
    item.append(element("a", `\u2068${word[FORM]}\u2069: ${word[LABEL]}${head}`, { href: `#${figure.id}/${word[ID]}` }));
    return item;
  });
  control("least").querySelector("ol").replaceChildren(...items);
}

// The controls' state belongs to the history's entry, so that Back brings back both.
const state = () => ({ search: control("search").value, errors: control("errors")?.checked, doubt: control("doubt").checked });
let isSorted = false;

function apply({ search, errors, doubt }) {
  if (control("search").value !== search) control("search").value = search;
  if (control("errors")) control("errors").checked = errors;
  control("doubt").checked = doubt;
  const query = parseQuery(search);
  for (const figure of figures) {
    figure.hits = errors && figure.dataset.errors === "0" ? null : hitsOf(figure, query);
    figure.hidden = !figure.hits;
    if (figure.isDrawn) mark(figure);
  }
  if (doubt !== isSorted) {
    const byDoubt = (a, b) => (b.dataset.doubt ?? 0) - (a.dataset.doubt ?? 0);
    for (const figure of (isSorted = doubt) ? [...figures].sort(byDoubt) : figures) main.append(figure);
  }
  const shown = [...main.children].filter((figure) => !figure.hidden);
  shown.slice(0, 20).forEach(draw);
  const advice = shown.length ? "" : misunderstood(search);
  control("count").textContent = `${shown.length} of ${figures.length} sentences${advice && `. ${advice}. The command bist query finds constructions.`}`;
  history.replaceState(state(), "");
}

function toFirstResult() {
  const top = main.offsetTop - header.offsetHeight;
  scrollTo(0, Math.min(scrollY, top));
}

// A link is #find=QUERY, #ID or #ID/WORD.
function follow(isFresh = false) {
  const hash = location.hash.slice(1);
  const [id, word] = hash.split("/");
  const figure = figures.find((each) => each.id === id);
  const isBack = history.state && !isFresh;
  if (history.state && (isBack || !figure)) return apply(history.state);
  if (hash.startsWith("find=")) {
    apply({ ...state(), search: new URLSearchParams(hash).get("find") });
    return main.scrollIntoView();
  }
  apply(history.state ?? state());
  if (!figure) return;
  if (figure.hidden) apply({ ...state(), search: "", errors: false });
  if (word) figure.hits = [+word];
  draw(figure);
  figure.focus({ preventScroll: true });
  const arcs = word ? [...figure.querySelectorAll(`path[data-word="${+word}"]`)] : [];
  const arc = arcs.find((each) => getComputedStyle(each.closest(".tree")).display !== "none");
  keepInView(() => (arc ? arc.scrollIntoView({ block: "center" }) : figure.scrollIntoView()));
}

// The figures nearby get their real heights only as they come into view, which moves all others.
function keepInView(scroll, frames = 12) {
  cancelAnimationFrame(keepInView.next);
  scroll();
  if (frames) keepInView.next = requestAnimationFrame(() => keepInView(scroll, frames - 1));
}

function load() {
  watcher.disconnect();
  figures = [...main.children];
  figures.forEach((figure) => watcher.observe(figure));
  isSorted = control("least").open = false;
  control("least").hidden = control("doubt").parentNode.hidden = !figures.some((figure) => figure.dataset.doubt);
  follow(true);
}

header.addEventListener("input", () => {
  const { search } = state();
  history.replaceState(state(), "", location.pathname + (search && `#find=${encodeURIComponent(search)}`));
  apply(state());
  toFirstResult();
});
for (const name of ["wheel", "touchstart", "keydown", "pointerdown"]) addEventListener(name, () => cancelAnimationFrame(keepInView.next));
// On a reload the browser would go back to a height at which the sentence no longer stands.
addEventListener("beforeunload", () => location.hash.startsWith("#s-") && (history.scrollRestoration = "manual"));
addEventListener("hashchange", () => (history.scrollRestoration = "auto"));
new ResizeObserver(() => document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);
main.addEventListener("toggle", tabulate, true);
control("least").addEventListener("toggle", ({ target }) => target.open && listLeastSure());
addEventListener("hashchange", () => follow());
addEventListener("click", ({ target }) => {
  // The address does not change when its own link is followed again.
  if (target.closest("a")?.href === location.href) (history.replaceState(null, ""), follow());
});
addEventListener("resize", () => figures.filter((figure) => figure.isDrawn).forEach(draw));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("textarea, input[type=search], input[type=text]")) return;
  event.preventDefault();
  control("search").focus({ preventScroll: scrollY > main.offsetTop });
});
let place = null; // the figure at the top of the window, and its distance from there
function notePlace() {
  const figure = [...main.children].find((each) => each.getBoundingClientRect().bottom > 0);
  place ??= figure && { figure, top: figure.getBoundingClientRect().top };
}
addEventListener("beforeprint", () => {
  notePlace();
  const trees = main.querySelector(".alone") ? ".alone .wide" : "figure:not([hidden]) .wide";
  main.querySelectorAll(trees).forEach(unfold);
});
addEventListener("afterprint", () => {
  main.querySelector(".alone")?.classList.remove("alone");
  const { figure, top } = place ?? {};
  if (figure) keepInView(() => scrollBy(0, figure.getBoundingClientRect().top - top));
  place = null;
});
load();
