"""The arrival: an event's announcement that a carrier's file is in storage."""

from typing import Annotated

from pydantic import AliasChoices, AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints

_Text = Annotated[str, StringConstraints(min_length=1, max_length=1024)]


class Arrival(BaseModel):
    """Announces one file. Other keys are ignored."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    uri: Annotated[str, StringConstraints(min_length=1, max_length=4096)]
    """Where the file is: an absolute path, a file: URI, or a URI such as s3://bucket/key."""
    carrier: _Text = Field(validation_alias=AliasChoices("carrier", "scac"))
    """The carrier id, which names its mapping. `scac` is accepted in its place."""
    audit_trace_id: _Text | None = None
    """Carried to every record, event and log line. Default: the delivery id."""
    contract_version_id: _Text | None = None
    """Carried to every record."""
    size: int | None = Field(default=None, ge=0, lt=2**63)
    """The stored size in bytes, verified when given."""
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{64}$", to_lower=True)] | None = (
        None
    )
    """The SHA-256 of the stored bytes in hexadecimal, verified when given."""
    etag: _Text | None = None
    """The object's ETag, verified when given."""
    version: _Text | None = None
    """The object's version, which is the one that is read."""
    arrived_at: AwareDatetime | None = None
    """When the file arrived. Default: the event's Kafka timestamp."""
