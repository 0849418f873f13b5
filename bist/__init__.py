"""The BiLSTM dependency parsers of Kiperwasser and Goldberg (2016).

The names in `__all__` and the commands are public and stay compatible. All else is internal.
"""

from bist.core.errors import BistError
from bist.core.sentence import Sentence, Word
from bist.evaluation.doubt import least_sure
from bist.evaluation.full import FullScore, evaluate_full
from bist.evaluation.mistakes import analyse_errors
from bist.evaluation.scores import LabelScores, Scores, evaluate
from bist.formats.conll import read_conll, write_conll
from bist.parsing.parser import Parser, load
from bist.parsing.summary import Summary
from bist.training.run import train
from bist.viz.viewer import view

__version__ = "1.1.0"

__all__ = [
    "BistError",
    "FullScore",
    "LabelScores",
    "Parser",
    "Scores",
    "Sentence",
    "Summary",
    "Word",
    "analyse_errors",
    "evaluate",
    "evaluate_full",
    "least_sure",
    "load",
    "read_conll",
    "train",
    "view",
    "write_conll",
]
