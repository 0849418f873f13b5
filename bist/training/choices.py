"""From a preset, a model to adapt and the flags to the settings of a run."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from typing import Any

from bist.analysis.columns import predicted
from bist.core.errors import BistError, quote
from bist.core.settings import ADDABLE_PARTS, GRAPH, PACKAGES, PRESETS, Settings, flag
from bist.formats.modelfile import StoredModel
from bist.training.fitting import FITTED
from bist.training.inputs import Inputs

logger = logging.getLogger(__name__)

MAY_CHANGE_ON_RESUME = "epochs", "patience"
_ADAPTING_RATE = 0.002


def settled_by(checkpoint: Settings) -> dict[str, Any]:
    """What a resumed run takes from its checkpoint unless a flag says otherwise.

    That is what was fitted to the data, and whatever a preset has gained since format 2.
    """
    names = [setting.name for setting in fields(Settings) if setting.metadata["since"] > 2]
    return {name: getattr(checkpoint, name) for name in (*names, *FITTED * checkpoint.fit)}


def warn_of_empty(inputs: Inputs) -> Inputs:
    """An empty name is what an unset variable of the shell leaves."""
    for name in "dev", "extrn", "init", "contextual":
        if getattr(inputs, name) in ("", [""]):
            logger.warning("%s is empty, and is ignored", flag(name))
    return replace(inputs, dev=list(filter(None, inputs.dev)))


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
        return Settings.from_mapping(wanted | implied | given)
    inherited = asdict(initial.settings)
    network = {s.name: inherited[s.name] for s in fields(Settings) if s.metadata["network"]}
    network |= {part: True for part in ADDABLE_PARTS if wanted.get(part)}
    network["xpos"] &= "xpos" in given or initial.settings.tags != "xpos"
    for name, value in network.items():
        if given.get(name, value) not in (value, "auto"):
            shown = "the parser" if name == "parser" else flag(name)
            raise BistError(f"--init: {shown} must stay the model's, which is {value}")
    if kept := [flag(n) for n in network if wanted.get(n, network[n]) not in (network[n], "auto")]:
        logger.warning(f"--preset {preset}: with --init, these stay the model's: {', '.join(kept)}")
    for name in ("seed", "partial", *MAY_CHANGE_ON_RESUME):
        del inherited[name]
    if any(getattr(initial.settings, part) for part in ADDABLE_PARTS):  # it came from `full`
        inherited |= {"fit": True, "decay": True}
    if (inherited | wanted)["fit"]:  # the preset's rate is for starting at random
        wanted["word_dropout"] = given.get("word_dropout", Settings.word_dropout)
        wanted["learning_rate"] = given.get("learning_rate", _ADAPTING_RATE)
    return Settings.from_mapping(inherited | wanted | network)


def warn_of_idle_flags(
    settings: Settings, inputs: Inputs, model: StoredModel, given: dict[str, Any]
) -> None:
    """Name each setting that was given but can have no effect."""
    if inputs.device != "cpu" and not model.transformer:
        logger.warning("--device has no effect without --contextual")
    for name, why in dict(_idle(settings, inputs, model)).items():
        if name in given and given[name] != getattr(Settings, name):
            shown = flag("no_" + name if given[name] is False else name)
            logger.warning("%s has no effect %s", shown, why)


def _idle(s: Settings, inputs: Inputs, model: StoredModel) -> Iterator[tuple[str, str]]:
    has_mlp = s.parser != GRAPH or not s.biaffine or s.labels or predicted(s)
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
        (not inputs.extrn, "without --extrn", ["extrn_limit"]),
        (not model.vocabulary.vector_words, "without pretrained vectors", ["tune_vectors"]),
        (not inputs.dev, "without --dev", ["convention"]),
        (not s.splitter, "without --splitter", ["splitter_epochs", "splitter_dim"]),
        (not s.languages, "with the files of one language", ["languages"]),
        (not inputs.silver, "without --silver", ["silver_words", "silver_min_count"]),
        (not model.transformer, "without --contextual", ["contextual_layers", "contextual_dim"]),
    ]
    for applies, why, names in rules:
        if applies:
            yield from ((name, why) for name in names)
