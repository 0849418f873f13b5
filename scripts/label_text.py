"""Label raw text with a contextual parser, as --silver data. It resumes if interrupted.

The text is dealt into parts, each a sample of every source. Several copies of this script can
share the work, each with its own --parts. Until the teacher is trained, --ahead computes the
transformer's vectors, which are nearly all of the cost.
"""

import argparse
import zlib
from collections.abc import Iterator
from pathlib import Path

import bist
from bist.analysis.analyser import Analyser
from bist.analysis.splitter import Splitter
from bist.contextual.cache import with_cached_context
from bist.contextual.transformer import Transformer
from bist.core.vocab import Example
from bist.formats.files import read_line_chunks
from bist.formats.modelfile import read_model
from bist.formats.text import Passage, sentence_of
from bist.nn import backend
from bist.nn.network import Network
from bist.nn.splitter import SplitterNetwork

PARTS = 64
_FEWEST_WORDS, _MOST_WORDS = 2, 60


def _paragraphs(sources: list[Path], part: int) -> list[str]:
    lines = (line for path in sources for some in read_line_chunks(path, "utf-8") for line in some)
    return [line for line in lines if line and zlib.crc32(line.encode()) % PARTS == part]


def _sentences(splitter: Splitter, paragraphs: list[str]) -> Iterator[bist.Sentence]:
    for sentences in splitter(paragraphs):
        for tokens in sentences:
            if _FEWEST_WORDS <= len(tokens) <= _MOST_WORDS:
                yield sentence_of(tokens, Passage(""), "", [], None, offsets=False)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    add = arguments.add_argument
    add("sources", nargs="+", type=Path, help="text with a paragraph on each line")
    add("--splitter", required=True, metavar="MODEL")
    add("--teacher", required=True, metavar="MODEL")
    add("--outdir", required=True, type=Path)
    add("--parts", required=True, nargs="+", type=int, help=f"from 0 to {PARTS - 1}")
    add("--ahead", action="store_true", help="only fill the cache of vectors")
    given = arguments.parse_args()

    backend.start()
    stored, teacher = read_model(given.splitter), read_model(given.teacher).for_parsing()
    if not teacher.transformer:
        raise SystemExit("the teacher must be a contextual model")
    splitter = Splitter(stored.vocabulary, SplitterNetwork(stored))
    transformer = Transformer.of(teacher.transformer, None)
    analyser = Analyser(teacher, Network(teacher))
    given.outdir.mkdir(parents=True, exist_ok=True)
    for part in given.parts:
        words, labels = (given.outdir / f"{name}-{part:02}.conllu" for name in ("words", "silver"))
        if labels.exists():
            continue
        if not words.exists():
            bist.write_conll(words, _sentences(splitter, _paragraphs(given.sources, part)))
        sentences = list(bist.read_conll(words))
        examples = [Example.of(sentence, teacher.settings) for sentence in sentences]
        examples = with_cached_context(transformer, examples)
        if not given.ahead:
            for sentence, analysis in zip(sentences, analyser(examples), strict=True):
                analysis.write(sentence)
            bist.write_conll(labels, sentences)
        print(f"part {part}: {sum(map(len, sentences)):,} words", flush=True)


if __name__ == "__main__":
    main()
