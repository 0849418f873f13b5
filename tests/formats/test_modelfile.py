import hashlib
import json
import pickle
import shutil
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bist
from bist import BistError
from bist.formats.modelfile import FORMAT_VERSION, write_model
from bist.morphology.columns import clear_predicted
from bist.parsing.models import read_model
from tests.helpers import INPUTS, ROOT, annotated, is_tree, stored_model, succeed
from tests.models import store

STORED = sorted((ROOT / "tests" / "models").glob("format*/*.bist"))
GOOD = stored_model("graph").read_bytes()
PREFIX = struct.Struct("<8sIQQ32s")


def split(content):
    start = PREFIX.size + 4
    end = start + PREFIX.unpack_from(content)[2]
    is_compressed = PREFIX.unpack_from(content)[1] >= 3
    text = zlib.decompress(content[start:end]) if is_compressed else content[start:end]
    return json.loads(text), content[end:]


def sealed(header, arrays, version=1):
    """A file with right checksums, built from docs/model-format.md alone."""
    text = json.dumps(header).encode()
    prefix = PREFIX.pack(
        b"BISTMODL", version, len(text), len(arrays), hashlib.sha256(text + arrays).digest()
    )
    return prefix + struct.pack("<I", zlib.crc32(prefix)) + text + arrays


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "model").write_bytes(content)
        return bist.load(tmp_path / "model")

    return load


def test_each_format_has_stored_models():
    for version in range(1, FORMAT_VERSION + 1):
        assert {"graph", "transition"} <= {
            p.stem.removesuffix("-full") for p in STORED if p.parent.name == f"format{version}"
        }


def test_the_files_of_released_formats_are_frozen():
    assert {version: store.folder_checksum(version) for version in store.RELEASED} == store.RELEASED


def test_a_released_format_is_not_stored_again(monkeypatch):
    monkeypatch.setattr(store, "FORMAT_VERSION", 1)
    with pytest.raises(SystemExit, match="frozen"):
        store.main()


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_models_parse_as_when_they_were_stored(path):
    expected = list(bist.read_conll(path.with_suffix(".conllu")))
    blanked = [annotated(s, [0] * len(s), ["_"] * len(s)) for s in expected]
    for sentence in blanked:
        clear_predicted(sentence, read_model(path).settings)
    transformer = path.parent.with_name("transformer") if path.stem == "contextual" else None
    parser = bist.load(path, engine="dynet", contextual=transformer)
    assert parser.parse(blanked, constraints=False) == expected
    assert all(is_tree(sentence.heads) for sentence in parser.parse(blanked))


@pytest.mark.parametrize("checkpoint", [path for path in STORED if path.stem == "checkpoint"])
def test_a_stored_checkpoint_resumes(checkpoint, tmp_path):
    shutil.copy(checkpoint, tmp_path)
    settings = read_model(tmp_path / "checkpoint.bist").settings | {"epochs": 3}
    data = checkpoint.with_name("train.txt")
    path = bist.train(train=data, outdir=tmp_path, resume=True, **settings)
    assert read_model(path).training["epoch"] == 3


def test_writing_then_reading_is_exact_and_compact_is_close(model, tmp_path):
    stored = read_model(model)
    write_model(tmp_path / "exact", stored)
    write_model(tmp_path / "compact", stored, compact=True)
    exact, compact = read_model(tmp_path / "exact"), read_model(tmp_path / "compact")
    assert (exact.settings, exact.vocabulary) == (stored.settings, stored.vocabulary)
    for name, array in stored.arrays.items():
        np.testing.assert_array_equal(exact.arrays[name], array)
        np.testing.assert_allclose(compact.arrays[name], array, atol=np.abs(array).max() / 250)
    assert (tmp_path / "compact").stat().st_size < (tmp_path / "exact").stat().st_size / 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "truncated"),
        (GOOD[:30], "truncated"),
        (GOOD[:-1], "truncated"),
        (GOOD + b"\n", "altered"),
        (GOOD[:-9] + bytes([GOOD[-9] ^ 1]) + GOOD[-8:], "altered"),
        (GOOD[:13] + b"\xff" + GOOD[14:], "altered"),
        (pickle.dumps({"words": []}), "not a BIST model"),
        (sealed(*split(GOOD), version=FORMAT_VERSION + 1), "newer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_says_what_it_is(load, content, message):
    with pytest.raises(BistError, match=message):
        load(content)


def test_sizes_and_values_are_checked(load):
    header, arrays = split(GOOD)
    assert load(sealed(header, arrays)).kind == "graph"
    with pytest.raises(BistError, match="not finite"):
        load(sealed(header, struct.pack("<f", np.nan) + arrays[4:]))
    header["settings"]["lstm_dim"] = 2048
    with pytest.raises(BistError, match="not of shape"):
        load(sealed(header, arrays))
    header["arrays"][0]["shape"] = [10**9, 10**9]
    with pytest.raises(BistError, match="larger than the file"):
        load(sealed(header, arrays))


@given(st.integers(0, 70) | st.integers(0, len(GOOD) - 1), st.integers(1, 255))
def test_any_changed_byte_is_noticed(load, place, change):
    with pytest.raises(BistError):
        load(GOOD[:place] + bytes([GOOD[place] ^ change]) + GOOD[place + 1 :])


@given(st.data(), st.sampled_from(STORED))
def test_a_mutated_header_is_refused_or_still_gives_trees(load, data, path):
    header, arrays = split(content := path.read_bytes())
    parent, key = header, data.draw(st.sampled_from(["settings", "vocabulary", "arrays"]))
    while isinstance(node := parent[key], dict | list) and node and data.draw(st.integers(0, 5)):
        keys = list(node) if isinstance(node, dict) else range(len(node))
        parent, key = node, data.draw(st.sampled_from(keys))
    parent[key] = data.draw(
        st.sampled_from([None, True, False, 0, -1, 1, 3, 2**40, "", "none", [], {}])
    )
    try:
        parse = load(sealed(header, arrays, content[8])).parse(
            bist.read_conll(INPUTS / "clean.conllu")
        )
    except BistError:
        return
    assert all(is_tree(sentence.heads) for sentence in parse)


def test_info(model, parser):
    text = succeed("bist", "info", model).stdout
    assert parser in text and "sample-ud-train.conllu" in text and "dev_uas" in text
    assert json.loads(succeed("bist", "info", model, "--json").stdout)["sizes"]["labels"] == 10
