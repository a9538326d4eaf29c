"""Tests of an event. Each gives True, False, or None where an aggregated row cannot decide."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Any

from reference import nesting
from reference.events import Event, ancestors, argument_spread, is_time, is_unknown, value_of
from reference.expressions import SIGNS, digits, stands

Test = Callable[[Event], bool | None]

OPPOSITES = {True: False, False: True, None: None}
AI_LOGGING = "ai_root pipeline dataloader data compute comm device checkpoint"
VIEWS = {
    "io": ["POSIX", "STDIO", "MPIIO", "HDF5"],
    "compute": ["compute", "comm", "device", "ai_framework"],
    "dlio": f"ai_framework data_loader reader storage config dlio_benchmark {AI_LOGGING}".split(),
}


def all_of(tests: Sequence[Test]) -> Test:
    def test(event: Event) -> bool | None:
        truth: bool | None = True
        for part in tests:
            own = part(event)
            if own is None:
                truth = None
            elif not own:
                return False
        return truth

    return test


def negation(inner: Test) -> Test:
    return lambda event: OPPOSITES[inner(event)]


def any_of(tests: Sequence[Test]) -> Test:
    return negation(all_of([negation(part) for part in tests]))


def holds(
    field: str, predicate: Callable[[Any], Any], among: Callable[[Iterable[Any]], bool] = any
) -> Test:
    """A file whose hash collides is each of its paths."""

    def test(event: Event) -> bool | None:
        value = value_of(event, field)
        if ends := argument_spread(event, field):
            truths = {bool(predicate(each)) for each in range(ends[0], ends[1] + 1)}
            return truths.pop() if len(truths) == 1 else None
        if value is None:
            return None if is_unknown(event, field) else False
        return among(map(predicate, [value, *(event["paths"] if field == "file" else [])]))

    return test


def has(field: str) -> Test:
    return lambda event: value_of(event, field) is not None or bool(argument_spread(event, field))


def within(field: str, least: float, most: float) -> Test:
    """A number is in [least, most]."""

    def test(event: Event) -> bool | None:
        spread = event["spreads"].get(field)
        if not spread:
            return holds(field, lambda value: least <= value <= most)(event)
        if least <= spread.least and spread.most <= most:
            return True
        return False if max(least, spread.least) > min(most, spread.most) else None

    return test


def compare_number(field: str, sign: str, value: int) -> Test:
    if sign == "!=":
        return all_of([holds(field, lambda _: True), negation(within(field, value, value))])
    least = {"==": value, ">=": value, ">": value + 1}.get(sign, float("-inf"))
    most = {"==": value, "<=": value, "<": value - 1}.get(sign, float("inf"))
    return within(field, least, most)


def compare(field: str, sign: str, wanted: Any) -> Test:
    """Of a text or an argument."""
    return holds(field, lambda value: stands(value, sign, wanted), all if sign == "!=" else any)


def search(field: str, pattern: str) -> Test:
    def test(event: Event) -> bool | None:
        ends = argument_spread(event, field)
        if ends and ends[0] != ends[1]:
            return None
        return holds(field, lambda value: re.search(pattern, digits(value)))(event)

    return test


def matches(value: str, text: str) -> bool:
    """A flag's value: as a whole and as a list, each as a name and as a glob."""
    return any(value == item or fnmatchcase(value, item) for item in [text, *text.split(",")])


def listed(field: str, text: str) -> Test:
    return holds(field, lambda value: matches(value, text))


def not_excluded(text: str) -> Test:
    excluded = listed("file", text)
    return lambda event: not excluded(event)


def inside(text: str) -> Test:
    def test(event: Event) -> bool | None:
        if is_unknown(event, "parent"):
            return None
        return any(matches(name, text) for name in {outer["name"] for outer in ancestors(event)})

    return test


def at(events: list[Event], moment: int) -> Test:
    chosen = set(map(id, nesting.innermost(events, moment)))
    return lambda event: id(event) in chosen


def candidates(event: Event, field: str) -> list[Any]:
    """The least and most value that the event's calls could have, with times in microseconds."""
    spread = event["spreads"].get(field)
    ends = [spread.least, spread.most] if spread else argument_spread(event, field)
    values = [value for value in ends or [value_of(event, field)] if value is not None]
    return [Fraction(value, 1000) for value in values] if is_time(field) else values


def compare_fields(left: str, sign: str, right: str) -> Test:
    def test(event: Event) -> bool | None:
        lefts, rights = candidates(event, left), candidates(event, right)
        if not (lefts or is_unknown(event, left)) or not (rights or is_unknown(event, right)):
            return False
        if not lefts or not rights:
            return None
        if left == "file":
            among = all if sign == "!=" else any
            paths = [*lefts, *event["paths"]]
            truths = {among(stands(path, sign, b) for path in paths) for b in rights}
        else:
            truths = {stands(a, sign, b) for a in lefts for b in rights}
        if stands(lefts[0], "<=", rights[-1]) and stands(lefts[-1], ">=", rights[0]):
            truths.add(SIGNS[sign](0, 0))
        return truths.pop() if len(truths) == 1 else None

    return test


def during(field: str, begin: float, end: float) -> Test:
    def running(event: Event) -> bool:
        return event["kind"] == "call" and bool(event[field] < begin < event[field] + event["dur"])

    return any_of([within(field, begin, end - 1), running])
