"""EXPRESSIONS in pfw-query(1). Each function makes an expression from its operands, or refuses."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from reference import paths
from reference.events import Event, argument_value, is_time, value_of

# A kind is its powers of time and of size.
Kind = tuple[int, int]
PLAIN, TIME, SIZE, RATE, FREQUENCY = KINDS = (0, 0), (1, 0), (0, 1), (-1, 1), (-1, 0)
SECOND = 10**9
TEXTS = "name cat host file trace process kind op access parent stack program command run run_dir"
SIGNS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# From loosest to tightest.
OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, WORD = range(8)


class Refused(Exception):
    """A usage error."""


@dataclass(frozen=True, eq=False)
class Expression:
    """A leaf computes from a row, and any other from its operands' values.

    form is text, test, exact, real, argument (an exact number or a text) or decimal (a typed number
    with decimals). A rough value may differ in its last digits, as the order of operations is free.
    field is what a leaf reads of an event, and label is the field or the function that was typed.
    """

    text: str
    form: str
    kind: Kind
    compute: Callable[..., Any]
    operation: str = ""
    operands: tuple["Expression", ...] = ()
    binding: int = WORD
    field: str = ""
    label: str = ""
    is_rough: bool = False
    aggregated: "Expression | None" = None

    def value(self, row: Event) -> Any:
        if not self.operands:
            return self.compute(row)
        return self.compute(*[operand.value(row) for operand in self.operands])

    def shown(self, row: Event) -> Any:
        return printed(self, self.value(row))

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def called(self, name: str) -> "Expression":
        return replace(self, text=name, binding=WORD)

    @cached_property
    def parts(self) -> list["Expression"]:
        return [self, *(part for operand in self.operands for part in operand.parts)]

    @cached_property
    def fields(self) -> set[str]:
        return {part.field for part in self.parts if part.field}


def rounded(number: Any) -> int:
    """Half away from zero."""
    whole = math.floor(abs(Fraction(number)) + Fraction(1, 2))
    return whole if number >= 0 else -whole


def printed(expression: Expression, value: Any) -> Any:
    """As JSON has it, with times in microseconds."""
    return Fraction(value, 1000) if expression.kind == TIME and value is not None else value


def field(name: str) -> Expression:
    last = re.sub(r"^(parent\.)+", "", name)
    if last in ("dir", "ext"):
        whole = of_text(last, field(name.removesuffix(last) + "file"))
        return replace(whole.called(name), label=name)
    kind = TIME if is_time(name) else SIZE if last in ("size", "offset") else PLAIN
    form = "argument" if "." in last else "text" if last in TEXTS.split() else "exact"
    return Expression(name, form, kind, lambda row: value_of(row, name), field=name, label=name)


def literal(text: str, value: Any, kind: Kind = PLAIN) -> Expression:
    form = "text" if isinstance(value, str) else "decimal" if value % 1 else "exact"
    if kind in (RATE, FREQUENCY):
        form, value = "real", float(value)
    binding = SIGN if text.startswith("-") else WORD
    return Expression(text, form, kind, lambda _: value, "literal", binding=binding)


def node(
    operation: str, form: str, kind: Kind, compute: Callable[..., Any], *operands: Expression
) -> Expression:
    text = f"{operation}({', '.join(operand.text for operand in operands)})"
    is_rough = any(operand.is_rough for operand in operands)
    return Expression(
        text, form, kind, compute, operation, operands, label=operation, is_rough=is_rough
    )


def infix(made: Expression, binding: int) -> Expression:
    left, right = made.operands
    first = left.within(binding + (binding == COMPARISON))
    text = f"{first} {made.operation} {right.within(binding + 1)}"
    return replace(made, text=text, binding=binding)


def numeric(
    operation: str, form: str, kind: Kind, compute: Callable[..., Any], *operands: Expression
) -> Expression:
    """Missing unless all the operands are numbers and the result is one."""
    if any(operand.form == "text" for operand in operands):
        raise Refused

    def checked(*values: Any) -> Any:
        if any(value is None or isinstance(value, str) for value in values):
            return None
        try:
            result = compute(*(Fraction(v) if isinstance(v, Decimal) else v for v in values))
        except (ZeroDivisionError, ValueError):
            return None
        return float(result) if form == "real" else rounded(result) if kind != PLAIN else result

    form = "exact" if kind == TIME or (kind, form) == (SIZE, "argument") else form
    return node(operation, form, kind, checked, *operands)


def common_form(*operands: Expression) -> str:
    forms = {operand.form for operand in operands}
    keeps_decimals = "argument" in forms or any(operand.kind == TIME for operand in operands)
    if "real" in forms or "decimal" in forms and not keeps_decimals:
        return "real"
    return "argument" if "argument" in forms else "exact"


def common_kind(*operands: Expression) -> Kind:
    kinds = {operand.kind for operand in operands} - {PLAIN}
    if len(kinds) > 1:
        raise Refused
    return kinds.pop() if kinds else PLAIN


def brought(value: Any, operand: Expression, kind: Kind, form: str) -> Any:
    """A plain number takes the kind of the other side."""
    if kind == TIME:
        return value if operand.kind == TIME else rounded(value * 1000)
    return float(value) if form == "real" else value


def remainder(left: Any, right: Any) -> Any:
    """With the sign of the left side."""
    if isinstance(left, float):
        return math.fmod(left, right)
    return abs(left) % abs(right) * (-1 if left < 0 else 1)


def additive(sign: str, left: Expression, right: Expression) -> Expression:
    kind, form = common_kind(left, right), common_form(left, right)
    apply = {"+": operator.add, "-": operator.sub, "%": remainder}[sign]

    def compute(a: Any, b: Any) -> Any:
        return apply(brought(a, left, kind, form), brought(b, right, kind, form))

    return infix(numeric(sign, form, kind, compute, left, right), PRODUCT if sign == "%" else SUM)


def multiplicative(sign: str, left: Expression, right: Expression) -> Expression:
    power = 1 if sign == "*" else -1
    fitting = (left.kind[0] + power * right.kind[0], left.kind[1] + power * right.kind[1])
    kind, form = fitting if fitting in KINDS else PLAIN, common_form(left, right)
    times = [operand.kind == TIME for operand in (left, right)]
    # A time is in nanoseconds, but a rate is by the second.
    seconds = (kind == TIME) - times[0] - power * times[1]
    is_exact = form != "real" and (
        kind == TIME if sign == "/" else fitting in KINDS or fitting == (0, 2)
    )

    def compute(a: Any, b: Any) -> Any:
        if is_exact:
            return a * b if sign == "*" else Fraction(a) / b
        if fitting not in KINDS:
            a, b = printed(left, a), printed(right, b)
        scale = 1 if fitting not in KINDS else float(SECOND) ** seconds
        return float(a) * scale * float(b) if sign == "*" else float(a) * scale / float(b)

    made = numeric(sign, form if is_exact else "real", kind, compute, left, right)
    is_rough = fitting not in KINDS and any(times) or seconds and (sign, times[1]) != ("/", True)
    return replace(infix(made, PRODUCT), is_rough=made.is_rough or bool(is_rough))


def arithmetic(sign: str, left: Expression, right: Expression) -> Expression:
    return (multiplicative if sign in "*/" else additive)(sign, left, right)


def negative(operand: Expression) -> Expression:
    made = numeric("negative", common_form(operand), operand.kind, operator.neg, operand)
    return replace(made, text=f"-{operand.within(WORD)}", binding=SIGN)


def of_number(function: str, operand: Expression) -> Expression:
    form, kind = common_form(operand), operand.kind
    if function == "abs":
        return numeric(function, form, kind, abs, operand)
    if function == "log2":
        made = numeric(function, "real", PLAIN, lambda x: math.log2(printed(operand, x)), operand)
        return replace(made, is_rough=True)
    whole: Callable[[Any], int] = math.floor if function == "floor" else rounded
    form = "exact" if form == "real" and kind in (PLAIN, SIZE) else form
    scale = 1000 if kind == TIME else 1
    return numeric(function, form, kind, lambda x: whole(printed(operand, x)) * scale, operand)


def round_to(operand: Expression, decimals: int) -> Expression:
    def compute(value: Any, _: int) -> Any:
        whole = rounded(printed(operand, value) * 10**decimals)
        return Fraction(whole, 10**decimals) * (1000 if operand.kind == TIME else 1)

    places = literal(str(decimals), decimals)
    return numeric("round", common_form(operand), operand.kind, compute, operand, places)


def digits(value: Any) -> str:
    """An argument's number, as a text."""
    if isinstance(value, str):
        return value
    exact = Fraction(value)
    return f"{(Decimal(exact.numerator) / exact.denominator).normalize():f}"


