"""One slice of a long record, while paths are evaluated on it."""

from collections.abc import Callable, Container
from typing import Any, NamedTuple, cast

from freightfeed.extract.slices.stored import Assembly, NotSliceable
from freightfeed.xpath.nodes import Node, Nodes
from freightfeed.xpath.shared import Shared

Select = Callable[[Node], Nodes]


class AllTexts(NamedTuple):
    """What one probe found in the whole record."""

    select: Select
    anchor: int
    stand_ins: Shared


class Slice:
    def __init__(
        self,
        record: Node,
        assembly: Assembly,
        containers: Container[int],
        owned: Container[int],
        texts: dict[int, list[AllTexts]],
    ) -> None:
        """`texts` has the survey's findings, by the keys that `SliceCompiler` gives to paths."""
        self.record = record
        self.anchors: dict[int, tuple[Node, int]] = {}
        """The nodes that probes start at, each with its depth. A container is under the number of
        its start tag, and an ancestor of the record under its depth, which is negative."""
        self._pieces = cast(dict[Any, int], assembly.pieces)
        self._containers, self._owned, self._texts = containers, owned, texts
        self._present: dict[tuple[Select, int], list[Node]] = {}
        for height, ancestor in enumerate(record.lineage()):
            self.anchors[-height] = ancestor, -height
        for element, number in self._pieces.items():
            if number and number in containers:
                parent, depth = self.anchors[self._pieces[element.getparent()]]
                own = next(child for child in parent.children() if child.element is element)
                self.anchors[number] = own, depth + 1

    def piece_of(self, element: Any) -> int:
        """The number of the element's piece. Elements outside the record count as piece 0."""
        while element is not None and element not in self._pieces:
            element = element.getparent()
        return self._pieces.get(element, 0)

    def owns(self, node: Node) -> bool:
        return self.piece_of(node.element) in self._owned

    def owned_among(self, nodes: Nodes) -> list[tuple[int, Node]]:
        """The nodes that this slice owns, each with the number of its piece."""
        pieces, owned = map(self.piece_of, [node.element for node in nodes]), self._owned
        return [pair for pair in zip(pieces, nodes, strict=True) if pair[0] in owned]

    def is_container(self, node: Node) -> bool:
        return type(node) is Node and self._pieces.get(node.element) in self._containers

    def completed(self, key: int, nodes: Nodes) -> Nodes:
        """The whole record's matches of a path, given those in this slice.

        The same path can be evaluated from many nodes. If `nodes` equals what the path's probe
        finds in this slice, the path went through a container, so the probe's matches replace it.
        """
        is_partial = False
        for select, anchor, stand_ins in self._texts.get(key, ()):
            if (select, anchor) not in self._present:
                self._present[select, anchor] = list(select(self.anchors[anchor][0]))
            present = self._present[select, anchor]
            if len(present) == len(nodes) and present == list(nodes):
                return stand_ins if len(present) < len(stand_ins) else nodes
            if 0 < len(present) < min(len(stand_ins), len(nodes)):
                is_partial |= present[0] in nodes and present[-1] in nodes
        if is_partial:
            raise NotSliceable("a path joins the matches in all shipments with other nodes")
        return nodes

    def check_containers_unread(self) -> None:
        if any(depth >= 0 and node.was_read() for node, depth in self.anchors.values()):
            raise NotSliceable("a path reads all the text of the element that holds the shipments")
