"""Gathering what each language's treebanks show of its words, and what a lexicon adds."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bist.core.arrays import union
from bist.core.edits import Edit, edit_between, lower
from bist.core.example import Example, by_language
from bist.core.folding import fold
from bist.core.word import EMPTY
from bist.formats.stored import StoredModel
from bist.languages.lexicon import lexicon_of
from bist.languages.model_languages import languages_of
from bist.morphology.columns import MorphologySettings, predicted
from bist.morphology.lexicon_files import Listed
from bist.morphology.paradigms import Entry, Morphology, Tags

logger = logging.getLogger(__name__)

_REGULAR = 20  # forms in the treebank that share a rule, from which a lexicon need not list more
_RARE = 2  # occurrences
_USEFUL = 0.5  # the precision from which a lexicon is asked about a tag


def with_morphology(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    """The model with what these sentences teach. Of a language that it knew, it keeps all."""
    settings = MorphologySettings.of(model.settings)
    for column in predicted(model.settings):
        model = model.with_section(column.learned(model, gold))
    for language, examples in (
        by_language(gold).items() if settings.lemmas or settings.agreement else ()
    ):
        words = Counter[tuple[str, Tags, str]]()
        for example in examples:
            tags = tags_of(example, settings)
            words.update(zip(example.forms, tags, example.given("lemmas"), strict=True))
        seen = (Entry(t.upos, form, t.feats, lemma, n) for (form, t, lemma), n in words.items())
        known = replace(model.section(Morphology, language).with_entries(seen), rules_alone=False)
        if settings.agreement:
            analyses = _analyses(known.analyses, (t for _, t, _ in words))
            related = (e for e in gold if e.related and e.language == language)
            further = Counter(tags for e in related for tags in tags_of(e, settings))
            known = replace(known, analyses=union(analyses, _in_terms_of(analyses, further)))
        if settings.lemmas and (known.lexicon_precision or not model.has(Morphology, language)):
            known = replace(known, lexicon_precision=lexicon_precision(known, language))
        model = model.with_section(known, language)
    return model


def tags_of(example: Example, settings: MorphologySettings) -> list[Tags]:
    """Those that the model learns."""
    switches = zip(Tags._fields, (settings.tagger, settings.xpos, settings.feats), strict=True)
    cells = (
        example.given(name) if is_on else [""] * len(example.forms) for name, is_on in switches
    )
    return list(map(Tags, *cells))


def lexicon_precision(known: Morphology, language: str) -> dict[str, float]:
    """On the rare forms, since those are like the ones that the treebank lacks."""
    if not (lexicon := lexicon_of(language)):
        return {}
    offered, right = Counter[str](), Counter[str]()
    for upos, form, _, lemma, occurrences in known.entries():
        if lemma and 0 < occurrences <= _RARE and (own := lexicon.lemma(form)):
            offered[upos] += 1
            right[upos] += lower(own) == lower(lemma)
    shares = {upos: round(right[upos] / (count + 1), 3) for upos, count in offered.items()}
    return {upos: share for upos, share in shares.items() if share >= _USEFUL}


def _analyses(known: list[Tags], seen: Iterable[Tags]) -> list[Tags]:
    """One that lacks a cell counts only for a UPOS that never has that cell."""
    found = known.copy()
    if all(tags.xpos == EMPTY for tags in found):  # the model had no such column
        found = [tags._replace(xpos="") for tags in found]
    found += (tags for tags in dict.fromkeys(seen) if tags.upos)
    with_xpos = {tags.upos for tags in found if tags.xpos}
    found = [t._replace(xpos=t.xpos or EMPTY) for t in found if t.xpos or t.upos not in with_xpos]
    with_feats = {tags[:2] for tags in found if tags.feats}
    kept = (tags for tags in found if tags.feats or tags[:2] not in with_feats)
    return union([], (tags._replace(feats=tags.feats or EMPTY) for tags in kept))


def _in_terms_of(own: list[Tags], related: Counter[Tags]) -> Iterator[Tags]:
    """A related treebank's analyses, with only the features that ours gives their UPOS, and the
    XPOS of our likest one. An encyclopedia, say, shows no verb in the second person."""
    features: dict[str, dict[Tags, set[str]]] = defaultdict(dict)  # by UPOS
    for tags in own:
        features[tags.upos][tags] = set(tags.feats.split("|"))
    for tags, count in related.items():
        if count > _RARE and tags.feats and (alike := features[tags.upos]):
            names = {feature.partition("=")[0] for each in alike.values() for feature in each}
            kept = [f for f in tags.feats.split("|") if f.partition("=")[0] in names]
            likest = min(alike, key=lambda other: len(alike[other] ^ {*kept}))
            if kept:
                yield likest._replace(feats="|".join(kept))


def with_silver(model: StoredModel, words: int) -> StoredModel:
    """The counts that help out a small treebank give way to a network that has seen so much."""
    [language, *others] = languages_of(model) or [""]
    if others or not model.has(Morphology, language):
        return model
    known = model.section(Morphology, language)
    return model.with_section(replace(known, silver_words=max(known.silver_words, words)), language)


def with_lexicon(model: StoredModel, language: str, lexicon: Iterable[Listed]) -> StoredModel:
    """It keeps all the lemmas, but only the forms whose lemma the common rules do not settle."""
    known, lemmas, forms = model.section(Morphology, language), set[tuple[str, str]](), set[Entry]()
    for form, lemma, upos in lexicon:
        form = fold(form) if model.shape.fold else form
        upos = upos if model.settings.get("tagger") else ""
        if " " not in form:  # a phrase is several words to a parser
            lemmas.add((upos, lower(lemma)))
            if form != lemma:
                forms.add(Entry(upos, form, "", lemma, 0))
    rules = _common_rules(known)

    def is_settled(upos: str, form: str, lemma: str) -> bool:
        fitting = (r for cut in range(len(form) + 1) for r in rules.get((upos, form[cut:]), ()))
        results = {rule.apply(form) for rule in fitting} - {form}
        return {result for result in results if (upos, result) in lemmas} == {lemma}

    irregular = [e for e in forms if not is_settled(e.upos, lower(e.form), lower(e.lemma))]
    logger.info("lexicon: %d lemmas, %d irregular forms", len(lemmas), len(irregular))
    return model.with_section(known.with_entries(sorted(irregular), lemmas), language)


def _common_rules(known: Morphology) -> dict[tuple[str, str], list[Edit]]:
    """By UPOS and the ending that they remove."""
    entries = (e for e in known.entries() if e.occurrences and e.lemma)
    counts = Counter((e.upos, edit_between(lower(e.form), lower(e.lemma))) for e in entries)
    rules = defaultdict(list)
    for upos, rule in (pair for pair, count in counts.items() if count >= _REGULAR):
        rules[upos, rule.old_suffix].append(rule)
    return rules
