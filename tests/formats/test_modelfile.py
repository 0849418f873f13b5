import hashlib
import json
import pickle
import shutil
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bist
from bist import BistError
from bist.analysis.spelling import Alphabet
from bist.core.vocab import Vocabulary
from bist.formats import modelfile
from bist.formats.modelfile import FORMAT_VERSION, write_model
from bist.formats.stored import header_errors, pack, unpack
from bist.morphology.columns import clear_predicted
from bist.morphology.paradigms import Morphology, WordForms
from bist.parsing.models import read_model
from tests.helpers import INPUTS, ROOT, annotated, is_tree, stored_model, succeed
from tests.models import store

STORED = sorted((ROOT / "tests" / "models").glob("format*/*.bist"))
GOOD = stored_model("graph").read_bytes()
CURRENT = stored_model("graph-full", FORMAT_VERSION)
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


def with_header(change):
    """The model of the current format, once `change` has edited its header."""
    header, rest = split(CURRENT.read_bytes())
    change(header)
    return sealed(header, rest, FORMAT_VERSION)


def with_section(kind, change, path):
    """Likewise for the JSON of a section."""
    model = read_model(CURRENT)
    [name] = (name for name in model.sections if name.startswith(kind.SECTION))
    change(section := unpack(model.sections[name]))
    write_model(path, replace(model, sections=model.sections | {name: pack(section, 1)}))
    return path


def clean_parse(parser):
    return parser.parse(bist.read_conll(INPUTS / "clean.conllu"), retag=True)


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "model").write_bytes(content)
        return bist.load(tmp_path / "model")

    return load


def test_each_format_has_stored_models():
    for version in range(1, FORMAT_VERSION + 1):
        assert {"graph", "transition", "checkpoint"} <= {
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


@pytest.mark.parametrize(
    ("kind", "record", "change"),
    [
        (Alphabet, Alphabet, lambda section: section.update(extra=[1])),
        (Morphology, WordForms, lambda section: section["words"]["VERB"].update(extra=[1])),
    ],
)
def test_an_unknown_field_is_a_newer_releases_unless_it_is_retired(
    kind, record, change, tmp_path, monkeypatch
):
    path = with_section(kind, change, tmp_path / "model")
    with pytest.raises(BistError, match=f"newer BIST.* 'extra' in {record.__name__}: upgrade"):
        clean_parse(bist.load(path))
    monkeypatch.setattr(record, "RETIRED", ("extra",), raising=False)
    assert clean_parse(bist.load(path)) == clean_parse(bist.load(CURRENT))


def test_so_is_one_of_the_vocabulary(load, monkeypatch):
    content = with_header(lambda header: header["vocabulary"].update(extra=[]))
    with pytest.raises(BistError, match="newer BIST"):
        load(content)
    monkeypatch.setattr(Vocabulary, "RETIRED", ("extra",), raising=False)
    assert clean_parse(load(content)) == clean_parse(bist.load(CURRENT))


@pytest.mark.parametrize("engine", ["dynet", "onnx-int8"])
def test_so_is_an_unknown_array(tmp_path, monkeypatch, engine):
    model = read_model(CURRENT)
    write_model(tmp_path / "m", replace(model, arrays=model.arrays | {"extra.bias": np.ones(2)}))
    with pytest.raises(BistError, match=r"newer BIST.*'extra\.bias'"):
        clean_parse(bist.load(tmp_path / "m", engine=engine))
    monkeypatch.setattr(modelfile, "RETIRED_ARRAYS", ("extra.",))
    assert read_model(tmp_path / "m").arrays.keys() == model.arrays.keys()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header["arrays"][0].update(type="f2"), "newer BIST.*'f2'"),
        (lambda header: header["arrays"][0].update(zero_point=3), "newer BIST.*'zero_point'"),
        (lambda header: header["settings"].update(activation="gelu"), "newer BIST.*'gelu'"),
        (lambda header: header["arrays"][0].update(type=4), "malformed"),
        (lambda header: header["settings"].update(activation=4), "malformed"),
        (lambda header: header["vocabulary"].update(words=4), "malformed"),
    ],
)
def test_a_newer_header_is_told_from_a_malformed_one(load, change, message):
    with pytest.raises(BistError, match=message):
        load(with_header(change))


def test_a_newer_section_is_not_called_malformed_by_an_outer_check(tmp_path):
    path = with_section(Alphabet, lambda section: section.update(extra=1), tmp_path / "model")
    with pytest.raises(BistError) as caught, header_errors(path):
        read_model(path).section(Alphabet)
    assert str(caught.value).startswith(f"{path}: the model seems to be from a newer BIST")


def test_unknown_settings_sections_and_header_keys_are_ignored(load, tmp_path):
    model, expected = read_model(CURRENT), clean_parse(bist.load(CURRENT))
    settings, sections = model.settings | {"extra": 1}, model.sections | {"extra/": b"?"}
    write_model(tmp_path / "m", replace(model, settings=settings, sections=sections))
    assert clean_parse(bist.load(tmp_path / "m")) == expected
    assert clean_parse(load(with_header(lambda header: header.update(extra=1)))) == expected


def test_a_missing_field_has_its_default(tmp_path):
    path = with_section(Alphabet, lambda section: section.pop("common_forms"), tmp_path / "model")
    assert read_model(path).section(Alphabet).common_forms == []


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
