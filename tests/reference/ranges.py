"""A computed test of an aggregated row, which tells only the range of its calls' values."""

from itertools import product
from typing import Any

from reference.events import Event, argument_spread, is_unknown
from reference.expressions import SIGNS, Expression, printed, stands

# The least and the most value, one value if they agree, and None for anything.
Ends = list[Any] | None

# The results of these are not between those at the ends of their operands.
UNORDERED = ("%", "~", "dir", "base", "ext", "match", "lower")


def ends_of(values: list[Any]) -> Ends:
    distinct = set(values)
    if len(distinct) == 1:
        return values[:1]
    return None if None in distinct else [min(values), max(values)]


def of_leaf(leaf: Expression, row: Event) -> Ends:
    if spread := row["spreads"].get(leaf.field):
        return ends_of([spread.least, spread.most])
    if is_unknown(row, leaf.field):
        return None
    return ends_of(argument_spread(row, leaf.field) or [leaf.value(row)])


def as_truth(ends: Ends) -> list[bool]:
    return [False, True] if ends is None else [bool(end) for end in ends]


def of_comparison(test: Expression, lefts: list[Any], rights: list[Any]) -> Ends:
    truths = [test.compute(*pair) for pair in product(lefts, rights)]
    (a, b), (c, d) = (
        [printed(operand, ends[at]) for at in (0, -1)]
        for operand, ends in zip(test.operands, (lefts, rights))
    )
    may_be_equal = stands(a, "<=", d) and stands(b, ">=", c)
    return ends_of(truths + [SIGNS[test.operation](0, 0)] * may_be_equal)


def possible(expression: Expression, row: Event) -> Ends:
    if not expression.operands:
        return of_leaf(expression, row)
    operation, inputs = expression.operation, [possible(one, row) for one in expression.operands]
    if operation in ("and", "or", "not"):
        return ends_of([expression.compute(*each) for each in product(*map(as_truth, inputs))])
    if operation == "has":
        is_single = not expression.operands[0].operands
        return None if inputs[0] is None and not is_single else [inputs[0] not in (None, [None])]
    if operation == "if":
        truths = set(as_truth(inputs[0]))
        if len(truths) > 1:
            return None
        unused = 2 if True in truths else 1
        inputs = [[None] if at == unused else ends for at, ends in enumerate(inputs)]
    elif operation == "coalesce":
        first = next((at for at, ends in enumerate(inputs) if ends != [None]), 0)
        inputs = [ends if at == first else [None] for at, ends in enumerate(inputs)]
    elif [None] in inputs:
        return [None]

    known = [ends for ends in inputs if ends is not None]
    if len(known) < len(inputs) or operation in UNORDERED and max(map(len, known)) > 1:
        return None
    if operation in SIGNS:
        return of_comparison(expression, *known)
    results = [expression.compute(*each) for each in product(*known)]
    holds_zero = len(known[-1]) > 1 and known[-1][0] <= 0 <= known[-1][1]
    if holds_zero and operation in ("/", "log2"):
        return None
    return ends_of(results + [0] * (holds_zero and operation == "abs"))


def truth(test: Expression, row: Event) -> bool | None:
    """None if it is undecided."""
    if row["kind"] != "aggregated":
        return bool(test.value(row))
    truths = set(as_truth(possible(test, row)))
    return truths.pop() if len(truths) == 1 else None
