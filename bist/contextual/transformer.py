"""One vector a word from a frozen Hugging Face model."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bist.contextual import hub, subwords
from bist.contextual.record import DEVICES, TransformerRecord
from bist.core.arrays import Floats, Indices
from bist.core.errors import BistError, missing_extra, quote
from bist.core.example import Example
from bist.formats.stored import StoredModel

_CPU_TORCH = "pip install torch --index-url https://download.pytorch.org/whl/cpu"
_LARGEST_HALF = 60_000
_LONGEST_SEQUENCE = 512
_running = threading.RLock()  # PyTorch's thread count is not for two threads


class SubwordEncoder(Protocol):
    tokeniser: Any
    fingerprint: str  # of its weights
    batch_subwords: int

    def __call__(self, subwords: Indices) -> Floats:
        """(sequences, subwords)  ->  (sequences, subwords, width): the mean of some layers."""


class Transformer:
    def __init__(
        self,
        name: str,
        layers: str | list[int],
        as_written: bool = True,
        revision: str = "",
        device: str = "cpu",
    ) -> None:
        """`layers` is a list of hidden states, or a value of --contextual-layers."""
        if not hub.is_installed():
            raise missing_extra("a model with a transformer needs the extra ud", "ud")
        if device not in DEVICES:
            raise BistError(f"the device must be {' or '.join(DEVICES)}, not {quote(str(device))}")
        try:
            folder = hub.at_hand(name, revision) or hub.downloaded(name, revision)
            config = json.loads((folder / "config.json").read_text("utf-8"))
            depths = (config.get(key) for key in ("num_hidden_layers", "n_layer", "n_layers"))
            layers = _chosen_layers(layers, next(filter(None, depths), 12))
            self._encoder = _encoder(folder, config, layers, not as_written, device)
            self.tokeniser = subwords.Tokeniser(self._encoder.tokeniser)
            # Some models keep two positions for themselves, and some have no limit.
            positions = max(config.get("max_position_embeddings", 0), 0) or _LONGEST_SEQUENCE + 2
            frame = len(self.tokeniser.before) + len(self.tokeniser.after)
            self._window = min(positions - 2, _LONGEST_SEQUENCE) - frame
            self.width: int = self._states([[0]])[0].shape[-1]
        except (BistError, MemoryError):
            raise
        except Exception as error:  # each architecture and library fails in a way of its own
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise BistError(f"{name}: cannot load the transformer: {cause}") from None
        is_local = os.path.isdir(name)
        self.record = TransformerRecord(
            os.path.abspath(name) if is_local else name,
            layers,
            self._encoder.fingerprint,
            self.tokeniser.fingerprint() if as_written else "",
            folder.name if as_written and not is_local else "",
        )

    @classmethod
    def of(cls, model: StoredModel, place: str | None, device: str = "cpu") -> "Transformer":
        """The one that a model was trained on, which `place` may hold now."""
        record = model.section(TransformerRecord)
        name = place or record.name
        revision = record.revision if place in (None, record.name) else ""
        transformer = cls(name, record.layers, model.shape.as_written, revision, device)
        if transformer.record.fingerprint != record.fingerprint:
            cause = "these are not the weights that the model was trained on"
        elif transformer.record.tokeniser != record.tokeniser:
            cause = "this is not the tokeniser that the model was trained with"
        else:
            return transformer
        raise BistError(f"{name}: {cause}; --contextual says where the right files are")

    def with_context(self, examples: Sequence[Example]) -> list[Example]:
        return with_vectors(examples, self.vectors(examples))

    def vectors(self, examples: Sequence[Example]) -> NDArray[np.float16]:
        """(words, width): the layers' mean, averaged over each word's subwords."""
        sentences = [
            self.tokeniser.as_written(example.written)
            if example.written
            else self.tokeniser.word_by_word(example.forms, self._window)
            for example in examples
        ]
        windows = [list(subwords.windows(runs, self._window)) for runs, _ in sentences]
        with _running:
            states = iter(self._states([ids for own in windows for ids, _ in own]))
        vectors = [np.zeros((0, self.width), np.float16)]
        for (_, words), own in zip(sentences, windows, strict=True):
            rows = np.concatenate([next(states)[kept] for _, kept in own])
            sums = np.zeros((len(rows) + 1, self.width))
            np.cumsum(rows, axis=0, out=sums[1:])
            starts, ends = np.array(words).T
            means = (sums[ends] - sums[starts]) / (ends - starts)[:, None]
            vectors.append(means.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16))
        return np.concatenate(vectors)

    def _states(self, sequences: list[list[int]]) -> list[Floats]:
        """A batch is of one length, so that no padding makes a sentence depend on the others."""
        by_length, found = defaultdict(list), dict[int, Floats]()
        for index, ids in enumerate(sequences):
            by_length[len(ids)].append(index)
        before, after = self.tokeniser.before, self.tokeniser.after
        for length, indices in by_length.items():
            size = max(1, self._encoder.batch_subwords // (length + 2))
            for start in range(0, len(indices), size):
                some = indices[start : start + size]
                states = self._encoder(np.array([before + sequences[i] + after for i in some]))
                found.update(zip(some, states[:, len(before) :], strict=True))
        return [found[index] for index in range(len(sequences))]


def _encoder(
    folder: Path, config: Any, layers: list[int], by_word: bool, device: str
) -> SubwordEncoder:
    from bist.contextual.bert import BertEncoder

    if device == "cpu" and BertEncoder.fits(folder, config):
        return BertEncoder(folder, config, layers, by_word)
    if not all(map(find_spec, ("torch", "transformers"))):
        what = "a card" if device == "cuda" else f"this kind of transformer ({folder})"
        raise missing_extra(f"{what} needs PyTorch", "contextual", first=_CPU_TORCH)
    from bist.contextual.pytorch import TorchEncoder

    return TorchEncoder(folder, layers, by_word, device)


def with_vectors(examples: Sequence[Example], vectors: NDArray[np.float16]) -> list[Example]:
    ends = accumulate(len(example.forms) for example in examples)
    pairs = zip(examples, ends, strict=True)
    return [e._replace(context=vectors[end - len(e.forms) : end]) for e, end in pairs]


def _chosen_layers(layers: str | list[int], depth: int) -> list[int]:
    if layers == "auto":  # syntax is clearest in the middle
        return list(range(max(1, round(depth * 5 / 12)), max(1, round(depth * 3 / 4)) + 1))
    if isinstance(layers, str):
        first, _, last = layers.partition("-")
        layers = list(range(int(first), int(last or first) + 1))
    if not layers or not all(0 <= layer <= depth for layer in layers):
        raise ValueError(f"its layers must lie between 0 and {depth}, the lower one first")
    return layers
