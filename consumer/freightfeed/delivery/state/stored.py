"""The base of all values that are kept in Kafka."""

from pydantic import BaseModel, ConfigDict


class StoredValue(BaseModel):
    """A value that is kept in Kafka as JSON, and that every later release must open."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    def dump(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()
