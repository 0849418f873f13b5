"""Finding and opening a Hugging Face model, without running or starting anything of others."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bist.core.errors import missing_extra

logger = logging.getLogger(__name__)

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_CPU_TORCH = "pip install torch --index-url https://download.pytorch.org/whl/cpu"
# A tokeniser's rules have no stable written form, so they are known by what they make of this.
_PROBE = "The \u00c9lan's \uff21 caf\u00e9, 1,234.5 \u4e2d\u6587 \u0440\u0435\u0447\u044c?!"


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise missing_extra("a contextual model needs PyTorch", "contextual", first=_CPU_TORCH)


def located(name: str, revision: str = "") -> tuple[str, str]:
    """The model's folder and its revision. The Hub is asked only for what is not here yet."""
    if os.path.isdir(name):
        return name, ""
    from huggingface_hub import snapshot_download

    with suppress(OSError):
        wanted: dict[str, Any] = {"allow_patterns": _FILES, "ignore_patterns": "*/*"}
        here = snapshot_download(name, revision=revision or None, local_files_only=True, **wanted)
        if any(Path(here).glob("model*.safetensors")) and any(Path(here).glob("tokenizer*")):
            return str(here), Path(here).name
    folder = _downloaded(name, revision or None)
    return str(folder), folder.name


def _downloaded(name: str, revision: str | None) -> Path:
    """File by file, because `snapshot_download` needs a listing that mirrors of the Hub lack."""
    from huggingface_hub import hf_hub_download, model_info

    listed = [file.rfilename for file in model_info(name, revision=revision).siblings or ()]
    files = [file for file in listed if "/" not in file and any(fnmatch(file, p) for p in _FILES)]
    if not any(file.endswith(".safetensors") for file in files):
        raise ValueError("it has no weights as safetensors")
    files.sort(key=lambda file: file.startswith("tokenizer"))  # last, as the sign of a whole model
    fetch: Any = partial(hf_hub_download, name, revision=revision)
    planned = [fetch(file, dry_run=True) for file in files]
    if size := sum(file.file_size for file in planned if file.will_download):
        logger.warning(f"downloading {name} from Hugging Face, once: {size / 1e6:,.0f} MB")
    paths = [Path(fetch(file)) for file in files]
    return paths[0].parent


@contextmanager
def quietly() -> Iterator[None]:
    """No chatter and no kernels from the Hub; afterwards all is as the host program had it."""
    kernels, os.environ["USE_HUB_KERNELS"] = os.environ.get("USE_HUB_KERNELS"), "0"
    from transformers import logging as chatter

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


def read_config(folder: str) -> Any:
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
    if config.is_encoder_decoder:
        raise ValueError(f"{config.model_type} is an encoder-decoder; use an encoder such as BERT")
    if getattr(config, "quantization_config", None):
        raise ValueError("its weights are quantised")
    config._attn_implementation = None  # the file may name a kernel on the Hub
    return config


def read_tokeniser(folder: str, config: Any, by_word: bool) -> Any:
    from transformers import AutoTokenizer

    options = {"add_prefix_space": True} if by_word else {}
    tokeniser = AutoTokenizer.from_pretrained(
        folder, trust_remote_code=False, local_files_only=True, **options
    )
    if len(tokeniser) < config.vocab_size / 2:  # without its files, an empty one is made up
        raise ValueError("its tokeniser's files are missing")
    if not (by_word or tokeniser.is_fast):
        raise ValueError("its tokeniser gives no offsets")
    return tokeniser


def read_weights(folder: str, config: Any) -> Any:
    from transformers import AutoModel

    options = {"use_safetensors": True, "trust_remote_code": False, "local_files_only": True}
    model, found = AutoModel.from_pretrained(
        folder, config=config, output_loading_info=True, **options
    )
    if missing := sorted(name for name in found["missing_keys"] if "pooler" not in name):
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    return model.float().eval()


def weights_fingerprint(model: Any) -> str:
    digest = hashlib.sha256()
    for name, weights in sorted(model.named_parameters()):
        if "pooler" not in name:  # unused, and random if the files lack it
            digest.update(weights.detach().contiguous().numpy())
    return digest.hexdigest()


def tokeniser_fingerprint(tokeniser: Any) -> str:
    known = sorted(tokeniser.get_vocab().items()), tokeniser(_PROBE)["input_ids"]
    return hashlib.sha256(json.dumps(known).encode()).hexdigest()
