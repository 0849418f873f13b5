"""Converts a model of formats 1 to 3 to the current shape. Nothing else knows those formats.

They had no sections. All that a model knew was in the header's `vocabulary`, much of it as lines of
tab-separated text. Format 3 added `usages` to it, with an entry for each language.
"""

from collections import Counter
from typing import Any

from bist.analysis.spelling import Alphabet
from bist.constraints.attachments import Pair, PairCounts
from bist.constraints.patterns import Pattern, Patterns
from bist.contextual.record import TransformerRecord
from bist.core.arrays import Floats
from bist.core.edits import Edit
from bist.core.vocab import Vocabulary
from bist.formats.stored import StoredModel, decode
from bist.languages.identifier import CommonWords
from bist.languages.model_languages import Languages, language_in_name
from bist.morphology.columns import Classes
from bist.morphology.paradigms import Entry, Morphology, Tags
from bist.splitting.learned import PretokenVocabulary, Tokenisation

# The keys of the old `vocabulary` that are still fields of `Vocabulary`.
_VOCABULARY_FIELDS = (
    "words",
    "counts",
    "tags",
    "vector_words",
    "labels",
    "root_labels",
    "word_labels",
    "single_root",
)

Json = dict[str, Any]


def upgraded(header: Json, arrays: dict[str, Floats]) -> StoredModel:
    """Build a model with sections from the header and arrays of an old file."""
    old = dict(header["vocabulary"])
    settings = dict(header["settings"])
    # A model of one language has its usage under the code "".
    usages = dict(old.get("usages", {}))
    sole_language = _language_of_training_files(header)

    vocabulary = decode({name: old[name] for name in _VOCABULARY_FIELDS}, Vocabulary)
    model = StoredModel(settings, vocabulary, arrays)
    model = model.with_section(_alphabet(old))
    model = model.with_section(_classes(old))
    model = model.with_section(_languages(usages, sole_language))
    model = model.with_section(_pretoken_vocabulary(old))
    if "transformer" in header:
        model = model.with_section(decode(header["transformer"], TransformerRecord))

    if not settings.get("languages"):
        all_expansions = list(range(len(_strings(old, "expansions"))))
        model = model.with_section(Tokenisation(expansions=all_expansions), sole_language)
    if settings.get("lemmas") and not usages:
        model = model.with_section(_morphology_of_format_2(old), sole_language)
    for code, usage in usages.items():
        for section in _sections_of_usage(usage, is_multilingual=bool(code)):
            section.check()
            model = model.with_section(section, code or sole_language)
    return model


def _field(record: Json, name: str, kind: Any) -> Any:
    """Return a field, checked to be of this type. One that a format lacks is empty."""
    return decode(record[name], kind) if name in record else kind()


def _strings(record: Json, name: str) -> list[str]:
    strings: list[str] = _field(record, name, list[str])
    return strings


def _rows(record: Json, name: str) -> list[list[str]]:
    """Return the cells of a field that is a list of tab-separated lines."""
    return [line.split("\t") for line in _strings(record, name)]


def _edits(record: Json, name: str) -> list[Edit]:
    return [decode(row, Edit) for row in _rows(record, name)]


def _language_of_training_files(header: Json) -> str:
    """Return the language that all the training files' names give, or "" if there is none.

    A model of one language did not record which it was.
    """
    files = header["training"].get("data", {}).get("train", [])
    codes = {language_in_name(file["name"]) for file in files}
    return codes.pop() if len(codes) == 1 else ""


def _alphabet(old: Json) -> Alphabet:
    return Alphabet(
        characters=_strings(old, "characters"),
        common_forms=_strings(old, "common_forms"),
        affixes=_strings(old, "affixes"),
    )


def _classes(old: Json) -> Classes:
    # Format 2 has a key for each column, and format 3 has them all under "classes".
    cells = {column: _strings(old, column) for column in ("upos", "xpos", "feats")}
    cells |= _field(old, "classes", dict[str, list[str]])
    return Classes(cells=cells, lemma_rules=_edits(old, "lemmas"))


def _languages(usages: Json, sole_language: str) -> Languages:
    codes = [code for code in usages if code]
    if not codes and sole_language:
        codes = [sole_language]
    return Languages(codes=decode(codes, list[str]))


def _pretoken_vocabulary(old: Json) -> PretokenVocabulary:
    return PretokenVocabulary(
        features=_strings(old, "piece_features"),
        expansions=_edits(old, "expansions"),
        words=_strings(old, "lexicon"),
        unspaced=_field(old, "unspaced", list[int]),
        spaced_words=_field(old, "spaced_words", bool),
    )


def _morphology_of_format_2(old: Json) -> Morphology:
    """Its rows are a form, a UPOS and the lemma, which is left out if it equals the form."""
    entries = []
    for form, upos, *rest in _rows(old, "known_lemmas"):
        lemma = rest[0] if rest else form
        entries.append(Entry(upos, form, feats="", lemma=lemma, occurrences=1))
    return Morphology(rules_alone=True).with_entries(entries)


def _sections_of_usage(usage: Json, is_multilingual: bool) -> list[Any]:
    """Convert what format 3 stored for one language."""
    entries = _entries(usage)
    sections = [_morphology(usage, entries), _patterns(usage), _pair_counts(usage)]
    if is_multilingual:
        sections.append(_common_words(entries))
        sections.append(Tokenisation(expansions=_field(usage, "expansions", list[int])))
    return sections


def _entries(usage: Json) -> list[Entry]:
    """A stored lemma is "=" if it equals the form. Any other has a "+" before it."""
    entries = []
    for upos, form, feats, stored_lemma, count in _rows(usage, "entries"):
        lemma = form if stored_lemma == "=" else stored_lemma[1:]
        entries.append(Entry(upos, form, feats, lemma, int(count)))
    return entries


def _morphology(usage: Json, entries: list[Entry]) -> Morphology:
    analyses = [Tags(*row) for row in _rows(usage, "analyses")]
    further_lemmas = []
    for line in _strings(usage, "lemmas"):
        upos, _, lemma = line.partition("\t")
        further_lemmas.append((upos, lemma))
    return Morphology(analyses=analyses).with_entries(entries, further_lemmas)


def _patterns(usage: Json) -> Patterns:
    counts = _field(usage, "patterns", dict[str, int])
    patterns = [Pattern(*key.split("\t")) for key in counts]
    return Patterns(seen=patterns, counts=list(counts.values()))


def _pair_counts(usage: Json) -> PairCounts:
    counts = _field(usage, "attachments", dict[str, int])
    pairs = []
    for key in counts:
        tag, head_tag, group, is_between, is_arc = key.split("\t")
        pairs.append(Pair(tag, head_tag, int(group), int(is_between), is_arc == "1"))
    return PairCounts(pairs=pairs, counts=list(counts.values()))


def _common_words(entries: list[Entry]) -> CommonWords:
    counts: Counter[str] = Counter()
    for entry in entries:
        counts[entry.form] += entry.occurrences
    # The entries from a lexicon file have a count of 0.
    return CommonWords(counts={form: count for form, count in counts.items() if count > 0})
