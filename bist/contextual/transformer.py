"""One vector a word from a frozen Hugging Face model."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from bist.analysis.packing import batches_by_length
from bist.contextual import loading, subwords
from bist.core.arrays import Floats
from bist.core.errors import BistError, quote
from bist.core.example import Example
from bist.formats.modelfile import StoredModel, TransformerRecord

DEVICES = "cpu", "cuda"

_BATCH_SUBWORDS = {"cpu": 1000, "cuda": 16_000}
_LARGEST_HALF = 60_000
_running = threading.RLock()  # tokenisers and PyTorch's thread count are not for two threads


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
        loading.require_extra()
        import torch

        if device not in DEVICES:
            raise BistError(f"--device must be {' or '.join(DEVICES)}, not {quote(str(device))}")
        if device == "cuda" and not torch.cuda.is_available():
            raise BistError("--device cuda: PyTorch finds no card, or is a build for the CPU")
        self._as_written, self._device = as_written, device
        try:
            folder, revision = loading.located(name, revision)
            with loading.quietly(), _one_thread():
                self._load(
                    os.path.abspath(name) if folder == name else name, folder, revision, layers
                )
        except MemoryError:
            raise
        except Exception as error:  # each architecture and library fails in a way of its own
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise BistError(f"--contextual {name}: cannot load the transformer: {cause}") from None

    def _load(self, name: str, folder: str, revision: str, layers: str | list[int]) -> None:
        import torch

        config = loading.read_config(folder)
        self._layers = _chosen_layers(layers, depth := config.num_hidden_layers)
        config.num_hidden_layers = needed = max(1, *self._layers)  # those above are never run
        for key, value in list(vars(config).items()):
            if (
                isinstance(value, list)
                and len(value) == depth
                and key in ("layer_types", "attention_window")
            ):
                setattr(config, key, value[:needed])
        self._tokeniser = loading.read_tokeniser(folder, config, not self._as_written)
        model = loading.read_weights(folder, config)
        of_tokeniser = loading.tokeniser_fingerprint(self._tokeniser) if self._as_written else ""
        fingerprints = loading.weights_fingerprint(model), of_tokeniser
        self.record = TransformerRecord(
            name, self._layers, *fingerprints, revision * self._as_written
        )

        has_bfloat16 = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
        is_halved = has_bfloat16 and self._device == "cpu" and config.model_type != "xlnet"
        self._model = model.to(self._device, torch.bfloat16 if is_halved else torch.float32)
        encoded = self._tokeniser(["a"], is_split_into_words=True)
        own = [place for place, word in enumerate(encoded.word_ids()) if word is not None]
        self._before, self._after = (
            encoded["input_ids"][: own[0]],
            encoded["input_ids"][own[-1] + 1 :],
        )
        # Some models keep two positions for themselves, and some have no limit.
        positions = getattr(config, "max_position_embeddings", 0)
        limit = min(self._tokeniser.model_max_length, positions - 2 if positions > 0 else 512, 512)
        self._window = limit - len(self._before) - len(self._after)
        self.width: int = self._states([encoded["input_ids"][own[0] : own[0] + 1]])[0].shape[-1]

    @classmethod
    def of(cls, model: StoredModel, place: str | None, device: str = "cpu") -> "Transformer":
        """The one that a model was trained on, which `place` may hold now."""
        record = model.transformer
        assert record
        name, revision = place or record.name, record.revision * (place in (None, record.name))
        transformer = cls(name, record.layers, model.settings.as_written, revision, device)
        if transformer.record.fingerprint != record.fingerprint:
            cause = "these are not the weights that the model was trained on"
        elif transformer.record.tokeniser != record.tokeniser:
            cause = "this is not the tokeniser that the model was trained with"
        else:
            return transformer
        raise BistError(f"{name}: {cause}; --contextual says where the right files are")

    def word_list(self) -> list[str]:
        """Its subwords, without SentencePiece's mark of a space."""
        return sorted({piece.lstrip("\u2581") for piece in self._tokeniser.get_vocab()})

    def with_context(self, examples: Sequence[Example]) -> list[Example]:
        return with_vectors(examples, self.vectors(examples))

    def vectors(self, examples: Sequence[Example]) -> NDArray[np.float16]:
        """(words, width): the layers' mean, averaged over each word's subwords."""
        if not examples:
            return np.zeros((0, self.width), np.float16)
        with _one_thread():
            if self._as_written:
                sentences = subwords.as_written(self._tokeniser, examples)
            else:
                sentences = subwords.word_by_word(self._tokeniser, examples, self._window)
            windows = [list(subwords.windows(runs, self._window)) for runs, _ in sentences]
            states = iter(self._in_batches([ids for own in windows for ids, _ in own]))
        vectors = []
        for (_, words), own in zip(sentences, windows, strict=True):
            rows = np.concatenate([next(states)[kept] for _, kept in own])
            sums = np.zeros((len(rows) + 1, self.width))
            np.cumsum(rows, axis=0, out=sums[1:])
            starts, ends = np.array(words).T
            means = (sums[ends] - sums[starts]) / (ends - starts)[:, None]
            vectors.append(means.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16))
        return np.concatenate(vectors)

    def _in_batches(self, sequences: list[list[int]]) -> list[Floats]:
        found: dict[int, Floats] = {}
        lengths = [len(ids) + 2 for ids in sequences]
        for some in batches_by_length(lengths, int, _BATCH_SUBWORDS[self._device]):
            found.update(zip(some, self._states([sequences[i] for i in some]), strict=True))
        return [found[index] for index in range(len(sequences))]

    def _states(self, sequences: list[list[int]]) -> Floats:
        """(sequences, subwords, width), without the special tokens in front."""
        import torch

        rows = [torch.tensor(self._before + ids + self._after) for ids in sequences]
        pad = torch.nn.utils.rnn.pad_sequence
        ids = pad(rows, batch_first=True, padding_value=self._tokeniser.pad_token_id or 0)
        mask = pad(list(map(torch.ones_like, rows)), batch_first=True)
        inputs = {"input_ids": ids.to(self._device), "attention_mask": mask.to(self._device)}
        with torch.inference_mode():
            states = self._model(**inputs, output_hidden_states=True).hidden_states
            mean = sum(states[layer].float() for layer in self._layers) / len(self._layers)
            found: Floats = torch.as_tensor(mean)[:, len(self._before) :].cpu().numpy()
        return found


@contextmanager
def _one_thread() -> Iterator[None]:
    """As DyNet: more cores are more processes. The host program gets its own number back."""
    import torch

    with _running:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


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
        raise ValueError(f"--contextual-layers must lie between 0 and {depth}, the lower one first")
    return layers
