"""A model of formats 1 to 3 in today's shape. Nothing else knows those formats.

They kept all that a model knows in one `vocabulary`, much of it as tab-separated text.
"""

from collections import Counter
from functools import reduce
from typing import Any

from bist.analysis.spelling import Alphabet
from bist.constraints.attachments import Pair, PairCounts
from bist.constraints.patterns import Pattern, Patterns
from bist.contextual.record import TransformerRecord
from bist.core.arrays import Floats
from bist.core.edits import Edit
from bist.core.vocab import Vocabulary
from bist.formats.stored import StoredModel, decoded
from bist.languages.identifier import CommonWords
from bist.languages.model_languages import Languages, language_in_name
from bist.morphology.columns import Classes
from bist.morphology.paradigms import Entry, Morphology, Tags
from bist.splitting.learned import PretokenVocabulary, Tokenisation

_PAPERS = "words counts tags vector_words labels root_labels word_labels single_root".split()


def upgraded(header: dict[str, Any], arrays: dict[str, Floats]) -> StoredModel:
    old, settings = dict(header["vocabulary"]), dict(header["settings"])

    def own(name: str, kind: Any = list[str], within: Any = old) -> Any:
        return decoded(within[name], kind) if name in within else kind()

    def rules(texts: list[str]) -> list[Edit]:
        return [decoded(text.split("\t"), Edit) for text in texts]

    cells = {name: own(name) for name in ("upos", "xpos", "feats")} | own(
        "classes", dict[str, list[str]]
    )
    expansions, usages = rules(own("expansions")), dict(old.get("usages", {}))
    # A model of one language did not record it, but the names of its files may.
    files = header["training"].get("data", {}).get("train", [])
    named = {language_in_name(file["name"]) for file in files}
    only = named.pop() if len(named) == 1 else ""
    sections: list[Any] = [
        Alphabet(own("characters"), own("common_forms"), own("affixes")),
        Classes(cells, rules(own("lemmas"))),
        Languages(decoded([code for code in usages if code] or only.split(), list[str])),
        PretokenVocabulary(
            own("piece_features"),
            expansions,
            own("lexicon"),
            own("unspaced", list[int]),
            own("spaced_words", bool),
        ),
    ]
    if "transformer" in header:
        sections.append(decoded(header["transformer"], TransformerRecord))
    vocabulary = decoded({name: old[name] for name in _PAPERS}, Vocabulary)
    model = reduce(StoredModel.with_section, sections, StoredModel(settings, vocabulary, arrays))

    if not settings.get("languages"):
        model = model.with_section(Tokenisation(list(range(len(expansions)))), only)
    if settings.get("lemmas") and not usages:  # format 2
        rows = (text.split("\t") for text in own("known_lemmas"))
        known = (Entry(upos, form, "", (lemma or [form])[0], 1) for form, upos, *lemma in rows)
        model = model.with_section(Morphology(rules_alone=True).with_entries(known), only)
    for code, usage in usages.items():
        rows = (text.split("\t") for text in own("entries", within=usage))
        entries = [
            Entry(u, f, x, f if lemma == "=" else lemma[1:], int(n)) for u, f, x, lemma, n in rows
        ]
        analyses = [Tags(*text.split("\t")) for text in own("analyses", within=usage)]
        lemmas = (text.partition("\t")[::2] for text in own("lemmas", within=usage))
        patterns, pairs = (own(name, dict[str, int], usage) for name in ("patterns", "attachments"))
        kinds = (key.split("\t") for key in pairs)
        sections = [
            Morphology(analyses).with_entries(entries, lemmas),
            Patterns([Pattern(*key.split("\t")) for key in patterns], list(patterns.values())),
            PairCounts(
                [Pair(a, b, int(c), int(d), e == "1") for a, b, c, d, e in kinds],
                list(pairs.values()),
            ),
        ]
        if code:
            counts = Counter[str]()
            for entry in entries:
                counts[entry.form] += entry.occurrences
            sections += (
                CommonWords(dict(+counts)),
                Tokenisation(own("expansions", list[int], usage)),
            )
        for section in sections:
            getattr(section, "check", bool)()
            model = model.with_section(section, code or only)
    return model
