"""What a comparison of shapes reports."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict


class Kind(StrEnum):
    """In the order in which changes are listed."""

    REMOVED = "removed"
    EMPTIED = "emptied"
    RENAMED = "renamed"
    UNREAD = "unread"
    FILL_RATE = "fill_rate"
    LOST_VALUES = "lost_values"
    BALANCE = "balance"
    NOTATION = "notation"
    DATE_ORDER = "date_order"
    MAGNITUDE = "magnitude"
    OUT_OF_RANGE = "out_of_range"
    NEW_FORM = "new_form"
    ADDED = "added"
    PATH_RATE = "path_rate"
    NAMESPACE = "namespace"
    NEW_CODE = "new_code"


class Change(BaseModel):
    """One difference from the baseline; `Change` in schemas/shape_change.avsc."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    path: str
    """A profile path, or a canonical field's name."""
    before: float | str | None = None
    after: float | str | None = None
    action: Literal["hold", "warn"]
    format: str | None = None
    """Which of the carrier's `formats` has the change. This is stored, but not published."""
    record_type: str | None = None
    fields: tuple[str, ...] = ()
    """The canonical fields that it affects."""
    mapping_lines: tuple[str, ...] = ()
    """Where to fix the mapping, each as `carriers/DEMO.yaml:14: fields.total_amount`."""
    detail: str = ""
    """The change in a sentence."""
    earlier: tuple[str, ...] = ()
    """The deliveries that were published while the evidence for it built up."""

    @property
    def subject(self) -> tuple[Kind, str | None, str]:
        return self.kind, self.record_type, self.path

    @property
    def summary(self) -> str:
        names_its_path = self.detail.startswith(f"{self.path} ")
        return self.detail if names_its_path else f"{self.path}: {self.detail}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or 0.1 <= share <= 0.99 or share == 1 else f"{share:.1%}"
