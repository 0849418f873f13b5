"""`bist query` against Udapi, and how often it is right: python -m benchmarks.querying GOLD"""

import sys
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import bist
from benchmarks.measure import (
    hardware,
    measure,
    print_table,
    python,
    repeat_treebank,
    running_text,
)

_WORDS, _ROUNDS = 1_000_000, 3
_PAIRS = "pattern { V -[obj]-> O }"
_QUESTIONS = {
    "Passives with an agent": "pattern { V -[aux:pass]-> A; V -[obl:agent]-> X }",
    "Verbs and objects": _PAIRS,
    "Nouns and adjectives": "pattern { N -[amod]-> A }",
    "Verbs with a particle": "pattern { V -[compound:prt]-> P }",
    "Two objects": "pattern { V -[iobj]-> I; V -[obj]-> O }",
}
_UDAPI = """
import sys, collections, udapi, udapi.block.read.conllu as read
reader, pairs = read.Conllu(files=sys.argv[1], bundles_per_doc=1000), collections.Counter()
while not reader.finished:
    reader.apply_on_document(document := udapi.Document())
    pairs.update((n.parent.lemma, n.lemma) for n in document.nodes if n.deprel == "obj")
print(pairs.most_common())"""


def _found(request: str, parse: object) -> Counter[object]:
    """A match is known by its stretch of text, and by the forms and lemmas of its words."""
    return Counter(
        tuple((word.form, word.lemma.lower()) for word in match.words.values())
        + tuple(match.context()[1].split())
        for match in bist.query(request, parse)
    )


def main(gold: str) -> None:
    with TemporaryDirectory() as scratch:
        words = repeat_treebank(Path(gold), corpus := Path(scratch, "corpus.conllu"), _WORDS)
        commands = {
            "Udapi": [sys.executable, "-c", _UDAPI, str(corpus)],
            "Pairs": python("bist", "query", _PAIRS, corpus, "--count", "V.lemma", "O.lemma"),
            "A rare lemma": python("bist", "query", 'pattern { X [lemma="dog"] }', corpus),
            "Start-up": python("bist", "query", _PAIRS, "/dev/null"),
        }
        runs = [{name: measure(own) for name, own in commands.items()} for _ in range(_ROUNDS)]
    print(f"{hardware()}; {words:,} words")
    seconds = {name: median(run[name].seconds for run in runs) for name in commands}
    rows = ([n, f"{seconds[n]:.2f}", f"{runs[0][n].peak_mb:.0f}"] for n in commands)
    print_table(["Command", "Seconds", "Peak MB"], rows)

    parse, table = bist.load("en").parse_text(running_text(gold)), []
    for question, request in _QUESTIONS.items():
        right, found = _found(request, gold), _found(request, parse)
        shares = ((right & found).total() / side.total() for side in (found, right))
        table.append([question, str(right.total()), *(f"{share:.0%}" for share in shares)])
    print_table(["Question", "In the gold trees", "Precision", "Recall"], table)


if __name__ == "__main__":
    main(*sys.argv[1:])
