"""An event is a dictionary of its fields. A group is one too, and stands for one call."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

Event = dict[str, Any]

TIMES = ("ts", "start", "end", "dur", "self")
# Only single calls have these.
NESTED = ("parent", "depth", "stack", "self", "offset", "access")


@dataclass(frozen=True)
class Spread:
    total: int
    least: int
    most: int


def argument_value(value: Any) -> Any:
    """The number that a text spells, or else the text."""
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value):
        return Decimal(value)
    if isinstance(value, (dict, list)):
        return json.dumps(value, separators=(",", ":"))
    return value


def look_up(event: Event, field: str) -> Any:
    head, _, rest = field.partition(".")
    if head == "parent":
        return value_of(event["outer"], rest) if event["outer"] else None
    if head == "context":
        holders = [] if event["kind"] == "counter" else [event, *ancestors(event)]
        values = (value_of(holder, f"args.{rest}") for holder in holders)
        return next((value for value in values if value is not None), None)
    value = event[head]
    for key in rest.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return argument_value(value)


def value_of(event: Event, field: str) -> Any:
    if field not in event:
        event[field] = look_up(event, field)
    return event[field]


def whole_argument(event: Event, key: str) -> int | None:
    value = value_of(event, f"args.{key}")
    return None if value is None or isinstance(value, str) or value % 1 else int(value)


def ancestors(event: Event) -> list[Event]:
    """From the parent outwards."""
    found = []
    while event := event["outer"]:
        found.append(event)
    return found


def is_time(field: str) -> bool:
    return field.replace("parent.", "") in TIMES


def is_unknown(event: Event, field: str) -> bool:
    """Whether the calls of an aggregated row may have a field that the row does not tell."""
    if event["kind"] != "aggregated":
        return False
    if field in ("file", "dir", "ext"):
        return event["file"] is None
    return field.partition(".")[0] in ("end", *NESTED)


def argument_spread(event: Event, field: str) -> list[Any] | None:
    """The least and most of an argument over an aggregated row's calls, or None."""
    if event["calls"] == 1 or not field.startswith("args."):
        return None
    ends = [value_of(event, f"{field}_{end}") for end in ("min", "max")]
    return None if None in ends else ends


def split(events: Iterable[Event], key: Callable[[Event], Any]) -> dict[Any, list[Event]]:
    parts = defaultdict(list)
    for event in events:
        parts[key(event)].append(event)
    return dict(parts)
