"""--contextual, on a tiny random transformer."""

import shutil
import sys

import numpy as np
import pytest

import bist
from bist import BistError
from bist.contextual.transformer import Transformer
from bist.core.vocab import Example
from bist.experiments.sample import sample_sentences
from bist.formats.modelfile import read_model
from tests.helpers import arcs_of, train_tiny

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnopqrstuvwxyz.![]"]
PIECES += [f"##{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]


def make_transformer(folder, seed):
    torch, transformers = (
        pytest.importorskip(n, reason="needs the extra contextual")
        for n in ("torch", "transformers")
    )
    torch.manual_seed(seed)
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_attention_heads": 2,
        "num_hidden_layers": 4,
    }
    config = transformers.BertConfig(vocab_size=len(PIECES), max_position_embeddings=64, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(PIECES)}).save_pretrained(
        folder
    )
    return folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return make_transformer(tmp_path / "bert", 1)


def test_a_words_vector_is_the_mean_of_its_subwords_over_the_layers(folder):
    import transformers

    words = ["we", "saw", "a", "map"]
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(
        " ".join(words), return_tensors="pt"
    )
    states = transformers.AutoModel.from_pretrained(folder)(
        **inputs, output_hidden_states=True
    ).hidden_states
    mean = ((states[2] + states[3]) / 2)[0].detach().numpy()
    expected = [mean[start:end].mean(axis=0) for start, end in [(1, 3), (3, 6), (6, 7), (7, 10)]]
    found = Transformer(str(folder), "2-3").vectors([Example(["it"] * 9, []), Example(words, [])])
    np.testing.assert_allclose(found[9:], expected, atol=0.05)


def test_long_sentences_and_words_without_subwords_get_vectors(folder):
    transformer = Transformer(str(folder), "auto")
    forms = ["\u200b", "x" * 5000, "[SEP]", *["harbour", "a"] * 100]
    vectors = transformer.vectors([Example(forms, [])])
    assert (
        vectors.shape == (len(forms), 16)
        and np.isfinite(vectors).all()
        and vectors.any(axis=1).all()
    )
    words = [[number] * (1 + number % 5) for number in range(200)]
    windows = list(transformer._windows(words))
    assert [word for some, kept in windows for word in some[kept]] == words
    assert max(sum(map(len, some)) for some, _ in windows) <= 60


def test_training_caches_the_vectors_and_parsing_checks_the_weights(
    parser, folder, sample, tmp_path, monkeypatch
):
    options = {"contextual": folder, "contextual_dim": 8, "dev": sample["dev"], "epochs": 2}
    path = train_tiny(parser, sample["train"], tmp_path / "a", **options)
    with monkeypatch.context() as patched:
        patched.delattr(Transformer, "vectors")
        assert (
            train_tiny(parser, sample["train"], tmp_path / "b", **options).read_bytes()
            == path.read_bytes()
        )
    stored, dev = read_model(path), list(bist.read_conll(sample["dev"]))
    assert stored.transformer.layers == [2, 3]

    moved = shutil.move(folder, tmp_path / "moved")
    with pytest.raises(BistError, match="cannot load the transformer"):
        bist.load(path)
    with pytest.raises(BistError, match="not the weights"):
        bist.load(path, contextual=make_transformer(tmp_path / "other", 2))
    parse = bist.load(path, contextual=moved).parse(dev)
    assert bist.evaluate(dev, parse).las == stored.training["dev_las"]
    assert arcs_of(bist.load(path, contextual=moved, engine="onnx").parse(dev)) == arcs_of(parse)
    bist.write_conll(tmp_path / "silver", sample_sentences(9, 4))
    adapted = bist.train(
        parser,
        sample["dev"],
        tmp_path / "c",
        init=path,
        contextual=moved,
        silver=tmp_path / "silver",
        epochs=1,
    )
    assert read_model(adapted).transformer.name == str(moved)


def test_pickled_weights_and_layers_that_are_not_there_are_refused(folder):
    with pytest.raises(BistError, match="between 0 and 4"):
        Transformer(str(folder), "3-5")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(BistError, match="safetensors"):
        Transformer(str(folder), "auto")


def test_without_the_extra_the_message_says_what_to_install(sample, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(BistError, match=r"pip install '.\[contextual\]'"):
        train_tiny("graph", sample["dev"], tmp_path, contextual="any")
