"""A contextual model against its transformer alone: python -m benchmarks.contextual GOLD MODEL"""

import io
import sys
import time
from collections.abc import Callable
from itertools import islice
from statistics import median

import bist
from benchmarks.measure import hardware, print_table
from bist.contextual.transformer import Transformer
from bist.core.example import Example
from bist.parsing.models import model_path, read_model

_SENTENCES, _ROUNDS = 500, 3


def main(gold: str, model: str) -> None:
    stored, parser = read_model(model_path(model)), bist.load(model)
    transformer = Transformer.of(stored, None)
    sentences = list(islice(bist.read_conll(gold), _SENTENCES))
    examples = [Example.of(sentence, stored.shape) for sentence in sentences]
    text, words = "\n".join(sentence.text for sentence in sentences), sum(map(len, sentences))
    cases: dict[str, Callable[[], object]] = {
        "The transformer alone": lambda: transformer.vectors(examples),
        "From text to all columns": lambda: parser.parse_file(
            io.StringIO(text), io.StringIO(), input_format="text"
        ),
    }
    speeds: dict[str, list[float]] = {name: [] for name in cases}
    for name, case in [*cases.items()] * _ROUNDS:
        started = time.perf_counter()
        case()
        speeds[name].append(words / (time.perf_counter() - started))
    print(hardware())
    print_table(["Case", "Words/s"], ([name, f"{median(speeds[name]):,.0f}"] for name in cases))


if __name__ == "__main__":
    main(*sys.argv[1:])
