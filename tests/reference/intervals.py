"""busy, peak, bandwidth and iops, as in pfw-query(1). Times are from the origin."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import accumulate
from math import ceil, inf
from typing import Any

from reference.events import Event
from reference.expressions import SECOND, rounded

Interval = tuple[Any, Any]
ALWAYS = [(-inf, inf)]


def union(intervals: Iterable[Interval]) -> list[Interval]:
    united: list[Interval] = []
    for begin, end in sorted(intervals):
        if united and begin <= united[-1][1]:
            united[-1] = united[-1][0], max(united[-1][1], end)
        else:
            united.append((begin, end))
    return united


def length(intervals: Iterable[Interval]) -> int:
    return sum(end - begin for begin, end in union(intervals))


def clipped(interval: Interval, windows: list[Interval]) -> list[Interval]:
    parts = ((max(interval[0], begin), min(interval[1], end)) for begin, end in windows)
    return [(begin, end) for begin, end in parts if begin < end]


def interval_of(event: Event) -> Interval:
    span = event["interval"] if event["kind"] == "aggregated" else max(event["dur"] or 0, 0)
    return event["start"], event["start"] + span


def buckets_of(event: Event, width: int, windows: list[Interval]) -> set[int]:
    """The starts of those that it counts in."""
    begin, end = interval_of(event)
    parts = clipped((begin, max(end, begin + 1)), windows)
    return {start for begin, end in parts for start in range(begin // width * width, end, width)}


def share(event: Event, windows: list[Interval]) -> Fraction:
    """A moment counts where it starts."""
    begin, end = interval_of(event)
    end = max(end, begin + 1)
    return Fraction(length(clipped((begin, end), windows)), end - begin)


def measure(function: str, events: list[Event], windows: list[Interval], bucketed: bool) -> Any:
    """With buckets, the windows are those within the group's bucket."""
    rows = [event for event in events if event["kind"] == "aggregated"]
    calls = [event for event in events if event["kind"] != "aggregated"]
    own, spread = (
        [part for event in some for part in clipped(interval_of(event), windows)]
        for some in (calls, rows)
    )
    timed = [row for row in rows if row["spreads"]["dur"]]
    spread_time = rounded(sum(row["spreads"]["dur"].total * share(row, windows) for row in timed))
    covered = length(own + spread)
    busy = min(covered, length(own) + spread_time)
    if function == "busy":
        return busy
    if function == "peak":
        edges = sorted(edge for begin, end in own for edge in ((begin, 1), (end, -1)))
        at_once = max(accumulate(change for _, change in edges), default=0)
        return max(at_once, ceil(Fraction(spread_time, covered or 1)))

    shares = [(event, part) for event in events if (part := share(event, windows))]
    amounts = [event["calls"] * part for event, part in shares]
    if function == "bandwidth":
        sized = [(event["spreads"]["size"], part) for event, part in shares]
        if not (amounts := [size.total * part for size, part in sized if size]):
            return None
    time = length(windows) if bucketed else busy
    return float(sum(amounts) * SECOND / time) if time else None
