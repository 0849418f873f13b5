"""Running spaCy and UDPipe 1: python -m benchmarks.peers FUNCTION ARGUMENT...

Each function returns its seconds without start-up, reading and writing. The command prints them.
"""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bist

_UDPIPE_METHOD = "morphodita_parsito"


def spacy_parse(model: str, source: str) -> float:
    """Run spaCy's parser alone on the words of a CoNLL-U file."""
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load(model, exclude=["tagger", "senter", "attribute_ruler", "lemmatizer", "ner"])
    sentences = [sentence.forms for sentence in bist.read_conll(source)]
    started = time.perf_counter()
    for _ in nlp.pipe(Doc(nlp.vocab, words=words) for words in sentences):
        pass
    return time.perf_counter() - started


def spacy_pipeline(model: str, source: str) -> float:
    """Run all of spaCy but named entities on running text, a paragraph at a time."""
    import spacy

    nlp = spacy.load(model, exclude=["ner"])
    text = Path(source).read_text("utf-8")
    started = time.perf_counter()
    for _ in nlp.pipe(text.split("\n\n")):
        pass
    return time.perf_counter() - started


def udpipe_parse(model: str, source: str, output: str, options: str) -> float:
    """Run UDPipe's parser alone on a CoNLL-U file."""
    from ufal import udpipe

    parser = udpipe.Model.load(model)
    writer = udpipe.OutputFormat.newConlluOutputFormat()
    seconds = 0.0
    with open(output, "w", encoding="utf-8") as stream:
        for sentence in _read_for_udpipe(source):
            started = time.perf_counter()
            parser.parse(sentence, options)
            seconds += time.perf_counter() - started
            stream.write(writer.writeSentence(sentence))
    return seconds


def udpipe_pipeline(model: str, source: str, output: str) -> float:
    """Run UDPipe from running text to all columns, with its default options."""
    from ufal import udpipe

    loaded_model = udpipe.Model.load(model)
    text = Path(source).read_text("utf-8")
    started = time.perf_counter()
    parse = udpipe.Pipeline(loaded_model, "tokenize", "", "", "conllu").process(text)
    seconds = time.perf_counter() - started
    Path(output).write_text(parse, "utf-8")
    return seconds


def udpipe_train_all(
    train: str, dev: str, model: str, tokeniser: str = "", tagger: str = "", parser: str = ""
) -> float:
    """Train UDPipe's whole pipeline. The last three arguments are its components' options."""
    from ufal import udpipe

    train_sentences = udpipe.Sentences(list(_read_for_udpipe(train)))
    dev_sentences = udpipe.Sentences(list(_read_for_udpipe(dev)))
    started = time.perf_counter()
    trained = udpipe.Trainer.train(
        _UDPIPE_METHOD, train_sentences, dev_sentences, tokeniser, tagger, parser
    )
    Path(model).write_bytes(trained)
    return time.perf_counter() - started


def udpipe_train(source: str, model: str, iterations: str) -> float:
    """Train UDPipe's parser alone, on the inputs that ours has: forms and XPOS."""
    from ufal import udpipe

    sentences = udpipe.Sentences()
    for sentence in _read_for_udpipe(source):  # a list of them would add to its peak memory
        sentences.append(sentence)
    no_dev = udpipe.Sentences()
    options = f"iterations={iterations};embedding_upostag=0;embedding_feats=0;embedding_xpostag=20"
    started = time.perf_counter()
    trained = udpipe.Trainer.train(_UDPIPE_METHOD, sentences, no_dev, "none", "none", options)
    Path(model).write_bytes(trained)
    return time.perf_counter() - started


def _read_for_udpipe(source: str) -> Iterator[Any]:
    from ufal import udpipe

    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(Path(source).read_text("utf-8"))
    sentence = udpipe.Sentence()
    while reader.nextSentence(sentence):
        yield sentence
        sentence = udpipe.Sentence()


_FUNCTIONS: dict[str, Callable[..., float]] = {
    "spacy_parse": spacy_parse,
    "spacy_pipeline": spacy_pipeline,
    "udpipe_parse": udpipe_parse,
    "udpipe_pipeline": udpipe_pipeline,
    "udpipe_train": udpipe_train,
    "udpipe_train_all": udpipe_train_all,
}

if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    print(_FUNCTIONS[name](*arguments))
