"""Wrapping flat elements into groups that paths can start from."""

from collections.abc import Callable

from freightfeed.xpath.nodes import ORDER, Node, Nodes, Wrapper
from freightfeed.xpath.values import folded


def runs(starts: Nodes, ends: Nodes) -> list[Node]:
    """Each start with the siblings after it, up to the next start or end.

    Elements that are seen through, such as X12's loops, make no difference to where runs end.
    """
    marks: dict[Node, bool] = {}
    opened: set[Node] = set()
    homes: dict[Node, None] = {}
    bounds = [(n, False) for n in _elements(ends)] + [(n, True) for n in _elements(starts)]
    for bound, is_start in bounds:
        node, is_head = bound, True
        marks[node] = is_start
        while node.parent and node.parent.name in node.tree.see_through:
            is_head, node = is_head and node.order[-1] == 0, node.parent
            if is_head:
                marks[node] = is_start or marks.get(node, False)
            else:
                opened.add(node)
        if is_start and node.parent:
            homes[node.parent] = None

    found: list[list[Node]] = []
    for home in homes:
        run: list[Node] = []
        for member in _flattened(home, opened):
            if member in marks:
                run = []
                found += [run] * marks[member]
            run.append(member)
    return sorted(map(_wrapped, found), key=ORDER)


def _elements(nodes: Nodes) -> list[Node]:
    """Only elements can be wrapped. An attribute or a text would bring its whole element along."""
    return [node for node in nodes if node.is_element]


def _flattened(parent: Node, opened: set[Node]) -> list[Node]:
    """The parent's children, with each opened child replaced by its own children."""
    children = parent.children()
    if opened.isdisjoint(children):
        return children
    return [each for c in children for each in (_flattened(c, opened) if c in opened else [c])]


def alike(members: Nodes, key: Callable[[Node], str]) -> list[Node]:
    """One wrapper for each key. A member without a key joins the member before it."""
    groups: dict[str, list[Node]] = {}
    current = ""
    for member in _elements(members):
        current = folded(key(member)) or current
        groups.setdefault(current, []).append(member)
    return list(map(_wrapped, groups.values()))


def _wrapped(members: list[Node]) -> Node:
    first = members[0]
    parent = first.parent
    while parent and parent.name in first.tree.see_through:
        parent = parent.parent
    flat = [each for m in members for each in (m.members if type(m) is Wrapper else [m])]
    return Wrapper(flat, parent, first.order)
