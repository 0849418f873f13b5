"""The speed of `bist query` against Udapi, and how often its matches in a parse are right.

python -m benchmarks.querying GOLD
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import bist
from benchmarks.measure import (
    hardware,
    measure_interleaved,
    median_seconds,
    peak_mb,
    print_table,
    python,
    repeat_treebank,
    running_text,
)

_CORPUS_WORDS = 1_000_000
_ROUNDS = 3
_VERB_OBJECT = "pattern { V -[obj]-> O }"
_REQUESTS = {
    "Passives with an agent": "pattern { V -[aux:pass]-> A; V -[obl:agent]-> X }",
    "Verbs and objects": _VERB_OBJECT,
    "Nouns and adjectives": "pattern { N -[amod]-> A }",
    "Verbs with a particle": "pattern { V -[compound:prt]-> P }",
    "Two objects": "pattern { V -[iobj]-> I; V -[obj]-> O }",
}
_VERB_OBJECT_IN_UDAPI = """
import sys
from collections import Counter

import udapi
from udapi.block.read.conllu import Conllu

reader = Conllu(files=sys.argv[1], bundles_per_doc=1000)
pairs = Counter()
while not reader.finished:
    document = udapi.Document()
    reader.apply_on_document(document)
    pairs.update((node.parent.lemma, node.lemma) for node in document.nodes if node.deprel == "obj")
print(pairs.most_common())
"""


def _print_speed(gold: str) -> None:
    with TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus.conllu")
        words = repeat_treebank(Path(gold), corpus, _CORPUS_WORDS)
        commands = {
            "Udapi": [sys.executable, "-c", _VERB_OBJECT_IN_UDAPI, str(corpus)],
            "Pairs": python("bist", "query", _VERB_OBJECT, corpus, "--count", "V.lemma", "O.lemma"),
            "A rare lemma": python("bist", "query", 'pattern { X [lemma="dog"] }', corpus),
            "Start-up": python("bist", "query", _VERB_OBJECT, "/dev/null"),
        }
        runs_by_command = measure_interleaved(commands, _ROUNDS)
    rows = [
        [name, f"{median_seconds(runs):.2f}", f"{peak_mb(runs):.0f}"]
        for name, runs in runs_by_command.items()
    ]
    print(f"{hardware()}; {words:,} words")
    print_table(["Command", "Seconds", "Peak MB"], rows)


def _count_matches(request: str, treebank: object) -> Counter[object]:
    """Identify a match by its words' forms and lemmas, and by the text that it spans.

    Positions would not do, since a parse of text may be split otherwise than the gold trees.
    """
    matches: Counter[object] = Counter()
    for match in bist.query(request, treebank):
        words = tuple((word.form, word.lemma.lower()) for word in match.words.values())
        _, spanned_text, _ = match.context()
        matches[words, tuple(spanned_text.split())] += 1
    return matches


def _print_accuracy(gold: str) -> None:
    parse = bist.load("en").parse_text(running_text(gold))
    rows = []
    for question, request in _REQUESTS.items():
        in_gold = _count_matches(request, gold)
        in_parse = _count_matches(request, parse)
        in_both = in_gold & in_parse
        precision = in_both.total() / in_parse.total()
        recall = in_both.total() / in_gold.total()
        rows.append([question, str(in_gold.total()), f"{precision:.0%}", f"{recall:.0%}"])
    print_table(["Question", "In the gold trees", "Precision", "Recall"], rows)


def main(gold: str) -> None:
    _print_speed(gold)
    _print_accuracy(gold)


if __name__ == "__main__":
    main(*sys.argv[1:])
