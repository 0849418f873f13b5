"""The page at /, and what it shows of a result."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.evaluation.comparison import Compared
from bist.formats.conll import (
    parse_block,
    split_blocks,
    standing_alone,
    starts_like_conll,
    with_documents,
    write_conll,
)
from bist.formats.files import line_chunks
from bist.formats.table import write_as
from bist.languages.names import NAMES, language_name
from bist.parsing.models import ModelSource, is_packaged
from bist.parsing.options import Options
from bist.parsing.pipeline import sentences_in
from bist.parsing.summary import Summary
from bist.querying.corpus import matches_in, mentions_of, unseen
from bist.querying.match import marked
from bist.querying.syntax import parse_request
from bist.server.formats import Answer, Chunk
from bist.server.protocol import Served, Task, chosen_model
from bist.viz import page
from bist.viz.svg import escape

_DRAWN_WORDS = 20_000
_SOURCE = "your text"
_EXAMPLE = "pattern { V [upos=VERB]; V -[obj]-> O }"

_FORM = """<h1>BIST</h1>
<p>BIST finds the sentences and words of a text, their lemmas and parts of speech, and how the words
depend on each other, in Universal Dependencies. Your text goes only to the server of this page.</p>
<form id="input"><label for="text">Paste text, or choose a file of text or CoNLL-U.</label>
<textarea id="text" rows="7" dir="auto"></textarea>
<p><input id="file" type="file" aria-label="File">
<label>Language <select id="model">{models}</select></label>
<button id="parse">Parse</button><button id="cancel" type="button" hidden>Cancel</button>
<progress id="progress" hidden></progress>
<span id="status" class="faint" role="status"></span></p></form>
<p id="fault" role="alert"></p>
<section id="result" hidden><p id="stale" hidden>These trees are of the earlier text.</p>
<p id="made"></p><ul id="warnings"></ul>
<p id="downloads"><button id="conllu">Download CoNLL-U</button>
<button id="csv">Download the table</button><button id="again" hidden>Parse it again</button></p>
<form id="querying"><p><label for="request">Query</label>
<input id="request" type="text" placeholder="{example}" spellcheck="false" autocapitalize="off">
<button id="find">Find</button><button id="example" type="button">Try an example</button>
<span id="matches" class="faint" role="status"></span></p></form>{controls}<main></main></section>
"""

Shown = dict[str, Any]


def front_page(models: Sequence[Served], max_bytes: int) -> str:
    """A language is offered under the model that a request for it gets."""
    options = {m.name: _title(m) for m in models[:1]}
    codes = sorted({code for model in models for code in model.languages}, key=language_name)
    chosen = {code: chosen_model(code, models)[0] for code in codes}
    for code, model in chosen.items():
        options.setdefault(
            code if model.languages[1:] else model.name, f"{language_name(code)} ({model.name})"
        )
    options |= {model.name: _title(model) for model in models if model.name not in options}
    listed = "".join(
        f'<option value="{escape(v)}">{escape(t)}</option>' for v, t in options.items()
    )
    form = _FORM.format(
        models=listed, example=escape(_EXAMPLE), controls=page.controls(has_gold=False)
    )
    script = f"const MAX_BYTES = {max_bytes};\n{page.resource('form.js', 'bist.server')}"
    return page.page_start("BIST") + form + page.page_end(script)


def _title(model: Served) -> str:
    if not model.source or model.languages[1:]:
        return f"As the text shows ({model.name})"
    return f"{language_name(model.languages[0])} ({model.name})" if model.languages else model.name


def task_for(data: str, model: Served, language: str | None, again: bool) -> Task | None:
    """None for CoNLL-U that has its trees, unless it is to be parsed `again`."""
    options = Options(language=language, confidence=True)
    if not starts_like_conll(data):
        if "tokenizer" not in model.components:
            raise BistError(f"the model {model.name} cannot split text; give it CoNLL-U")
        return Task(options, "text", is_for_page=True)
    has_trees = any(word.head is not None for sentence in _given(data) for word in sentence)
    return (
        None
        if has_trees and not again
        else Task(replace(options, retag=again), "conllu", is_for_page=True)
    )


def _given(conllu: str) -> Iterator[Sentence]:
    blocks = filter(None, split_blocks(line_chunks([conllu], _SOURCE), _SOURCE))
    return filter(None, (parse_block(block, _SOURCE) for block in blocks))


def shown_as_given(data: str) -> Shown:
    made = "These are the file's own trees: nothing was parsed."
    return _shown(list(_given(data)), data, made, []) | {"isGiven": True}


def shown_parse(data: str, chunks: Iterable[Chunk], answers: Sequence[Answer]) -> Shown:
    line_ends = [end.end() for end in re.finditer(r"\r\n?|\n", data)]
    sentences = list[Sentence]()
    total = Summary()
    made = dict[ModelSource, None]()
    warnings = list[str]()
    for chunk, (texts, summary) in zip(chunks, answers, strict=True):
        total.add(summary)
        for sentence in filter(None, sentences_in(chunk.window, texts)):
            line = (
                1 + bisect_right(line_ends, sentence.spans[0][0])
                if sentence.spans
                else sentence.line
            )
            sentences.append(replace(sentence, line=line))
        made |= {model: None for model, _ in chunk.window.choices if model}
    for model in made:
        warnings += [] if is_packaged(model.name) else chunk.task.options.check(model.read())
    titles = [model.title for model in made]
    codes = dict.fromkeys(filter(None, (sentence.comment("lang") for sentence in sentences)))
    languages = ", ".join(map(language_name, codes or [name for name in titles if name in NAMES]))
    note = f"Parsed{languages and ' as ' + languages} by the model {', '.join(titles)}."
    write_conll(conllu := io.StringIO(), sentences)
    return _shown(sentences, conllu.getvalue(), note, warnings + total.warnings())


def _shown(sentences: list[Sentence], conllu: str, made: str, warnings: list[str]) -> Shown:
    drawn = list(page.within(map(Compared, sentences), _DRAWN_WORDS, left_out := list[str]()))
    write_as(csv := io.StringIO(), sentences, "csv")
    return {
        "result": conllu,
        "csv": csv.getvalue(),
        "figures": "".join(page.figures(drawn)),
        "drawn": "".join(
            standing_alone(s).to_conll() for s in with_documents(c.sentence for c in drawn)
        ),
        "made": made,
        "warnings": [
            *warnings,
            *(f"{note} A query searches those, and the downloads have all." for note in left_out),
        ],
    }


def found(request: str, conllu: str) -> Shown:
    """The sentences that match, marked, each with its place among all."""
    parsed, sentences = parse_request(request), list(with_documents(_given(conllu)))
    matches = islice(matches_in(parsed, sentences), _DRAWN_WORDS)
    by_line = {line: list(own) for line, own in groupby(matches, lambda match: match.sentence.line)}
    places = [place for place, sentence in enumerate(sentences) if sentence.line in by_line]
    figures = (
        marked(own[0].sentence, ((m.ids, m.arcs) for m in own))._replace(number=place + 1)
        for place, own in zip(places, by_line.values(), strict=True)
    )
    return {
        "figures": "".join(page.figures(figures)),
        "places": places,
        "count": sum(map(len, by_line.values())),
        "warnings": [mention.warning for mention in unseen(mentions_of(parsed), "\n" + conllu)],
    }
