"""Beyond the paper: pseudo-projective parsing, in the Head scheme of Nivre and Nilsson (2005).

A crossing arc is lifted to an ancestor, and its label records the label of its real head.
"""

from bist.core.trees import NO_LABEL, Tree, nonprojective_words

_SEPARATOR = "\t"  # no label can hold it


def lift(tree: Tree) -> Tree:
    """A projective tree from which `lower` can usually restore this one."""
    heads, labels = list(tree.heads), list(tree.labels)
    while words := nonprojective_words(heads):
        word = min(words, key=lambda word: abs(word - heads[word - 1])) - 1
        both = tree.labels[word], tree.labels[tree.heads[word] - 1]
        labels[word] = _SEPARATOR.join(both) if all(both) else NO_LABEL
        heads[word] = heads[heads[word] - 1]
    return Tree(heads, labels)


def lower(tree: Tree) -> Tree:
    """Give each lifted word the nearest descendant of its head that has the recorded label."""
    lifted = [word for word, label in enumerate(tree.labels, 1) if _SEPARATOR in label]
    if not lifted:
        return tree
    heads = list(tree.heads)
    labels = [label.partition(_SEPARATOR)[0] for label in tree.labels]
    for word in lifted:
        wanted = tree.labels[word - 1].partition(_SEPARATOR)[2]
        level = {heads[word - 1]}
        # Breadth first, and never into the word's own subtree, so that no cycle can arise.
        while level := {w for w, head in enumerate(heads, 1) if head in level and w != word}:
            if found := [(abs(w - word), w) for w in level if labels[w - 1] == wanted]:
                heads[word - 1] = min(found)[1]
                break
    return Tree(heads, labels)
