"""Where a treebank puts a verb's particle into its lemma, as Dutch op_bellen for "belt ... op"."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from bist.core.edits import lower
from bist.core.trees import Tree
from bist.morphology.paradigms import NO_LEMMA, Morphology, WordForms

_LABEL = "compound:prt"
_FEWEST = 10  # verbs whose lemma has a particle that their form lacks
_SHORTEST = 4  # letters of a verb; uiten is no uit_en
_OFTEN, _MOSTLY = 3, 0.75  # verbs that a beginning is marked in, and their share of all with it


def has_particles_in_lemmas(known: Morphology, joiner: str) -> bool:
    edits = known.words.get("VERB", WordForms()).edits
    rules = (known.edits[edit] for edit in edits if edit != NO_LEMMA)
    return sum(not r.old_prefix and r.new_prefix.endswith(joiner) for r in rules) >= _FEWEST


class Particles:
    def __init__(self, known: Morphology, joiner: str, is_verb: Callable[[str], bool]) -> None:
        self._joiner = joiner
        verbs, self._is_verb = known.words["VERB"].lemmas, is_verb
        marked = Counter(verb.partition(self._joiner)[0] for verb in verbs if self._joiner in verb)
        self._verbs = frozenset(verbs)
        self._separable = [
            start
            for start, count in marked.most_common()
            if count >= _OFTEN and count >= _MOSTLY * sum(v.startswith(start) for v in verbs)
        ]

    def __call__(
        self, forms: Sequence[str], upos: Sequence[str], lemmas: Sequence[str], tree: Tree
    ) -> Iterator[str]:
        """A sentence's lemmas. Its tree gives a verb its particle, whichever the treebank had."""
        arcs = zip(forms, *tree, strict=True)
        particles = {head: lower(form) for form, head, label in arcs if label == _LABEL}
        for number, (form, tag, lemma) in enumerate(zip(forms, upos, lemmas, strict=True), 1):
            start, mark, _ = lower(lemma).partition(self._joiner)
            if tag != "VERB" or not start.isalpha() or (mark and lower(form).startswith(start)):
                yield lemma
            elif number in particles:
                yield particles[number] + self._joiner + lemma.rpartition(self._joiner)[2]
            else:
                yield self._marked(lemma.rpartition(self._joiner)[2])

    def _marked(self, lemma: str) -> str:
        """A rule or a lexicon gives opbellen, which must count as op_bellen."""
        for start in self._separable if lemma not in self._verbs else ():
            verb = lemma.removeprefix(start)
            if len(lemma) > len(verb) >= _SHORTEST and self._is_verb(verb):
                return start + self._joiner + verb
        return lemma
