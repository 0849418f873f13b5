"""`python -m barchybrid`: the command line of the authors' original code."""

from bist.cli import common, original
from bist.core.settings import TRANSITION

if __name__ == "__main__":
    common.run(lambda: original.main(TRANSITION))
