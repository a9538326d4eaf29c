"""ANSWERING in pfw-query(1). --then runs a stage on the rows of the one before."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from reference import intervals, ranges
from reference.aggregates import OVER_TIME, is_hidden, rank_of
from reference.events import Event, split, value_of
from reference.expressions import TIME, Expression
from reference.intervals import Interval

# Each key with whether it descends.
Order = list[tuple[Expression, bool]]

ALWAYS_TEXT = ("fhash", "fname", "filename", "hhash", "cwd")
BUCKET_START = Expression("start", "exact", TIME, lambda group: group["start"])


def ordered(rows: list[Any], value: Callable[[Any], Any], descends: bool) -> list[Any]:
    """A stable sort, in which what is missing goes last."""
    pairs = [(value(row), row) for row in rows]
    present = [pair for pair in pairs if pair[0] is not None]
    present.sort(key=lambda pair: rank_of(pair[0]), reverse=descends)
    return [row for _, row in present] + [row for own, row in pairs if own is None]


def in_order(rows: list[Event], order: Order) -> list[Event]:
    if any(key.fields & {"dur", "end"} for key, _ in order):
        rows = [row for row in rows if row["kind"] != "aggregated"]
    for key, descends in reversed(order):
        rows = ordered(rows, key.value, descends)
    return rows


def key_of_group(key: Expression) -> Expression:
    return Expression(key.text, key.form, key.kind, lambda group: key.value(group["sample"]))


@dataclass
class Stage:
    where: Expression | None = None
    keys: list[Expression] = field(default_factory=list)
    bucket: int | None = None
    aggregates: list[Expression] = field(default_factory=list)
    having: Expression | None = None
    order: Order = field(default_factory=list)
    per: list[Expression] = field(default_factory=list)
    limit: int | None = None
    fields: list[Expression] = field(default_factory=list)
    windows: list[Interval] = field(default_factory=lambda: intervals.ALWAYS)

    def group_keys(self) -> list[Expression]:
        return [BUCKET_START] * bool(self.bucket) + [key_of_group(key) for key in self.keys]

    def columns(self) -> list[Expression]:
        return self.fields or self.group_keys() + self.aggregates

    def needed(self) -> list[Expression]:
        """The aggregates, shown or not."""
        used = [*self.aggregates, *self.per, *self.fields, *(key for key, _ in self.order)]
        leaves = (part for one in [*used, self.having] if one for part in one.parts)
        return [
            leaf for leaf in leaves if not leaf.operands and leaf.operation not in ("", "literal")
        ]

    def in_buckets(self, group: Event, width: int) -> list[Event]:
        starting = split(group["members"], lambda row: row["start"] // width * width)
        functions = {aggregate.operation for aggregate in self.needed()}
        covering: dict[int, list[Event]] = {}
        for row in group["members"] if functions & OVER_TIME.keys() else []:
            for start in intervals.buckets_of(row, width, self.windows):
                covering.setdefault(start, []).append(row)
        counts_starts = functions - OVER_TIME.keys()
        return [
            group
            | {"start": start, "members": starting.get(start, [])}
            | {"covering": covering.get(start, [])}
            | {"windows": intervals.clipped((start, start + width), self.windows)}
            for start in {*covering, *(starting if counts_starts else [])}
        ]

    def grouped(self, rows: list[Event]) -> list[Event]:
        operands = [one.aggregated for one in self.needed() if one.aggregated]
        asked = [*self.keys, *(operand for operand in operands if operand.operands)]
        rows = [row for row in rows if not any(is_hidden(one, row) for one in asked)]
        parts = split(rows, lambda row: tuple(key.value(row) for key in self.keys))
        groups = [
            {"kind": "group", "calls": 1, "spreads": {}, "sample": members and members[0]}
            | {"members": members, "covering": members, "windows": self.windows}
            for members in (parts.values() if self.keys else [rows])
        ]
        if self.bucket:
            groups = [part for group in groups for part in self.in_buckets(group, self.bucket)]
        order: Order = [(key, False) for key in self.group_keys()]
        order.insert(bool(self.bucket), (self.aggregates[0], True))
        return in_order(groups, order)

    def limited(self, rows: list[Event]) -> list[Event]:
        taken: Counter[Any] = Counter()
        kept = []
        for row in rows:
            value = tuple(key.value(row) for key in self.per)
            taken[value] += 1
            if self.limit is None or taken[value] <= self.limit:
                kept.append(row)
        return kept

    def run(self, rows: list[Event]) -> list[Event]:
        if self.where:
            rows = [row for row in rows if ranges.truth(self.where, row)]
        if self.aggregates:
            rows = self.grouped(rows)
        if self.having:
            rows = [row for row in rows if self.having.value(row)]
        return self.limited(in_order(rows, self.order))


def listing(rows: list[Event], columns: list[Expression]) -> list[dict[str, Any]]:
    """As --format json shows them."""
    return [{column.text: column.shown(row) for column in columns} for row in rows]


def argument_keys(events: list[Event]) -> list[dict[str, Any]]:
    """The rows of --keys."""

    def keys_in(arguments: dict[str, Any], prefix: str) -> list[str]:
        nested = {key: value for key, value in arguments.items() if isinstance(value, dict)}
        own = [prefix + key for key, value in arguments.items() if value is not None]
        return own + [key for at in nested for key in keys_in(nested[at], f"{prefix}{at}.")]

    def type_of(key: str, values: list[Any]) -> str:
        texts = [isinstance(value, str) for value in values]
        if all(texts) or key in ALWAYS_TEXT or key.endswith("_hash"):
            return "text"
        if any(texts):
            return "mixed"
        return "real" if any(value % 1 or abs(value) >= 2**63 for value in values) else "integer"

    found: dict[str, list[Any]] = {}
    for event in events:
        for key in keys_in(event["args"], ""):
            found.setdefault(key, []).append(value_of(event, f"args.{key}"))
    return [
        {"key": key, "type": type_of(key, found[key]), "count": len(found[key])}
        for key in sorted(found, key=str.encode)
    ]
