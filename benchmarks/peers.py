"""The other parsers, each run as a process of its own.

Each prints its seconds, which leave out its start-up, reading and writing.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bist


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


def spacy_pipeline(model: str, source: str) -> float:
    """From running text to all that it has but entities, a paragraph at a time."""
    import spacy

    nlp, text = spacy.load(model, exclude=["ner"]), Path(source).read_text("utf-8")
    started = time.perf_counter()
    for _ in nlp.pipe(text.split("\n\n")):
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


def udpipe_pipeline(model: str, source: str, output: str) -> float:
    """From running text to all columns, with its default options."""
    from ufal import udpipe

    loaded, text = udpipe.Model.load(model), Path(source).read_text("utf-8")
    started = time.perf_counter()
    parse = udpipe.Pipeline(loaded, "tokenize", "", "", "conllu").process(text)
    seconds = time.perf_counter() - started
    Path(output).write_text(parse, "utf-8")
    return seconds


def udpipe_train_all(train: str, dev: str, model: str, *options: str) -> float:
    """Its whole pipeline. `options` are the tokeniser's, the tagger's and the parser's."""
    from ufal import udpipe

    data = [udpipe.Sentences(list(_udpipe_sentences(source))) for source in (train, dev)]
    started = time.perf_counter()
    Path(model).write_bytes(udpipe.Trainer.train("morphodita_parsito", *data, *options or [""] * 3))
    return time.perf_counter() - started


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
    functions: list[Callable[..., float]] = [
        spacy_parse,
        spacy_pipeline,
        udpipe_parse,
        udpipe_pipeline,
        udpipe_train,
        udpipe_train_all,
    ]
    print({function.__name__: function for function in functions}[sys.argv[1]](*sys.argv[2:]))
