"""A run, and the questions that it answers."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from pfw import _native
from pfw._errors import Error, shown, warn
from pfw._requests import (
    Amount,
    Path,
    Question,
    ReportRequest,
    Selection,
    Source,
    Then,
    Words,
    comma_list,
    flags_of,
    paths_of,
    phase_list,
    shift_list,
    stage_of,
    whole,
    word,
)
from pfw._results import Query, Report, Table, Times, times_number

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

    def _start(self, question: Question) -> _native.Session:
        """As each command does, brings the index up to date and looks at what the traces lack."""
        session = _native.prepare(question)
        problems, notices = _native.open_run(session, self._source)
        for notice in shown(notices).splitlines():
            logging.getLogger("pfw").info(notice)

        failures = [problem for problem in problems if problem[0]]
        if failures and not self._partial:
            raise Error(f"{summed_up(failures)}\nopen it with partial=True to read the rest")
        losses = [problem for problem in problems if problem[1]]
        if losses and self._strict:
            raise Error(summed_up(losses))
        if problems and summed_up(problems) != self._warned:
            self._warned = summed_up(problems)
            warn(self._warned)
        return session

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
        return Facts(*_native.describe(self._start(Question())))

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
        limit: int | None = None,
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
        question = Question(flags_of(selection), (stage_of(first, keys), *map(stage_of, later)))
        return Query(self._start, question, times_number(times))

    def count(self, **selection: Unpack[Selection]) -> int:
        """The number of calls selected, as --count prints it."""
        table = self.query(agg="count", **selection).collect()
        return int(_native.render(table._cells, "tsv", 1).split()[-1])

    def report(
        self,
        report: str = "summary",
        /,
        *others: Run | None,
        limit: int | None = None,
        field: str | None = None,
        bucket: Amount | None = None,
        dialect: str | None = None,
        seed: int | None = None,
        from_: str | None = None,
        to: str | None = None,
        key: Words | None = None,
        from_where: str | None = None,
        to_where: str | None = None,
        force: bool = False,
        callers: Words | None = None,
        fail_on: str | None = None,
        times: Times = "us",
        **selection: Unpack[Selection],
    ) -> Report:
        """A report of pfw-report(1), whose flags are the keywords.

        others is run B of "compare", or the further runs of "scaling".
        """
        request = ReportRequest(
            report,
            whole("limit", limit, 1, 0),
            field,
            word(bucket),
            dialect,
            whole("seed", seed, 0, 0),
            from_,
            to,
            comma_list(key),
            from_where,
            to_where,
            force,
            comma_list(callers),
            word(fail_on),
        )
        unit = times_number(times)
        question = Question(flags_of(selection))
        first, *rest = [run._start(question) for run in (self, *others) if run is not None]
        tables, notes, workload, has_regressed = _native.report(request, first, tuple(rest))
        for is_warning, text in notes:
            if is_warning:
                warn(shown(text))
        return Report(
            {name: Table(cells, unit) for name, cells in tables},
            [shown(text) for _, text in notes],
            workload.decode(errors="replace") if workload else None,
            bool(has_regressed),
        )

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
) -> Run:
    """Opens the traces under the paths, or the tools' default run, and indexes what is new.

    A cut file or a skipped line is a TraceWarning, and an Error if strict. A file that cannot be
    read is an Error, and a warning if partial. The index is private, unless share lets whoever can
    read the traces read it. Sorts, groups and percentiles spill to temporary files past memory,
    which is in bytes or as "4GiB". phase gives roles to the job's own span names, as --phase does:
    {"step": "timestep", "checkpoint": ["dump", "save_*"]}. shift adds times to those of hosts, as
    in {"node02": "-0.8s"}; align finds such shifts once, from collectives, and Run.shifts has them.
    """

    def fixed(path: Path | bytes) -> bytes:
        # A notebook may change its folder between questions.
        return os.path.join(os.getcwdb(), os.fsencode(path))

    source = Source(
        tuple(map(fixed, paths_of(paths))),
        whole("threads", threads, 1, 0),
        fixed(index_dir) if index_dir else b"",
        no_index,
        no_refresh,
        share,
        word(memory),
        phase_list(phase),
        shift_list(shift),
    )
    run = Run(source, strict, partial)
    if align or source.shifts:
        run._settle_shifts(align)
    elif not no_index:
        run.describe()
    return run
