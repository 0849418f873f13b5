"""A model as it is shipped, in 8 bits: python scripts/pack_model.py IN OUT [SPLITTER [WEAK...]]

With SPLITTER, it takes that model's splitter, so that the two can train side by side. WEAK are the
codes of the languages that a parse should warn of.
"""

import sys
from dataclasses import fields, replace

from bist.formats.modelfile import write_model
from bist.formats.stored import StoredModel
from bist.languages.model_languages import Languages, languages_of
from bist.parsing.models import read_model
from bist.splitting.learned import PretokenVocabulary, SplitterSettings, with_commonest_features

_FEATURES = 66_000  # of the splitter


def with_splitter(model: StoredModel, other: StoredModel) -> StoredModel:
    names = [own.name for own in fields(SplitterSettings)]
    sections = {n: s for n, s in other.sections.items() if n.startswith(PretokenVocabulary.SECTION)}
    data = model.training["data"] | {"word_list": other.training["data"].get("word_list", [])}
    return replace(
        model,
        settings={**model.settings, **{name: other.settings[name] for name in names}},
        arrays=model.parser_arrays() | other.splitter_arrays(),
        sections={**model.sections, **sections},
        training=model.training | {"splitter": other.training["splitter"], "data": data},
    )


if __name__ == "__main__":
    source, target, *rest = sys.argv[1:]
    model = read_model(source)
    if rest:
        model = with_splitter(model, with_commonest_features(read_model(rest[0]), _FEATURES))
        model = model.with_section(Languages(languages_of(model), rest[1:]))
    write_model(target, model, compact=True)
