"""Finding the parts of a mapping's paths that need the whole of a long record.

A path can see beyond one piece only by way of a container: it starts at one, or goes up to one.
The part of the path from there on is a *probe*, which the survey tries on every slice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from freightfeed.extract.plan.uses import FindMarks, Need, Use
from freightfeed.xpath.analysis import OUTSIDE, UPWARD, depends_on_position, end_depth, goes_down
from freightfeed.xpath.comparisons import ORDERINGS
from freightfeed.xpath.paths import Steps
from freightfeed.xpath.syntax import (
    Alike,
    Call,
    Expression,
    FirstOf,
    Nested,
    Number,
    Operation,
    Path,
    Runs,
    Step,
    Union,
    then,
)
from freightfeed.xpath.types import NODES, TABLE_FUNCTIONS, type_of

_COMPARISONS = ("=", "!=", *ORDERINGS)
_MOST = 2**32
_EVERYTHING = Path((Step("child", "*"),))


@dataclass(frozen=True)
class Probe:
    tree: Expression
    depth: float
    """It is tried at each container, or ancestor of the record, that is at least this deep."""
    need: Need
    count: int = 1
    """For `Need.FIRST`, how many matches are needed."""
    whole: Expression | None = None
    """The full path, or the `Runs` expression, that this probe is a part of."""
    marks: FindMarks | None = None


class Probes:
    """Each method records the probes in part of a path, and returns the survey rounds needed."""

    def __init__(self, uses: list[Use], deepest_container: int) -> None:
        self._deepest = deepest_container
        self._round_of: dict[Probe, int] = {}
        for use in uses:
            self._use(use)

    def rounds(self) -> list[list[Probe]]:
        """The probes by round. Inner ones go first, as `row` does before `row[1]/total`."""
        numbers = sorted(set(self._round_of.values()))
        return [[p for p, own in self._round_of.items() if own == number] for number in numbers]

    def _use(self, use: Use) -> int:
        before = max(map(self._use, use.after), default=0)
        return self._value(use.tree, use.depth, use.need, use.marks, before)

    def _value(
        self,
        tree: Expression,
        depth: float,
        need: Need = Need.FIRST,
        marks: FindMarks | None = None,
        before: int = 0,
    ) -> int:
        before = max(before, self._within(tree, depth))
        if type_of(tree) != NODES:
            return before
        probe = Probe(tree, depth, need, 1, tree if need is Need.TEXTS else None, marks)
        return self._note(probe, before)

    def _note(self, probe: Probe, before: int) -> int:
        rounds = before
        for depth, tree in self._from_containers(probe.tree, probe.depth):
            part = replace(probe, tree=tree, depth=depth)
            self._round_of[part] = max(self._round_of.get(part, 0), before)
            rounds = before + 1
        return rounds

    def _within(self, tree: Expression, depth: float) -> int:
        match tree:
            case Call("id", arguments):
                return max(self._value(arguments[0], depth), self._everything())
            case Call(name, arguments):
                need = Need.TEXTS if name in ("sum", "count", *TABLE_FUNCTIONS) else Need.FIRST
                return max((self._value(each, depth, need) for each in arguments), default=0)
            case Operation(operator, left, right) if operator in _COMPARISONS:
                sides = (*_options(left), *_options(right))  # The compiler compares each by itself.
                return max(self._value(side, depth, Need.TEXTS) for side in sides)
            case Operation(_, left, right):
                return max(self._value(left, depth), self._value(right, depth))
            case Union(options):
                return max(self._within(option, depth) for option in options)
            case FirstOf(options):
                return max((self._value(option, depth) for option in options), default=0)
            case Alike(members, key):
                by_key = self._value(key, end_depth(members, depth))
                return max(by_key, self._value(members, depth, Need.ALL))
            case Runs():
                return self._runs(tree, depth)
            case Path(steps):
                depths = _depths(steps, depth)
                before = max(map(self._step, steps, depths, depths[1:]))
                return self._ways_out(steps, depths, before)
        return 0

    def _runs(self, runs: Runs, depth: float) -> int:
        bounds = [(runs.members, Need.RUN_STARTS), (runs.ends, Need.RUN_ENDS)]
        before = max(self._within(tree, depth) for tree, _ in bounds if tree)
        if end_depth(runs.members, depth) > self._deepest + 1:  # Each run lies within one piece.
            return before
        if not goes_down(runs):
            return self._everything()
        probes = (Probe(tree, depth, need, whole=runs) for tree, need in bounds if tree)
        return max(self._note(probe, before) for probe in probes)

    def _step(self, step: Step | Nested, depth: float, reached: float) -> int:
        early = _early(step)
        rounds = [self._value(predicate, reached) for predicate in step.predicates]
        before = max(rounds[: len(early)], default=0)
        if isinstance(step, Nested):
            before = max(before, self._within(step.expression, depth))
        position = step.predicates[len(early)] if len(early) < len(step.predicates) else None
        candidates, axis = replace(step, predicates=early), getattr(step, "axis", "")
        if axis in ("preceding", "following"):
            before = self._everything()
        elif axis.endswith("-sibling"):
            assert isinstance(candidates, Step)
            siblings = Path((replace(candidates, axis="child"),))
            need = Need.NEAREST if position == Number(1) else Need.ALL
            before = self._note(Probe(siblings, depth - 1, need), before)
        elif position is not None and axis not in (*UPWARD, "self"):
            before = self._note(Probe(Path((candidates,)), depth, *_settling(position)), before)
        return max([before, *rounds])

    def _ways_out(self, steps: Steps, depths: list[float], before: int) -> int:
        """A path such as `Package[Late]/../Number` leaves a piece, which the slice must then have.

        If the path goes up to a container, one matching piece is enough. Otherwise all are needed.
        """
        rounds = before
        for at, step in enumerate(steps):
            is_upward = isinstance(step, Step) and step.axis in UPWARD
            if goes_down(Path((step,))) or depths[at + 1] > self._deepest + (not is_upward):
                continue
            for start in range(at):
                if depths[start] <= self._deepest and goes_down(way := Path(steps[start:at])):
                    need = Need.FIRST if is_upward else Need.ALL
                    rounds = self._note(Probe(way, depths[start], need), before)
        return rounds

    def _everything(self) -> int:
        return self._note(Probe(_EVERYTHING, 0, Need.ALL), 0)

    def _from_containers(
        self, tree: Expression, depth: float
    ) -> Iterator[tuple[float, Expression]]:
        if depth <= self._deepest:
            yield depth, tree
        elif isinstance(tree, Union) and all(map(_starts_at_record, tree.options)):
            yield 0, tree
        for reached, rest in _after_going_up(tree, depth, ()):
            if rest and reached <= self._deepest:
                yield reached, Path(rest)


def _after_going_up(tree: Expression, depth: float, rest: Steps) -> Iterator[tuple[float, Steps]]:
    """The depth that each upward step reaches, with the steps that follow it."""
    if isinstance(tree, Union | FirstOf):
        for option in tree.options:
            yield from _after_going_up(option, depth, rest)
    elif isinstance(tree, Path):
        depths = _depths(tree.steps, depth)
        for at, step in enumerate(tree.steps):
            following = (*tree.steps[at + 1 :], *rest)
            if isinstance(step, Step) and step.axis in UPWARD:
                yield depths[at + 1], following
            # A step with a positional predicate has its own probe, whose matches are kept.
            elif isinstance(step, Nested) and _early(step) == step.predicates:
                tests = (Step("self", predicates=step.predicates),) if step.predicates else ()
                yield from _after_going_up(step.expression, depths[at], (*tests, *following))


def _depths(steps: Steps, depth: float) -> list[float]:
    """The least depth before each step, and after the last."""
    depths = [depth]
    for step in steps:
        if isinstance(step, Step) and step.axis == "record":
            depths.append(0)
        else:
            bare = Path((replace(step, predicates=()),))
            depths.append(end_depth(bare, depths[-1]) if depths[-1] >= 0 else OUTSIDE)
    return depths


def _early(step: Step | Nested) -> tuple[Expression, ...]:
    """The predicates before the first one that depends on a node's position."""
    return tuple(takewhile(lambda each: not depends_on_position(each), step.predicates))


def _settling(position: Expression) -> tuple[Need, int]:
    """Which matches a slice needs so that a predicate such as `[2]` picks the right node."""
    match position:
        case Number(value):
            return Need.FIRST, int(min(value, _MOST))
        case Operation(operator, Call("position"), Number(value)) if operator in _COMPARISONS:
            return Need.FIRST, int(min(value, _MOST)) + 1
        case Call("last") | Operation("=" | "!=" | "<", Call("position"), Call("last")):
            return Need.LAST, 1
    return Need.ALL, 1


def _options(tree: Expression) -> tuple[Expression, ...]:
    return sum(map(_options, tree.options), ()) if isinstance(tree, Union) else (tree,)


def _starts_at_record(tree: Expression) -> bool:
    first = then(tree).steps[0]
    return isinstance(first, Step) and first.axis == "record"
