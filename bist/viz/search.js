"use strict";
// Which sentences a query finds, and which of their words. A word is a row of its table.
const [ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, LABEL, CONFIDENCE] = Array(9).keys();
const wordsOf = (figure) => (figure.words ??= JSON.parse(figure.dataset.words));
const nameOf = (figure) => figure.querySelector("figcaption bdi").textContent;
const textOf = (figure) => figure.querySelector("figcaption p").textContent;

const plain = (text) =>
  text.normalize().toLowerCase().replace(/[\u2018\u2019\u02bc]/g, "'").replace(/[\u201c\u201d]/g, '"').replace(/\s/g, " ");

const FIELDS = new Map([
  ["form", (word) => [word[FORM], ...word[FORM].split(" ")]],
  ["lemma", (word) => [word[LEMMA], ...word[LEMMA].split(" ")]],
  ["upos", (word) => [word[UPOS]]],
  ["xpos", (word) => [word[XPOS]]],
  ["feats", (word) => [word[FEATS], ...word[FEATS].split("|")]],
  ["label", (word) => [word[LABEL], word[LABEL].split(":")[0]]],
  ["error", (word, figure) => (figure.kinds ??= JSON.parse(figure.dataset.kinds ?? "{}"))[word[ID]] ?? []],
]);
const ALIASES = new Map([["word", "form"], ["deprel", "label"], ["feat", "feats"], ["sent_id", "id"]]);
const UNNAMED = ["form", "lemma", "upos", "label"];
const MISSED = [0, "", "", "", "", "", null, "", null]; // stands for the gold words that a parse lacks

function holds(figure, word, field, value) {
  word[field] ??= FIELDS.get(field)(word, figure).map(plain);
  return word[field].includes(value);
}

// A piece of text may start within a word only in a script without spaces.
const UNSPACED = "[\\p{sc=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}]";
const LETTER = `(?!${UNSPACED})[\\p{L}\\p{N}]`;
const BESIDE_UNSPACED = new RegExp(`(?<=${UNSPACED}) ?(?=.)|(?<=[^\\\\]) ?(?=${UNSPACED})`, "gu"); // a space may or may not stand there
const BORDER = `(?:(?<!${LETTER})|(?!${LETTER}))`;

function parseQuery(text) {
  const query = { named: [], unnamed: [], ids: [], whole: plain(text).trim().replace(/ +/g, " ") };
  for (const term of query.whole.split(" ").filter(Boolean)) {
    const [, name, value] = term.match(/^(\w+):(.+)/) ?? [];
    const field = ALIASES.get(name) ?? name;
    if (field === "id") query.ids.push(value);
    else if (FIELDS.has(field)) query.named.push([field, value]);
    else query.unnamed.push(term);
  }
  const escaped = query.whole.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  query.phrase = new RegExp(BORDER + escaped.replace(BESIDE_UNSPACED, " *") + BORDER, "gu");
  return query;
}

const spansOf = (figure) => (figure.spans ??= JSON.parse(figure.dataset.spans));

// What a search that finds nothing may have meant.
function misunderstood(search) {
  const [, field] = search.match(/(?:^| )([a-z]+):\S/i) ?? [];
  if (/[{}]|->/.test(search)) return "This search does not understand patterns";
  if (/^["\u201c'].*["\u201d']$/.test(search.trim())) return "Quotation marks are searched for as text: leave them out";
  if (field && !FIELDS.has(field) && !ALIASES.has(field) && field !== "id") return `There is no field "${field}", only ${[...FIELDS.keys()].slice(0, -1).join(", ")} and id`;
  return /(^| )\w+=/.test(search) ? 'The sign = is not understood: write a field as in "lemma:time" or "feats:Case=Nom"' : "";
}

// The ids of the words that are hits, or null if the sentence is not found.
function hitsOf(figure, { named, unnamed, ids, whole, phrase }) {
  figure.plainName ??= plain(nameOf(figure));
  if (!whole || whole === figure.plainName) return [];
  const words = wordsOf(figure);
  const text = (figure.plainText ??= plain(textOf(figure)));
  const found = unnamed.map((term) => words.filter((w) => UNNAMED.some((f) => holds(figure, w, f, term))));
  if (named.length) found.push([MISSED.slice(), ...words].filter((w) => named.every((t) => holds(figure, w, ...t))));
  const pieces = text.includes(whole[0]) ? [...text.matchAll(phrase)] : [];
  if (pieces.length && (unnamed.length > 1 || !found[0]?.length)) {
    const spans = spansOf(figure);
    const overlaps = (_, n) => pieces.some((piece) => spans[2 * n] < piece.index + piece[0].length && piece.index < spans[2 * n + 1]);
    return words.filter(overlaps).map((word) => word[ID]);
  }
  const isFound = found.every((some) => some.length) && (!ids.length || ids.includes(figure.plainName.replace(/^sentence /, "")));
  return isFound ? found.flat().map((word) => word[ID]) : null;
}
