"""The other parsers and the machine's limit, each run as a process of its own.

Each prints one number. A peer's seconds leave out its start-up, reading and writing.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import bist


def sgemm_rate() -> float:
    """Floating-point operations a second."""
    matrix = np.ones((1024, 1024), np.float32)
    seconds = []
    for _ in range(30):
        started = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - started)
    return float(2 * 1024**3 / np.median(seconds))


def spacy_parse(model: str, source: str) -> float:
    import spacy
    from spacy.tokens import Doc

    others = ["tagger", "senter", "attribute_ruler", "lemmatizer", "ner"]
    nlp = spacy.load(model, exclude=others)
    sentences = [sentence.forms for sentence in bist.read_conll(source)]
    started = time.perf_counter()
    for _ in nlp.pipe(Doc(nlp.vocab, words=words) for words in sentences):
        pass
    return time.perf_counter() - started


def _udpipe_sentences(source: str) -> Any:
    from ufal import udpipe

    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(Path(source).read_text("utf-8"))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        yield sentence


def udpipe_parse(model: str, source: str, output: str, options: str) -> float:
    from ufal import udpipe

    parser, writer = udpipe.Model.load(model), udpipe.OutputFormat.newConlluOutputFormat()
    seconds = 0.0
    with open(output, "w", encoding="utf-8") as stream:
        for sentence in _udpipe_sentences(source):
            started = time.perf_counter()
            parser.parse(sentence, options)
            seconds += time.perf_counter() - started
            stream.write(writer.writeSentence(sentence))
    return seconds


def udpipe_train(source: str, model: str, iterations: str) -> float:
    """Its parser alone, reading what ours reads: forms and XPOS."""
    from ufal import udpipe

    sentences = udpipe.Sentences()
    for sentence in _udpipe_sentences(source):
        sentences.append(sentence)
    options = f"iterations={iterations};embedding_upostag=0;embedding_feats=0;embedding_xpostag=20"
    started = time.perf_counter()
    trained = udpipe.Trainer.train(
        "morphodita_parsito", sentences, udpipe.Sentences(), "none", "none", options
    )
    Path(model).write_bytes(trained)
    return time.perf_counter() - started


if __name__ == "__main__":
    functions: list[Callable[..., float]] = [sgemm_rate, spacy_parse, udpipe_parse, udpipe_train]
    print({function.__name__: function for function in functions}[sys.argv[1]](*sys.argv[2:]))
