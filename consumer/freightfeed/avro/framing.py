"""The bytes before an Avro body that say which schema wrote it."""

from collections.abc import Mapping
from typing import Any, Self

from fastavro import parse_schema
from fastavro.schema import fingerprint, to_parsing_canonical_form

from freightfeed.avro.schemas import SCHEMA_OF_TOPIC, load_schema
from freightfeed.record.avro_writer import encode_value

SINGLE_OBJECT_MARKER = b"\xc3\x01"
CONFLUENT_MARKER = b"\x00"


def single_object_prefix(schema: dict[str, Any]) -> bytes:
    # fastavro's hexadecimal is already little-endian, as the Avro specification wants it.
    crc = fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO")
    return SINGLE_OBJECT_MARKER + bytes.fromhex(crc)


class Framing:
    """Encodes messages. A topic is named without its prefix, as in SCHEMA_OF_TOPIC."""

    def __init__(self, prefixes: Mapping[str, bytes]) -> None:
        self._prefixes = dict(prefixes)
        self._schemas = {
            topic: parse_schema(load_schema(SCHEMA_OF_TOPIC[topic])) for topic in prefixes
        }

    @classmethod
    def single_object(cls) -> Self:
        return cls(
            {
                topic: single_object_prefix(load_schema(name))
                for topic, name in SCHEMA_OF_TOPIC.items()
            }
        )

    @classmethod
    def confluent(cls, schema_ids: Mapping[str, int]) -> Self:
        """`schema_ids` holds the Schema Registry's id for each topic's schema."""
        return cls(
            {
                topic: CONFLUENT_MARKER + schema_id.to_bytes(4, "big")
                for topic, schema_id in schema_ids.items()
            }
        )

    def prefix(self, topic: str) -> bytes:
        return self._prefixes[topic]

    def encode(self, topic: str, record: dict[str, Any]) -> bytes:
        return self._prefixes[topic] + encode_value(self._schemas[topic], record)
