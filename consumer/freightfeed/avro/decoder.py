"""Reading messages of any release and either framing."""

from functools import cache, cached_property
from io import BytesIO
from typing import Any, cast

from fastavro import parse_schema, schemaless_reader
from fastavro.types import Schema

from freightfeed.avro.framing import CONFLUENT_MARKER, SINGLE_OBJECT_MARKER, single_object_prefix
from freightfeed.avro.schema_registry import URL_SETTING, ForeignMessage, SchemaRegistry
from freightfeed.avro.schemas import SCHEMA_OF_TOPIC, load_schema, released_schemas
from freightfeed.settings import Settings


class TopicDecoder:
    """Reads messages of either framing into records of the current schemas."""

    def __init__(self, settings: Settings) -> None:
        self._schema_by_id = (
            cache(SchemaRegistry(settings).schema) if settings.schema_registry_url else None
        )

    def decode(self, topic: str, message: bytes) -> dict[str, Any]:
        """`topic` is a key of SCHEMA_OF_TOPIC. Raises ForeignMessage, or the registry's errors."""
        stream = BytesIO(message)
        prefix, current = _current_schema(topic)
        if message.startswith(prefix):  # fastavro is faster if it need not compare two schemas.
            stream.seek(len(prefix))
            writer, reader = current, None
        else:
            writer, reader = self._writer(stream), current
        try:
            record = schemaless_reader(stream, writer, reader)
        except Exception:  # Foreign bytes can fail anywhere in fastavro, with any error.
            record = None
        if not isinstance(record, dict) or stream.read(1):
            raise ForeignMessage(f"the message is not a complete {SCHEMA_OF_TOPIC[topic]} record")
        return cast(dict[str, Any], record)

    @cached_property
    def _schema_by_prefix(self) -> dict[bytes, Schema]:
        schemas = [*released_schemas(), *map(load_schema, SCHEMA_OF_TOPIC.values())]
        return {single_object_prefix(schema): parse_schema(schema) for schema in schemas}

    def _writer(self, stream: BytesIO) -> Schema:
        head = stream.read(5)
        if head.startswith(SINGLE_OBJECT_MARKER):
            prefix = head + stream.read(5)
            if prefix not in self._schema_by_prefix:
                raise ForeignMessage(
                    f"no known schema has the fingerprint {prefix[2:].hex()}; "
                    "a later release of freightfeed may have written the message"
                )
            return self._schema_by_prefix[prefix]
        if head.startswith(CONFLUENT_MARKER) and len(head) == 5:
            if self._schema_by_id is None:
                raise ForeignMessage(f"the message is in Confluent framing; set {URL_SETTING}")
            return self._schema_by_id(int.from_bytes(head[1:], "big"))
        raise ForeignMessage("the message is in neither single-object nor Confluent framing")


@cache
def _current_schema(topic: str) -> tuple[bytes, Schema]:
    """The single-object prefix of the topic's current schema, and that schema."""
    schema = load_schema(SCHEMA_OF_TOPIC[topic])
    return single_object_prefix(schema), parse_schema(schema)
