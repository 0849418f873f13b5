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
const LETTER = "(?![\\p{sc=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}])[\\p{L}\\p{N}]";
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
  query.phrase = new RegExp(BORDER + query.whole.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + BORDER, "gu");
  return query;
}

// Where each word stands in the text. One that is not written out has the place of the gap it fills.
function spansOf(figure, text) {
  let end = 0;
  return wordsOf(figure).map((word) => {
    const form = plain(word[FORM]);
    const start = text.indexOf(form, end);
    if (start < 0 || text.slice(end, start).trim().includes(" ")) return [end + 1, end + 2];
    return [start, (end = start + form.length)];
  });
}

// The ids of the words that are hits, or null if the sentence is not found.
function hitsOf(figure, { named, unnamed, ids, whole, phrase }) {
  figure.plainName ??= plain(nameOf(figure));
  if (!whole || whole === figure.plainName) return [];
  const words = wordsOf(figure);
  const text = (figure.plainText ??= plain(textOf(figure)));
  const found = unnamed.map((term) => words.filter((w) => UNNAMED.some((f) => holds(figure, w, f, term))));
  if (named.length) found.push([MISSED.slice(), ...words].filter((w) => named.every((t) => holds(figure, w, ...t))));
  const pieces = text.includes(whole) ? [...text.matchAll(phrase)] : [];
  if (pieces.length && (unnamed.length > 1 || !found[0]?.length)) {
    const spans = spansOf(figure, text);
    const overlaps = ([start, end]) => pieces.some(({ index }) => start < index + whole.length && index < end);
    return words.filter((_, index) => overlaps(spans[index])).map((word) => word[ID]);
  }
  const isFound = found.every((some) => some.length) && (!ids.length || ids.includes(figure.plainName));
  return isFound ? found.flat().map((word) => word[ID]) : null;
}
