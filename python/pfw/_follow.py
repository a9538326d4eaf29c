"""A query's answer, while the job writes its traces."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from pfw import _native
from pfw._errors import UsageError, shown, warn, warn_of_aggregated
from pfw._requests import Question
from pfw._results import Table

if TYPE_CHECKING:
    from pfw._run import Run

Pace = tuple[str | None, str | None]  # as --interval and --wait


def polls(
    run: Run, question: Question, pace: Pace, is_closed: threading.Event
) -> Generator[_native.Cells, None, None]:
    """A trace that is being written is often cut or empty, so only the end can judge that."""
    session = run._open(question, may_be_empty=True)
    follower = _native.open_follower(session, *pace)
    has_warned = has_checked = False
    while not is_closed.is_set():
        update = _native.poll_follower(follower)
        for notice in shown(_native.take_notices(session)).splitlines():
            warn(notice)
        if update is None:
            run._check_problems(session)
            return

        cells, left_out, estimated, has_failed_files = update
        if has_failed_files and not has_checked:
            run._check_problems(session)
            has_checked = True
        if (left_out or estimated) and not has_warned:
            warn_of_aggregated(left_out, estimated, 0)
            has_warned = True
        if cells:
            yield cells


class Follower(Iterator[Table]):
    """Tables of new rows; or if is_whole, the whole answer each time that the run has changed."""

    def __init__(self, run: Run, question: Question, times: int, pace: Pace, is_plotted: bool):
        if run._source.no_refresh:
            raise UsageError("following looks at the traces; open the run without no_refresh")
        self.is_whole = _native.check_follow(_native.prepare(question))
        self._times = times
        self._is_plotted = is_plotted
        self._is_closed = threading.Event()
        self._polls = polls(run, question, pace, self._is_closed)

    def __next__(self) -> Table:
        while True:
            table = Table(next(self._polls), self._times, self._is_plotted)
            if self.is_whole or len(table):
                return table

    def close(self) -> None:
        """Any thread may call it. One that is waiting for a table stops after its poll."""
        self._is_closed.set()
        with suppress(ValueError):
            self._polls.close()

    def __enter__(self) -> Follower:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
