"""SQL on DuckDB, over a table `events` that streams from the index."""

from __future__ import annotations

import functools
import json
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING, Any, cast

from pfw import _native, _notebook
from pfw._direct import direct_stage
from pfw._errors import Error, UsageError, library, shown, warn
from pfw._events import Events, Reading, open_reading
from pfw._pushdown import Translator, all_of, pushed_test, string
from pfw._requests import Question, Stage, stage_of
from pfw._results import Result, Stream, Table, stream_errors
from pfw._statement import TABLE, Statement, analyse

if TYPE_CHECKING:
    import pyarrow

    from pfw._run import Run

Parameters = Sequence[object] | Mapping[str, object]

DUCKDB = "'duckdb>=2'"
COLUMN_ADVICE = 'run.sql("describe events").fetchall() lists the columns of events.'


def connect(settings: Mapping[str, object]) -> Any:
    duckdb = library("duckdb", DUCKDB)
    if int(duckdb.__version__.split(".")[0]) < 2:
        raise ImportError(f"this needs a newer DuckDB: pip install {DUCKDB}")
    return duckdb.connect(config=settings)


def spill_folder() -> str:
    """A private one. A shell removes it when its pipe closes, so also if this process is killed."""
    folder = tempfile.mkdtemp(prefix="pfw-sql-")
    reader, _kept_open = os.pipe()
    script = 'trap "" TERM; exec 3<&0; (read -r _ <&3; rm -rf -- "$0") >/dev/null 2>&1 &'
    with open(reader, "rb") as pipe:
        command = ["/bin/sh", "-c", script, folder]
        subprocess.run(command, stdin=pipe, cwd="/", start_new_session=True, check=True)
    return folder


# These two hold no table. Opening one takes far longer than a small question, so they are kept, but
# not for a forked process.
@functools.cache
def parser(process: int) -> Any:
    return connect({"threads": 1})


@functools.cache
def database(process: int, threads: int, memory_bytes: int) -> Any:
    limit = {"memory_limit": f"{memory_bytes}B"} if memory_bytes else {}
    # DuckDB would spill into the working folder, where others may read.
    return connect({"temp_directory": spill_folder(), "threads": threads, **limit})


@contextmanager
def own_errors() -> Iterator[None]:
    duckdb = library("duckdb", DUCKDB)
    try:
        yield
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
        # DuckDB suggests only among the columns that the statement names.
        message = re.sub("Candidate bindings: .*", COLUMN_ADVICE, str(error))
        raise UsageError(shown(message.encode())) from None
    except duckdb.Error as error:
        raise Error(shown(str(error).encode())) from None


@contextmanager
def interruptible(connection: Any, events: Events) -> Iterator[None]:
    """At Ctrl-C DuckDB would wait for its threads to finish their tasks, which can take hours."""
    handler = signal.getsignal(signal.SIGINT)
    raised: list[BaseException] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        try:
            cast(Any, handler)(number, frame)
        except BaseException as error:
            raised.append(error)
            events.cancel()
            connection.interrupt()
            raise

    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if raised:
            raise raised[0] from None


@functools.lru_cache(maxsize=64)
def parse(text: str) -> tuple[Statement, object]:
    """What the statement needs, and the form in which DuckDB need not parse it again."""
    with own_errors(), parser(os.getpid()).cursor() as connection:
        connection.extract_statements(text)
        ask = "select json_serialize_sql(?, skip_null := true, skip_empty := true)"
        tree = json.loads(connection.execute(ask, [text]).fetchall()[0][0])
        if len(tree.get("statements", [])) != 1:
            raise UsageError(
                "run.sql takes one SELECT, in which a PIVOT lists its values with IN; "
                "to save the answer, call its to_parquet"
            )
        statement = analyse(text, tree)
        return statement, connection.extract_statements(statement.text)[0]


def by_name(parameters: Parameters, wanted: set[str]) -> dict[str, object]:
    if isinstance(parameters, str | bytes):
        raise UsageError("params is one text; put it in a list")
    items = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters, 1)
    named = {str(name).lower(): value for name, value in items}
    if named.keys() != wanted:
        raise UsageError(
            f"the statement's parameters are {sorted(wanted)}, but params has {sorted(named)}"
        )
    return named


def without_decimals(table: pyarrow.Table) -> pyarrow.Table:
    """DuckDB adds integers in 128 bits, for which Arrow has only decimals, and pandas objects."""
    arrow = library("pyarrow", "pyarrow")
    for place, column in enumerate(table.columns):
        if arrow.types.is_decimal(column.type):
            with suppress(arrow.ArrowInvalid):
                plain = column.cast(arrow.float64() if column.type.scale else arrow.int64())
                table = table.set_column(place, table.column_names[place], plain)
    return table


# The functions that DuckDB calls, since it finds a table among its caller's variables.
def execute(connection: Any, statement: object, parameters: object, events: Events) -> Any:
    return connection.execute(statement, parameters)


def relate(connection: Any, statement: object, parameters: object, events: Events) -> Any:
    relation = connection.sql(statement, params=parameters)
    # That numbers the columns which share a name, for which frames and Parquet have no room.
    return (
        relation if len(set(relation.columns)) == len(relation.columns) else relation.project("*")
    )


