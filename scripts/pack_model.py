"""Quantise a model for the package: python scripts/pack_model.py IN OUT [SPLITTER [WEAK...]]

SPLITTER is another model, whose splitter is copied in; so a parser and its splitter can be trained
side by side. WEAK are the codes of the languages that the model parses poorly, and should warn of.
"""

import sys
from dataclasses import fields, replace

from bist.formats.modelfile import write_model
from bist.formats.stored import StoredModel
from bist.languages.model_languages import Languages, languages_of
from bist.parsing.models import read_model
from bist.splitting.learned import PretokenVocabulary, SplitterSettings, with_commonest_features

_SPLITTER_FEATURES = 66_000  # the commonest, which are kept


def _with_splitter(model: StoredModel, donor: StoredModel) -> StoredModel:
    """Return the model with the donor's splitter: its settings, arrays, sections and history."""
    settings = dict(model.settings)
    for setting in fields(SplitterSettings):
        settings[setting.name] = donor.settings[setting.name]

    sections = dict(model.sections)
    for name, section in donor.sections.items():
        if name.startswith(PretokenVocabulary.SECTION):
            sections[name] = section

    word_lists = donor.training["data"].get("word_list", [])
    data = model.training["data"] | {"word_list": word_lists}
    training = model.training | {"splitter": donor.training["splitter"], "data": data}

    arrays = model.parser_arrays() | donor.splitter_arrays()
    return replace(model, settings=settings, arrays=arrays, sections=sections, training=training)


def main(source: str, target: str, splitter: str | None = None, *weak_languages: str) -> None:
    model = read_model(source)
    if splitter is not None:
        donor = with_commonest_features(read_model(splitter), _SPLITTER_FEATURES)
        model = _with_splitter(model, donor)
        model = model.with_section(Languages(languages_of(model), list(weak_languages)))
    write_model(target, model, compact=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
