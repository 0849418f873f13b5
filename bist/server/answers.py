"""From chunks to a request's result, in UDPipe's output formats."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice

from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.formats.conll import ConllText, with_provenance
from bist.parsing.pipeline import annotate
from bist.parsing.results import Result
from bist.parsing.tokenising import MalformedRows
from bist.parsing.windows import Window
from bist.server.chunks import SENTENCE_NUMBER, Chunk
from bist.server.protocol import Task
from bist.server.spacing import as_written, note_spacing


def answer(batch: Sequence[Chunk]) -> list[Result]:
    """Parse chunks of the same options and stages together, in a worker. An error fails them all.

    Each result has the summary of the whole batch.
    """
    task = batch[0].task
    # A first window is checked for what the stages need. Merely converting a format needs nothing.
    window = Window(is_first=task.is_for_page or bool(task.stages))
    for chunk in batch:
        window.segments.extend(chunk.window.segments)
        window.choices.extend(chunk.window.choices)
    if task.is_for_page:
        return [annotate(task.options, window)]

    try:
        result = annotate(task.options, window, only=task.stages)
    except MalformedRows as error:
        raise BistError(f"{error.cause}; for plain text, add the parameter tokenizer") from None
    by_segment = iter(result.sentences)
    answers = []
    for chunk in batch:
        sentences = list(chain.from_iterable(islice(by_segment, len(chunk.window.segments))))
        answers.append(Result(result.summary, conll=_formatted(chunk, sentences)))
    return answers


def joined_result(task: Task, answers: Iterable[Result]) -> str:
    """Join the answers to all chunks of a request, and number the sentences from 1."""
    text = "".join(with_provenance(written for answer in answers for written in answer.conll))
    numbers = count(1)
    text = re.sub(SENTENCE_NUMBER, lambda _: str(next(numbers)), text)
    # No blank line stands before the first paragraph, unless the data itself has one.
    return text if _is_exact_text(task) else text.removeprefix("\n")


def _formatted(chunk: Chunk, sentences: list[Sentence]) -> list[ConllText]:
    task = chunk.task
    if task.input == "text":
        note_spacing(chunk, sentences)
        for sentence in sentences:
            _put_placeholder_id(sentence)
    if task.output == "conllu":
        return [ConllText(sentence.to_conll(), sentence.provenance) for sentence in sentences]
    return [ConllText(_as_plain(task, sentence)) for sentence in sentences if sentence.rows]


def _put_placeholder_id(sentence: Sentence) -> None:
    for index, (_, line) in enumerate(sentence.other_lines):
        if line.startswith("# sent_id"):
            sentence.other_lines[index] = 0, f"# sent_id = {SENTENCE_NUMBER}"


def _as_plain(task: Task, sentence: Sentence) -> str:
    """The sentence in one of the formats that have no annotation."""
    if _is_exact_text(task):
        return "".join(map(as_written, sentence.tokens()))
    marks_paragraphs = task.output == "plaintext" or "paragraphs" in task.output_options
    start = "\n" if marks_paragraphs and sentence.starts_paragraph else ""
    if task.output == "plaintext":
        return start + sentence.text_of_tokens() + "\n"
    if task.output == "vertical":
        return start + "\n".join(sentence.forms) + "\n\n"
    # In the horizontal format, a space within a word becomes a no-break space.
    return start + " ".join(form.replace(" ", "\xa0") for form in sentence.forms) + "\n"


def _is_exact_text(task: Task) -> bool:
    return task.output == "plaintext" and "normalized_spaces" not in task.output_options
