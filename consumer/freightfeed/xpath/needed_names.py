"""The element names without which a path finds nothing, or a condition is false.

Most of a standard's optional elements are in none of a carrier's files, and then need no search.
"""

from functools import lru_cache

from freightfeed.xpath.analysis import table_of
from freightfeed.xpath.syntax import (
    Call,
    Expression,
    FirstOf,
    Literal,
    Nested,
    Number,
    Operation,
    Path,
    Step,
    Texts,
    Union,
)
from freightfeed.xpath.types import ARITHMETIC, NODES, type_of

Needs = list[frozenset[str]]
"""At least one name of each set must be in the file. Nobody changes such a list."""


@lru_cache(maxsize=16384)
def needed_names(tree: Expression) -> Needs:
    match tree:
        case Path(steps):
            return [names for step in steps for names in _of_step(step)]
        case Union(options) | FirstOf(options):
            return _either(options)
        case Operation("or", left, right):
            return _either((left, right))
        case Operation("and", left, right):
            return needed_names(left) + needed_names(right)
        # No comparison with a constant holds for an empty set of nodes. One with a boolean can.
        case Operation(operator, left, Literal() | Number() | Texts()):
            return (
                needed_names(left) if type_of(left) == NODES and operator not in ARITHMETIC else []
            )
        case Call(_, (_, key)) if table_of(tree) and type_of(key) == NODES:
            return needed_names(key)
    return []


def _of_step(step: Step | Nested) -> Needs:
    if isinstance(step, Nested):
        own = needed_names(step.expression)
    else:
        is_named = step.axis != "attribute" and step.name[-1] not in "*)"
        own = [frozenset([step.name])] if is_named else []
    return own + [names for predicate in step.predicates for names in needed_names(predicate)]


def _either(options: tuple[Expression, ...]) -> Needs:
    """Any one need of each option will do; the rarest names tend to be among the last."""
    needs = list(map(needed_names, options))
    if not all(needs):
        return []
    places = range(1, max(map(len, needs)) + 1)
    return [frozenset().union(*(own[-min(at, len(own))] for own in needs)) for at in places][::-1]
