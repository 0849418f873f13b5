"""Parsing a request by recursive descent. The rest of Grew's language is refused by name.

The grammar, with a method of `_Parser` for each rule:

request    = item+
item       = ("pattern" | "with" | "without") "{" clause* "}"  |  "global" "{" condition* "}"
clause     = meta | distance | comparison | node | arc | order
meta       = meta.year = 1999  |  !meta.speaker
distance   = length(X,Y) <= 3  |  delta(X,Y) = -1
comparison = X.lemma = Y.lemma  |  X.lemma <> "go"  |  e.label = obj
node       = X [test, test]|[test]
arc        = X -> Y  |  e: X -[obj|iobj]-> Y  |  X -[1=obl, 2=agent]-> *
order      = X < Y  |  X << Y  |  X ->> Y
test       = upos=VERB|AUX  |  Tense<>Fut  |  Number  |  !Person  |  form=re"un.*"
"""

import re
from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

from bist.core.errors import BistError
from bist.querying.request import (
    IS,
    IS_NOT,
    LACKS,
    Arc,
    Clauses,
    Extension,
    Node,
    Relation,
    Request,
    Test,
    layered,
)
from bist.querying.scanner import Scanner

_MAX_CHARACTERS = 20_000
_MAX_NODES = 50  # in one item

_NAME = r"[^\W\d]\w*\$?"  # of a node or an arc
_NAME_AND_DOT = rf"({_NAME})\.(?=\w)"
_WORD_FEATURE = r"\w+"
_OTHER_FEATURE = r"\w[\w.-]*(?:::\w+)?"  # of a sentence or an arc
_BARE_VALUE = r"-?\w(?:[\w:@.'$]|-(?![\[>]))*"  # it ends before the - of -[ or ->
_QUOTED_VALUE = r'"((?:[^"\\\n]|\\.)*)"'
_PERL_REGEX = r"/((?:[^/\\\n]|\\.)*)/(i?)"
_ARC_START = r"->(?!>)|-\["
_ORDER_SIGN = r"->>|<<|<(?!-)|>>|>(?!<)"
_BEFORE_LABEL_TESTS = r"(?=!?\w+\s*(=|<>)|!\w|[12]\s*[\],])"  # as in -[1=obl]->, not -[obl]->

# Grew's keywords and features that are refused, each with its description in the error.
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
# What users may guess to be a word's feature, and what to tell them.
_FEATURE_HINTS = {
    **dict.fromkeys(["pos", "POS", "tag", "cat", "UPOS"], "the part of speech is upos"),
    **dict.fromkeys(["word", "text", "token", "FORM"], "the word as it is written is form"),
    **dict.fromkeys(["deprel", "label", "rel", "dep"], "a label stands on an arc: X -[obj]-> Y"),
    "feats": "name each feature by itself: X [Number=Plur]",
}


def parse_request(text: str, source: str = "the request") -> Request:
    """Parse a request. `source` names it in errors."""
    if len(text) > _MAX_CHARACTERS:
        raise BistError(f"{source} has over {_MAX_CHARACTERS:,} characters")
    text = normalize("NFC", text).removeprefix("\ufeff")
    return _Parser(Scanner(text, source)).request()


class _Reference(NamedTuple):
    """A node's name in a distance or a comparison, which another clause must declare."""

    name: str
    clauses: Clauses
    position: int


