"""What `python -m bist info` tells of a model."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from bist.core.errors import printable
from bist.formats.modelfile import malformed_model_errors, read_model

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
    with malformed_model_errors(path):
        data = {
            role + " (model-labelled)" * (role == "silver"): ", ".join(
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
    if model.transformer:
        facts["transformer"] = asdict(model.transformer)
    return facts


def format_facts(facts: Facts) -> str:
    lines = []
    for title, entries in facts.items():
        lines.append(title)
        for name, value in entries.items():
            shown = round(value, 4) if isinstance(value, float) else value
            lines.append(printable(f"  {name:<23} {shown}"))
    return "\n".join(lines) + "\n"
