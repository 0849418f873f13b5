import numpy as np

import bist
from bist.core.example import Example
from bist.parsing.models import read_model
from bist.training import sources
from bist.training.files import TrainingFiles
from bist.training.settings import Settings
from experiments.sample import sample_sentences
from tests.helpers import sentence_of, succeed, train_tiny


def test_epochs_stream_through_all_the_silver_with_all_the_gold_in_each(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_SHUFFLE_BUFFER_WORDS", 20)
    silver = [sentence_of([0]) for _ in range(400)]
    for number, sentence in enumerate(silver):
        sentence.rows[0][1] = f"w{number}"
    paths = tmp_path / "a.gz", tmp_path / "b"
    bist.write_conll(paths[0], silver[:150])
    bist.write_conll(paths[1], silver[150:])
    gold = [Example([f"g{number}"], []) for number in range(50)]
    source = sources.GoldAndSilver(
        gold, TrainingFiles([], silver=paths), Settings(tags="none", silver_words=100)
    )
    seen = []
    for epoch in 1, 2, 3, 4:
        chunks = list(source.chunks(epoch, np.random.default_rng(epoch)))
        forms = [example.forms[0] for chunk in chunks for example in chunk]
        assert max(map(len, chunks)) <= 31 and abs(len(forms) - source.words) < 5
        assert sorted(f for f in forms if f[0] == "g") == sorted(e.forms[0] for e in gold)
        seen += (form for form in forms if form[0] == "w")
    assert sorted(seen) == sorted(sentence.forms[0] for sentence in silver)


def test_silver_teaches_and_adds_only_frequent_words(parser, tmp_path):
    odd = sentence_of([0, 1, 1, 1], ["root", "unheard", "punct", "punct"])
    for row, form in zip(odd.rows, ["Yak", "yak", "yak", "zebra"], strict=True):
        row[1] = form
    bist.write_conll(tmp_path / "gold", sample_sentences(4, 3))
    bist.write_conll(tmp_path / "silver", [*sample_sentences(120), odd])
    test, options = sample_sentences(50, 8), {"epochs": 3, "learning_rate": 0.02}

    def las(path):
        return bist.evaluate(test, bist.load(path).parse(test)).las

    alone = train_tiny(parser, tmp_path / "gold", tmp_path / "a", **options)
    path = train_tiny(
        parser,
        tmp_path / "gold",
        tmp_path / "b",
        silver=tmp_path / "silver",
        silver_min_count=3,
        **options,
    )
    assert las(path) > las(alone) + 20
    vocabulary = read_model(path).vocabulary
    assert "yak" in vocabulary.words and "zebra" not in vocabulary.words
    assert vocabulary.labels == read_model(alone).vocabulary.labels
    assert "silver (model-labelled)" in succeed("bist", "info", path).stdout
