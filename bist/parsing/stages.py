"""An open model's stages: split, tag and parse. A process opens each model once."""

import os
import re
import threading
from collections import deque
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from bist.analysis.engine import Engine, SplitterEngine
from bist.analysis.given import arcs_to_keep
from bist.contextual.record import TransformerRecord
from bist.core.example import Example
from bist.core.sentence import COLUMNS, DEPS, FORM, LEMMA, MISC, UPOS, Sentence, check_length
from bist.core.word import CONFIDENCE, EMPTY, is_empty, with_misc
from bist.formats.stored import StoredModel, malformed_model_errors
from bist.formats.text import given_tokens
from bist.languages.identifier import Identifier
from bist.languages.model_languages import UNKNOWN_LANGUAGE, languages_of, stated_language
from bist.morphology.columns import clear_predicted, predicted
from bist.parsing.analyser import Analyser
from bist.parsing.models import ModelSource, Runtime
from bist.parsing.options import Options
from bist.splitting import spacy_rules
from bist.splitting.markup import annotate_markup, split_around_markup, without_markup
from bist.splitting.splitter import Split, Splitter

_KEPT_OPEN = 12  # of the models that nothing else holds
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+\t")


class Prepared(NamedTuple):
    """A sentence that is checked, and what the network reads of it."""

    sentence: Sentence
    example: Example
    read: Sequence[int] = ()  # the places of the words in `example`, unless it has all
    settled: Container[int] = ()  # the columns in which an empty cell beside a UPOS is an answer


class Stages:
    def __init__(self, model: StoredModel, runtime: Runtime) -> None:
        network, splitter = _engines(runtime)
        add_context = None
        if model.has(TransformerRecord):
            from bist.contextual.transformer import Transformer

            add_context = Transformer.of(model, runtime.contextual, runtime.device).with_context
        with malformed_model_errors(model.source):
            self.languages = languages_of(model)
            self._identify = Identifier(model) if self.languages[1:] else None
            self._analyser = Analyser(model, network(model), add_context)
            has_splitter = model.settings.get("splitter")
            self.splitter = (
                Splitter(model, splitter(model), self._identify) if has_splitter else None
            )
        self.model, self._columns = replace(model, arrays={}), predicted(model.settings)

    def split(self, texts: list[str], options: Options) -> list[list[Split]]:
        """The sentences of each text."""
        language = options.language or "".join(self.languages[:1])
        is_running = options.text_format == "text"
        if options.text_format == "tokens":
            own = "" if self._identify else language
            return [
                [Split(tokens, own)] if (tokens := given_tokens(text)) else [] for text in texts
            ]

        def split(texts: list[str]) -> list[list[Split]]:
            if self.splitter:
                return self.splitter(texts, is_running, options.language)
            found = (spacy_rules.split(text, language or "en", is_running) for text in texts)
            own = "" if self._identify else language
            return [[Split(tokens, own) for tokens in sentences if tokens] for sentences in found]

        return split_around_markup(texts, split, is_running)

    def prepare(self, sentence: Sentence, options: Options, used: Container[int] = ()) -> Prepared:
        """This raises all that can be wrong with one sentence. `used` are the input's columns."""
        model, agree = self.model, self.model.settings.get("agreement")
        check_length(sentence, options.max_words)
        needed = ["HEAD", "DEPREL", "MISC"] if options.confidence else ["HEAD", "DEPREL"]
        if sentence.layout and (
            missing := [name for name in needed if name not in sentence.layout]
        ):
            raise sentence.error(f"global.columns must name {' and '.join(missing)}, for the parse")
        example = Example.of(sentence, model.shape)._replace(
            language=self._language(sentence, options)
        )
        if sentence.provenance:  # of text, so nothing is given
            return Prepared(sentence, *without_markup(example))
        if options.keep_arcs:
            kept = arcs_to_keep(sentence, model.vocabulary, not model.shape.nonprojective)
            example = example._replace(heads=kept.heads, labels=kept.labels)
        if options.retag:
            clear_predicted(sentence, model.settings)
            _drop_graph(sentence)
        for row in sentence.rows:
            if len(row) > MISC and CONFIDENCE in row[MISC]:  # it was of another parse
                row[MISC] = with_misc(row[MISC], CONFIDENCE, None)
        if agree and any(row[UPOS] != EMPTY for row in sentence.rows):
            example = example._replace(cells={c.name: c.read(sentence) for c in self._columns})
        # Without agreement, a cell might not fit the given tag.
        return Prepared(sentence, example, settled=used if agree else range(len(COLUMNS)))

    def _language(self, sentence: Sentence, options: Options) -> str:
        """That of the options, of the sentence's own comment, or else of its words."""
        if not self._identify:
            return "".join(self.languages)
        stated = sentence.comment("lang")
        language = options.language or (None if options.retag else stated)
        language = language or self._identify([[token.form for token in sentence.tokens()]])[0]
        if language != stated:
            sentence.set_comment("lang", language)
        return own if (own := stated_language(language)) in self.languages else UNKNOWN_LANGUAGE

    def analyse(
        self, prepared: Sequence[Prepared], options: Options, tag: bool = True, parse: bool = True
    ) -> None:
        """Tag and parse the sentences in place. The two share the network's one pass."""
        rows = (row for each in prepared for row in each.sentence.rows)
        tag = tag and any(is_empty(row[column.place]) for row in rows for column in self._columns)
        examples = [each.example for each in prepared]
        analyses = self._analyser(examples, options.confidence, tag, options.constraints)
        for (sentence, _, read, settled), analysis in zip(prepared, analyses, strict=True):
            own = [sentence.rows[place] for place in read] or sentence.rows
            analysis.write_columns(own, settled)
            if parse:
                analysis.write_tree(own)
            if read:
                annotate_markup(sentence, read, tag, parse)
        if not options.encoding.lower().startswith("utf"):
            for row in (row for each in prepared for row in each.sentence.rows):
                if (
                    row[LEMMA].encode(options.encoding, "ignore").decode(options.encoding)
                    != row[LEMMA]
                ):
                    row[LEMMA] = row[FORM]  # which the encoding is known to hold


def _drop_graph(sentence: Sentence) -> None:
    for row in sentence.rows if len(sentence.rows[0]) > DEPS else ():
        row[DEPS] = EMPTY
    sentence.other_lines[:] = [
        line for line in sentence.other_lines if not _EMPTY_NODE.match(line[1])
    ]


def _engines(
    runtime: Runtime,
) -> tuple[Callable[[StoredModel], Engine], Callable[[StoredModel], SplitterEngine]]:
    """Only the engine that is asked for is imported."""
    if runtime.engine == "dynet":
        from bist.nn import backend, network, splitter

        backend.start(runtime.gpu)
        return network.Network, splitter.SplitterNetwork
    from bist.onnx.network import OnnxNetwork, OnnxSplitter

    quantised = runtime.engine == "onnx-int8"
    return partial(OnnxNetwork, quantised=quantised), partial(OnnxSplitter, quantised=quantised)


opened_models = WeakValueDictionary[ModelSource, Stages]()
_recent = deque[Stages](maxlen=_KEPT_OPEN)
_opening = threading.RLock()


def opened(source: ModelSource) -> Stages:
    """Identical files share their weights, whatever they are called."""
    with _opening:
        if not (stages := opened_models.get(key := source._replace(name=""))):
            opened_models[key] = stages = Stages(source.read(), source.runtime)
            _recent.append(stages)
        return stages


def _unlock_in_child() -> None:
    global _opening
    _opening = threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_child)
