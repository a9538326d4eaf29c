"""A question about a run, and ways to refine it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pfw import _native, _notebook
from pfw._errors import UsageError, warn_of_aggregated
from pfw._follow import Follower
from pfw._requests import Amount, Question, Selection, Stage, Then, Words, flags_of, stage_of, word
from pfw._results import MOST_PLOTTED_ROWS, Result, Stream, Table, stream_errors

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from pfw._run import Run

NOTHING = stage_of({})


def has_any(stage: Stage, *flags: str) -> bool:
    return any(getattr(stage, flag) != getattr(NOTHING, flag) for flag in flags)


def is_grouped(stage: Stage) -> bool:
    return has_any(stage, "group_by", "bucket", "agg")


def joined(lists: tuple[Words, ...]) -> list[str]:
    items = [item for words in lists for item in ([words] if isinstance(words, str) else words)]
    if not items:
        raise UsageError("the list is empty; give it a field or an expression")
    return items


class Query(Result):
    """A question, answered anew, from the run as it then is, each time that it is read.

    where, group_by and the like give a new query, which works on this one's result.
    """

    def __init__(self, run: Run, question: Question, times: int):
        self._streams = _native.can_stream(_native.prepare(question))
        self._run = run
        self._question = question
        self._times = times

    def _with_stages(self, *stages: Stage) -> Query:
        return Query(self._run, self._question._replace(stages=stages), self._times)

    def then(self, **flags: Unpack[Then]) -> Query:
        """A question about this one's result, as after --then."""
        return self._with_stages(*self._question.stages, stage_of(flags))

    def _refined(self, flags: Then, *later: str) -> Query:
        """The flags join the last stage, unless it has one that must act before them."""
        *earlier, last = self._question.stages
        if has_any(last, *later):
            return self.then(**flags)
        stage = stage_of(flags)
        changes = {flag: getattr(stage, flag) for flag in flags if has_any(stage, flag)}
        return self._with_stages(*earlier, last._replace(**changes))

    def where(self, test: Words | None = None, /, **selection: Unpack[Selection]) -> Query:
        """The rows that pass. Keywords narrow the events that the whole query starts from."""
        selections = (*self._question.selections, flags_of(selection))
        query = Query(self._run, self._question._replace(selections=selections), self._times)
        *earlier, last = self._question.stages
        if test is None:
            return query
        if is_grouped(last) or has_any(last, "limit") or "=" in (last.fields or ""):
            return query.then(where=test)

        # Before a sort or a list of fields it gives the same rows, and the index can prune.
        tests = [part for part in (last.where, stage_of({"where": test}).where) if part]
        merged = last._replace(where=" and ".join(f"({part})" for part in tests))
        try:
            return query._with_stages(*earlier, merged)
        except UsageError:
            return query.then(where=test)  # it may name a column, such as base(file)

    def _grouped(self, flags: Then, own: str) -> Query:
        return self._refined(flags, own, "having", "sort", "limit", "fields")

    def group_by(self, *keys: Words) -> Query:
        return self._grouped({"group_by": joined(keys)}, "group_by")

    def bucket(self, time: Amount) -> Query:
        return self._grouped({"bucket": time}, "bucket")

    def agg(self, *aggregates: Words, approx: bool = False) -> Query:
        return self._grouped({"agg": joined(aggregates), "approx": approx}, "agg")

    def having(self, test: Words) -> Query:
        """As where, but right after a grouping it may use any aggregate."""
        last = self._question.stages[-1]
        if is_grouped(last) and not has_any(last, "having", "limit"):
            return self._refined({"having": test})
        return self.then(where=test)

    def sort(self, *keys: Words) -> Query:
        return self._refined({"sort": joined(keys)}, "sort", "limit")

    def limit(self, rows: int | str, per: Words | None = None) -> Query:
        return self._refined({"limit": rows, "per": per}, "limit")

    def fields(self, *columns: Words) -> Query:
        flags = Then(fields=joined(columns))
        # In one stage, a sort would read the new names.
        renames = any("=" in column for column in joined(columns))
        return self._refined(flags, "fields", *(("having", "sort", "per") if renames else ()))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._streams:
            return _native.stream_query(self._run._start(self._question), self._times, "")
        return self.collect().__arrow_c_stream__()

    @contextmanager
    def _opened(self, holds_rows: bool = True) -> Iterator[object]:
        if holds_rows and not self._streams:
            yield self.collect()
            return
        session = self._run._start(self._question)
        # Types that follow from the values take a first pass.
        formats = "" if self._streams else _native.find_formats(session)
        with stream_errors([session]):
            yield Stream(_native.stream_query(session, self._times, formats))

    def _is_plotted(self) -> bool:
        """A picture of some of the rows would pass for one of all."""
        stages = self._question.stages
        return any(stage.bucket for stage in stages) and all(
            stage.limit is None for stage in stages
        )

    def collect(self) -> Table:
        """Answers it once, into memory."""
        cells, cut, left_out, estimated = _native.collect(self._run._start(self._question))
        warn_of_aggregated(left_out, estimated, cut)
        return Table(cells, self._times, self._is_plotted())

    def follow(self, *, interval: Amount | None = None, wait: Amount | None = None) -> Follower:
        """Keeps answering as the run grows, as --follow does, until its processes have ended."""
        pace = (word(interval), word(wait))
        return Follower(self._run, self._question, self._times, pace, self._is_plotted())

    def to_pylist(self) -> list[dict[str, Any]]:
        """As Table.to_pylist."""
        return self.collect().to_pylist()

    def _repr_html_(self) -> str:
        is_plotted = self._is_plotted()
        most = MOST_PLOTTED_ROWS if is_plotted else _notebook.SHOWN_ROWS
        head = self.limit(most + 1).collect()
        head._is_plotted = is_plotted
        return head._as_html(is_whole=len(head) <= most)

    def __repr__(self) -> str:
        return "<pfw.Query: read it with to_pandas(), to_polars(), to_arrow() or collect()>"
