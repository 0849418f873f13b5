"""Checks of the annotation that comes with a sentence: tags to read, and arcs to keep or learn."""

from collections.abc import Sequence

from bist.core.errors import quote
from bist.core.sentence import TAG_COLUMNS, Sentence
from bist.core.trees import NO_HEAD, NO_LABEL, Tree, projective_conflict
from bist.core.vocab import Vocabulary
from bist.core.word import EMPTY


def given_labels(sentence: Sentence) -> list[str]:
    return [NO_LABEL if label == EMPTY else label for label in sentence.labels]


def arcs_to_keep(sentence: Sentence, vocabulary: Vocabulary, projective: bool) -> Tree:
    """Return the sentence's partial tree. Raise an error if the model cannot complete it.

    A word without a head is attached to ROOT if its label occurs only on roots.
    """
    heads = sentence.tree(partial=True)
    labels = given_labels(sentence)
    for index, label in enumerate(labels):
        seen_on_roots = label in vocabulary.root_labels
        seen_on_words = label in vocabulary.word_labels
        if seen_on_roots and not seen_on_words:
            if heads[index] not in (0, NO_HEAD):
                raise sentence.error(f"{quote(label)} is a root's label, but HEAD is not 0", index)
            heads[index] = 0
        elif seen_on_words and not seen_on_roots and heads[index] == 0:
            raise sentence.error(f"HEAD is 0, but {quote(label)} is no root's label", index)
    if vocabulary.single_root:
        _check_single_root(sentence, heads)
    if projective:
        _check_projective(sentence, heads)
    return Tree(heads, labels)


def _check_single_root(sentence: Sentence, heads: list[int]) -> None:
    roots = [index for index, head in enumerate(heads) if head == 0]
    if len(roots) > 1:
        cause = f"a second root, beside {quote(sentence.forms[roots[0]])}; the model allows one"
        raise sentence.error(cause, roots[1])


def _check_projective(sentence: Sentence, heads: list[int]) -> None:
    conflict = projective_conflict(heads)
    if conflict:
        first, second = sorted(conflict)
        cause = f"the arcs given for words {first} and {second} cross, and the model is projective"
        raise sentence.error(cause, second - 1)


def require_tags(sentences: Sequence[Sentence], tags: str) -> None:
    """Raise an error if a model reads the column named `tags`, and it is empty in all sentences."""
    column = TAG_COLUMNS.get(tags)
    with_words = [sentence for sentence in sentences if sentence]
    if column is None or not with_words:
        return
    if all(set(sentence.column(column)) == {EMPTY} for sentence in with_words):
        raise with_words[0].error(
            f"the model needs tags, but {tags.upper()} (column {column + 1}) is empty",
            advice="tag the input, or use a model trained with --tags none or --preset modern",
        )
