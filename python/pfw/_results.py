"""Answers. Each speaks the Arrow PyCapsule interface, so most libraries take one as it is."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, get_args

from pfw import _native, _notebook, _parquet
from pfw._errors import UsageError, library
from pfw._notebook import SHOWN_ROWS
from pfw._requests import Path

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Times = Literal["us", "ns", "arrow"]

MOST_PLOTTED_ROWS = 200_000
ROWS_WORTH_THREADS = 100_000


def times_number(times: Times) -> int:
    if times not in get_args(Times):
        raise UsageError(f"times is {times!r}; use 'us', 'ns' or 'arrow'")
    return get_args(Times).index(times)


class Stream:
    """One that is open already, for a library that wants to ask for it."""

    def __init__(self, capsule: object):
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


@contextmanager
def stream_errors(sessions: Iterable[_native.Session]) -> Iterator[None]:
    """A library that reads a stream raises its own exception. This raises pfw's in its place."""
    try:
        yield
    except Exception:
        try:
            for session in sessions:
                _native.check_stream(session)
        except Exception as own:
            raise own from None
        raise


class Result(ABC):
    """Typed columns, which any number of consumers can read."""

    @abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

    @contextmanager
    def _opened(self, holds_rows: bool = True) -> Iterator[object]:
        """What a library is to read. Without holds_rows, it must be read in flat memory."""
        yield self

    def to_arrow(self) -> pyarrow.Table:
        readers = library("pyarrow", "pyarrow").RecordBatchReader
        with self._opened() as stream:
            return readers.from_stream(stream).read_all()

    def to_pandas(self) -> pandas.DataFrame:
        """If an integer is missing, integer columns are Int64, so that none becomes a float."""
        frames = library("pandas", "pandas pyarrow")
        arrow = library("pyarrow", "pandas pyarrow")
        table = self.to_arrow()
        nullable = {arrow.int64(): frames.Int64Dtype(), arrow.bool_(): frames.BooleanDtype()}
        has_gaps = any(column.null_count and column.type in nullable for column in table.columns)
        return table.to_pandas(
            types_mapper=nullable.get if has_gaps else None,
            use_threads=table.num_rows > ROWS_WORTH_THREADS,
        )

    def to_polars(self) -> polars.DataFrame:
        frames = library("polars", "polars")
        with self._opened() as stream:
            return frames.DataFrame(stream)

    def to_parquet(self, path: Path, compression: str = "zstd") -> None:
        """Streams it into a file, which appears whole or not at all, and replaces only Parquet."""
        _parquet.write(path, self._opened(holds_rows=False), compression)


class Table(Result):
    """An answer that is in memory. It prints as the tools print it."""

    def __init__(self, cells: _native.Cells, times: int, is_plotted: bool = False):
        self._cells = cells
        self._is_plotted = is_plotted
        self._times = times

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.stream_table(self._cells, self._times)

    def __len__(self) -> int:
        return _native.count_rows(self._cells)

    def to_pylist(self) -> list[dict[str, Any]]:
        """The rows as the tools print them in JSON, so with times in µs. It needs no library."""
        lines = _native.render(self._cells, "json", len(self)).split("\n")
        return [json.loads(line) for line in lines if line]

    def _as_html(self, is_whole: bool) -> str:
        remark = "" if len(self) <= SHOWN_ROWS else _notebook.CUT
        if remark and is_whole:
            remark = f"These are the first {SHOWN_ROWS} of {len(self):,} rows."
        svg = ""
        if self._is_plotted and is_whole:
            svg = _native.render_svg(self._cells)
        elif self._is_plotted:
            remark += f" There are over {MOST_PLOTTED_ROWS:,}; wider buckets give a plot."
        return _notebook.table(_native.render_html(self._cells, SHOWN_ROWS), remark, svg)

    def _repr_html_(self) -> str:
        return self._as_html(is_whole=True)

    def __repr__(self) -> str:
        text = _native.render(self._cells, "table", SHOWN_ROWS)
        return text + f"... {len(self):,} rows" if len(self) > SHOWN_ROWS else text.rstrip("\n")
