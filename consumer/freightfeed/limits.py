"""The sizes past which a file is refused, and the folder for temporary files."""

from pathlib import Path

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from freightfeed.errors import Reason, Refusal

MIB = 1024 * 1024
SMALL_BYTES, SMALL_SECONDS = MIB, 0.5
"""A file is *small* if it has at most this size, stored and unpacked, and is read in this much CPU
time. A small file stays in memory, and shares a child's request and a transaction with others."""
MESSAGE_OVERHEAD = 64 * 1024
"""What Kafka needs beside a key and a value: for headers, and for data that does not compress."""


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
        description="Largest file, as stored and as all that its containers unpack to.",
    )
    max_members: PositiveInt = Field(
        default=200_000, description="Most members in one file, in all of its containers."
    )
    max_nesting: int = Field(
        default=6, gt=0, le=50, description="Most containers around one document."
    )
    max_record_bytes: PositiveInt = Field(
        default=64 * MIB,
        description="Largest XML of one record, attachments included, and of its kept headers. "
        "Also of a signed file, and of a file in a PDF.",
    )
    max_record_nodes: PositiveInt = Field(
        default=2_000_000,
        description="Most tags in one record, an attribute counting as two. Bounds its memory.",
    )
    slice_after_elements: PositiveInt = Field(
        default=50_000,
        description="A record with more elements is read in slices, if its mapping has shipments. "
        "The two limits above then apply to each slice.",
    )
    max_message_bytes: PositiveInt = Field(
        default=8 * MIB - MESSAGE_OVERHEAD,
        description="Largest encoded record, with its key. A larger invoice is published in pages. "
        "Topics must take 64 KiB more, and at least 1 MiB.",
    )
    max_depth: int = Field(default=100, gt=0, le=500, description="Deepest nesting of elements.")
    max_paths: PositiveInt = Field(
        default=10_000, description="Most distinct element and attribute paths in one file."
    )
    max_cpu_seconds_per_mib: PositiveFloat = Field(
        default=10,
        description="CPU time to read a file, for each MiB that it unpacks to and half a MiB more. "
        "Ordinary files take 0.1 to 0.5.",
    )
    spool_dir: Path | None = Field(
        default=None,
        description="Scratch disk for files and their records. Unset: the system's temporary "
        "folder.",
    )

    def exceeded(self, name: str, what: str) -> Refusal:
        """The refusal for passing the limit `name`."""
        setting = f"FREIGHTFEED_{name.upper()}"
        return Refusal(Reason.LIMIT_EXCEEDED, f"{what} passes {setting}={getattr(self, name)}")
