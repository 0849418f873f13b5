"""What `bist info` and `bist models` tell."""

import json
from dataclasses import asdict
from typing import Any

from bist.contextual.record import TransformerRecord
from bist.core.errors import printable
from bist.formats.files import checksum
from bist.formats.stored import header_errors
from bist.languages.model_languages import languages_of
from bist.languages.names import language_name
from bist.parsing.models import model_path, packaged_names, read_model
from bist.training.settings import Settings

Facts = dict[str, dict[str, Any]]  # by section


def facts_of(name: str) -> Facts:
    model, path = read_model(name).for_parsing(), model_path(name)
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
            f"{role} (model-labelled)" if role in labelled else role: ", ".join(
                f"{file['name']} (SHA-256 {file['sha256'][:16]})" for file in files
            )
            for role, files in dict(training.pop("data", {})).items()
            if files
        }
    facts: Facts = {
        "model": {"sha256": checksum(path)[:12], "languages": languages_of(model)},
        "settings": asdict(Settings()) | dict(model.settings),
        "sizes": sizes,
        "data": data,
        "training": training | {"calibrated": bool(model.calibration)},
    }
    if model.has(TransformerRecord):
        facts["transformer"] = asdict(model.section(TransformerRecord))
    return facts


def packaged_models() -> dict[str, dict[str, Any]]:
    found = {}
    scores = json.loads(model_path("en").with_name("scores.json").read_text("utf-8"))
    for name in packaged_names():
        model = read_model(name)
        codes = languages_of(model)
        found[name] = {
            "language": f"{len(codes)} languages" if codes[1:] else language_name(codes[0]),
            **scores[name],
            "parser": model.shape.parser,
            "megabytes": round(model_path(name).stat().st_size / 1e6, 1),
            "transformer": model.section(TransformerRecord).name or "none",
            "languages": codes,
        }
    return found


def format_models(models: dict[str, dict[str, Any]]) -> str:
    line = "{:<15}{:<14}{:<15}{:<7}{}\n".format
    rows = (line(n, m["language"], m["las"], m["megabytes"], m["test"]) for n, m in models.items())
    several = (
        f"\n{n}: {', '.join(map(language_name, m['languages']))}\n"
        for n, m in models.items()
        if m["languages"][1:]
    )
    return "".join([line("Model", "Language", "LAS from text", "MB", "Tested on"), *rows, *several])


def format_facts(facts: Facts) -> str:
    lines = []
    for title, entries in facts.items():
        lines.append(title)
        for name, value in entries.items():
            shown = round(value, 4) if isinstance(value, float) else value
            shown = " ".join(map(str, value)) if isinstance(value, list) else shown
            lines.append(printable(f"  {name:<23} {shown}"))
    return "\n".join(lines) + "\n"
