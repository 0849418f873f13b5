"""One vector for each word, from a frozen Hugging Face model."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bist.contextual import hub, subwords
from bist.contextual.record import DEVICES, TransformerRecord
from bist.core.arrays import Floats, Indices
from bist.core.errors import BistError, missing_extra, quote
from bist.core.example import Example
from bist.core.sentence import Span
from bist.formats.stored import StoredModel

_INSTALL_CPU_TORCH = "pip install torch --index-url https://download.pytorch.org/whl/cpu"
_MAX_FLOAT16 = 60_000  # a little below the value at which half precision overflows
_MAX_SEQUENCE = 512  # subwords
_DEFAULT_DEPTH = 12  # layers, if the configuration does not say

_encoder_lock = threading.RLock()  # PyTorch's number of threads is global, and an encoder sets it


class SubwordEncoder(Protocol):
    """A transformer's network, on ONNX Runtime or on PyTorch."""

    tokeniser: Any  # a `tokenizers.Tokenizer`
    fingerprint: str  # of the weights
    batch_subwords: int  # how many subwords a batch should have

    def __call__(self, subwords: Indices) -> Floats:
        """Map ids (sequences, length) to the chosen layers' mean (sequences, length, width)."""


class Transformer:
    def __init__(
        self,
        name: str,
        layers: str | list[int],
        as_written: bool = True,
        revision: str = "",
        device: str = "cpu",
    ) -> None:
        """Load a model from a folder or from the Hub.

        `layers` is a list of hidden states, or a value of --contextual-layers. With `as_written`
        the model reads a sentence's text, and otherwise its forms, one by one.
        """
        if not hub.is_installed():
            raise missing_extra("a model with a transformer needs the extra ud", "ud")
        if device not in DEVICES:
            raise BistError(f"the device must be {' or '.join(DEVICES)}, not {quote(str(device))}")
        try:
            folder = hub.local_folder(name, revision) or hub.download(name, revision)
            config = json.loads((folder / "config.json").read_text("utf-8"))
            chosen_layers = _choose_layers(layers, _count_layers(config))
            self._encoder = _load_encoder(folder, config, chosen_layers, not as_written, device)
            self.tokeniser = subwords.Tokeniser(self._encoder.tokeniser)
            frame_length = len(self.tokeniser.prefix_ids) + len(self.tokeniser.suffix_ids)
            self._window_size = _max_sequence_length(config) - frame_length
            [trial_states] = self._encode([[0]])  # proves that it runs, and shows its width
            self.width: int = trial_states.shape[-1]
        except (BistError, MemoryError):
            raise
        except Exception as error:  # each architecture and library fails in a way of its own
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise BistError(f"{name}: cannot load the transformer: {cause}") from None

        is_local = os.path.isdir(name)
        self.record = TransformerRecord(
            name=os.path.abspath(name) if is_local else name,
            layers=chosen_layers,
            fingerprint=self._encoder.fingerprint,
            tokeniser=self.tokeniser.fingerprint() if as_written else "",
            # The Hub's cache names a folder after its commit.
            revision=folder.name if as_written and not is_local else "",
        )

    @classmethod
    def of(cls, model: StoredModel, location: str | None, device: str = "cpu") -> "Transformer":
        """Load the transformer that a model was trained on, and refuse any other.

        `location` is a folder or a name on the Hub to use instead of the recorded one.
        """
        record = model.section(TransformerRecord)
        name = location or record.name
        revision = record.revision if location in (None, record.name) else ""
        transformer = cls(name, record.layers, model.shape.as_written, revision, device)
        if transformer.record.fingerprint != record.fingerprint:
            cause = "these are not the weights that the model was trained on"
        elif transformer.record.tokeniser != record.tokeniser:
            cause = "this is not the tokeniser that the model was trained with"
        else:
            return transformer
        raise BistError(f"{name}: {cause}; --contextual says where the right files are")

    def with_context(self, examples: Sequence[Example]) -> list[Example]:
        """Return the examples with their words' vectors as `context`."""
        return with_vectors(examples, self.vectors(examples))

    def vectors(self, examples: Sequence[Example]) -> NDArray[np.float16]:
        """Return (words, width): the chosen layers' mean, averaged over each word's subwords."""
        sentences = [self._tokenise(example) for example in examples]
        windows_by_sentence = [
            list(subwords.windows(sentence.groups, self._window_size)) for sentence in sentences
        ]
        sequences = [window.ids for windows in windows_by_sentence for window in windows]
        with _encoder_lock:
            window_states = iter(self._encode(sequences))

        vectors = [np.zeros((0, self.width), np.float16)]  # in case there are no examples
        for sentence, windows in zip(sentences, windows_by_sentence, strict=True):
            states = np.concatenate([next(window_states)[window.kept] for window in windows])
            vectors.append(_average_spans(states, sentence.word_spans))
        return np.concatenate(vectors)

    def _tokenise(self, example: Example) -> subwords.Subwords:
        if example.written:
            return self.tokeniser.as_written(example.written)
        return self.tokeniser.word_by_word(example.forms, self._window_size)

    def _encode(self, sequences: list[list[int]]) -> list[Floats]:
        """Return the states of each sequence of subwords, without those of `prefix_ids`.

        A batch has sequences of one length, so that no padding makes one depend on the others.
        """
        indices_by_length = defaultdict(list)
        for index, ids in enumerate(sequences):
            indices_by_length[len(ids)].append(index)

        prefix = self.tokeniser.prefix_ids
        suffix = self.tokeniser.suffix_ids
        states_by_index: dict[int, Floats] = {}
        for length, indices in indices_by_length.items():
            batch_size = max(1, self._encoder.batch_subwords // (length + 2))  # with its frame
            for start in range(0, len(indices), batch_size):
                batch = indices[start : start + batch_size]
                framed = np.array([prefix + sequences[index] + suffix for index in batch])
                states = self._encoder(framed)[:, len(prefix) :]
                states_by_index.update(zip(batch, states, strict=True))
        return [states_by_index[index] for index in range(len(sequences))]


def with_vectors(examples: Sequence[Example], vectors: NDArray[np.float16]) -> list[Example]:
    """Give each example its rows of `vectors`, which has a row for every word, as its context."""
    with_context = []
    start = 0
    for example in examples:
        end = start + len(example.forms)
        with_context.append(example._replace(context=vectors[start:end]))
        start = end
    return with_context


def _average_spans(states: Floats, spans: list[Span]) -> NDArray[np.float16]:
    """Return the mean of the rows in each span, as differences of cumulative sums."""
    sums = np.zeros((len(states) + 1, states.shape[1]))
    np.cumsum(states, axis=0, out=sums[1:])
    starts, ends = np.array(spans).T
    means: Floats = (sums[ends] - sums[starts]) / (ends - starts)[:, None]
    return means.clip(-_MAX_FLOAT16, _MAX_FLOAT16).astype(np.float16)


def _load_encoder(
    folder: Path, config: Any, layers: list[int], by_word: bool, device: str
) -> SubwordEncoder:
    """Use ONNX Runtime where it can run the model, and otherwise PyTorch."""
    from bist.contextual.bert import BertEncoder

    if device == "cpu" and BertEncoder.supports(folder, config):
        return BertEncoder(folder, config, layers, by_word)
    if not find_spec("torch") or not find_spec("transformers"):
        subject = "a GPU" if device == "cuda" else f"this kind of transformer ({folder})"
        raise missing_extra(f"{subject} needs PyTorch", "contextual", first=_INSTALL_CPU_TORCH)
    from bist.contextual.pytorch import TorchEncoder

    return TorchEncoder(folder, layers, by_word, device)


def _count_layers(config: Any) -> int:
    for key in "num_hidden_layers", "n_layer", "n_layers":
        depth: int | None = config.get(key)
        if depth:
            return depth
    return _DEFAULT_DEPTH


def _max_sequence_length(config: Any) -> int:
    positions: int = config.get("max_position_embeddings", 0)
    if positions <= 0:  # the model has no limit
        return _MAX_SEQUENCE
    return min(positions - 2, _MAX_SEQUENCE)  # some models reserve two positions


def _choose_layers(layers: str | list[int], depth: int) -> list[int]:
    """Turn "auto", "7", "5-9" or a list into the numbers of hidden states, and check them."""
    if layers == "auto":  # syntax is clearest in the middle: layers 5 to 9 of 12
        lowest = max(1, round(depth * 5 / 12))
        highest = max(1, round(depth * 9 / 12))
        return list(range(lowest, highest + 1))
    if isinstance(layers, str):
        first, _, last = layers.partition("-")
        layers = list(range(int(first), int(last or first) + 1))
    if not layers or not all(0 <= layer <= depth for layer in layers):
        raise ValueError(f"its layers must lie between 0 and {depth}, the lower one first")
    return layers
