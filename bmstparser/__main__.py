"""The original's command line."""

from bist.cli import common, original
from bist.core.settings import GRAPH

if __name__ == "__main__":
    common.run(lambda: original.main(GRAPH))