def of_text(function: str, operand: Expression, *options: Expression) -> Expression:
    if operand.form not in ("text", "argument"):
        raise Refused

    def compute(value: Any, *rest: Any) -> Any:
        return None if value is None else paths.FUNCTIONS[function](digits(value), *rest)

    return node(function, "text", PLAIN, compute, operand, *options)


def beside_argument(value: Any) -> Any:
    """There a text that spells a number is that number."""
    return argument_value(value) if isinstance(value, str) else value


def choice(function: str, tests: list[Expression], *operands: Expression) -> Expression:
    """if, which has a test, or coalesce."""
    kind, form = common_kind(*operands), common_form(*operands)
    if any(operand.form == "text" for operand in operands):
        if kind != PLAIN or form == "real":
            raise Refused
        form = "text" if all(operand.form == "text" for operand in operands) else "argument"
    form = "exact" if kind == TIME or (kind, form) == (SIZE, "argument") else form

    def converted(value: Any, operand: Expression) -> Any:
        if value is None or form in ("text", "argument"):
            return value if form == "text" else beside_argument(value)
        if isinstance(value, str):
            return None
        number = brought(
            value if isinstance(value, float) else Fraction(value), operand, kind, form
        )
        return number if form == "real" else rounded(number)

    def compute(*values: Any) -> Any:
        results = [*map(converted, values[len(tests) :], operands), None]
        if tests:
            return results[0 if values[0] else 1]
        return next((result for result in results if result is not None), None)

    return node(function, form, kind, compute, *tests, *operands)


