"""Tests of an event. Each gives True, False, or None where an aggregated row cannot decide."""

import operator
import re
from fnmatch import fnmatchcase
from fractions import Fraction

from reference.reader import value_of

OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITES = {True: False, False: True, None: None}
TIMES = ("ts", "start", "end", "dur")
AI_LOGGING = "ai_root pipeline dataloader data compute comm device checkpoint"
VIEWS = {
    "io": ["POSIX", "STDIO", "MPIIO", "HDF5"],
    "compute": ["compute", "comm", "device", "ai_framework"],
    "dlio": f"ai_framework data_loader reader storage config dlio_benchmark {AI_LOGGING}".split(),
}


def all_of(tests):
    def test(event):
        truth = True
        for part in tests:
            own = part(event)
            if own is None:
                truth = None
            elif not own:
                return False
        return truth

    return test


def negation(inner):
    return lambda event: OPPOSITES[inner(event)]


def any_of(tests):
    return negation(all_of([negation(part) for part in tests]))


def is_unknown(event, field):
    return event["kind"] == "aggregated" and field in ("end", "file")


def argument_spread(event, field):
    """The least and most of an argument over an aggregated row's calls, or None."""
    if not field.startswith("args.") or event["calls"] == 1:
        return None
    ends = [value_of(event, f"{field}_{end}") for end in ("min", "max")]
    return None if None in ends else ends


def holds(field, predicate, among=any):
    """A file whose hash collides is each of its paths."""

    def test(event):
        value = value_of(event, field)
        if ends := argument_spread(event, field):
            truths = {bool(predicate(each)) for each in range(ends[0], ends[1] + 1)}
            return truths.pop() if len(truths) == 1 else None
        if value is None:
            return None if is_unknown(event, field) else False
        return among(map(predicate, [value, *(event["paths"] if field == "file" else [])]))

    return test


def has(field):
    return lambda event: value_of(event, field) is not None or bool(argument_spread(event, field))


def within(field, least, most):
    """A number is in [least, most]."""

    def test(event):
        spread = event["spreads"].get(field)
        if not spread:
            return holds(field, lambda value: least <= value <= most)(event)
        if least <= spread.least and spread.most <= most:
            return True
        return False if max(least, spread.least) > min(most, spread.most) else None

    return test


def compare_number(field, sign, value):
    if sign == "!=":
        return all_of([holds(field, lambda _: True), negation(within(field, value, value))])
    least = {"==": value, ">=": value, ">": value + 1}.get(sign, float("-inf"))
    most = {"==": value, "<=": value, "<": value - 1}.get(sign, float("inf"))
    return within(field, least, most)


def compare(field, sign, wanted):
    """Of a text or an argument."""
    return holds(field, lambda value: stands(value, sign, wanted), all if sign == "!=" else any)


def search(field, pattern):
    def test(event):
        ends = argument_spread(event, field)
        if ends and ends[0] != ends[1]:
            return None
        return holds(field, lambda value: re.search(pattern, str(value)))(event)

    return test


def listed(field, text):
    """A flag's value: as a whole and as a list, each as a name and as a glob."""
    patterns = [text, *text.split(",")]
    return holds(field, lambda value: any(value == p or fnmatchcase(value, p) for p in patterns))


def candidates(event, field):
    """The least and most value that the event's calls could have, with times in microseconds."""
    spread = event["spreads"].get(field)
    ends = [spread.least, spread.most] if spread else argument_spread(event, field)
    values = [value for value in ends or [value_of(event, field)] if value is not None]
    return [Fraction(value, 1000) for value in values] if field in TIMES else values


def stands(left, sign, right):
    """A number and a text differ, and have no order."""
    if isinstance(left, str) != isinstance(right, str):
        return sign == "!="
    return OPERATORS[sign](left, right)


def compare_fields(left, sign, right):
    def test(event):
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
            truths.add(OPERATORS[sign](0, 0))
        return truths.pop() if len(truths) == 1 else None

    return test


def during(field, begin, end):
    def running(event):
        return event["kind"] == "call" and event[field] < begin < event[field] + event["dur"]

    return any_of([within(field, begin, end - 1), running])
