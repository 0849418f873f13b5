"""Reading a request. What else Grew's language has is refused by name."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from unicodedata import normalize

from bist.core.errors import BistError, quote
from bist.querying.request import (
    IS,
    IS_NOT,
    LACKS,
    Arc,
    Clauses,
    Node,
    Relation,
    Request,
    Test,
    layered,
)

_SPACE = re.compile(r"(?:\s+|%[^\n]*)*")
_NAME = r"[^\W\d]\w*\$?"
_FEATURE = r"\w[\w.-]*(?:::\w+)?"
_VALUE = r"\w(?:[\w:@.'$]|-(?![\[>]))*"
_STRING = r'"((?:[^"\\\n]|\\.)*)"'
_COMPARISON = r"<=|>=|<>|=|<|>"
_LONGEST = 20_000  # characters
_MOST_NODES = 50

_NOT_OFFERED = {
    "commands": "rewriting (commands)",
    "rule": "rewriting (rule)",
    "package": "a package",
    "match": "match, which is now called pattern,",
    "is_tree": "is_tree",
    "is_not_tree": "is_not_tree",
    "is_cyclic": "is_cyclic",
    "is_not_cyclic": "is_not_cyclic",
    "is_forest": "is_forest",
    "is_not_forest": "is_not_forest",
    "textform": "the feature textform",
    "wordform": "the feature wordform",
}
_HINTS = {
    **dict.fromkeys(["pos", "POS", "tag", "cat", "UPOS"], "the part of speech is upos"),
    **dict.fromkeys(["word", "text", "token", "FORM"], "the word as it is written is form"),
    **dict.fromkeys(["deprel", "label", "rel", "dep"], "a label stands on an arc: X -[obj]-> Y"),
    "feats": "name each feature by itself: X [Number=Plur]",
}


def parse_request(text: str, source: str = "the request") -> Request:
    if len(text) > _LONGEST:
        raise BistError(f"{source} has over {_LONGEST:,} characters")
    return _Reader(normalize("NFC", text).removeprefix("\ufeff"), source).request()


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self._text, self._source, self._place = text, source, 0
        self._start = 0  # of what was taken last
        self._compared: list[tuple[Clauses, str, int]] = []  # names that must be declared
        self._arcs: dict[str, str] = {}  # the dependent of each named one

    def _take(self, pattern: str) -> re.Match[str] | None:
        space = _SPACE.match(self._text, self._place)
        self._place = space.end() if space else self._place
        if found := re.compile(pattern).match(self._text, self._place):
            self._start, self._place = found.span()
        return found

    def _expect(self, pattern: str, what: str, hint: str = "") -> re.Match[str]:
        if not (found := self._take(pattern)):
            if self._text[self._place : self._place + 1] in ("\u201c", "\u201d", "'", "\u201e"):
                hint = 'a value is quoted with straight double marks: "like this"'
            raise self._error(f"expected {what}", hint, self._place)
        return found

    def _error(self, cause: str, hint: str = "", place: int | None = None) -> BistError:
        place = self._start if place is None else place
        before, rest = self._text[:place].split("\n"), self._text[place:].split("\n")[0]
        where = f"{self._source}, line {len(before)}, column {len(before[-1]) + 1}"
        return BistError(
            f"{where}, at {quote(rest, 20) if rest else 'its end'}: {cause}{hint and '; ' + hint}"
        )

    def _refuse_known(self, word: str) -> None:
        if word in _NOT_OFFERED:
            raise self._error(f"Grew's {_NOT_OFFERED[word]} is not offered")

    def request(self) -> Request:
        request, is_first = Request(), True
        while is_first or not self._take(r"\Z"):
            if word := self._take(rf"(?:{'|'.join(_NOT_OFFERED)})\b"):
                self._refuse_known(word[0])
            hint = "a request looks like pattern { V -[obj]-> O }"
            item = self._expect(
                r"(pattern|without|with|global)\b", "pattern, with, without or global", hint
            )[0]
            self._expect(r"\{", "{")
            clauses, is_first = request.pattern, False
            if item.startswith("with"):
                request.extensions.append((item == "with", clauses := Clauses()))
            while not self._take(r"\}"):
                if self._take(r"\Z"):
                    raise self._error("a } is missing")
                if not self._take(";"):
                    self._global(request) if item == "global" else self._clause(clauses)
            if len(clauses.names()) > _MOST_NODES:
                raise self._error(f"over {_MOST_NODES} nodes")
        for clauses, name, place in self._compared:
            declared = {n for own in (request.pattern, clauses) for n in _declared(own)}
            if name not in declared and declared:
                raise self._error(f"there is no node {name}", f"declare it, as in {name} []", place)
        return request

    def _global(self, request: Request) -> None:
        if found := self._take(r"is_(not_)?projective\b"):
            if request.projective is (is_not := bool(found[1])):
                raise self._error("no tree is both")
            request.projective = not is_not
        else:
            self._take(r"meta\.")
            request.pattern.meta.append(self._test(of_word=False))

    def _clause(self, clauses: Clauses) -> None:
        if found := self._take(r"(!?)\s*meta\."):
            test = self._test(of_word=False)
            return clauses.meta.append(test._replace(sign=LACKS) if found[1] else test)
        if found := self._take(rf"(length|delta)\s*\(\s*({_NAME})\s*,\s*({_NAME})\s*\)"):
            self._compared += ((clauses, name, self._start) for name in found.groups()[1:])
            sign = self._expect(_COMPARISON, "a comparison such as <=")[0]
            number = int(self._expect(r"[-+]?[0-9]{1,9}\b", "a whole number")[0])
            return clauses.relations.append(Relation(found[1], found[2], found[3], sign, number))
        if found := self._take(rf"({_NAME})\.(?=\w)"):
            return self._comparison(clauses, found[1])
        arc_name = found[1] if (found := self._take(rf"({_NAME})\s*:")) else ""
        hint = "commas part features; clauses are parted by ; and each starts with a node"
        first = self._expect(
            rf"{_NAME}|\*",
            "a node's name",
            hint if self._text[self._place :].lstrip()[:1] in ",-" else "",
        )[0]
        if first in self._arcs:
            raise self._error("Grew's comparing of arcs' places is not offered")
        if not arc_name and first != "*" and self._take(r"\["):
            alternatives = [self._tests(self._test)]
            while self._take(r"\|\s*\["):
                alternatives.append(self._tests(self._test))
            return clauses.nodes.append(Node(first, tuple(alternatives)))
        signs = r"->(?!>)|-\[" if arc_name or first == "*" else r"->>|->|-\[|<<|<(?!-)|>>|>(?!<)"
        sign = self._expect(
            signs, "[, an arc or an order", "an arc is written X -[obj]-> Y, from the head"
        )[0]
        if sign in ("->", "-["):
            return self._arc(clauses, first, sign == "-[", arc_name)
        ends = [first, self._expect(_NAME, "a node's name")[0]]
        if sign[0] == ">":
            sign, ends = sign.replace(">", "<"), ends[::-1]
        clauses.relations.append(Relation(sign, ends[0], ends[1]))

    def _arc(self, clauses: Clauses, head: str, has_label: bool, name: str) -> None:
        tests: tuple[Test, ...] = ()
        if has_label and self._take(r"(?=!?\w+\s*(=|<>)|!\w|[12]\s*[\],])"):
            tests = self._tests(partial(self._test, of_word=False))
            if other := next((t.feature for t in tests if t.feature not in ("1", "2")), None):
                raise self._error(
                    f"Grew's feature {other} of an arc is not offered", "there are 1 and 2"
                )
        elif has_label:
            tests = (self._values("label", IS_NOT if self._take(r"\^") else IS),)
            self._expect(r"\]", "]", "several labels are parted by |")
        if any(value.startswith(("E:", "D:", "S:")) for test in tests for value in test.values):
            raise self._error("Grew's enhanced and deep arcs are not offered")
        if has_label:
            self._expect(r"->(?!>)", "->", "an arc is written X -[obj]-> Y")
        dependent = self._expect(_NAME if head == "*" else rf"{_NAME}|\*", "a node's name")[0]
        if name and ("*" in (head, dependent) or name in self._arcs):
            raise self._error(f"the arc {name} must be named once, and join two named nodes")
        self._arcs |= {name: dependent} if name else {}
        clauses.arcs.append(Arc(head.strip("*") or None, dependent.strip("*") or None, tests, name))

    def _comparison(self, clauses: Clauses, name: str) -> None:
        first, feature = self._subject(clauses, name)
        sign = self._expect(
            r"<>|=", "= or <>", "Grew's comparing of numbers in features is not offered"
        )[0]
        if other := self._take(rf"({_NAME})\.(?=\w)"):
            second, its_feature = self._subject(clauses, other[1])
            clauses.relations.append(
                Relation("feature", first, second, sign, 0, (feature, its_feature))
            )
        else:
            clauses.relations.append(
                Relation("test", first, first, test=self._values(feature, sign))
            )

    def _subject(self, clauses: Clauses, name: str) -> tuple[str, str]:
        """A node and its feature. An arc's label is a feature of its dependent."""
        if name in self._arcs:
            return self._arcs[name], ":" + self._expect(r"(label|1|2)\b", "label, 1 or 2")[0]
        self._compared.append((clauses, name, self._start))
        return name, self._feature(of_word=True)

    def _tests(self, read: Callable[[], Test]) -> tuple[Test, ...]:
        tests: list[Test] = []
        while not self._take(r"\]"):
            if tests:
                self._expect(",", ", or ]", 'quote a value with other signs than letters: form="-"')
            tests.append(read())
        return tuple(tests)

    def _feature(self, of_word: bool) -> str:
        feature = self._expect(_FEATURE if not of_word else r"\w+", "a feature's name")[0]
        self._refuse_known(feature)
        if of_word and feature in _HINTS:
            raise self._error(f"a word has no feature {feature}", _HINTS[feature])
        return layered(feature) if of_word else feature

    def _test(self, of_word: bool = True) -> Test:
        if self._take("!"):
            return Test(self._feature(of_word), LACKS)
        feature = self._feature(of_word)
        if self._take("==|!=|<(?!>)|>"):
            raise self._error("a feature is compared by = or <>")
        sign = self._take("<>|=")
        return self._values(feature, sign[0]) if sign and not self._take(r"\*") else Test(feature)

    def _values(self, feature: str, sign: str) -> Test:
        if found := self._take(f"re{_STRING}") or self._take(r"/((?:[^/\\\n]|\\.)*)/(i?)"):
            # In Grew's re"...", a backslash makes these operators.
            text = re.sub(r"\\([|()])", r"\1", found[1]) if found[0][0] == "r" else found[1]
            try:
                return Test(
                    feature, sign, pattern=re.compile(text, re.I if found[0][-1] == "i" else 0)
                )
            except (re.error, RecursionError, OverflowError) as error:
                raise self._error(f"the regular expression is malformed: {error}") from None
        values: list[str] = []
        while not values or self._take(r"\|(?!\s*\[)"):
            found = self._expect(
                f"{_STRING}|-?{_VALUE}",
                "a value",
                'quote one with other signs than letters: form="-"',
            )
            values.append(found[0] if found[1] is None else re.sub(r"\\(.)", r"\1", found[1]))
        return Test(feature, sign, frozenset(values))


def _declared(clauses: Clauses) -> list[str]:
    placing = [own for own in clauses.relations if own.kind in ("<", "<<", "->>")]
    return replace(clauses, relations=placing).names()
