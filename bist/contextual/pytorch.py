"""Any encoder of `transformers`, on PyTorch, without running or starting anything of others."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from bist.contextual.weights import fingerprint
from bist.core.arrays import Floats, Indices

_SAFELY = {"trust_remote_code": False, "local_files_only": True}


class TorchEncoder:
    def __init__(self, folder: Path, layers: list[int], by_word: bool, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise ValueError("PyTorch finds no card, or is a build for the CPU")
        self._layers, self._device = layers, device
        self.batch_subwords = 16_000 if device == "cuda" else 1000
        with _quietly(), _one_thread():
            config = _config(folder, max(1, *layers))
            options = {"add_prefix_space": True} if by_word else {}
            tokeniser = transformers.AutoTokenizer.from_pretrained(folder, **_SAFELY, **options)
            model = _model(folder, config)
        if len(tokeniser) < config.vocab_size / 2:  # without its files, an empty one is made up
            raise ValueError("its tokeniser's files are missing")
        if not tokeniser.is_fast:
            raise ValueError("its tokeniser gives no offsets")
        self.tokeniser = tokeniser.backend_tokenizer
        self.fingerprint = fingerprint(
            weights.detach().contiguous().numpy()
            for name, weights in sorted(model.named_parameters())
            if "pooler" not in name  # unused, and random if the files lack it
        )
        has_bfloat16 = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
        is_halved = has_bfloat16 and device == "cpu" and config.model_type != "xlnet"
        self._model = model.to(device, torch.bfloat16 if is_halved else torch.float32)

    def __call__(self, subwords: Indices) -> Floats:
        ids = torch.as_tensor(subwords).to(self._device)
        with _one_thread(), torch.inference_mode():
            found = self._model(ids, torch.ones_like(ids), output_hidden_states=True)
            mean = sum(found.hidden_states[n].float() for n in self._layers) / len(self._layers)
            states: Floats = torch.as_tensor(mean).cpu().numpy()
        return states


def _config(folder: Path, depth: int) -> Any:
    """Without the layers above `depth`, which are never run."""
    config = transformers.AutoConfig.from_pretrained(folder, **_SAFELY)
    if config.is_encoder_decoder:
        raise ValueError(f"{config.model_type} is an encoder-decoder; use an encoder such as BERT")
    if getattr(config, "quantization_config", None):
        raise ValueError("its weights are quantised")
    config._attn_implementation = None  # the file may name a kernel on the Hub
    config.num_hidden_layers = depth
    for key in "layer_types", "attention_window":
        if isinstance(by_layer := vars(config).get(key), list):
            setattr(config, key, by_layer[:depth])
    return config


def _model(folder: Path, config: Any) -> Any:
    model, found = transformers.AutoModel.from_pretrained(
        folder, config=config, output_loading_info=True, use_safetensors=True, **_SAFELY
    )
    if missing := sorted(name for name in found["missing_keys"] if "pooler" not in name):
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    return model.float().eval()


@contextmanager
def _quietly() -> Iterator[None]:
    """No chatter and no kernels from the Hub; afterwards all is as the host program had it."""
    kernels, os.environ["USE_HUB_KERNELS"] = os.environ.get("USE_HUB_KERNELS"), "0"
    chatter = transformers.logging
    level, has_bars = chatter.get_verbosity(), chatter.is_progress_bar_enabled()
    chatter.set_verbosity(logging.CRITICAL)
    chatter.disable_progress_bar()
    try:
        yield
    finally:
        chatter.set_verbosity(level)
        if has_bars:
            chatter.enable_progress_bar()
        del os.environ["USE_HUB_KERNELS"]
        os.environ.update({} if kernels is None else {"USE_HUB_KERNELS": kernels})


@contextmanager
def _one_thread() -> Iterator[None]:
    """As DyNet: more cores are more processes. The host program gets its own number back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
