// The server's form. It fills the viewer, whose scripts come before this.
const LOOKS_LIKE_CONLLU = /^1\t([^\t\n]*\t){8}/m;

function report(status, fault = "") {
  control("status").textContent = status;
  control("fault").textContent = fault;
}

function checkSize(blob) {
  const [size, limit] = [blob.size, MAX_BYTES].map((bytes) => bytes.toLocaleString("en"));
  if (blob.size > MAX_BYTES) throw new Error(`This has ${size} bytes, and the server takes ${limit} at most.`);
}

async function textIn(file) {
  checkSize(file);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not plain text in UTF-8. Save it as such, or paste its text.`);
  }
}

async function analysed(text) {
  if (!text.trim()) throw new Error("There is no text yet.");
  const body = new FormData();
  body.set("data", new Blob([text]));
  checkSize(body.get("data"));
  body.set("model", control("model").value);
  if (!LOOKS_LIKE_CONLLU.test(text)) body.set("tokenizer", "normalized_spaces");
  const response = await fetch("analyse", { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error(`The server refused: ${await response.text()}`);
  return response.json();
}

function show({ result, figures, csv, note }) {
  main.innerHTML = figures; // the server has escaped all text in it
  control("conllu").onclick = () => download("parse.conllu", "text/plain", result);
  control("csv").onclick = () => download("parse.csv", "text/csv", "\ufeff" + csv);
  control("result").hidden = false;
  history.replaceState({ search: "", doubt: false }, "", location.pathname);
  load();
  report(note && `${note} The downloads have all.`);
}

control("file").addEventListener("change", async ({ target }) => {
  try {
    if (target.files.length) control("text").value = await textIn(target.files[0]);
    report("");
  } catch (error) {
    report("", error.message);
  }
});

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  control("parse").disabled = true;
  report("Parsing\u2026");
  try {
    show(await analysed(control("text").value));
  } catch (error) {
    report("", error.message);
  }
  control("parse").disabled = false;
});
