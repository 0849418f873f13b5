// The server's form. It fills the viewer, whose scripts come before this.
let running = null; // the controller of the parse under way
let shown = null; // the result on the page, with the text that it is of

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

async function post(path, data, fields, signal) {
  const body = new FormData();
  body.set("data", new Blob([data]));
  checkSize(body.get("data"));
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  const response = await fetch(path, { method: "POST", body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// The answer is lines of JSON. All but the last say how many words are done.
async function analysed(text, fields, signal) {
  if (!text.trim()) throw new Error("There is no text yet.");
  const reader = (await post("analyse", text, fields, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    rest += part.value;
    if (!part.value.includes("\n")) continue;
    const lines = rest.split("\n");
    rest = lines.pop();
    report(`Parsing\u2026 ${JSON.parse(lines.at(-1)).done.toLocaleString("en")} words so far`);
  }
  const answer = JSON.parse(rest);
  if (answer.fault) throw new Error(answer.fault);
  return answer;
}

function showFigures(markup, arrange = () => {}) {
  main.innerHTML = markup; // the server has escaped all text in it
  arrange([...main.children]);
  history.replaceState({ search: "", doubt: false }, "", location.pathname);
  load();
}

function show(answer, text) {
  shown = answer && { ...answer, text };
  control("result").hidden = !answer;
  control("stale").hidden = true;
  control("matches").textContent = "";
  showFigures(answer?.figures ?? "", (all) => shown && (shown.lines = all.map((f) => f.querySelector(".line").textContent)));
  if (!answer) return;
  control("made").textContent = answer.made;
  control("warnings").replaceChildren(...answer.warnings.map((warning) => element("li", warning)));
  control("again").hidden = !answer.isGiven;
}

async function parse(fields = {}) {
  const text = control("text").value;
  const busy = (isBusy) => {
    control("parse").disabled = control("again").disabled = isBusy;
    control("cancel").hidden = control("progress").hidden = !isBusy;
  };
  busy(true);
  show(null);
  report("Parsing\u2026");
  running = new AbortController();
  try {
    show(await analysed(text, { model: control("model").value, ...fields }, running.signal), text);
    report("");
  } catch (error) {
    running.signal.aborted ? report("Cancelled.") : report("", error.message);
  }
  busy(false);
}

async function find() {
  const request = control("request").value;
  try {
    if (!request.trim()) return show(shown, shown.text), report("");
    const { figures, places, count, warnings } = await (await post("query", shown.drawn, { request })).json();
    showFigures(figures, (all) => all.forEach((f, n) => (f.querySelector(".line").textContent = shown.lines[places[n]])));
    control("matches").textContent = [`${count} match(es)`, ...warnings].join("; ");
    report("");
  } catch (error) {
    control("matches").textContent = error.message;
  }
}

const markStale = () => (control("stale").hidden = !shown || shown.text === control("text").value);

control("file").addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  show(null);
  try {
    control("text").value = await textIn(file);
    report(`${file.name} is ready to parse.`);
  } catch (error) {
    report("", error.message);
  }
  target.value = ""; // or the same file, once edited, could not be chosen again
});

control("text").addEventListener("input", markStale);
control("input").onsubmit = (event) => (event.preventDefault(), parse());
control("querying").onsubmit = (event) => (event.preventDefault(), find());
control("again").onclick = () => parse({ again: "" });
control("cancel").onclick = () => running.abort();
control("example").onclick = () => ((control("request").value = control("request").placeholder), find());
control("conllu").onclick = () => download("parse.conllu", "text/plain", shown.result);
control("csv").onclick = () => download("parse.csv", "text/csv", "\ufeff" + shown.csv);
