"""One vector a word from a frozen Hugging Face model."""

import hashlib
import os
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bist.analysis.packing import batches_by_length
from bist.core.errors import BistError, missing_extra
from bist.core.vocab import Example
from bist.formats.modelfile import TransformerRecord

_BATCH_SUBWORDS = 1500
_SUBWORDS_A_WORD = 12  # at most; a URL can have hundreds
_LARGEST_HALF = 60_000


class Transformer:
    def __init__(self, name: str, layers: str | list[int]) -> None:
        """`layers` is a list of hidden states, or a value of --contextual-layers."""
        try:
            import torch
            import transformers
        except ImportError:
            raise missing_extra(
                "a contextual model needs transformers and torch", "contextual"
            ) from None
        torch.set_num_threads(1)  # as DyNet; more cores are more processes
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._lock = threading.Lock()  # a tokeniser may not be shared between threads
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self._layers = _chosen_layers(layers, config.num_hidden_layers)
            config.num_hidden_layers = max(1, *self._layers)  # those above are never run
            self._tokeniser = transformers.AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
            model = transformers.AutoModel.from_pretrained(
                name, config=config, use_safetensors=True, trust_remote_code=False
            )
            self._before, self._after = self._special_tokens()
        except (OSError, ValueError, AttributeError, KeyError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:300]
            raise BistError(f"--contextual {name}: cannot load the transformer: {cause}") from None
        where = os.path.abspath(name) if os.path.isdir(name) else name
        self.record = TransformerRecord(where, self._layers, _fingerprint(model.float()))
        has_bfloat16 = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
        self._model = model.to(torch.bfloat16 if has_bfloat16 else torch.float32).eval()
        # Some models keep two positions for themselves.
        positions = min(
            self._tokeniser.model_max_length, getattr(config, "max_position_embeddings", 514) - 2
        )
        self._window = min(positions, 512) - len(self._before) - len(self._after)
        self.width: int = config.hidden_size

    @classmethod
    def of(cls, record: TransformerRecord, place: str | None) -> "Transformer":
        """The one that a model was trained on, which `place` may hold now."""
        transformer = cls(place or record.name, record.layers)
        if transformer.record.fingerprint != record.fingerprint:
            cause = "these are not the weights that the model was trained on"
            raise BistError(f"{place or record.name}: {cause}; --contextual says where those are")
        return transformer

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        encoded = self._tokeniser(["a"], is_split_into_words=True)
        own = [place for place, word in enumerate(encoded.word_ids()) if word is not None]
        return encoded["input_ids"][: own[0]], encoded["input_ids"][own[-1] + 1 :]

    def with_context(self, examples: Sequence[Example]) -> list[Example]:
        return with_vectors(examples, self.vectors(examples))

    def vectors(self, examples: Sequence[Example]) -> NDArray[np.float16]:
        """(words, width): the layers' mean, averaged over each word's subwords."""
        if not examples:
            return np.zeros((0, self.width), np.float16)
        with self._lock:
            sentences = self._subwords(examples)
        windows = [window for words in sentences for window in self._windows(words)]
        vectors: dict[int, NDArray[np.float32]] = {}
        lengths = [sum(map(len, words)) + 2 for words, _ in windows]
        for indices in batches_by_length(lengths, int, _BATCH_SUBWORDS):
            states = self._states([list(chain(*windows[index][0])) for index in indices])
            for index, rows in zip(indices, states, strict=True):
                words, kept = windows[index]
                sizes = np.array(list(map(len, words)))
                sums = np.add.reduceat(rows[: sizes.sum()], np.cumsum(sizes) - sizes)
                vectors[index] = (sums / sizes[:, None])[kept].astype(np.float32)
        joined = np.concatenate([vectors[index] for index in range(len(windows))])
        return joined.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)

    def _subwords(self, examples: Sequence[Example]) -> list[list[list[int]]]:
        """Each word's subwords. One that gives none counts as unknown."""
        forms = list(dict.fromkeys(form for example in examples for form in example.forms))
        # As plain text, so that a word such as <s> is no command to the transformer.
        options = {"add_special_tokens": False, "split_special_tokens": True}
        found = self._tokeniser(
            [[form[:200]] for form in forms], is_split_into_words=True, **options
        )
        most = max(1, min(_SUBWORDS_A_WORD, self._window // 4))
        unknown = [self._tokeniser.unk_token_id or 0]
        ids = {
            form: own[:most] or unknown for form, own in zip(forms, found["input_ids"], strict=True)
        }
        return [[ids[form] for form in example.forms] for example in examples]

    def _windows(self, words: list[list[int]]) -> Iterator[tuple[list[list[int]], slice]]:
        """Overlapping runs of words that fit the window, each with those that it answers for."""
        before = list(accumulate(map(len, words), initial=0))  # subwords, before each word
        margin, done = self._window // 4, 0
        while done < len(words):
            start = bisect_left(before, before[done] - margin)
            end = bisect_right(before, before[start] + self._window) - 1
            kept = (
                end
                if end == len(words)
                else max(done + 1, bisect_left(before, before[end] - margin))
            )
            yield words[start:end], slice(done - start, kept - start)
            done = kept

    def _states(self, sequences: list[list[int]]) -> NDArray[np.float32]:
        """(sequences, subwords, width), without the special tokens in front."""
        import torch

        rows = [torch.tensor(self._before + ids + self._after) for ids in sequences]
        pad = torch.nn.utils.rnn.pad_sequence
        ids = pad(rows, batch_first=True, padding_value=self._tokeniser.pad_token_id or 0)
        mask = pad(list(map(torch.ones_like, rows)), batch_first=True)
        with torch.inference_mode():
            states = self._model(input_ids=ids, attention_mask=mask, output_hidden_states=True)
            mean = torch.stack([states.hidden_states[n].float() for n in self._layers]).mean(0)
        found: NDArray[np.float32] = mean[:, len(self._before) :].numpy()
        return found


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


def _fingerprint(model: Any) -> str:
    digest = hashlib.sha256()
    for name, weights in sorted(model.named_parameters()):
        if "pooler" not in name:  # unused, and random if the files lack it
            digest.update(weights.detach().contiguous().numpy())
    return digest.hexdigest()
