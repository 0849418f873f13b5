"""Train the transition parser."""

from bist.cli import common, parsers
from bist.settings import TRANSITION

if __name__ == "__main__":
    common.run(lambda: parsers.train(TRANSITION))
