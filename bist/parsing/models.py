"""Opening a stored model with an engine, once in each process."""

import logging
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

from bist.analysis.analyser import Analyser
from bist.analysis.confidence import is_calibration
from bist.analysis.engine import Engine, SplitterEngine
from bist.analysis.languages import Identifier
from bist.analysis.splitter import Splitter
from bist.contextual.transformer import Transformer
from bist.core.errors import BistError, MalformedModel, missing_extra
from bist.formats.files import FilePath, checksum
from bist.formats.modelfile import (
    PACKAGED,
    StoredModel,
    malformed_model_errors,
    model_path,
    read_model,
)

logger = logging.getLogger(__name__)

ENGINES = "dynet", "onnx", "onnx-int8"
_KEPT_OPEN = 8


class OpenModel(NamedTuple):
    analyser: Analyser
    splitter: Splitter | None
    identify: Identifier | None  # of a model with languages


@dataclass(frozen=True)
class ModelSource:
    """All that another process needs to open the very same model."""

    name: str  # a packaged model's, or an absolute path
    checksum: str
    engine: str = "dynet"
    gpu: bool = False
    contextual: str | None = None  # where its transformer is now
    device: str = "cpu"  # the transformer's

    @classmethod
    def of(
        cls,
        model: FilePath,
        engine: str = "dynet",
        gpu: bool = False,
        contextual: FilePath | None = None,
        device: str = "cpu",
    ) -> "ModelSource":
        if engine not in ENGINES:
            raise BistError(f"--engine must be one of {', '.join(ENGINES)}")
        if gpu and engine != "dynet":
            raise BistError("--dynet-gpu needs --engine dynet")
        path = model_path(model)
        name = str(model if model in PACKAGED else path.absolute())
        if contextual and os.path.isdir(contextual):
            contextual = os.path.abspath(contextual)
        return cls(
            name, checksum(path), engine, gpu, os.fspath(contextual) if contextual else None, device
        )

    def open(self) -> OpenModel:
        """Identical files share their weights, whatever they are called."""
        key = replace(self, name="")
        with _opening:
            _open_models[key] = model = _open_models.pop(key, None) or self._build()
            if len(_open_models) > _KEPT_OPEN:
                del _open_models[next(iter(_open_models))]
            return model

    def _build(self) -> OpenModel:
        path = model_path(self.name)
        stored = read_model(path, self.checksum).for_parsing()
        for flag, is_given in ("--contextual", self.contextual), ("--device", self.device != "cpu"):
            if is_given and not stored.transformer:
                logger.warning("%s has no effect: %s reads no transformer", flag, path)
        add_context = None
        if stored.transformer:
            add_context = Transformer.of(stored, self.contextual, self.device).with_context
        network, splitter = self._engines()
        settings, vocabulary = stored.settings, stored.vocabulary
        with malformed_model_errors(path):
            if stored.calibration and not is_calibration(stored.calibration):
                raise MalformedModel("its calibration is malformed")
            identify = Identifier(vocabulary.usages) if vocabulary.languages else None
            return OpenModel(
                Analyser(stored, network(stored), add_context),
                Splitter(vocabulary, splitter(stored), identify) if settings.splitter else None,
                identify,
            )

    def _engines(
        self,
    ) -> tuple[Callable[[StoredModel], Engine], Callable[[StoredModel], SplitterEngine]]:
        """Only the engine that is asked for is imported."""
        if self.engine == "dynet":
            from bist.nn import backend, network, splitter

            backend.start(self.gpu)
            return network.Network, splitter.SplitterNetwork
        if not find_spec("onnxruntime"):
            raise missing_extra(f"--engine {self.engine} needs ONNX Runtime", "onnx")
        from bist.onnx.network import OnnxNetwork, OnnxSplitter

        rounded = self.engine == "onnx-int8"
        return partial(OnnxNetwork, rounded=rounded), partial(OnnxSplitter, rounded=rounded)


_open_models: dict[ModelSource, OpenModel] = {}  # the most recently used comes last
_opening = threading.RLock()


def _unlock_in_child() -> None:
    global _opening
    _opening = threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_child)
