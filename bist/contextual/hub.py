"""Finding a Hugging Face model on this machine, or fetching it once."""

import logging
import os
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

logger = logging.getLogger(__name__)

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


def is_installed() -> bool:
    return all(map(find_spec, ("tokenizers", "huggingface_hub")))


def _client() -> Any:
    """Left alone, it tells the Hub which programs and libraries the user runs."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub.constants

    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # in case it was loaded already
    return huggingface_hub


def at_hand(name: str, revision: str = "") -> Path | None:
    """The model's folder, if it needs no download."""
    if os.path.isdir(name):
        return Path(name)
    with suppress(OSError, ValueError):
        wanted = {"allow_patterns": _FILES, "ignore_patterns": "*/*", "local_files_only": True}
        here = Path(_client().snapshot_download(name, revision=revision or None, **wanted))
        if any(here.glob("model*.safetensors")) and any(here.glob("tokenizer*")):
            return here
    return None


def downloaded(name: str, revision: str = "") -> Path:
    """File by file, because `snapshot_download` needs a listing that mirrors of the Hub lack."""
    hub = _client()
    listed = [file.rfilename for file in hub.model_info(name, revision=revision or None).siblings]
    files = [file for file in listed if "/" not in file and any(fnmatch(file, p) for p in _FILES)]
    if not any(file.endswith(".safetensors") for file in files):
        raise ValueError("it has no weights as safetensors")
    files.sort(key=lambda file: file.startswith("tokenizer"))  # last, as the sign of a whole model
    fetch = partial(hub.hf_hub_download, name, revision=revision or None)
    planned = [fetch(file, dry_run=True) for file in files]
    if size := sum(file.file_size for file in planned if file.will_download):
        logger.warning(f"downloading {name} from Hugging Face, once: {size / 1e6:,.0f} MB")
    paths = [Path(fetch(file)) for file in files]
    return paths[0].parent