def stands(left: Any, sign: str, right: Any) -> bool:
    """A number and a text differ, and have no order."""
    if isinstance(left, str) != isinstance(right, str):
        return sign == "!="
    if isinstance(left, float) or isinstance(right, float):
        left, right = float(left), float(right)
    return bool(SIGNS[sign](left, right))


def comparison(sign: str, left: Expression, right: Expression) -> Expression:
    forms = {left.form, right.form}
    if "text" in forms and not forms <= {"text", "argument"}:
        raise Refused

    def compute(a: Any, b: Any) -> bool | None:
        if "argument" in forms:
            a, b = beside_argument(a), beside_argument(b)
        return None if a is None or b is None else stands(printed(left, a), sign, printed(right, b))

    made = node(sign, "test", PLAIN, compute, left, right)
    # A lone word there could be a text.
    operands = left, right if right.operation == "literal" else replace(right, binding=OR)
    return replace(infix(replace(made, operands=operands), COMPARISON), operands=made.operands)


def junction(word: str, left: Expression, right: Expression) -> Expression:
    join = all if word == "and" else any
    made = node(word, "test", PLAIN, lambda *truths: join(truths), left, right)
    return infix(made, AND if word == "and" else OR)


def among(left: Expression, values: list[Expression]) -> Expression:
    first, second = (comparison("==", left, value) for value in values)
    text = f"{left.within(SUM)} in ({', '.join(value.text for value in values)})"
    return replace(junction("or", first, second), text=text, binding=COMPARISON, label="in")


def search(left: Expression, pattern: Expression) -> Expression:
    def compute(value: Any, regex: str) -> bool | None:
        return None if value is None else bool(re.search(regex, digits(value)))

    return infix(node("~", "test", PLAIN, compute, left, pattern), COMPARISON)


def negation(operand: Expression) -> Expression:
    made = node("not", "test", PLAIN, operator.not_, operand)
    return replace(made, text=f"not {operand.within(NOT)}", binding=NOT)


def has(operand: Expression) -> Expression:
    return node("has", "test", PLAIN, lambda value: value is not None, operand)
