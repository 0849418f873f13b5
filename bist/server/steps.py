"""What a worker process does with a batch of chunks: the tokenizer, the tagger and the parser."""

from collections.abc import Sequence
from itertools import chain, islice

from bist.analysis.columns import clear_predicted, predicted
from bist.analysis.given import require_tags
from bist.core.errors import BistError
from bist.core.sentence import DEPREL, HEAD, MISC, Sentence
from bist.core.settings import Settings
from bist.parsing.items import Unreadable, sentences_of_items
from bist.parsing.pipeline import parse_window
from bist.parsing.windows import Window
from bist.server.formats import SOURCE, Chunk, note_spacing, written
from bist.server.protocol import Task


def answer(batch: Sequence[Chunk]) -> list[str]:
    """Each chunk's text. They have one model, and the same options. A fault fails them all."""
    model, options = batch[0].task.source.open(), batch[0].task.options
    settings = model.analyser.settings
    window = Window([item for chunk in batch for item in chunk.items], SOURCE)
    by_item, by_chunk = sentences_of_items(window, model, options), []
    for chunk in batch:
        by_chunk.append(sentences := list[Sentence]())
        for found in islice(by_item, len(chunk.items)):
            if isinstance(found, Unreadable):
                cause = str(found.error).replace("--input-format text", "the parameter tokenizer")
                raise BistError(cause)
            sentences += found
        if chunk.task.input == "text":
            note_spacing(chunk, sentences)
        if chunk.task.parser or chunk.task.tagger:
            require_tags(sentences, settings.tags)

    pairs = [(chunk.task, s) for chunk, own in zip(batch, by_chunk, strict=True) for s in own]
    pairs = [(task, s) for task, s in pairs if s and (task.tagger or task.parser)]
    window = Window([_to_analyse(task, sentence, settings) for task, sentence in pairs], SOURCE)
    analysed = chain.from_iterable(parse_window(model, options, window).result)
    for (task, sentence), analysis in zip(pairs, analysed, strict=True):
        assert isinstance(analysis, Sentence)
        _take_over(task, analysis, sentence, settings)
    return [
        "".join(written(chunk.task, sentence) for sentence in sentences)
        for chunk, sentences in zip(batch, by_chunk, strict=True)
    ]


def _to_analyse(task: Task, sentence: Sentence, settings: Settings) -> Sentence:
    """A tagger overwrites what is given."""
    if len(sentence) > task.options.max_words:
        limit = task.options.max_words
        raise sentence.error(f"a sentence of {len(sentence)} words, over the limit of {limit}")
    if task.tagger:
        clear_predicted(sentence, settings)
    return sentence


def _take_over(task: Task, analysis: Sentence, sentence: Sentence, settings: Settings) -> None:
    """Only the columns of the steps that were asked for."""
    places = [column.place for column in predicted(settings)] * task.tagger
    places += [HEAD, DEPREL, *[MISC] * task.options.confidence] * task.parser
    for row, found in zip(sentence.rows, analysis.rows, strict=True):
        row += found[len(row) :]
        for place in places:
            row[place] = found[place]
    sentence.other_lines[:] = analysis.other_lines  # with its language
