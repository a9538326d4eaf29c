"""Aggregates, as expressions of a group."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor, sqrt
from typing import Any

from reference import intervals
from reference.events import Event, Spread, argument_spread, is_unknown, value_of
from reference.expressions import (
    FREQUENCY,
    PLAIN,
    RATE,
    TIME,
    Expression,
    Kind,
    Refused,
    rounded,
)

OVER_TIME = {
    "busy": ("exact", TIME),
    "peak": ("exact", PLAIN),
    "bandwidth": ("real", RATE),
    "iops": ("real", FREQUENCY),
}


def rank_of(value: Any) -> tuple[bool, Any]:
    """Numbers go before texts."""
    return (True, value.encode()) if isinstance(value, str) else (False, value)


def is_hidden(expression: Expression, row: Event) -> bool:
    """Whether an aggregated row cannot tell the value."""
    return row["kind"] == "aggregated" and any(
        is_unknown(row, field) or argument_spread(row, field) for field in expression.fields
    )


def spread_of(operand: Expression, row: Event) -> tuple[Any, Any, Any] | None:
    """The value at which the row's calls count, with their least and most."""
    if ends := argument_spread(row, operand.field):
        return Fraction(value_of(row, f"{operand.field}_sum"), row["calls"]), ends[0], ends[1]
    recorded: Spread | None = row["spreads"].get(operand.field)
    if recorded and row["calls"] > 1:
        return Fraction(recorded.total, row["calls"]), recorded.least, recorded.most
    value = None if is_hidden(operand, row) else operand.value(row)
    return None if value is None else (value, value, value)


def exact(number: Any) -> Any:
    """A real counts as its shortest decimal."""
    return number if isinstance(number, int) else Fraction(str(number))


def of_numbers(function: str, operand: Expression, numbers: list[Any]) -> Any:
    if function[0] == "p":
        value = sorted(numbers)[max(ceil(Fraction(function[1:]) * len(numbers) / 100), 1) - 1]
        return rounded(value) if operand.kind != PLAIN and operand.form != "real" else value
    numbers = [exact(number) for number in numbers]
    total, count = sum(numbers), len(numbers)
    if function == "sum":
        return float(total) if operand.form == "real" else total
    result = Fraction(total) / count
    if function == "stddev":
        if count < 2:
            return None
        result = Fraction(sqrt((sum(x * x for x in numbers) - total * result) / (count - 1)))
    return floor(result + Fraction(1, 2)) if operand.kind == TIME else float(result)


def statistic(function: str, operand: Expression, rows: list[Event]) -> Any:
    if function not in ("sum", "mean", "min", "max"):
        rows = [row for row in rows if not is_hidden(operand, row)]
    if function == "distinct":
        return len({operand.value(row) for row in rows} - {None})
    known = [(spread, row["calls"]) for row in rows if (spread := spread_of(operand, row))]
    if function == "min":
        return min((spread[1] for spread, _ in known), key=rank_of, default=None)
    if function == "max":
        return max((spread[2] for spread, _ in known), key=rank_of, default=None)
    numbers = [s[0] for s, calls in known if not isinstance(s[0], str) for _ in range(calls)]
    return of_numbers(function, operand, numbers) if numbers else None


def of_group(
    function: str, text: str, form: str, kind: Kind, compute: Callable[[Event], Any], rough: bool
) -> Expression:
    def once(group: Event) -> Any:
        if text not in group:
            group[text] = compute(group)
        return group[text]

    return Expression(text, form, kind, once, function, label=function, is_rough=rough)


def count() -> Expression:
    def compute(group: Event) -> int:
        return sum(row["calls"] for row in group["members"])

    return of_group("count", "count", "exact", PLAIN, compute, False)


def over_time(function: str) -> Expression:
    def compute(group: Event) -> Any:
        return intervals.measure(function, group["covering"], group["windows"], "start" in group)

    form, kind = OVER_TIME[function]
    return of_group(function, function, form, kind, compute, form == "real")


def aggregate(function: str, operand: Expression) -> Expression:
    form, kind = "exact" if operand.form == "test" else operand.form, operand.kind
    if function == "distinct":
        form, kind = "exact", PLAIN
    elif form == "text" and function not in ("min", "max"):
        raise Refused
    elif function in ("mean", "stddev") and kind != TIME:
        form = "real"

    def compute(group: Event) -> Any:
        return statistic(function, operand, group["members"])

    is_rough = (
        operand.is_rough or function == "stddev" or form == "real" and function in ("sum", "mean")
    )
    made = of_group(function, f"{function}({operand.text})", form, kind, compute, is_rough)
    return replace(made, aggregated=operand)
