"""Beyond the paper: the patterns that a treebank never shows, and the words that have them.

A pattern is a pair, of one of these kinds:

    tag       a word's tag and its relation      no ADJ is `aux`
    side      a relation and its direction       `conj` points right
    parent    a word's relation and a child's    `punct` has no dependents
    siblings  the labels of two sisters          a head has one `obj`
    crossing  a relation and a way of crossing   `punct` crosses nothing

A pair is ruled out if it never occurs although chance would have it occur often. So a small
treebank rules out little. A relation is a label without its subtype.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import permutations

from bist.core.trees import NO_HEAD, Tree, nonprojective_words

_EXPECTED = 5.0  # occurrences by chance, from which the lack of a pair is no accident

Fault = tuple[int, ...]  # the words, counted from 0, of which one must change


@cache
def relation(label: str) -> str:
    return label.partition(":")[0]


def _crossings(heads: Sequence[int]) -> Iterator[tuple[str, int, int]]:
    """Each word whose arc is not projective, and each that is in its way; with the former."""
    for word in nonprojective_words(heads):
        yield "crosses", word - 1, word - 1
        start, end = sorted((word, heads[word - 1]))
        for other in range(start + 1, end):
            if not start <= heads[other - 1] <= end:
                yield "is crossed", other - 1, word - 1


def patterns_of(tree: Tree, tags: Sequence[str]) -> Iterator[str]:
    """Those of a gold tree, which may be partial, as they are stored."""
    relations, children = list(map(relation, tree.labels)), defaultdict(list)
    for word, (head, label, own, tag) in enumerate(zip(*tree, relations, tags, strict=True), 1):
        if not label:
            continue
        # An empty half counts the word itself, which gives a leaf its chance of a child.
        yield from (f"label\t{label}\t", f"parent\t{own}\t", f"crossing\t{own}\t")
        if tag:
            yield f"tag\t{tag}\t{own}"
        if head > 0:
            yield f"side\t{own}\t{'right' if head < word else 'left'}"
            children[head].append(label)
            if relations[head - 1]:
                yield f"parent\t{relations[head - 1]}\t{own}"
    for labels in children.values():
        yield from (f"siblings\t{a}\t{b}" for a, b in permutations(labels[:30], 2))
    for way, word, _ in _crossings(tree.heads) if NO_HEAD not in tree.heads else ():
        if relations[word]:
            yield f"crossing\t{relations[word]}\t{way}"


def _ruled_out(counts: Mapping[tuple[str, str], int]) -> dict[str, set[str]]:
    """For each first half, the second halves that it cannot have."""
    firsts, seconds, total = Counter[str](), Counter[str](), sum(counts.values())
    for (first, second), count in counts.items():
        firsts[first] += count
        seconds[second] += count
    return {
        first: {b for b, n in seconds.items() if count * n >= _EXPECTED * total}
        - {b for b in seconds if (first, b) in counts}
        for first, count in firsts.items()
    }


class Grammar:
    def __init__(self, patterns: Mapping[str, int]) -> None:
        kinds: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
        for pattern, count in patterns.items():
            kind, first, second = pattern.split("\t")
            kinds[kind][first, second] = count
        self.labels = {label for label, _ in kinds["label"]}
        tags, sides, parents, siblings, crossings = (
            defaultdict(set, _ruled_out(kinds[kind]))
            for kind in ("tag", "side", "parent", "siblings", "crossing")
        )
        self._tags, self._parents, self._crossings = tags, parents, crossings
        self._rules = {
            label: (
                own := relation(label),
                "left" in sides[own],
                "right" in sides[own],
                siblings[label],
            )
            for label in self.labels
        }

    def faults(self, tree: Tree, tags: Sequence[str]) -> list[Fault]:
        """This runs on every sentence that is parsed, so it is one plain loop."""
        heads, labels = tree
        if not self.labels.issuperset(labels):
            known = [label if label in self.labels else "" for label in labels]
            return [(word,) for word, label in enumerate(known) if not label] + self._faults(
                heads, known, tags
            )
        return self._faults(heads, labels, tags)

    def _faults(self, heads: list[int], labels: list[str], tags: Sequence[str]) -> list[Fault]:
        faults: list[Fault] = []
        no_rules = "", False, False, set[str]()
        rules = [self._rules.get(label, no_rules) for label in labels]
        for_tags, for_parents = self._tags, self._parents
        sisters: dict[int, list[int]] = defaultdict(list)
        for word, (own, never_left, never_right, excluded) in enumerate(rules):
            if own in for_tags.get(tags[word], ()):
                faults.append((word,))
            if head := heads[word]:
                if never_right if head <= word else never_left:
                    faults.append((word,))
                if own in for_parents[rules[head - 1][0]]:
                    faults.append((word, head - 1))
                for sister in (earlier := sisters[head]):
                    if labels[sister] in excluded:
                        faults.append((word, sister))
                earlier.append(word)
        for way, word, crossing in _crossings(heads):
            if way in self._crossings[rules[word][0]]:
                faults.append((word, crossing) if word != crossing else (word,))
        return faults