class _Parser:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._request = Request()
        self._references: list[_Reference] = []
        self._named_arcs: dict[str, str] = {}  # the dependent's name, by the arc's name

    def request(self) -> Request:
        self._item()
        while not self._scanner.at_end():
            self._item()
        self._check_references()
        return self._request

    def _item(self) -> None:
        scanner = self._scanner
        unsupported = scanner.accept(rf"(?:{'|'.join(_NOT_OFFERED)})\b")
        if unsupported:
            raise self._not_offered(_NOT_OFFERED[unsupported[0]])
        keyword = scanner.expect(
            r"(pattern|without|with|global)\b",
            "pattern, with, without or global",
            hint="a request looks like pattern { V -[obj]-> O }",
        )[0]
        scanner.expect(r"\{", "{")
        if keyword in ("with", "without"):
            clauses = Clauses()
            self._request.extensions.append(Extension(keyword == "with", clauses))
        else:
            clauses = self._request.pattern

        while not scanner.accept(r"\}"):
            if scanner.at_end():
                raise scanner.error("a } is missing")
            if scanner.accept(";"):
                continue
            if keyword == "global":
                self._condition()
            else:
                self._clause(clauses)
        if len(clauses.names()) > _MAX_NODES:
            raise scanner.error(f"over {_MAX_NODES} nodes")

    def _check_references(self) -> None:
        """Refuse a name that is compared but never declared, since it is probably mistyped.

        Clauses that declare no node at all, as in `pattern { X.lemma = "go" }`, are let through.
        """
        for name, clauses, position in self._references:
            declared = _declared_nodes(self._request.pattern) + _declared_nodes(clauses)
            if declared and name not in declared:
                hint = f"declare it, as in {name} []"
                raise self._scanner.error(f"there is no node {name}", hint, position)

    def _condition(self) -> None:
        """Read a condition of `global`: on the tree's projectivity, or on a comment."""
        token = self._scanner.accept(r"is_(not_)?projective\b")
        if token:
            is_projective = token[0] == "is_projective"
            if self._request.projective == (not is_projective):  # an earlier one said the opposite
                raise self._scanner.error("no tree is both")
            self._request.projective = is_projective
        else:
            self._scanner.accept(r"meta\.")  # it is optional here
            self._request.pattern.meta.append(self._test(of_word=False))

    def _clause(self, clauses: Clauses) -> None:
        scanner = self._scanner
        if token := scanner.accept(r"(!?)\s*meta\."):
            clauses.meta.append(self._meta(is_negated=token[1] == "!"))
        elif token := scanner.accept(rf"(length|delta)\s*\(\s*({_NAME})\s*,\s*({_NAME})\s*\)"):
            clauses.relations.append(self._distance(clauses, *token.groups()))
        elif token := scanner.accept(_NAME_AND_DOT):
            clauses.relations.append(self._comparison(clauses, token[1]))
        else:
            self._node_arc_or_order(clauses)

    def _meta(self, is_negated: bool) -> Test:
        """Read what follows `meta.` or `!meta.`."""
        test = self._test(of_word=False)
        return test._replace(sign=LACKS) if is_negated else test

    def _distance(self, clauses: Clauses, measure: str, first: str, second: str) -> Relation:
        """Read what follows `length(X,Y)` or `delta(X,Y)`."""
        for name in first, second:
            self._references.append(_Reference(name, clauses, self._scanner.token_start))
        sign = self._scanner.expect("<=|>=|<>|=|<|>", "a comparison such as <=")[0]
        number = self._scanner.expect(r"[-+]?[0-9]{1,9}\b", "a whole number")[0]
        return Relation(measure, first, second, sign, int(number))

    def _comparison(self, clauses: Clauses, name: str) -> Relation:
        """Read what follows `X.`: a feature, a sign, and then values or another node's feature."""
        node, feature = self._operand(clauses, name)
        hint = "Grew's comparing of numbers in features is not offered"
        sign = self._scanner.expect("<>|=", "= or <>", hint)[0]
        other_name = self._scanner.accept(_NAME_AND_DOT)
        if not other_name:
            return Relation("test", node, node, test=self._values(feature, sign))
        other_node, other_feature = self._operand(clauses, other_name[1])
        return Relation("feature", node, other_node, sign, features=(feature, other_feature))

    def _operand(self, clauses: Clauses, name: str) -> tuple[str, str]:
        """Read the feature after `X.` or `e.`, and return the node that has it, and the feature.

        An arc's label is searched as a feature of its dependent, named :label, :1 or :2.
        """
        if name in self._named_arcs:
            part = self._scanner.expect(r"(label|1|2)\b", "label, 1 or 2")[0]
            return self._named_arcs[name], ":" + part
        self._references.append(_Reference(name, clauses, self._scanner.token_start))
        return name, self._feature(of_word=True)

    def _node_arc_or_order(self, clauses: Clauses) -> None:
        """These three clauses start alike, with a node's name."""
        scanner = self._scanner
        prefix = scanner.accept(rf"({_NAME})\s*:")
        arc_name = prefix[1] if prefix else ""
        hint = ""
        if scanner.next_character() in (",", "-", ""):
            hint = "commas part features; clauses are parted by ; and each starts with a node"
        name = scanner.expect(rf"{_NAME}|\*", "a node's name", hint)[0]
        if name in self._named_arcs:  # as in e1 << e2
            raise self._not_offered("comparing of arcs' places")

        must_be_arc = bool(arc_name) or name == "*"
        if not must_be_arc and scanner.accept(r"\["):
            clauses.nodes.append(self._node(name))
            return
        sign = scanner.expect(
            _ARC_START if must_be_arc else f"{_ARC_START}|{_ORDER_SIGN}",
            "[, an arc or an order",
            hint="an arc is written X -[obj]-> Y, from the head",
        )[0]
        if sign in ("->", "-["):
            clauses.arcs.append(self._arc(name, arc_name, has_label=sign == "-["))
        else:
            clauses.relations.append(self._order(name, sign))

    def _node(self, name: str) -> Node:
        """Read what follows `X [`."""
        alternatives = [self._tests(of_word=True)]
        while self._scanner.accept(r"\|\s*\["):
            alternatives.append(self._tests(of_word=True))
        return Node(name, tuple(alternatives))

    def _order(self, first: str, sign: str) -> Relation:
        """Read the node after the sign. `X > Y` is stored as `Y < X`."""
        second = self._scanner.expect(_NAME, "a node's name")[0]
        if sign in (">", ">>"):
            return Relation(sign.replace(">", "<"), second, first)
        return Relation(sign, first, second)

    def _arc(self, head: str, name: str, has_label: bool) -> Arc:
        """Read what follows `X ->` or, if the arc has a label, `X -[`."""
        scanner = self._scanner
        tests: tuple[Test, ...] = ()
        if has_label:
            tests = self._label_tests()
            if any(value.startswith(("E:", "D:", "S:")) for test in tests for value in test.values):
                raise scanner.error("Grew's enhanced and deep arcs are not offered")
            scanner.expect("->(?!>)", "->", hint="an arc is written X -[obj]-> Y")
        dependent = scanner.expect(_NAME if head == "*" else rf"{_NAME}|\*", "a node's name")[0]
        if name:
            if "*" in (head, dependent) or name in self._named_arcs:
                raise scanner.error(f"the arc {name} must be named once, and join two named nodes")
            self._named_arcs[name] = dependent
        return Arc(
            head=None if head == "*" else head,
            dependent=None if dependent == "*" else dependent,
            tests=tests,
            name=name,
        )

    def _label_tests(self) -> tuple[Test, ...]:
        """Read up to an arc's `]`: whole labels, or tests of a label's two parts."""
        scanner = self._scanner
        if scanner.accept(_BEFORE_LABEL_TESTS):
            tests = self._tests(of_word=False)
            for test in tests:
                if test.feature not in ("1", "2"):
                    hint = "there are 1 and 2"
                    raise self._not_offered(f"feature {test.feature} of an arc", hint)
            return tests
        sign = IS_NOT if scanner.accept(r"\^") else IS
        test = self._values("label", sign)
        scanner.expect(r"\]", "]", hint="several labels are parted by |")
        return (test,)

    def _tests(self, of_word: bool) -> tuple[Test, ...]:
        """Read tests that are separated by commas, and the `]` after them."""
        tests: list[Test] = []
        while not self._scanner.accept(r"\]"):
            if tests:
                hint = 'quote a value with other signs than letters: form="-"'
                self._scanner.expect(",", ", or ]", hint)
            tests.append(self._test(of_word))
        return tuple(tests)

    def _test(self, of_word: bool) -> Test:
        """Read a test of a word's feature or, without `of_word`, of a sentence's or an arc's."""
        scanner = self._scanner
        if scanner.accept("!"):
            return Test(self._feature(of_word), LACKS)
        feature = self._feature(of_word)
        if scanner.accept("==|!=|<(?!>)|>"):
            raise scanner.error("a feature is compared by = or <>")
        sign = scanner.accept("<>|=")
        if not sign or scanner.accept(r"\*"):
            return Test(feature)
        return self._values(feature, sign[0])

    def _feature(self, of_word: bool) -> str:
        pattern = _WORD_FEATURE if of_word else _OTHER_FEATURE
        feature = self._scanner.expect(pattern, "a feature's name")[0]
        if feature in _NOT_OFFERED:
            raise self._not_offered(_NOT_OFFERED[feature])
        if not of_word:
            return feature
        if feature in _FEATURE_HINTS:
            raise self._scanner.error(f"a word has no feature {feature}", _FEATURE_HINTS[feature])
        return layered(feature)

    def _values(self, feature: str, sign: str) -> Test:
        """Read what follows a test's sign: a regular expression, or values separated by `|`."""
        pattern = self._regular_expression()
        if pattern:
            return Test(feature, sign, pattern=pattern)
        values = [self._value()]
        while self._scanner.accept(r"\|(?!\s*\[)"):  # |[ would start a node's next alternative
            values.append(self._value())
        return Test(feature, sign, frozenset(values))

    def _value(self) -> str:
        hint = 'quote one with other signs than letters: form="-"'
        token = self._scanner.expect(f"{_QUOTED_VALUE}|{_BARE_VALUE}", "a value", hint)
        quoted = token[1]
        return token[0] if quoted is None else re.sub(r"\\(.)", r"\1", quoted)

    def _regular_expression(self) -> re.Pattern[str] | None:
        """Read `re"..."`, `/.../` or `/.../i`, if one comes next."""
        flags = 0
        if token := self._scanner.accept(f"re{_QUOTED_VALUE}"):
            # In this syntax of Grew's, the operators ( | ) are written with a backslash.
            expression = re.sub(r"\\([|()])", r"\1", token[1])
        elif token := self._scanner.accept(_PERL_REGEX):
            expression = token[1]
            if token[2] == "i":
                flags = re.IGNORECASE
        else:
            return None
        try:
            return re.compile(expression, flags)
        except (re.error, RecursionError, OverflowError) as error:
            raise self._scanner.error(f"the regular expression is malformed: {error}") from None

    def _not_offered(self, description: str, hint: str = "") -> BistError:
        return self._scanner.error(f"Grew's {description} is not offered", hint)


def _declared_nodes(clauses: Clauses) -> list[str]:
    """Return the nodes that a node clause, an arc or an order names."""
    orders = [relation for relation in clauses.relations if relation.kind in ("<", "<<", "->>")]
    return replace(clauses, relations=orders).names()
