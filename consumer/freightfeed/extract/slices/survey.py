"""Trying a mapping's probes on a long record, to learn what each of its slices must hold."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from lxml import etree

from freightfeed.extract.plan.invoice import InvoiceReader
from freightfeed.extract.plan.uses import Need
from freightfeed.extract.slices.probes import Probe, Probes
from freightfeed.extract.slices.shares import Shares
from freightfeed.extract.slices.slice import AllTexts, Slice
from freightfeed.extract.slices.stored import NotSliceable, Span, StoredRecord, merged
from freightfeed.limits import Limits
from freightfeed.xpath.nodes import Node, StandIn, Wrapper
from freightfeed.xpath.shared import Shared
from freightfeed.xpath.types import NODES

Place = Callable[[etree._Element], AbstractContextManager[Node]]
"""Gives the node of a record's element, among the headers that come before it in its file."""
_KEPT_SHARE = 1 / 8
"""The share of `max_record_nodes` that may be kept, since each slice parses it all again."""
_NO_MARKS: frozenset[str] = frozenset()
_AT_THE_ENDS = {Need.LAST: (-1,), Need.TEXTS: (0, -1)}


class _Matches:
    """The matches of one probe from one anchor."""

    def __init__(self) -> None:
        self.pieces = array("I")
        self.stand_ins = Shared(())


class Survey:
    def __init__(
        self, stored: StoredRecord, reader: InvoiceReader, place: Place, limits: Limits
    ) -> None:
        """Raises NotSliceable. `reader` must be one for slices."""
        assert reader.slice_compiler and reader.shipments
        self.shares = Shares(stored, limits)
        self._stored, self._shipments, self._place = stored, reader.shipments, place
        self._compiler = reader.slice_compiler
        self._most_kept = limits.max_record_nodes * _KEPT_SHARE
        self._kept = [(piece, piece + 1) for piece in stored.currencies.values()]
        self._nearest: list[Sequence[int]] = []
        self._runs: dict[tuple[object, int], dict[Need, Sequence[int]]] = defaultdict(dict)
        self._texts: dict[int, list[AllTexts]] = defaultdict(list)
        self._stand_ins: dict[object, dict[str, StandIn]] = defaultdict(dict)
        for probes in Probes(self._compiler.uses, stored.depth).rounds():
            self._learn(self._try(probes))
            self._stand_ins.clear()

    @contextmanager
    def slice(self, owned: list[Span]) -> Iterator[Slice]:
        """The slice that owns these pieces, with all the others that its paths need."""
        assembly = self._stored.assemble(self._with_neighbours([*owned, *self._kept]))
        numbers = {number for span in owned for number in range(*span)}
        with self._place(assembly.record) as record:
            own = Slice(record, assembly, self._stored.containers, numbers, self._texts)
            record.tree.notes.slice = own
            try:
                yield own
                own.check_containers_unread()
            finally:
                record.tree.notes.slice = None

    def _try(self, probes: list[Probe]) -> dict[tuple[Probe, int], _Matches]:
        found: dict[tuple[Probe, int], _Matches] = defaultdict(_Matches)
        selects = [self._compiler.compile(probe.tree, NODES) for probe in probes]
        for span in self.shares.in_file_order():
            is_open = False
            with self.slice([span]) as own:
                for anchor, (node, depth) in own.anchors.items():
                    for probe, select in zip(probes, selects, strict=True):
                        matches = found[probe, anchor]
                        if depth >= probe.depth and _is_open(probe, matches):
                            self._take(probe, own, own.owned_among(select(node)), matches)
                            is_open |= _is_open(probe, matches)
            if not is_open:
                break
        return found

    def _take(
        self, probe: Probe, own: Slice, nodes: list[tuple[int, Node]], matches: _Matches
    ) -> None:
        if probe.need in (Need.RUN_STARTS, Need.RUN_ENDS):
            nodes = [(piece, node) for piece, node in nodes if _is_among_pieces(node, own)]
        matches.pieces.extend([piece for piece, _ in nodes])
        if probe.need is Need.TEXTS:
            matches.stand_ins += [self._stand_in(node, probe, own) for _, node in nodes]
        elif probe.need is Need.SHIPMENTS:
            for piece, node in nodes:
                last = own.piece_of((node.members[-1] if type(node) is Wrapper else node).element)
                key = self._shipments.merge_key(probe.tree, node)
                end = self._stored.containers.get(last, last)
                self.shares.join(piece, end, key and (id(probe.tree), key))

    def _stand_in(self, node: Node, probe: Probe, own: Slice) -> StandIn:
        """Equal stand-ins are shared, so that a value in every row costs little memory."""
        text = "" if own.is_container(node) else node.text()
        facts = node.holds_elements(), (probe.marks and probe.marks(node)) or _NO_MARKS
        by_text = self._stand_ins[facts]
        if text not in by_text:
            by_text[text] = StandIn(own.record.tree, text, *facts)
        return by_text[text]

    def _learn(self, found: dict[tuple[Probe, int], _Matches]) -> None:
        for (probe, anchor), matches in found.items():
            pieces, need = matches.pieces, probe.need
            if not pieces:
                continue
            if need is Need.NEAREST:
                self._nearest.append(pieces)
            elif need in (Need.RUN_STARTS, Need.RUN_ENDS):
                self._runs[probe.whole, max(anchor, 0)][need] = pieces
            elif need in _AT_THE_ENDS:
                self._keep([pieces[end] for end in _AT_THE_ENDS[need]])
            else:
                self._keep(pieces if need is Need.ALL else pieces[: probe.count])
            if need is Need.TEXTS and probe.whole and len(pieces) > 1:
                select = self._compiler.compile(probe.tree, NODES)
                texts = self._texts[self._compiler.key_of(probe.whole, probe.marks)]
                texts.append(AllTexts(select, anchor, matches.stand_ins))
        if self._stored.nodes_in(self._with_neighbours(self._kept)) > self._most_kept:
            raise NotSliceable("the mapping's paths need too many of its elements at once")

    def _keep(self, pieces: Sequence[int]) -> None:
        self._kept = merged([*self._kept, *merged((piece, piece + 1) for piece in pieces)])

    def _with_neighbours(self, spans: list[Span]) -> list[Span]:
        spans = self._with_whole_runs(spans)
        nearest = [
            (piece, piece + 1)
            for start, stop in spans
            for pieces in self._nearest
            for piece in (*_last_before(pieces, start), *_first_from(pieces, stop))
        ]
        return self._with_whole_runs([*spans, *nearest])

    def _with_whole_runs(self, spans: list[Span]) -> list[Span]:
        spans = merged(spans)
        edges = [piece for start, stop in spans for piece in (start, stop - 1)]
        runs = [
            _run_around(piece, bounds, self._stored.containers[anchor])
            for (_, anchor), bounds in self._runs.items()
            for piece in edges
            if anchor < piece < self._stored.containers[anchor]
        ]
        return merged([*spans, *runs])


