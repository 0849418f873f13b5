"""The speed of a contextual model, against that of its transformer alone.

python -m benchmarks.contextual GOLD MODEL
"""

import sys
from io import StringIO
from itertools import islice
from statistics import median

import bist
from benchmarks.measure import hardware, print_table, seconds_of
from bist.contextual.transformer import Transformer
from bist.core.example import Example
from bist.parsing.models import read_model

_SENTENCES = 500
_ROUNDS = 3


def main(gold: str, model: str) -> None:
    stored = read_model(model)
    parser = bist.load(model)
    transformer = Transformer.of(stored, None)
    sentences = list(islice(bist.read_conll(gold), _SENTENCES))
    examples = [Example.of(sentence, stored.shape) for sentence in sentences]
    text = "\n".join(sentence.text for sentence in sentences)
    words = sum(len(sentence) for sentence in sentences)

    def parse_text() -> None:
        parser.parse_file(StringIO(text), StringIO(), input_format="text")

    transformer_speeds = []
    parser_speeds = []
    for _ in range(_ROUNDS):
        transformer_speeds.append(words / seconds_of(transformer.vectors, examples))
        parser_speeds.append(words / seconds_of(parse_text))
    rows = [
        ["The transformer alone", f"{median(transformer_speeds):,.0f}"],
        ["From text to all columns", f"{median(parser_speeds):,.0f}"],
    ]
    print(hardware())
    print_table(["Case", "Words/s"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
