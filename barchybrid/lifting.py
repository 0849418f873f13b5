"""Beyond the paper: pseudo-projective parsing, in the Head scheme of Nivre and Nilsson (2005).

For training, a non-projective arc is *lifted*: the word is attached to an ancestor of its head,
and its label records the label of its real head. After parsing, such arcs are *lowered* again.

Words are numbered from 1, as in CoNLL, so the head of a word is heads[word - 1].
"""

from bist.core.trees import NO_LABEL, Tree, nonprojective_words

_SEPARATOR = "\t"  # between a lifted word's label and its real head's; no label can hold a tab


def lift(tree: Tree) -> Tree:
    """Return a projective tree from which `lower` can usually restore this one."""
    heads = list(tree.heads)
    labels = list(tree.labels)
    while words := nonprojective_words(heads):
        word = min(words, key=lambda word: abs(word - heads[word - 1]))  # the shortest arc first
        head = heads[word - 1]
        heads[word - 1] = heads[head - 1]
        labels[word - 1] = _lifted_label(tree, word)
    return Tree(heads, labels)


def _lifted_label(tree: Tree, word: int) -> str:
    label = tree.labels[word - 1]
    head = tree.heads[word - 1]
    head_label = tree.labels[head - 1]
    if NO_LABEL in (label, head_label):
        return NO_LABEL
    return label + _SEPARATOR + head_label


def lower(tree: Tree) -> Tree:
    """Attach each lifted word to the nearest descendant of its head with the recorded label."""
    lifted_words = [word for word, label in enumerate(tree.labels, 1) if _SEPARATOR in label]
    if not lifted_words:
        return tree
    heads = list(tree.heads)
    labels = [label.partition(_SEPARATOR)[0] for label in tree.labels]
    for word in lifted_words:
        _, _, head_label = tree.labels[word - 1].partition(_SEPARATOR)
        heads[word - 1] = _find_real_head(heads, labels, word, head_label)
    return Tree(heads, labels)


def _find_real_head(heads: list[int], labels: list[str], word: int, head_label: str) -> int:
    """Search below the word's head, breadth first. The head stays if no word has that label."""
    level = {heads[word - 1]}
    while level:
        # The search never enters the word's own subtree, so that no cycle can arise.
        level = {child for child, head in enumerate(heads, 1) if head in level and child != word}
        candidates = [other for other in level if labels[other - 1] == head_label]
        if candidates:
            return min(candidates, key=lambda other: (abs(other - word), other))
    return heads[word - 1]