def _is_open(probe: Probe, matches: _Matches) -> bool:
    return probe.need is not Need.FIRST or len(matches.pieces) < probe.count


def _is_among_pieces(node: Node, own: Slice) -> bool:
    """Whether a run that starts at this node can go on into the next piece."""
    parent = node.parent
    while parent and parent.name in node.tree.see_through and not own.is_container(parent):
        parent = parent.parent
    return parent is not None and own.is_container(parent)


def _run_around(piece: int, bounds: dict[Need, Sequence[int]], end_tag: int) -> Span:
    """The run that contains `piece`. If none does, the piece that ended the previous run."""
    starts, ends = bounds.get(Need.RUN_STARTS, ()), bounds.get(Need.RUN_ENDS, ())
    start = max(_last_before(starts, piece + 1), default=-1)
    end = max(_last_before(ends, piece + 1), default=-1)
    if start < end or start < 0:
        return max(end, 0), max(end, 0) + 1
    return start, min([*_first_from(starts, piece + 1), *_first_from(ends, piece + 1), end_tag])


def _last_before(pieces: Sequence[int], piece: int) -> Sequence[int]:
    at = bisect_left(pieces, piece)
    return pieces[max(at - 1, 0) : at]


def _first_from(pieces: Sequence[int], piece: int) -> Sequence[int]:
    at = bisect_left(pieces, piece)
    return pieces[at : at + 1]
