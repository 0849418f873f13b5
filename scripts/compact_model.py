"""Copy a model with its matrices rounded to 8 bits: python scripts/compact_model.py IN OUT"""

import sys

from bist.formats.modelfile import read_model, write_model

if __name__ == "__main__":
    source, target = sys.argv[1:]
    write_model(target, read_model(source), compact=True)
