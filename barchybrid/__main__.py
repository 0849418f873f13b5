"""The original's command line."""

from bist.cli import common, original
from bist.core.settings import TRANSITION

if __name__ == "__main__":
    common.run(lambda: original.main(TRANSITION))
