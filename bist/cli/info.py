"""What `python -m bist info` tells of a model."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from bist.core.errors import printable
from bist.formats.modelfile import PACKAGED, header_errors, model_path, read_model

Facts = dict[str, dict[str, Any]]  # by section


def facts_of(path: Path) -> Facts:
    model = read_model(path).for_parsing()
    vocabulary, training = model.vocabulary, dict(model.training)
    sizes = {
        "file_bytes": path.stat().st_size,
        "weights": sum(array.size for array in model.arrays.values()),
        "words": len(vocabulary.words),
        "pretrained_vectors": len(vocabulary.vector_words),
        "tags": len(vocabulary.tags),
        "labels": len(vocabulary.labels),
    }
    training.pop("history", None)
    with header_errors(path):
        labelled = training.pop("model_labelled", "silver").split(", ")
        data = {
            role + " (model-labelled)" * (role in labelled): ", ".join(
                f"{file['name']} (SHA-256 {file['sha256'][:16]})" for file in files
            )
            for role, files in dict(training.pop("data", {})).items()
            if files
        }
    facts: Facts = {
        "settings": asdict(model.settings),
        "sizes": sizes,
        "data": data,
        "training": training | {"calibrated": bool(model.calibration)},
    }
    if vocabulary.languages:
        facts["data"]["languages"] = " ".join(vocabulary.languages)
    if model.transformer:
        facts["transformer"] = asdict(model.transformer)
    return facts


def packaged_models() -> dict[str, dict[str, Any]]:
    found = {}
    for name in PACKAGED:
        model = read_model(path := model_path(name))
        found[name] = {
            "parser": model.settings.parser,
            "megabytes": round(path.stat().st_size / 1e6, 1),
            "transformer": model.transformer.name if model.transformer else "none",
            "languages": model.vocabulary.languages or [name.partition("-")[0]],
        }
    return found


def format_facts(facts: Facts) -> str:
    lines = []
    for title, entries in facts.items():
        lines.append(title)
        for name, value in entries.items():
            shown = round(value, 4) if isinstance(value, float) else value
            shown = " ".join(map(str, value)) if isinstance(value, list) else shown
            lines.append(printable(f"  {name:<23} {shown}"))
    return "\n".join(lines) + "\n"
