"""Questions of plain fields, by the words that ask them."""

from typing import Any

from reference import aggregates, expressions, intervals, stages
from reference.events import Event
from reference.expressions import Expression


def order_of(sort: list[str], columns: list[Expression]) -> stages.Order:
    """Each word is [-]column or [-]field."""
    by_name = {column.text: column for column in columns}
    names = [word.lstrip("-") for word in sort]
    keys = [by_name.get(name) or expressions.field(name) for name in names]
    return [(key, word.startswith("-")) for key, word in zip(keys, sort)]


def sorted_events(events: list[Event], sort: list[str]) -> list[Event]:
    return stages.in_order(events, order_of(sort, []))


def listing(events: list[Event], fields: list[str]) -> list[dict[str, Any]]:
    return stages.listing(events, [expressions.field(name) for name in fields])


def count(events: list[Event]) -> int:
    return sum(event["calls"] for event in events)


def column_of(specification: str) -> str:
    return specification.replace(":", "_")


def aggregate(specification: str) -> Expression:
    function, _, name = specification.partition(":")
    if name:
        made = aggregates.aggregate(function, expressions.field(name))
        return made.called(column_of(specification))
    return aggregates.count() if function == "count" else aggregates.over_time(function)


def grouped(
    events: list[Event],
    keys: list[str],
    specifications: list[str],
    sort: list[str] | None = None,
    bucket: int | None = None,
    windows: list[intervals.Interval] = intervals.ALWAYS,
) -> list[dict[str, Any]]:
    stage = stages.Stage(bucket=bucket, windows=windows)
    stage.keys = [expressions.field(key) for key in keys]
    stage.aggregates = [aggregate(each) for each in specifications]
    stage.order = order_of(sort or [], stage.columns())
    return stages.listing(stage.run(events), stage.columns())
