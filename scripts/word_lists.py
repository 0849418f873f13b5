"""The splitters' word lists: python scripts/word_lists.py OUTDIR CODE...

Abbreviations come from spaCy's tokenisers (MIT), Chinese words from jieba (MIT) and, in traditional
script, through OpenCC (Apache-2.0), and Thai words from PyThaiNLP (CC0):

    pip install spacy jieba opencc-python-reimplemented pythainlp
"""

import re
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_CHINESE_WORDS = 100_000  # the commonest
_ABBREVIATION = re.compile(r"[^\W\d_]+\.")


def _chinese() -> list[str]:
    import jieba
    import opencc

    rows = (line.decode().split() for line in jieba.dt.get_dict_file())
    counted = sorted(((int(count), word) for word, count, _ in rows if 1 < len(word) < 5))
    words = [word for _, word in counted[-_CHINESE_WORDS:]]
    return [*words, *map(opencc.OpenCC("s2t").convert, words)]


def _thai() -> list[str]:
    from pythainlp.corpus import thai_words

    return [word for word in thai_words() if " " not in word and len(word) < 13]


def _abbreviations(code: str) -> list[str]:
    """Each part of one such as z.B. counts. spaCy gives every language the letters a. to z."""
    with suppress(ImportError):
        forms = import_module(f"spacy.lang.{code}.tokenizer_exceptions").TOKENIZER_EXCEPTIONS
        return [part for form in forms if form[-1] == "." for part in _ABBREVIATION.findall(form)]
    return []


if __name__ == "__main__":
    outdir, *codes = sys.argv[1:]
    Path(outdir).mkdir(parents=True, exist_ok=True)
    for code in codes:
        words = _chinese() if code == "zh" else _thai() if code == "th" else _abbreviations(code)
        if words:
            lines = "".join(f"{word}\n" for word in sorted(set(words)))
            Path(outdir, f"{code}_words-all.txt").write_text(lines, "utf-8")
