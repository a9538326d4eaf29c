"""Answers. Each speaks the Arrow PyCapsule interface, so most libraries take one as it is."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from pfw import _native
from pfw._errors import Error, UsageError, warn_of_aggregated
from pfw._requests import Question, Then, stage_of

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow
    from typing_extensions import Unpack

Times = Literal["us", "ns", "arrow"]

SHOWN_ROWS = 50
ROWS_WORTH_THREADS = 100_000


def times_number(times: Times) -> int:
    if times not in get_args(Times):
        raise UsageError(f"times is {times!r}; use 'us', 'ns' or 'arrow'")
    return get_args(Times).index(times)


def library(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {name}: pip install {extra}", name=name) from error


class Result(ABC):
    """Typed columns, which any number of consumers can read."""

    @abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

    def to_arrow(self) -> pyarrow.Table:
        arrow = library("pyarrow", "pyarrow")
        try:
            return arrow.RecordBatchReader.from_stream(self).read_all()
        except OSError as error:
            raise Error(str(error)) from None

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
        return library("polars", "polars").DataFrame(self)


class Table(Result):
    """An answer that is in memory. It prints as the tools print it."""

    def __init__(self, cells: _native.Cells, times: int):
        self._cells = cells
        self._times = times

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.stream_table(self._cells, self._times)

    def __len__(self) -> int:
        return _native.count_rows(self._cells)

    def __repr__(self) -> str:
        text = _native.render(self._cells, "table", SHOWN_ROWS)
        return text + f"... {len(self):,} rows" if len(self) > SHOWN_ROWS else text.rstrip("\n")


class Query(Result):
    """A question, answered anew, from the run as it then is, each time that it is read."""

    def __init__(
        self, start: Callable[[Question], _native.Session], question: Question, times: int
    ):
        self._streams = _native.can_stream(_native.prepare(question))
        self._start = start
        self._question = question
        self._times = times

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._streams:
            return _native.stream_query(self._start(self._question), self._times)
        return self.collect().__arrow_c_stream__()

    def then(self, **flags: Unpack[Then]) -> Query:
        """A question about this one's result, as after --then."""
        stages = (*self._question.stages, stage_of(flags))
        return Query(self._start, self._question._replace(stages=stages), self._times)

    def collect(self) -> Table:
        """Answers it once, into memory."""
        cells, cut, left_out, estimated = _native.collect(self._start(self._question))
        warn_of_aggregated(left_out, estimated, cut)
        return Table(cells, self._times)

    def __repr__(self) -> str:
        return "<pfw.Query: read it with to_pandas(), to_polars(), to_arrow() or collect()>"


class Report(Mapping[str, Table]):
    """A report's tables by name, the sentences that go with them, and dlio's YAML.

    has_regressed is whether "compare" found run B slower by more than fail_on.
    """

    def __init__(
        self, tables: dict[str, Table], notes: list[str], workload: str | None, has_regressed: bool
    ):
        self._tables = tables
        self.notes = notes
        self.workload = workload
        self.has_regressed = has_regressed

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            raise KeyError(f"no table is named {name!r}; this report has {', '.join(self)}")
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return "\n\n".join([*(f"{name}\n{table}" for name, table in self.items()), *self.notes])