class Sql(Result):
    """A statement, answered anew, from the run as it then is, each time that it is read."""

    def __init__(
        self,
        run: Run,
        text: str,
        parameters: Parameters | None,
        tables: Mapping[str, object],
        question: Question,
        times: int,
    ):
        _native.prepare(question)
        if TABLE in map(str.lower, tables):
            raise UsageError(f"{TABLE!r} is the run's own table; give yours another name")
        self._statement, self._parsed = parse(text)
        self._run = run
        self._parameters = parameters
        self._named_parameters = by_name(parameters or (), self._statement.parameters)
        self._tables = tables
        self._question = question
        self._times = times

    def _open(self) -> Reading:
        return open_reading(self._run, self._question, self._statement, self._times)

    def _ask(self, reading: Reading, stage: Stage) -> bool:
        """False if pfw refuses what SQL allows, such as tests that are nested very deep."""
        try:
            _native.ask(reading.session, self._question._replace(stages=(stage,)))
        except UsageError:
            return False
        return True

    def _answer_directly(
        self, reading: Reading, most_rows: int | None = None
    ) -> _native.Cells | None:
        if reading.has_aggregated_rows or len(self._statement.scans) != 1:
            return None
        translator = Translator(
            self._statement.scans[0].alias, reading.kinds, self._named_parameters
        )
        stage = direct_stage(self._statement.select, translator)
        if stage and most_rows:
            stage = stage._replace(limit=str(min(int(stage.limit or most_rows), most_rows)))
        return _native.collect(reading.session)[0] if stage and self._ask(reading, stage) else None

    def _warn_of_aggregated_rows(self, reading: Reading, test: str | None) -> None:
        stage = stage_of({"where": all_of([test, "kind == aggregated"]), "limit": 1})
        if self._ask(reading, stage) and _native.count_rows(_native.collect(reading.session)[0]):
            warn("some rows are aggregated: each stands for `calls` calls, and has their mean dur")

    def _events(self, reading: Reading) -> Events:
        test = pushed_test(self._statement.scans, reading.kinds, self._named_parameters)
        if reading.has_aggregated_rows and "calls" not in self._statement.fields:
            self._warn_of_aggregated_rows(reading, test)

        stage = stage_of({"fields": map(string, reading.columns), "where": test})
        if not self._ask(reading, stage):
            stage = stage._replace(where=None)
            _native.ask(reading.session, self._question._replace(stages=(stage,)))
        events = Events(self._run, self._question._replace(stages=(stage,)), reading, self._times)
        events.start(reading.session)
        return events

    @contextmanager
    def _in_duckdb(self, reading: Reading, call: Any) -> Iterator[Any]:
        connection = database(os.getpid(), *_native.limits(reading.session)).cursor()
        events = self._events(reading)
        with interruptible(connection, events), stream_errors(events.sessions), own_errors():
            for name in self._statement.spellings - {TABLE}:
                connection.register(name, events)
            for name, table in self._tables.items():
                connection.register(name, table)
            yield call(connection, self._parsed, self._parameters, events)

    def _headings(self, reading: Reading) -> list[str]:
        """DuckDB names the columns, for which it reads no row."""
        stage = stage_of({"fields": map(string, reading.columns)})
        events = Events(self._run, self._question._replace(stages=(stage,)), reading, self._times)
        with own_errors():
            connection = parser(os.getpid()).cursor()
            return list(relate(connection, self._parsed, self._parameters, events).columns)

    def fetchall(self) -> list[tuple[Any, ...]]:
        """The rows as tuples. It needs no library but DuckDB."""
        reading = self._open()
        if cells := self._answer_directly(reading):
            return _native.list_rows(cells)
        with self._in_duckdb(reading, execute) as result:
            return list(result.fetchall())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        with self._in_duckdb(self._open(), relate) as relation:
            return relation.__arrow_c_stream__()

    @contextmanager
    def _opened(self, holds_rows: bool = True) -> Iterator[object]:
        with self._in_duckdb(self._open(), relate) as relation:
            yield Stream(relation.__arrow_c_stream__())

    def to_arrow(self) -> pyarrow.Table:
        arrow = library("pyarrow", "pyarrow")
        reading = self._open()
        if cells := self._answer_directly(reading):
            table = Table(cells, self._times).to_arrow()
            # A sum past 63 bits is a double there.
            if arrow.float64() not in table.schema.types:
                return table.rename_columns(self._headings(reading))
        with self._in_duckdb(reading, relate) as relation:
            return without_decimals(relation.to_arrow_table())

    def _head(self) -> tuple[Sequence[str], list[tuple[Any, ...]]]:
        reading = self._open()
        if cells := self._answer_directly(reading, _notebook.SHOWN_ROWS + 1):
            return self._headings(reading), _native.list_rows(cells)
        with self._in_duckdb(reading, relate) as relation:
            head = relation.limit(_notebook.SHOWN_ROWS + 1)
            return head.columns, head.fetchall()

    def _repr_html_(self) -> str:
        return _notebook.values_as_html(*self._head())

    def __str__(self) -> str:
        return _notebook.values_as_text(*self._head())

    def __repr__(self) -> str:
        return "<pfw.Sql: print it, or read it with fetchall(), to_pandas() or to_arrow()>"
