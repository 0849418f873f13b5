"""What `bist info` and `bist models` tell."""

import json
from dataclasses import asdict
from typing import Any

from bist.contextual.record import TransformerRecord
from bist.core.errors import printable
from bist.formats.files import checksum
from bist.formats.stored import StoredModel, header_errors
from bist.languages.model_languages import languages_of
from bist.languages.names import language_name
from bist.parsing.models import model_path, packaged_names, read_model
from bist.training.settings import Settings

Facts = dict[str, dict[str, Any]]  # by section


def facts_of(name: str) -> Facts:
    path = model_path(name)
    model = read_model(name).for_parsing()
    training = dict(model.training)
    training.pop("history", None)  # of a checkpoint
    with header_errors(path):
        model_labelled = training.pop("model_labelled", "silver").split(", ")
        data = _data_files(dict(training.pop("data", {})), model_labelled)
    facts: Facts = {
        "model": {"sha256": checksum(path)[:12], "languages": languages_of(model)},
        "settings": asdict(Settings()) | dict(model.settings),
        "sizes": {"file_bytes": path.stat().st_size, **_sizes(model)},
        "data": data,
        "training": training | {"calibrated": bool(model.calibration)},
    }
    if model.has(TransformerRecord):
        facts["transformer"] = asdict(model.section(TransformerRecord))
    return facts


def _sizes(model: StoredModel) -> dict[str, int]:
    return {
        "weights": sum(array.size for array in model.arrays.values()),
        "words": len(model.vocabulary.words),
        "pretrained_vectors": len(model.vocabulary.vector_words),
        "tags": len(model.vocabulary.tags),
        "labels": len(model.vocabulary.labels),
    }


def _data_files(files_by_role: dict[str, Any], model_labelled: list[str]) -> dict[str, str]:
    """The names and checksums of the files in each role, such as "train" or "dev"."""
    described = {}
    for role, files in files_by_role.items():
        if files:
            title = f"{role} (model-labelled)" if role in model_labelled else role
            names = (f"{file['name']} (SHA-256 {file['sha256'][:16]})" for file in files)
            described[title] = ", ".join(names)
    return described


def format_facts(facts: Facts) -> str:
    lines = []
    for title, entries in facts.items():
        lines.append(title)
        for name, value in entries.items():
            if isinstance(value, float):
                value = round(value, 4)
            elif isinstance(value, list):
                value = " ".join(map(str, value))
            lines.append(printable(f"  {name:<23} {value}"))
    return "\n".join(lines) + "\n"


def packaged_models() -> Facts:
    """The facts on each, by its name."""
    scores = json.loads(model_path("en").with_name("scores.json").read_text("utf-8"))
    facts = {}
    for name in packaged_names():
        model = read_model(name)
        codes = languages_of(model)
        facts[name] = {
            "language": f"{len(codes)} languages" if len(codes) > 1 else language_name(codes[0]),
            **scores[name],
            "parser": model.shape.parser,
            "megabytes": round(model_path(name).stat().st_size / 1e6, 1),
            "transformer": model.section(TransformerRecord).name or "none",
            "languages": codes,
        }
    return facts


def format_models(models: Facts) -> str:
    """A table, and below it the languages of each model that has several."""
    row = "{:<15}{:<14}{:<15}{:<7}{}\n"
    text = row.format("Model", "Language", "LAS from text", "MB", "Tested on")
    for name, facts in models.items():
        text += row.format(name, facts["language"], facts["las"], facts["megabytes"], facts["test"])
    for name, facts in models.items():
        if len(facts["languages"]) > 1:
            text += f"\n{name}: {', '.join(map(language_name, facts['languages']))}\n"
    return text
