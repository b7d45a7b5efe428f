"""What a program needs to consume invoices. See docs/subscribing.md. The service uses none of it.

`Reader` gives the records of the invoices topic, and `Decoder` decodes a message that you have
consumed yourself. `Payables` takes records and says what is owed: it stores a few `facts` of each
record, `bills` finds the bill that each correction is for, and `rules` decides what is payable.
"""

from freightfeed.avro.schema_registry import ForeignMessage
from freightfeed.errors import ConfigError, Outage
from freightfeed.subscriber.payables import Document, Payables
from freightfeed.subscriber.reader import Decoder, Reader
from freightfeed.subscriber.rules import Status

__all__ = [
    "ConfigError",
    "Decoder",
    "Document",
    "ForeignMessage",
    "Outage",
    "Payables",
    "Reader",
    "Status",
]
