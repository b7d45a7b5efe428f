"""Following an XPath through a baseline's tree of paths, as it would be followed through a file.

The tree has no values apart from those of qualifiers, as in `Ref[@type=PO]`. So a predicate is
assumed to be true unless the path's own name rules it out, and every fallback path is assumed to be
used.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from freightfeed.extract.profile.counts import MAX_CODE_LENGTH
from freightfeed.extract.profile.paths import as_in_a_path, last_step, lineage, parent
from freightfeed.xpath.syntax import (
    ANY_NODE,
    HERE,
    TEXT_NODE,
    Alike,
    Call,
    Expression,
    FirstOf,
    Literal,
    Nested,
    Operation,
    Part,
    Path,
    Runs,
    Step,
    Texts,
    Union,
    parts_in,
)

Paths = frozenset[str]
_WRAPPER = "/"
"""A path with this suffix stands for a run of that path's children, such as one X12 loop."""
_OWN_NAME = Call("local-name", (HERE,))


def step_parts(path: str) -> tuple[str, str, str]:
    """The name, the qualifier and its value in the last step, as in `Ref[@type=PO]`."""
    name, _, qualifier = last_step(path).partition("[")
    key, _, value = qualifier.removesuffix("]").partition("=")
    return name, key, value


class Walk:
    """`reached` gives the paths at which an XPath ends, and `tested` those in its predicates."""

    def __init__(self, paths: Iterable[str], records: Paths) -> None:
        self._records = records
        self.children = defaultdict[str, set[str]](set)
        self._named = defaultdict[str, set[str]](set)
        for path in set().union(*map(lineage, paths)):
            self.children[parent(path)].add(path)
            name, _, alias = step_parts(path)
            for each in (name, alias, "@*" if name.startswith("@") else "*"):
                self._named[each].add(path)
        self.reached, self.tested = cache(self._reached), cache(self._tested)
        self.along = cache(self._along)

    def _reached(self, tree: Part, start: Paths) -> Paths:
        match tree:
            case Step() | Nested() if tree.predicates:
                found = self.reached(replace(tree, predicates=()), start)
                tests = tree.predicates
                return frozenset(p for p in found if all(self._may_hold(t, p) for t in tests))
            case Step(_, name) if name in (ANY_NODE, TEXT_NODE):
                return start if name == TEXT_NODE else self.along(tree.axis, start)
            case Step(axis, name):
                return self.along(axis, start) & self._named["@" * (axis == "attribute") + name]
            case Path(steps):
                for step in steps:
                    start = start and self.reached(step, start)
                return start
            case Runs(members) | Alike(members):
                return frozenset(parent(path) + _WRAPPER for path in self.reached(members, start))
            case Nested() | Union() | FirstOf() | Call() | Operation() if tree != _OWN_NAME:
                return frozenset().union(*(self.reached(part, start) for part in parts_in(tree)))
        return frozenset()

    def _tested(self, tree: Part, start: Paths) -> Paths:
        found: set[str] = set()
        match tree:
            case Step() | Nested() if tree.predicates:
                bare = replace(tree, predicates=())
                found |= self.tested(bare, start)
                found |= self._used(tree.predicates, self.reached(bare, start))
            case Path(steps):
                for step in steps:
                    found |= self.tested(step, start)
                    start = self.reached(step, start)
            case Runs():
                found |= self._used(parts_in(tree), start)
            case Alike(members, key):
                found |= self._used([members], start)
                found |= self._used([key], self.reached(members, start))
            case _:
                found.update(*(self.tested(part, start) for part in parts_in(tree)))
        return frozenset(found)

    def _used(self, trees: Iterable[Part], start: Paths) -> set[str]:
        return set().union(*(self.reached(t, start) | self.tested(t, start) for t in trees))

    def _may_hold(self, predicate: Expression, path: str) -> bool:
        match predicate:
            case Operation("and" | "or" as operator, left, right):
                sides = self._may_hold(left, path), self._may_hold(right, path)
                return all(sides) if operator == "and" else any(sides)
            case Path((Step("self") as step,)):
                return bool(self.reached(step, frozenset([path])))
            case Operation("=", subject, Literal() | Texts() as right):
                texts = right.texts if isinstance(right, Texts) else (right.text,)
                return _may_equal(subject, texts, path)
        return True

    def _along(self, axis: str, start: Paths) -> Paths:
        found = set(start if axis.endswith("self") else ())
        if axis in ("root", "record"):
            return self._records if axis == "record" else frozenset([""])
        if axis in ("preceding", "following"):
            return self.along("descendant", frozenset([""]))
        if axis.startswith("ancestor"):
            found.update(above for path in start for above in lineage(parent(path)))
        elif axis == "parent":
            found.update(map(parent, start))
        elif axis != "self":
            level = set(map(parent, start)) if axis.endswith("-sibling") else start
            while level := {c for path in level for c in self.children[path.rstrip(_WRAPPER)]}:
                found |= level
                if not axis.startswith("descendant"):
                    break
        return frozenset(found)


def _may_equal(subject: Expression, texts: tuple[str, ...], path: str) -> bool:
    name, key, value = step_parts(path)
    match subject:
        case _ if subject == _OWN_NAME:
            return name.removeprefix("@") in texts
        case Path((Step(axis, own),)) if (
            key == {"attribute": "@", "child": ""}.get(axis, "/") + own
        ):
            written = (text.strip()[:MAX_CODE_LENGTH].upper() for text in texts)
            return value in map(as_in_a_path, written)
    return True
