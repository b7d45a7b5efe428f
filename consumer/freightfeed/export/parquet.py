"""A table as Parquet, with amounts as decimals. It needs the extra `parquet`."""

import pickle
from collections.abc import Iterable, Iterator
from functools import cache
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from freightfeed.export.forms import TableForm
from freightfeed.export.tables import Columns, Table, columns
from freightfeed.limits import MIB
from freightfeed.record.json_writer import text_writer

_BATCH_BYTES, _GROUP_BYTES = MIB // 2, 32 * MIB
_TYPES = {
    "string": "string",
    "int": "int32",
    "long": "int64",
    "double": "double",
    "boolean": "bool",
}


class Parquet(TableForm):
    is_binary = True

    def piece(self, values: Columns) -> bytes:
        """Plain lists, since an Arrow batch for each small file would cost more than reading it."""
        return pickle.dumps(values)

    def join(self, pieces: Iterable[bytes], out: IO[bytes]) -> None:
        schema, size = _schema(self.table), 0
        group: list[Any] = []
        with pyarrow.parquet.ParquetWriter(out, schema) as writer:
            for values in _gathered(pieces):
                arrays = list(map(_array, values, columns(self.table).values()))
                group.append(pyarrow.RecordBatch.from_arrays(arrays, schema=schema))
                if (size := size + group[-1].nbytes) > _GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group))
                    group, size = [], 0
            writer.write_table(pyarrow.Table.from_batches(group, schema))


def _gathered(pieces: Iterable[bytes]) -> Iterator[Columns]:
    """The pieces' columns, with those of small pieces put together."""
    gathered: Columns = []
    size = 0
    for piece in pieces:
        values = pickle.loads(piece)
        for column, more in zip(gathered, values, strict=False):
            column += more
        gathered, size = gathered or values, size + len(piece)
        if size > _BATCH_BYTES:
            yield gathered
            gathered, size = [], 0
    if gathered:
        yield gathered


def _array(column: list[Any], avro: Any) -> Any:
    if not (isinstance(avro, dict) and "scale" in avro):
        return pyarrow.array(column, _type(avro))
    write = text_writer(avro)  # Arrow would take an unscaled decimal for a whole number.
    texts = [None if value is None else write(value) for value in column]
    return pyarrow.array(texts, "string").cast(_type(avro))


@cache
def _schema(table: Table) -> Any:
    return pyarrow.schema([(name, _type(avro)) for name, avro in columns(table).items()])


def _type(avro: Any) -> Any:
    if isinstance(avro, str):
        return pyarrow.type_for_alias(_TYPES[avro])
    if avro["logicalType"] == "date":
        return pyarrow.date32()
    if avro["logicalType"] == "timestamp-micros":
        return pyarrow.timestamp("us", "UTC")
    return pyarrow.decimal128(avro["precision"], avro["scale"])
