"""The splitters' word lists: python scripts/word_lists.py OUTDIR CODE...

Abbreviations come from spaCy's tokenisers (MIT), Chinese words from jieba (MIT) and, in traditional
script, through OpenCC (Apache-2.0), and Thai words from PyThaiNLP (CC0):

    pip install spacy jieba opencc-python-reimplemented pythainlp
"""

import re
import sys
from importlib import import_module
from pathlib import Path

_CHINESE_WORDS = 100_000  # the commonest
# In characters.
_CHINESE_LENGTHS = 2, 3, 4
_MAX_THAI_LENGTH = 12

_ABBREVIATION = re.compile(r"[^\W\d_]+\.")  # letters and a full stop


def _chinese_words() -> list[str]:
    """Return the commonest words, in simplified and in traditional script."""
    import jieba
    import opencc

    counts_and_words = []
    for line in jieba.dt.get_dict_file():
        word, count, _ = line.decode().split()
        if len(word) in _CHINESE_LENGTHS:
            counts_and_words.append((int(count), word))
    simplified = [word for _, word in sorted(counts_and_words)[-_CHINESE_WORDS:]]
    to_traditional = opencc.OpenCC("s2t")
    return simplified + [to_traditional.convert(word) for word in simplified]


def _thai_words() -> list[str]:
    from pythainlp.corpus import thai_words

    return [word for word in thai_words() if " " not in word and len(word) <= _MAX_THAI_LENGTH]


def _abbreviations(code: str) -> list[str]:
    """Return spaCy's abbreviations, with one such as "z.B." cut into "z." and "B.".

    spaCy adds the letters "a." to "z." to the list of every language.
    """
    try:
        forms = import_module(f"spacy.lang.{code}.tokenizer_exceptions").TOKENIZER_EXCEPTIONS
    except ImportError:
        return []
    abbreviations = []
    for form in forms:
        if form.endswith("."):
            abbreviations += _ABBREVIATION.findall(form)
    return abbreviations


def main(outdir: str, *codes: str) -> None:
    Path(outdir).mkdir(parents=True, exist_ok=True)
    for code in codes:
        if code == "zh":
            words = _chinese_words()
        elif code == "th":
            words = _thai_words()
        else:
            words = _abbreviations(code)
        if words:
            lines = "".join(f"{word}\n" for word in sorted(set(words)))
            Path(outdir, f"{code}_words-all.txt").write_text(lines, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
