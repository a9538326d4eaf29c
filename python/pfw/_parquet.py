"""An Arrow stream as a Parquet file, a row group at a time."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from pfw import _native
from pfw._errors import Error, UsageError, library
from pfw._requests import Path

ROW_GROUP_ROWS = 1 << 17
MAGIC = b"PAR1"


def is_replaceable(path: bytes) -> bool:
    if not os.path.isfile(path) or _native.is_foreign_trace(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) in (MAGIC, b"")


def check_path(path: bytes) -> None:
    # Such a file would spoil the run in its folder.
    if re.search(rb"\.pfw(\.gz)?$", os.path.realpath(path), re.IGNORECASE):
        raise UsageError(f"{os.fsdecode(path)!r} is the name of a trace; end it in .parquet")
    if os.path.exists(path) and not is_replaceable(path):
        raise UsageError(f"{os.fsdecode(path)!r} exists and is no Parquet file; it stays as it is")


def without_dictionaries(schema: Any) -> Any:
    """Each batch has its own, and Parquet makes one for each row group."""
    arrow = library("pyarrow", "pyarrow")
    return arrow.schema(
        field.with_type(field.type.value_type) if arrow.types.is_dictionary(field.type) else field
        for field in schema
    )


def row_groups(reader: Any, schema: Any) -> Iterator[Any]:
    arrow = library("pyarrow", "pyarrow")
    batches, rows = [], 0
    for batch in reader:
        batches.append(batch)
        rows += batch.num_rows
        if rows >= ROW_GROUP_ROWS:
            yield arrow.Table.from_batches(batches).cast(schema)
            batches, rows = [], 0
    if rows:
        yield arrow.Table.from_batches(batches).cast(schema)


def write(path: Path, source: AbstractContextManager[object], compression: str) -> None:
    parquet = library("pyarrow.parquet", "pyarrow")
    readers = library("pyarrow", "pyarrow").RecordBatchReader
    target = os.fsencode(path)

    def fill(descriptor: int) -> None:
        with (
            source as stream,
            readers.from_stream(stream) as reader,
            open(descriptor, "wb", closefd=False) as file,
        ):
            schema = without_dictionaries(reader.schema)
            # Dictionaries of times and sizes make the file both larger and slower to write.
            texts = [field.name for field in schema if field.type in ("string", "large_string")]
            with parquet.ParquetWriter(
                file, schema, compression=compression, use_dictionary=texts
            ) as writer:
                for table in row_groups(reader, schema):
                    writer.write_table(table)
        # A trace may have taken the name meanwhile.
        check_path(target)

    try:
        check_path(target)
        _native.write_file(target, fill)
    except OSError as error:
        raise Error(f"{os.fsdecode(target)!r} was not written: {error}") from None
