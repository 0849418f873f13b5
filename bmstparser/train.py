"""Train the graph parser."""

from bist.cli import common, parsers
from bist.core.settings import GRAPH

if __name__ == "__main__":
    common.run(lambda: parsers.train(GRAPH))
