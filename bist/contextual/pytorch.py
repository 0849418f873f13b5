"""Running any encoder of `transformers` on PyTorch. No code that comes with a model is run."""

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

_SAFE_LOADING = {"trust_remote_code": False, "local_files_only": True}
_GPU_BATCH_SUBWORDS = 16_000
_CPU_BATCH_SUBWORDS = 1000


class TorchEncoder:
    """A `SubwordEncoder` for the GPU, and for the architectures that `BertEncoder` lacks."""

    def __init__(self, folder: Path, layers: list[int], by_word: bool, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise ValueError("PyTorch finds no GPU, or is a build for the CPU")
        self._layers = layers
        self._device = device
        self.batch_subwords = _GPU_BATCH_SUBWORDS if device == "cuda" else _CPU_BATCH_SUBWORDS

        with _quiet_loading(), _one_thread():
            config = _load_config(folder, depth=max(1, *layers))
            options = {"add_prefix_space": True} if by_word else {}
            tokeniser = transformers.AutoTokenizer.from_pretrained(
                folder, **_SAFE_LOADING, **options
            )
            model = _load_model(folder, config)
        # When a tokeniser's files are missing, `transformers` makes up a nearly empty one.
        if len(tokeniser) < config.vocab_size / 2:
            raise ValueError("its tokeniser's files are missing")
        if not tokeniser.is_fast:
            raise ValueError("its tokeniser gives no offsets")
        self.tokeniser = tokeniser.backend_tokenizer

        self.fingerprint = fingerprint(
            weights.detach().contiguous().numpy()
            for name, weights in sorted(model.named_parameters())
            if _is_used(name)
        )
        use_bfloat16 = _cpu_has_bfloat16() and device == "cpu" and config.model_type != "xlnet"
        self._model = model.to(device, torch.bfloat16 if use_bfloat16 else torch.float32)

    def __call__(self, subwords: Indices) -> Floats:
        ids = torch.as_tensor(subwords).to(self._device)
        with _one_thread(), torch.inference_mode():
            output = self._model(ids, torch.ones_like(ids), output_hidden_states=True)
            total = sum(output.hidden_states[layer].float() for layer in self._layers)
            mean: Floats = torch.as_tensor(total / len(self._layers)).cpu().numpy()
        return mean


def _is_used(parameter: str) -> bool:
    """The pooler is not used, and its weights are random if the files lack them."""
    return "pooler" not in parameter


def _cpu_has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _load_config(folder: Path, depth: int) -> Any:
    """Load a model's configuration without the layers above `depth`, which are never run."""
    config = transformers.AutoConfig.from_pretrained(folder, **_SAFE_LOADING)
    if config.is_encoder_decoder:
        raise ValueError(f"{config.model_type} is an encoder-decoder; use an encoder such as BERT")
    if getattr(config, "quantization_config", None):
        raise ValueError("its weights are quantised")
    config._attn_implementation = None  # the file may name a kernel on the Hub
    config.num_hidden_layers = depth
    for key in "layer_types", "attention_window":
        by_layer = vars(config).get(key)
        if isinstance(by_layer, list):
            setattr(config, key, by_layer[:depth])
    return config


def _load_model(folder: Path, config: Any) -> Any:
    model, loading_info = transformers.AutoModel.from_pretrained(
        folder, config=config, output_loading_info=True, use_safetensors=True, **_SAFE_LOADING
    )
    missing = sorted(name for name in loading_info["missing_keys"] if _is_used(name))
    if missing:
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    return model.float().eval()


@contextmanager
def _quiet_loading() -> Iterator[None]:
    """Turn off logs, progress bars and kernels from the Hub, then restore the host's settings."""
    old_kernels = os.environ.get("USE_HUB_KERNELS")
    old_verbosity = transformers.logging.get_verbosity()
    had_progress_bars = transformers.logging.is_progress_bar_enabled()

    os.environ["USE_HUB_KERNELS"] = "0"
    transformers.logging.set_verbosity(logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(old_verbosity)
        if had_progress_bars:
            transformers.logging.enable_progress_bar()
        if old_kernels is None:
            del os.environ["USE_HUB_KERNELS"]
        else:
            os.environ["USE_HUB_KERNELS"] = old_kernels


@contextmanager
def _one_thread() -> Iterator[None]:
    """Use one thread, then restore the host's number. As with DyNet, each core gets a process."""
    old_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(old_threads)
