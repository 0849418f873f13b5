"""Store tiny models of the current format, with their parses. Run once for each new format.

    python -m tests.models.store

The folders of released formats never change: they prove that users' models still open.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import bist
from bist.formats.modelfile import FORMAT_VERSION, write_model
from bist.parsing.models import read_model
from experiments.sample import sample_sentences, write_sample
from tests.helpers import PARSERS, train_tiny, written_sample

if __name__ == "__main__":
    folder = Path(__file__).parent / f"format{FORMAT_VERSION}"
    folder.mkdir()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        _, vectors = write_sample(scratch)
        train, dev = scratch / "train", scratch / "dev"
        bist.write_conll(train, written_sample(200))
        bist.write_conll(dev, written_sample(30, 2))
        options = {
            "preset": "full",
            "learning_rate": 0.01,
            "char_dim": 4,
            "dropout": 0.1,
            "overwrite": True,
            "affix_dim": 4,
            "splitter_dim": 16,
            "tag_dim": 25,  # the default, since no tags are read
        }
        for parser in PARSERS:
            longer = {"epochs": 30, "splitter_epochs": 8, "update_every": 100}
            model = train_tiny(parser, train, scratch, dev=dev, extrn=vectors, **options, **longer)
            write_model(folder / f"{parser}-full.bist", read_model(model), compact=True)
        bist.write_conll(folder / "train.txt", written_sample(5))
        train_tiny("graph", folder / "train.txt", scratch, epochs=2, splitter_epochs=1, **options)
        write_model(
            folder / "checkpoint.bist", read_model(scratch / "checkpoint.bist"), compact=True
        )
    for model in folder.glob("*.bist"):
        parse = bist.load(model, engine="dynet").parse(sample_sentences(3, 9), retag=True)
        bist.write_conll(model.with_suffix(".conllu"), parse)
