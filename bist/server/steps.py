"""What a worker process does with a batch of chunks: the tokenizer, the tagger and the parser."""

from collections.abc import Sequence
from itertools import chain, islice

from bist.core.errors import BistError
from bist.morphology.columns import clear_predicted
from bist.parsing.items import Unreadable
from bist.parsing.pipeline import ItemText, analyse_window, split_window, write_window
from bist.parsing.stages import opened
from bist.parsing.summary import Summary
from bist.parsing.windows import Window
from bist.server.formats import SOURCE, Answer, Chunk, formatted, note_spacing


def answer(batch: Sequence[Chunk]) -> list[Answer]:
    """The chunks have the same options and steps. A fault fails them all."""
    task = batch[0].task
    items = [item for chunk in batch for item in chunk.window.items]
    window = Window(
        items, [choice for chunk in batch for choice in chunk.window.choices], SOURCE, is_first=True
    )
    if task.is_for_page:
        return [Answer(*write_window(task.options, True, window))]
    by_item = []
    for found, (model, _) in zip(split_window(task.options, window), window.choices, strict=True):
        if isinstance(found, Unreadable):
            raise BistError(found.error.cause + "; for plain text, add the parameter tokenizer")
        if task.tagger and model:  # a tagger overwrites what is given
            for sentence in found:
                clear_predicted(sentence, opened(model).model.settings)
        by_item.append(found)
    rest = iter(by_item)
    by_chunk = [list(islice(rest, len(chunk.window.items))) for chunk in batch]
    summary = Summary()
    if task.tagger or task.parser:
        summary = analyse_window(task.options, window, list(by_item), task.tagger, task.parser)
    answers = []
    for chunk, own in zip(batch, by_chunk, strict=True):
        if chunk.task.input == "text":
            note_spacing(chunk, list(chain.from_iterable(own)))
        texts = [ItemText(s.provenance, formatted(chunk.task, s)) for found in own for s in found]
        answers.append(Answer(texts, summary))
    return answers
