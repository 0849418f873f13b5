"""From a preset, a model to adapt and the flags to the settings of a run."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from typing import Any

from bist.contextual.record import TransformerRecord
from bist.core.errors import BistError, quote
from bist.core.settings import GRAPH, PACKAGES, flag
from bist.formats.stored import StoredModel
from bist.morphology.columns import predicted
from bist.training.files import TrainingFiles
from bist.training.fitting import FITTED
from bist.training.settings import ADDABLE_PARTS, PRESETS, Settings

logger = logging.getLogger(__name__)

MAY_CHANGE_ON_RESUME = "epochs", "patience"
_ADAPTING_RATE = 0.002


def settled_by(checkpoint: StoredModel) -> dict[str, Any]:
    """What a resumed run takes from its checkpoint unless a flag says otherwise.

    That is what was fitted to the data, and what a preset has gained since it was stored.
    """
    settings = asdict(Settings.of(checkpoint.settings))
    names = settings.keys() - checkpoint.settings.keys() | {*(FITTED if settings["fit"] else ())}
    return {name: settings[name] for name in names}


def warn_of_empty(files: TrainingFiles) -> TrainingFiles:
    """An empty name is what an unset variable of the shell leaves."""
    for name in "dev", "extrn", "init":
        if getattr(files, name) in ("", [""]):
            logger.warning("%s is empty, and is ignored", flag(name))
    return replace(files, dev=list(filter(None, files.dev)))


def chosen_settings(
    parser: str,
    preset: str,
    initial: StoredModel | None,
    given: dict[str, Any],
    contextual: bool = False,
) -> Settings:
    """The flags win over the preset, and that over the model to adapt, but for its network."""
    if parser not in PACKAGES:
        raise BistError(f"the parser must be graph or transition, not {quote(str(parser))}")
    if preset not in PRESETS:
        raise BistError(f"the preset must be {' or '.join(PRESETS)}, not {quote(str(preset))}")
    given = given | {"parser": parser}
    wanted = PRESETS[preset][parser] | given
    if not initial:
        implied = {"as_written": contextual} | (
            {} if wanted.get("tagger") else {"agreement": False}
        )
        return Settings.given(wanted | implied | given)
    inherited = asdict(old := Settings.of(initial.settings))
    network = {s.name: inherited[s.name] for s in fields(Settings) if s.metadata["network"]}
    network["languages"] = given.get("languages", old.languages or wanted.get("languages", False))
    network |= {part: True for part in ADDABLE_PARTS if wanted.get(part)}
    network["xpos"] &= "xpos" in given or old.tags != "xpos"
    for name, value in network.items():
        if given.get(name, value) not in (value, "auto"):
            shown = "the parser" if name == "parser" else flag(name)
            raise BistError(f"--init: {shown} must stay the model's, which is {value}")
    if kept := [flag(n) for n in network if wanted.get(n, network[n]) not in (network[n], "auto")]:
        logger.warning(f"--preset {preset}: with --init, these stay the model's: {', '.join(kept)}")
    for name in ("seed", "partial", *MAY_CHANGE_ON_RESUME):
        del inherited[name]
    if any(getattr(old, part) for part in ADDABLE_PARTS):  # it came from `full`
        inherited |= {"fit": True, "decay": True}
    if (inherited | wanted)["fit"]:  # the preset's rate is for starting at random
        wanted["word_dropout"] = given.get("word_dropout", Settings.word_dropout)
        wanted["learning_rate"] = given.get("learning_rate", _ADAPTING_RATE)
    return Settings.given(inherited | wanted | network)


def warn_of_idle_flags(
    settings: Settings, files: TrainingFiles, model: StoredModel, given: dict[str, Any]
) -> None:
    """Name each setting that was given but can have no effect."""
    for name, why in dict(_idle(settings, files, model)).items():
        if name in given and given[name] != getattr(Settings, name):
            shown = flag("no_" + name if given[name] is False else name)
            logger.warning("%s has no effect %s", shown, why)


def _idle(s: Settings, files: TrainingFiles, model: StoredModel) -> Iterator[tuple[str, str]]:
    has_mlp = s.parser != GRAPH or not s.biaffine or s.labels or predicted(vars(s))
    rules = [
        (s.loss != "hinge", "with --loss cross-entropy", ["cost_augmentation", "clamp"]),
        (s.nonprojective and not s.tree_margin, "with --nonprojective", ["clamp"]),
        (not s.exploration, "with --no-exploration", ["aggressive_exploration"]),
        (s.features == "simple", "with --features simple", ["descendants"]),
        (s.tags == "none" and s.tag_dim, "when no tags are read", ["tag_dim"]),
        (not s.tag_dim, "with --tag-dim 0", ["tags"]),
        (not s.bilstm, "with --no-bilstm", ["lstm_layers"]),
        (not has_mlp, "with --biaffine and --no-labels", ["hidden2"]),
        (s.batch_sentences == 1, "on speed with --batch-sentences 1", ["group_by_length"]),
        (not files.extrn, "without --extrn", ["extrn_limit"]),
        (not model.vocabulary.vector_words, "without pretrained vectors", ["tune_vectors"]),
        (not files.dev, "without --dev", ["convention"]),
        (not s.splitter, "without --splitter", ["splitter_epochs", "splitter_dim"]),
        (not s.languages, "with the files of one language", ["languages"]),
        (not files.silver, "without --silver", ["silver_words", "silver_min_count"]),
        (
            not model.has(TransformerRecord),
            "without --contextual",
            ["contextual_layers", "contextual_dim", "as_written"],
        ),
    ]
    for applies, why, names in rules:
        if applies:
            yield from ((name, why) for name in names)
