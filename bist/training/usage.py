"""Beyond the paper: gathering what each language's treebanks show, and what a lexicon adds."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bist.analysis.agreement import Tags, function_of
from bist.analysis.attachments import ENOUGH_WORDS, attachments_of
from bist.analysis.grammar import patterns_of
from bist.core.arrays import union
from bist.core.edits import Edit, edit_between, lower
from bist.core.example import Example
from bist.core.folding import fold
from bist.core.settings import GRAPH, Settings
from bist.core.trees import Tree
from bist.core.usage import Entry, Usage, entry_order
from bist.core.vocab import Vocabulary
from bist.core.word import EMPTY
from bist.formats.lexicon import Listed

logger = logging.getLogger(__name__)

_REGULAR = 20  # forms in the treebank that share a rule, from which a lexicon need not list more


def with_usages(vocabulary: Vocabulary, settings: Settings, gold: Sequence[Example]) -> Vocabulary:
    """The model has the languages of this data; of those that it knew, it keeps what it knew."""
    if not (settings.lemmas or settings.agreement or settings.constraints or settings.languages):
        return vocabulary
    by_language = defaultdict(list)
    for example in gold:
        by_language[example.language].append(example)
    known = vocabulary.usages or {"": _of_format_2(vocabulary.known_lemmas)}
    usages = {
        language: _grown(known.get(language, Usage()), examples, settings)
        for language, examples in sorted(by_language.items())
    }
    return replace(vocabulary, usages=usages, known_lemmas=[])


def _of_format_2(known_lemmas: list[str]) -> Usage:
    cells = (entry.split("\t") for entry in known_lemmas)
    entries = (Entry(upos, form, "", (lemma or [form])[0], 1) for form, upos, *lemma in cells)
    return _with_entries(Usage(), entries)


def _grown(usage: Usage, examples: Sequence[Example], settings: Settings) -> Usage:
    words, patterns = Counter[tuple[str, Tags, str]](), Counter(usage.patterns)
    switches = settings.tagger, settings.xpos, settings.feats
    for example in examples:
        cells = (
            example.given(name) if is_on else [""] * len(example.forms)
            for name, is_on in zip(Tags._fields, switches, strict=True)
        )
        tags = list(map(Tags, *cells))
        words.update(zip(example.forms, tags, example.given("lemmas"), strict=True))
        if settings.constraints:
            functions = [function_of(each) * settings.agreement for each in tags]
            labels = example.labels if settings.labels else [EMPTY] * len(tags)
            patterns.update(patterns_of(Tree(list(example.heads), list(labels)), functions))
    usage = replace(usage, patterns=dict(patterns))
    if settings.agreement:
        usage = replace(usage, analyses=_analyses(usage.analyses, (tags for _, tags, _ in words)))
    if settings.lemmas or settings.languages or settings.agreement:
        seen = (Entry(t.upos, form, t.feats, lemma, n) for (form, t, lemma), n in words.items())
        usage = _with_entries(usage, seen)
    return replace(usage, attachments=_attachments(usage, examples, settings))


def _attachments(usage: Usage, examples: Sequence[Example], settings: Settings) -> dict[str, int]:
    """Only where they help: a transformer knows more than they do."""
    if not settings.agreement or settings.as_written or settings.parser != GRAPH:
        return {}
    if sum(Entry.parse(entry).occurrences for entry in usage.entries) >= ENOUGH_WORDS:
        return {}
    return dict(Counter(usage.attachments) + attachments_of(examples))


def _analyses(known: list[str], seen: Iterable[Tags]) -> list[str]:
    """One that lacks a cell counts only for a UPOS that never has that cell."""
    found = [Tags(*text.split("\t")) for text in known]
    if all(tags.xpos == EMPTY for tags in found):  # the model had no such column
        found = [tags._replace(xpos="") for tags in found]
    found += (tags for tags in dict.fromkeys(seen) if tags.upos)
    with_xpos = {tags.upos for tags in found if tags.xpos}
    found = [t._replace(xpos=t.xpos or EMPTY) for t in found if t.xpos or t.upos not in with_xpos]
    with_feats = {tags[:2] for tags in found if tags.feats}
    kept = (tags for tags in found if tags.feats or tags[:2] not in with_feats)
    return union([], (f"{upos}\t{xpos}\t{feats or EMPTY}" for upos, xpos, feats in kept))


def _with_entries(usage: Usage, new: Iterable[Entry], lemmas: Iterable[str] = ()) -> Usage:
    counts: dict[tuple[str, str, str, str], int] = defaultdict(int)
    for entry in (*map(Entry.parse, usage.entries), *new):
        counts[entry[:4]] += entry.occurrences
    entries = [str(Entry(*key, count)) for key, count in counts.items()]
    known = {f"{upos}\t{lower(lemma)}" for upos, _, _, lemma in counts if lemma}
    lemmas = sorted(known.union(usage.lemmas, lemmas))
    return replace(usage, entries=sorted(entries, key=entry_order), lemmas=lemmas)


def with_lexicon(usage: Usage, lexicon: Iterable[Listed], settings: Settings) -> Usage:
    """It keeps all the lemmas, but only the forms whose lemma the common rules do not settle."""
    lemmas, forms = set[str](), set[Entry]()
    for form, lemma, upos in lexicon:
        form, upos = fold(form) if settings.fold else form, upos * settings.tagger
        if " " not in form:  # a phrase is several words to a parser
            lemmas.add(f"{upos}\t{lower(lemma)}")
            if form != lemma:
                forms.add(Entry(upos, form, "", lemma, 0))
    rules = _common_rules(usage)

    def is_settled(upos: str, form: str, lemma: str) -> bool:
        fitting = (r for cut in range(len(form) + 1) for r in rules.get((upos, form[cut:]), ()))
        results = {rule.apply(form) for rule in fitting} - {form}
        return {result for result in results if f"{upos}\t{result}" in lemmas} == {lemma}

    irregular = [e for e in forms if not is_settled(e.upos, lower(e.form), lower(e.lemma))]
    logger.info("lexicon: %d lemmas, %d irregular forms", len(lemmas), len(irregular))
    return _with_entries(usage, sorted(irregular), lemmas)


def _common_rules(usage: Usage) -> dict[tuple[str, str], list[Edit]]:
    """By UPOS and the ending that they remove."""
    entries = (e for e in map(Entry.parse, usage.entries) if e.occurrences and e.lemma)
    counts = Counter((e.upos, edit_between(lower(e.form), lower(e.lemma))) for e in entries)
    rules = defaultdict(list)
    for upos, rule in ((u, Edit.parse(text)) for (u, text), n in counts.items() if n >= _REGULAR):
        rules[upos, rule.old_suffix].append(rule)
    return rules
