"""What the service and a child of its pool say to each other.

The child gets a `Setup` and answers `ALIVE`. To each `Request` it answers with any number of blocks
of records and of `ALIVE`, and then with one `Answer`. That brings the last block, so that a small file
takes one message each way.
"""

from typing import NamedTuple

from freightfeed.errors import Refusal
from freightfeed.extract.profile import Profile
from freightfeed.extract.spool import Block
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import MappingText
from freightfeed.record.encoding import Provenance

ALIVE = None


class Setup(NamedTuple):
    limits: Limits
    memory_bytes: int
    invoice_prefix: bytes
    niceness: int = 0


class Request(NamedTuple):
    provenance: Provenance
    mapping: MappingText | None
    """None if this child has had the version that the provenance names."""
    content: bytes | None
    """None if the file's descriptor follows."""
    only_if_quick: bool


class Answer(NamedTuple):
    result: Profile | Refusal | None
    """None if the file had to be quick, and is not."""
    last_block: Block | None
    has_grown: bool
    """The child holds much memory that it will not give back, and should be replaced."""
