"""What a sentence brings with it: tags for the model to read, and arcs to keep or to learn."""

from collections.abc import Sequence

from bist.core.errors import quote
from bist.core.sentence import TAG_COLUMNS, Sentence
from bist.core.trees import NO_HEAD, NO_LABEL, Tree, projective_conflict
from bist.core.vocab import Vocabulary
from bist.core.word import EMPTY


def given_labels(sentence: Sentence) -> list[str]:
    return [NO_LABEL if label == EMPTY else label for label in sentence.labels]


def arcs_to_keep(sentence: Sentence, vocabulary: Vocabulary, projective: bool) -> Tree:
    """The given heads and labels. An error if the model can make no tree that has them."""
    heads, labels = sentence.tree(partial=True), given_labels(sentence)
    for index, label in enumerate(labels):
        is_roots = label in vocabulary.root_labels and label not in vocabulary.word_labels
        if is_roots and heads[index] == NO_HEAD:
            heads[index] = 0
        if is_roots and heads[index]:
            raise sentence.error(f"{quote(label)} is a root's label, but HEAD is not 0", index)
        if (
            not heads[index]
            and label in vocabulary.word_labels
            and label not in vocabulary.root_labels
        ):
            raise sentence.error(f"HEAD is 0, but {quote(label)} is no root's label", index)
    roots = [index for index, head in enumerate(heads) if head == 0]
    if len(roots) > 1 and vocabulary.single_root:
        cause = f"a second root, beside {quote(sentence.forms[roots[0]])}; the model allows one"
        raise sentence.error(cause, roots[1])
    if projective and (words := projective_conflict(heads)):
        cause = "the arcs given for words {} and {} cross, and the model is projective"
        raise sentence.error(cause.format(*sorted(words)), max(words) - 1)
    return Tree(heads, labels)


def require_tags(sentences: Sequence[Sentence], tags: str) -> None:
    """Refuse sentences of which none has anything in the tag column that a model reads."""
    sentences = list(filter(None, sentences))
    column = TAG_COLUMNS.get(tags)
    if column and sentences and all(set(s.column(column)) == {EMPTY} for s in sentences):
        raise sentences[0].error(
            f"the model needs tags, but {tags.upper()} (column {column + 1}) is empty",
            advice="tag the input, or use a model trained with --tags none or --preset modern",
        )
