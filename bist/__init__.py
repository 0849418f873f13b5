"""The BiLSTM dependency parsers of Kiperwasser and Goldberg (2016).

The names in `__all__` and the commands are public and stay compatible. All else is internal.
"""

from bist.core.errors import BistError
from bist.core.sentence import Sentence, Word
from bist.evaluation.full import FullScore, evaluate_full
from bist.evaluation.scores import LabelScores, Scores, evaluate
from bist.formats.conll import read_conll, write_conll
from bist.parsing.parser import Parser, load
from bist.parsing.summary import Summary
from bist.training.run import train

__version__ = "1.0.0"

__all__ = [
    "BistError",
    "FullScore",
    "LabelScores",
    "Parser",
    "Scores",
    "Sentence",
    "Summary",
    "Word",
    "evaluate",
    "evaluate_full",
    "load",
    "read_conll",
    "train",
    "write_conll",
]
