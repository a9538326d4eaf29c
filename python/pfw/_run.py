"""A run, and the questions that it answers."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pfw import _native
from pfw._errors import Error, shown, warn
from pfw._follow import Follower
from pfw._query import Query
from pfw._report import WARNING, Report
from pfw._requests import (
    Amount,
    Path,
    Question,
    ReportRequest,
    Selection,
    Source,
    Then,
    Words,
    flags_of,
    paths_of,
    phase_list,
    shift_list,
    split_report_keywords,
    stage_of,
    word,
)
from pfw._results import Times, times_number
from pfw._sql import Parameters, Sql

if TYPE_CHECKING:
    from typing_extensions import Unpack

LISTED_PROBLEMS = 5


class Facts(NamedTuple):
    """The times are None in a run with no record."""

    files: int
    events: int
    counters: int
    origin_ns: int | None
    first_ns: int | None
    last_ns: int | None


def summed_up(problems: list[tuple[int, int, bytes, int, bytes]]) -> str:
    lines = [
        shown(path + (b":%d" % line if line else b"") + b": " + cause)
        for _, _, path, line, cause in problems[:LISTED_PROBLEMS]
    ]
    rest = len(problems) - len(lines)
    return "\n".join([*lines, f"and {rest:,} more"] if rest else lines)


class Run:
    """What pfw.open gives. It holds nothing open, so threads and processes can share it."""

    def __init__(self, source: Source, strict: bool, partial: bool):
        self._source = source
        self._strict = strict
        self._partial = partial
        self._warned = ""
        self._learnt: dict[object, tuple[object, Any]] = {}  # see _events.learnt

    def _open(self, question: Question, may_be_empty: bool = False) -> _native.Session:
        session = _native.prepare(question)
        source = self._source._replace(may_be_empty=True) if may_be_empty else self._source
        _native.open_run(session, source)
        for notice in shown(_native.take_notices(session)).splitlines():
            logging.getLogger("pfw").info(notice)
        return session

    def _start(self, question: Question) -> _native.Session:
        """As each command does, brings the index up to date and looks at what the traces lack."""
        session = self._open(question)
        self._check_problems(session)
        return session

    def _check_problems(self, session: _native.Session) -> None:
        problems = _native.list_problems(session)
        failures = [problem for problem in problems if problem[0]]
        if failures and not self._partial:
            raise Error(f"{summed_up(failures)}\nopen it with partial=True to read the rest")
        losses = [problem for problem in problems if problem[1]]
        if losses and self._strict:
            raise Error(summed_up(losses))
        if problems and summed_up(problems) != self._warned:
            self._warned = summed_up(problems)
            warn(self._warned)

    def _settle_shifts(self, align: bool) -> None:
        """Every later question has the same shifts, even if the run grows."""
        session = self._start(Question())
        if align and (doubt := _native.align(session)):
            warn(shown(doubt))
        self._source = self._source._replace(shifts=_native.shifts(session))

    @property
    def shifts(self) -> str:
        """What is added to the times of hosts, as shift takes it: "node02=-800ms"."""
        return os.fsdecode(self._source.shifts)

    def describe(self) -> Facts:
        return Facts(*_native.describe(self._start(Question()))[0])

    def query(
        self,
        *,
        fields: Words | None = None,
        group_by: Words | None = None,
        bucket: Amount | None = None,
        agg: Words | None = None,
        approx: bool = False,
        having: str | None = None,
        sort: Words | None = None,
        limit: int | str | None = None,
        per: Words | None = None,
        keys: bool = False,
        then: Then | list[Then] | None = None,
        times: Times = "us",
        **selection: Unpack[Selection],
    ) -> Query:
        """Events or groups. Keywords are the flags of pfw-query(1).

        then holds the keywords of a later stage, or a list of such; Query.then adds one too.
        times is "us" for microseconds as floats, "ns" for nanoseconds as integers, or "arrow" for
        durations and timestamps.
        """
        first = Then(fields=fields, group_by=group_by, bucket=bucket, agg=agg, approx=approx)
        first |= Then(having=having, sort=sort, limit=limit, per=per)
        later = [] if then is None else [then] if isinstance(then, dict) else then
        question = Question((flags_of(selection),), (stage_of(first, keys), *map(stage_of, later)))
        return Query(self, question, times_number(times))

    def follow(
        self, *, interval: Amount | None = None, wait: Amount | None = None, **query: Any
    ) -> Follower:
        """As query(...).follow(...), with the keywords of query."""
        return self.query(**query).follow(interval=interval, wait=wait)

    def sql(
        self,
        statement: str,
        params: Parameters | None = None,
        *,
        tables: Mapping[str, object] | None = None,
        times: Times = "ns",
        **selection: Unpack[Selection],
    ) -> Sql:
        """A SELECT in DuckDB's SQL, on the table events, which holds the selected events.

        Its columns are the fields of pfw-query(1), with times in nanoseconds. params are the values
        of ? or $name. tables names further ones: data frames, Arrow tables or queries.
        """
        question = Question((flags_of(selection),))
        return Sql(self, statement, params, tables or {}, question, times_number(times))

    def count(self, **selection: Unpack[Selection]) -> int:
        """The number of calls selected, as --count prints it."""
        table = self.query(agg="count", **selection).collect()
        return int(_native.render(table._cells, "tsv", 1).split()[-1])

    def report(
        self,
        report: str = "summary",
        /,
        *others: Run | None,
        limit: int | str | None = None,
        force: bool = False,
        output: Path = "",
        times: Times = "us",
        **keywords: Any,
    ) -> Report:
        """A report of pfw-report(1), whose flags are the keywords.

        others is run B of "compare", or the further runs of "scaling".
        """
        options, selection = split_report_keywords(keywords, _native.report_options())
        request = ReportRequest(report, word(limit), force, os.fsencode(output), options)
        unit = times_number(times)
        question = Question((flags_of(selection),))
        runs = [run for run in (self, *others) if run is not None]
        first, *rest = [run._start(question) for run in runs]
        made = _native.report(request, first, tuple(rest))
        for kind, text in made[2]:
            if kind == WARNING:
                warn(shown(text))
        paths = shown(b", ".join(path for run in runs for path in run._source.paths[:2]))
        chosen = ", ".join(f"{flag}={value!r}" for flag, value in selection.items())
        selected = f"only some events are selected: {chosen}" if question.selections[0] else None
        return Report(made, unit, f"Report on {paths}", selected)

    def __repr__(self) -> str:
        return f"pfw.open({', '.join(repr(os.fsdecode(path)) for path in self._source.paths)})"


def open(
    *paths: Path | Iterable[Path],
    threads: int | None = None,
    index_dir: Path | None = None,
    no_index: bool = False,
    no_refresh: bool = False,
    share: bool = False,
    memory: int | str | None = None,
    phase: Words | Mapping[str, Words] | None = None,
    shift: Words | Mapping[str, Amount] | None = None,
    align: bool = False,
    strict: bool = False,
    partial: bool = False,
    may_be_empty: bool = False,
) -> Run:
    """Opens the traces under the paths, or the tools' default run, and indexes what is new.

    A cut file or a skipped line is a TraceWarning, and an Error if strict. A file that cannot be
    read is an Error, and a warning if partial. The index is private, unless share lets whoever can
    read the traces read it. Sorts, groups and percentiles spill to temporary files past memory,
    which is in bytes or as "4GiB". phase gives roles to the job's own span names, as --phase does:
    {"step": "timestep", "checkpoint": ["dump", "save_*"]}. shift adds times to those of hosts, as
    in {"node02": "-0.8s"}; align finds such shifts once, from collectives, and Run.shifts has them.
    may_be_empty accepts a folder with no trace yet, for following a job that is about to start.
    """

    def fixed(path: Path | bytes) -> bytes:
        # A notebook may change its folder between questions.
        return os.path.join(os.getcwdb(), os.fsencode(path))

    named = paths_of(paths) or [os.environb.get(b"PFW_RUN") or _native.default_path()]
    source = Source(
        tuple(map(fixed, named)),
        word(threads),
        fixed(index_dir) if index_dir else b"",
        no_index,
        no_refresh,
        share,
        word(memory),
        phase_list(phase),
        shift_list(shift),
        may_be_empty,
    )
    run = Run(source, strict, partial)
    if align or source.shifts:
        run._settle_shifts(align)
    elif not no_index and not may_be_empty:
        run.describe()
    return run
