"""The page at /, and what it shows of a result."""

import io
from collections.abc import Sequence

from bist.evaluation.comparison import Compared
from bist.formats.conll import sentences_of
from bist.formats.table import spreadsheet_lines, table
from bist.server.protocol import Served
from bist.viz import page
from bist.viz.svg import escape

_DRAWN_WORDS = 20_000

_FORM = """<h1>BIST</h1>
<form><label for="text">Paste text, or choose a file of text or CoNLL-U.</label>
<textarea id="text" rows="7" dir="auto"></textarea>
<p><input id="file" type="file" aria-label="File">
<label>Model <select id="model">{models}</select></label>
<button id="parse">Parse</button><span id="status" class="faint" role="status"></span></p></form>
<p id="fault" role="alert"></p>
<section id="result" hidden><p id="downloads"><button id="conllu">Download CoNLL-U</button>
<button id="csv">Download the table</button></p>{controls}<main></main></section>
"""


def front_page(models: Sequence[Served], max_bytes: int) -> str:
    options = []
    for model in models:
        options.append(f"<option>{escape(model.name)}</option>")
        options += (
            f'<option value="{escape(code)}">{escape(f"{model.name}: {code}")}</option>'
            for code in model.languages
            if all(code != other.name for other in models)
        )
    form = _FORM.format(models="".join(options), controls=page.controls(has_gold=False))
    script = f"const MAX_BYTES = {max_bytes};\n{page.resource('form.js', 'bist.server')}"
    return page.page_start("BIST") + form + page.page_end(script)


def shown(conllu: str) -> dict[str, str]:
    left_out = list[str]()
    sentences = map(Compared, sentences_of(io.StringIO(conllu)))
    figures = "".join(page.figures(page.within(sentences, _DRAWN_WORDS, left_out)))
    csv = "".join(spreadsheet_lines(table(io.StringIO(conllu))))
    return {"figures": figures, "csv": csv, "note": "".join(left_out)}
