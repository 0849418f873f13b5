"""The BiLSTM dependency parsers of Kiperwasser and Goldberg (2016).

The names in `__all__` and the commands are public and stay compatible. All else is internal.
"""

from bist.conll import Sentence, Word, read_conll, write_conll
from bist.errors import BistError
from bist.evaluation import LabelScores, Scores, evaluate
from bist.parser import Parser, load
from bist.runs import train
from bist.windows import Summary

__version__ = "1.0.0"

__all__ = [
    "BistError",
    "LabelScores",
    "Parser",
    "Scores",
    "Sentence",
    "Summary",
    "Word",
    "evaluate",
    "load",
    "read_conll",
    "train",
    "write_conll",
]
