"""Finding and reading a stored model, and saying how it is to run."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bist.analysis.confidence import is_calibration
from bist.core.document import one_line
from bist.core.errors import BistError
from bist.core.settings import GRAPH, TRANSITION, Shape
from bist.core.vocab import Vocabulary
from bist.formats.files import FilePath, checksum
from bist.formats.modelfile import FORMAT_VERSION, read_contents
from bist.formats.stored import StoredModel, decoded, header_errors
from bist.morphology.columns import MorphologySettings
from bist.splitting.learned import SplitterSettings

AUTO, MULTILINGUAL = "auto", "ud"
DEFAULT_MODELS = {GRAPH: "en", TRANSITION: "en-transition"}  # of the paper's two commands
ENGINES = "dynet", "onnx", "onnx-int8"

_PACKAGED = Path(__file__).parent.parent / "models"


def packaged_names() -> list[str]:
    return sorted(path.stem for path in _PACKAGED.glob("*.bist"))


def is_packaged(model: FilePath) -> bool:
    return model in packaged_names()


def model_path(model: FilePath) -> Path:
    return _PACKAGED / f"{model}.bist" if is_packaged(model) else Path(model)


def read_model(model: FilePath, checksum: str | None = None) -> StoredModel:
    """A file or a packaged model. With `checksum`, refuse one that has changed."""
    version, header, arrays, sections = read_contents(path := model_path(model), checksum)
    with header_errors(path):
        if version < FORMAT_VERSION:
            from bist.parsing.upgrade import upgraded

            found = upgraded(header, arrays)
        else:
            vocabulary = decoded(header["vocabulary"], Vocabulary)
            found = StoredModel(dict(header["settings"]), vocabulary, arrays, sections=sections)
        calibration = [float(weight) for weight in header.get("calibration", [])]
        if calibration and not is_calibration(calibration):
            raise ValueError("its calibration is malformed")
        for group in Shape, MorphologySettings, SplitterSettings:
            group.of(found.settings)
        return replace(
            found, training=dict(header["training"]), calibration=calibration, source=str(path)
        )


class Runtime(NamedTuple):
    """What computes a model."""

    engine: str
    gpu: bool = False  # for DyNet
    contextual: str | None = None  # where its transformer is
    device: str = "cpu"  # the transformer's

    @classmethod
    def of(
        cls,
        engine: str | None,
        gpu: bool = False,
        contextual: FilePath | None = None,
        device: str = "cpu",
    ) -> "Runtime":
        """Without an engine, the fastest."""
        engine = engine or ("dynet" if gpu else "onnx-int8")
        if engine not in ENGINES:
            raise BistError(f"the engine must be one of {', '.join(ENGINES)}")
        if gpu and engine != "dynet":
            raise BistError("--dynet-gpu needs --engine dynet")
        if contextual and os.path.isdir(contextual):
            contextual = os.path.abspath(contextual)
        return cls(engine, gpu, os.fspath(contextual) if contextual else None, device)


class ModelSource(NamedTuple):
    """All that another process needs to open the very same model."""

    name: str  # a packaged model's, or an absolute path
    checksum: str
    runtime: Runtime

    @classmethod
    def of(cls, model: FilePath, runtime: Runtime) -> "ModelSource":
        name = str(model if is_packaged(model) else Path(model).absolute())
        return cls(name, checksum(model_path(model)), runtime)

    @property
    def title(self) -> str:
        """A file's folder names it, if it is called model.bist as training leaves it."""
        path = Path(self.name)
        return "_".join(
            one_line(path.parent.name or path.stem if path.stem == "model" else path.stem).split()
        )

    def read(self) -> StoredModel:
        return read_model(self.name, self.checksum).for_parsing()
