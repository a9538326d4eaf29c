"""Rows as --format json shows them."""

from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from math import ceil, sqrt

from reference.reader import rounded, value_of
from reference.selection import argument_spread

TIMES = ("ts", "start", "end", "dur")


def shown(field, value):
    return Decimal(value) / 1000 if field in TIMES and value is not None else value


def ordered(items, columns, value_in):
    """A stable sort by [-]column. Numbers go before texts, and what is missing goes last."""
    for column in reversed(columns):
        name = column.lstrip("-")

        def key(item, name=name):
            value = value_in(item, name)
            return (True, value.encode()) if isinstance(value, str) else (False, value)

        missing = [item for item in items if value_in(item, name) is None]
        present = [item for item in items if value_in(item, name) is not None]
        items = sorted(present, key=key, reverse=column.startswith("-")) + missing
    return items


def sorted_events(events, sort):
    if any(column.lstrip("-") in ("dur", "end") for column in sort):
        events = [event for event in events if event["kind"] != "aggregated"]
    return ordered(events, sort, value_of)


def listing(events, fields):
    return [{field: shown(field, value_of(event, field)) for field in fields} for event in events]


def busy(events):
    total, reached = 0, float("-inf")
    for begin, end in sorted((e["ts"], e["end"]) for e in events if e["end"] is not None):
        total += max(0, end - max(begin, reached))
        reached = max(reached, end)
    return total


def deviation(values):
    if len(values) < 2:
        return None
    mean = Fraction(sum(values), len(values))
    return sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1))


def statistic(function, field, events):
    events = [event for event in events if value_of(event, field) is not None]
    if function == "distinct":
        return len({value_of(event, field) for event in events})
    # Each call of an aggregated row counts at the row's mean, except in sums and extremes.
    values = sorted(value_of(event, field) for event in events for _ in range(event["calls"]))
    if not values:
        return None
    spreads = [event["spreads"][field] for event in events if field in event["spreads"]]
    total = sum(spread.total for spread in spreads) if spreads else sum(values)
    if function == "sum":
        return total
    if function == "min":
        return min((spread.least for spread in spreads), default=values[0])
    if function == "max":
        return max((spread.most for spread in spreads), default=values[-1])
    if function == "mean":
        return rounded(Fraction(total, len(values))) if field in TIMES else total / len(values)
    if function == "stddev":
        pairs = zip(spreads, (event["calls"] for event in events))
        return deviation(
            [Fraction(each.total, calls) for each, calls in pairs for _ in range(calls)]
        )
    return values[max(ceil(Fraction(function[1:]) * len(values) / 100), 1) - 1]


def aggregate(specification, events):
    if specification == "count":
        return sum(event["calls"] for event in events)
    if specification == "busy":
        return shown("dur", busy(events))
    function, field = specification.split(":")
    value = statistic(function, field, events)
    return value if function == "distinct" else shown(field, value)


def column_of(specification):
    return specification.replace(":", "_")


def grouped(events, keys, aggregates, bucket=None):
    """One row a group, by time if there are buckets, then by first aggregate, then by key."""
    if "file" in keys:
        events = [event for event in events if event["kind"] != "aggregated" or event["file"]]
    events = [event for event in events if not any(argument_spread(event, key) for key in keys)]
    groups = defaultdict(list, {} if keys or bucket else {(): []})
    for event in events:
        key = {"start": shown("start", event["start"] // bucket * bucket)} if bucket else {}
        groups[tuple((key | listing([event], keys)[0]).items())].append(event)
    rows = [
        dict(key) | {column_of(each): aggregate(each, members) for each in aggregates}
        for key, members in groups.items()
    ]
    order = [*(["start"] if bucket else []), f"-{column_of(aggregates[0])}", *keys]
    return ordered(rows, order, dict.get)
