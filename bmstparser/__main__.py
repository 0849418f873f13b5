"""`python -m bmstparser`: the command line of the authors' original code."""

from bist.cli import common, original
from bist.core.settings import GRAPH

if __name__ == "__main__":
    common.run(lambda: original.main(GRAPH))
