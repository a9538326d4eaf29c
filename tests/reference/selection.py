"""Tests of an event. Each gives True, False, or None where an aggregated row cannot decide."""

import operator
import re
from fnmatch import fnmatchcase

from reference.reader import value_of

OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
AI_LOGGING = "ai_root pipeline dataloader data compute comm device checkpoint"
VIEWS = {
    "io": ["POSIX", "STDIO", "MPIIO", "HDF5"],
    "compute": ["compute", "comm", "device", "ai_framework"],
    "dlio": f"ai_framework data_loader reader storage config dlio_benchmark {AI_LOGGING}".split(),
}


def all_of(tests):
    def test(event):
        verdicts = [part(event) for part in tests]
        return False if False in verdicts else None if None in verdicts else True

    return test


def negation(inner):
    return lambda event: {True: False, False: True, None: None}[inner(event)]


def any_of(tests):
    return negation(all_of([negation(part) for part in tests]))


def is_unknown(event, field):
    return event["kind"] == "aggregated" and field in ("end", "file") and event[field] is None


def holds(field, predicate):
    def test(event):
        value = value_of(event, field)
        return None if is_unknown(event, field) else value is not None and bool(predicate(value))

    return test


def has(field):
    return holds(field, lambda value: True)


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
        return all_of([has(field), negation(within(field, value, value))])
    least = {"==": value, ">=": value, ">": value + 1}.get(sign, float("-inf"))
    most = {"==": value, "<=": value, "<": value - 1}.get(sign, float("inf"))
    return within(field, least, most)


def compare(field, sign, wanted):
    """Of a text or an argument. A number and a text differ, and have no order."""

    def predicate(value):
        if isinstance(value, str) != isinstance(wanted, str):
            return sign == "!="
        return OPERATORS[sign](value, wanted)

    return holds(field, predicate)


def search(field, pattern):
    return holds(field, lambda value: re.search(pattern, str(value)))


def listed(field, text, known):
    """A flag's list of names and globs. Either path of a hash that collides will do for a file."""

    def matches(value):
        if text in known:
            return value == text
        parts = text.split(",")
        return any(value == part if part in known else fnmatchcase(value, part) for part in parts)

    def test(event):
        either = field == "file" and any(map(matches, event["paths"]))
        return either or holds(field, matches)(event)

    return test


def during(field, begin, end):
    def running(event):
        if event[field] >= begin:
            return False
        if event["kind"] == "aggregated":
            return None
        return event[field] + (event["dur"] or 0) > begin

    return any_of([within(field, begin, end - 1), running])
