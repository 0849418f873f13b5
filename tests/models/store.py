"""Store tiny models of the current format, with their parses. Run once for each new format.

    python -m tests.models.store

The folders of released formats never change: they prove that users' models still open.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import bist
from bist.experiments.sample import sample_sentences, write_sample
from bist.modelfile import FORMAT_VERSION
from tests.helpers import PARSERS, train_tiny

if __name__ == "__main__":
    folder = Path(__file__).parent / f"format{FORMAT_VERSION}"
    folder.mkdir()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        prefix, vectors = write_sample(scratch)
        train, dev = f"{prefix}-ud-train.conllu", f"{prefix}-ud-dev.conllu"
        shared = {"learning_rate": 0.01, "overwrite": True}
        paper = {"epochs": 10, "dev": dev, "update_every": 10}
        modern = {
            "epochs": 40,
            "update_every": 100,
            "dropout": 0.1,
            "extrn": vectors,
            "preset": "modern",
            "char_dim": 4,
        }
        for parser in PARSERS:
            for name, options in (parser, paper), (f"{parser}-modern", modern):
                model = train_tiny(parser, train, scratch, **shared, **options)
                shutil.copy(model, folder / f"{name}.bist")
        bist.write_conll(folder / "train.txt", sample_sentences(5))
        train_tiny("graph", folder / "train.txt", scratch, epochs=2, average=True, **shared)
        shutil.copy(scratch / "checkpoint.bist", folder)
    for model in folder.glob("*.bist"):
        bist.write_conll(
            model.with_suffix(".conllu"), bist.load(model).parse(sample_sentences(3, 9))
        )
