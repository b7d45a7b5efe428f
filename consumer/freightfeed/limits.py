"""The sizes past which a file is refused, and the folder for temporary files."""

from pathlib import Path

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from freightfeed.errors import Reason, Refusal

MIB = 1024 * 1024
SMALL_BYTES, SMALL_SECONDS = MIB, 0.5
"""A file is *small* if it has at most this size, stored and unpacked, and is read in this much CPU
time. A small file stays in memory, and shares a child's request and a transaction with others."""
MESSAGE_OVERHEAD = 64 * 1024
"""The bytes that Kafka needs besides key and value: for headers, and for incompressible data."""


def room_for(size: int | None) -> float:
    """What a file counts for in a budget of files that are read ahead of their turn.

    A large file, or one of unknown size, counts as 1. A small one counts for its share of
    `SMALL_BYTES`, but for at least a sixteenth.
    """
    return 1 if size is None else min(max(size / SMALL_BYTES, 1 / 16), 1)


class Limits(BaseModel):
    """Each field is also a setting of the same name."""

    max_file_bytes: PositiveInt = Field(
        default=4096 * MIB,
        description="The largest file that is read. It applies both to the stored size and to "
        "the unpacked size.",
    )
    max_members: PositiveInt = Field(
        default=200_000,
        description="The most files that an archive may hold, counting those in nested archives.",
    )
    max_nesting: int = Field(
        default=6,
        gt=0,
        le=50,
        description="How deeply archives may be nested. A zip inside a gzip counts as two.",
    )
    max_record_bytes: PositiveInt = Field(
        default=64 * MIB,
        description="The largest XML of one invoice, including attachments. The same limit "
        "applies to the headers that a mapping reads, to a signed file, and to a "
        "file inside a PDF.",
    )
    max_record_nodes: PositiveInt = Field(
        default=2_000_000,
        description="The most tags in one invoice, where an attribute counts as two. This "
        "limits the memory that the invoice takes.",
    )
    slice_after_elements: PositiveInt = Field(
        default=50_000,
        description="A record with more elements is read in slices, if its mapping has shipments. "
        "The two limits above then apply to each slice.",
    )
    max_message_bytes: PositiveInt = Field(
        default=8 * MIB - MESSAGE_OVERHEAD,
        description="The largest Kafka message, including its key. A larger invoice is "
        "published in pages. The topics' `max.message.bytes` must be 64 KiB more "
        "than this, and at least 1 MiB.",
    )
    max_depth: int = Field(default=100, gt=0, le=500, description="Deepest nesting of elements.")
    max_paths: PositiveInt = Field(
        default=10_000, description="Most distinct element and attribute paths in one file."
    )
    max_cpu_seconds_per_mib: PositiveFloat = Field(
        default=10,
        description="The CPU seconds that reading may take for each unpacked MiB. Every file is "
        "allowed half a MiB extra. Ordinary files take 0.1 to 0.5 seconds per MiB.",
    )
    spool_dir: Path | None = Field(
        default=None,
        description="Scratch disk for files and their records. Unset: the system's temporary "
        "folder.",
    )

    def exceeded(self, name: str, what: str) -> Refusal:
        """The refusal for passing the limit `name`."""
        setting = f"FREIGHTFEED_{name.upper()}={getattr(self, name)}"
        return Refusal(Reason.LIMIT_EXCEEDED, f"{what} exceeds {setting}")
