"""Score, compare, draw and inspect; parse corpora on a cluster."""

from bist.cli import common, tools

if __name__ == "__main__":
    common.run(tools.main)
