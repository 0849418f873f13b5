"""Train the transition parser."""

from bist.cli import common, parsers
from bist.core.settings import TRANSITION

if __name__ == "__main__":
    common.run(lambda: parsers.train(TRANSITION))
