"""Reading a record's purpose ahead of its other values.

A cancellation is profiled as a type of its own, and a record's type must be known before the walk
counts its paths.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from freightfeed.extract.conversions import Style
from freightfeed.extract.slots import UNWALKED
from freightfeed.extract.sources import SourceWriter, new_code
from freightfeed.mapping.sources import Source
from freightfeed.record import cancellations
from freightfeed.record.flags import Flagged
from freightfeed.record.invoice import INVOICE
from freightfeed.xpath.nodes import Node, Nodes


class PurposeReader:
    """The record's node remembers its purpose, so that the source is evaluated only once."""

    def __init__(
        self,
        source: Source,
        writer: SourceWriter,
        style: Style,
        usual_type: Callable[[Node], Any] | None,
    ) -> None:
        code, own = new_code(), style.of(INVOICE.fields["purpose"])
        replace(writer, wanted=None).source(code, "purpose", source, own)
        code.add("return purpose")
        read = code.build()

        def outcome(alone: Nodes) -> Any:
            try:
                return read(alone[0], UNWALKED)
            except Flagged as flag:
                return flag.with_traceback(None)

        self._outcome, self._usual_type = outcome, usual_type

    def record_type(self, record: Node) -> Any:
        """An empty type stands for the name of the record's element."""
        if record.alone().derive(self._outcome) == cancellations.CANCELLATION:
            return cancellations.RECORD_TYPE
        return self._usual_type(record) if self._usual_type else ""

    def value(self, record: Node) -> Any:
        """Raises Flagged if the purpose is unreadable."""
        purpose = record.alone().derive(self._outcome)
        if type(purpose) is Flagged:
            raise Flagged(purpose.code, purpose.raw, purpose.hint)
        return purpose
