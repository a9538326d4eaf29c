"""Seeded random expressions over the columns that a stage has."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from reference import expressions as ex
from reference.expressions import FREQUENCY, PLAIN, RATE, SIZE, TIME, Refused

NEW_FIELDS = (
    "op offset access dir ext program command run run_dir parent depth stack self epoch step"
)
NEW_FIELDS = [*NEW_FIELDS.split(), "parent.dur", "parent.parent", "parent.args.mode"]
NEW_FIELDS += ["context.image_idx", "context.mode", "args.exec_hash"]
OTHER_FIELDS = "name cat file rank tid start dur dur dur size size args.ret args.count args.loss"
OTHER_FIELDS += (
    " args.mode parent.self parent.depth parent.op parent.start parent.ext context.cfg.depth"
)
FIELDS = [*NEW_FIELDS, *OTHER_FIELDS.split()]

NUMBERS = [("2", 2), ("3", 3), ("0", 0), ("-7", -7), ("1_000", 1000), ("0.25", Fraction(1, 4))]
AMOUNTS = {
    PLAIN: NUMBERS,
    TIME: [("5us", 5000), ("7ns", 7), ("0.02ms", 20_000)],
    SIZE: [("4KiB", 4096), ("100B", 100)],
    RATE: [("10MiB/s", 10 << 20)],
    FREQUENCY: [("100/s", 100), ("2_000/s", 2000)],
}
UNITS = {TIME: "ns", SIZE: "B", RATE: "B/s", FREQUENCY: "/s"}
PATTERNS = ["^(re|co)", "([a-z]+)[.;]", "/([^/]*)$", "[0-9]+", "(x)?a", "^(.*);"]
NUMBER_FUNCTIONS = ["abs", "floor", "round", "log2"]
TEXT_FUNCTIONS = ["lower", "match", "dir", "base", "ext"]
OPERATIONS = [*"+-*/%", "negative", *NUMBER_FUNCTIONS, *TEXT_FUNCTIONS, "if", "coalesce"]
OPERATIONS += [*ex.SIGNS, "and", "or", "not", "has", "in", "~"]


class NothingFits(Exception):
    """The stage has no column of the type that is needed."""


def text_literal(text):
    return ex.literal("'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'", text)


def is_text(expression):
    return expression.form == "text"


class Expressions:
    """leaf() gives a column or an aggregate. Comparisons take their bounds from the rows."""

    def __init__(self, rng, leaf, rows):
        self.rng, self.leaf, self.rows = rng, leaf, rows

    def until_accepted(self, draw, *arguments, wanted=lambda _: True):
        for _ in range(30):
            with suppress(Refused):
                if wanted(made := draw(*arguments)):
                    return made
        raise NothingFits

    def exact(self, draw, *arguments):
        """A value on whose last digit a row may depend."""
        return self.until_accepted(draw, *arguments, wanted=lambda made: not made.is_rough)

    def amount(self, beside=None):
        kind = self.rng.choice([PLAIN, PLAIN, beside or self.rng.choice(list(AMOUNTS))])
        return ex.literal(*self.rng.choice(AMOUNTS[kind]), kind)

    def number(self, depth):
        if not depth or self.rng.random() < 0.25:
            return self.until_accepted(self.leaf, wanted=lambda made: not is_text(made))
        draws = [self.arithmetic] * 7 + [self.of_number] * 3 + [self.choice, self.ratio]
        return self.until_accepted(self.rng.choice(draws), depth - 1)

    def arithmetic(self, depth):
        """Taking one rough value from another would leave only its error."""
        rng, sign = self.rng, self.rng.choice("+-*/%")
        draw = (
            (lambda: self.exact(self.number, depth))
            if sign in "+-%"
            else lambda: self.number(depth)
        )
        left = draw()
        right = self.amount(left.kind if sign in "+-%" else None) if rng.random() < 0.4 else draw()
        if rng.random() < 0.05:
            right = self.test(0)
        return ex.arithmetic(sign, *((right, left) if rng.random() < 0.2 else (left, right)))

    def ratio(self, depth):
        size, time = (
            self.until_accepted(
                self.number, depth, wanted=lambda made, kind=kind: made.kind == kind
            )
            for kind in (SIZE, TIME)
        )
        return ex.arithmetic("/", size, time)

    def of_number(self, depth):
        operand = self.exact(self.number, depth)
        function = self.rng.choice([*NUMBER_FUNCTIONS, "negative", "decimals", "magnitude"])
        if function == "magnitude":
            # A power of two has an exact logarithm, which histograms rely on.
            operand = self.until_accepted(self.leaf, wanted=lambda made: made.form == "exact")
            return replace(
                ex.of_number("floor", ex.of_number("log2", operand)), is_rough=operand.is_rough
            )
        if function == "decimals":
            return ex.round_to(operand, self.rng.randrange(3))
        return ex.negative(operand) if function == "negative" else ex.of_number(function, operand)

    def choice(self, depth, of_texts=False):
        draw = self.text if of_texts else self.number
        first = draw(depth)
        fixed = text_literal("none") if of_texts else self.amount(first.kind)
        # What a typed decimal becomes depends on its neighbour, so it has only one.
        between = self.rng.randrange(2) * (fixed.form != "decimal")
        others = [draw(depth) for _ in range(between)] + [fixed]
        if self.rng.random() < 0.5:
            return ex.choice("coalesce", [], first, *others)
        return ex.choice("if", [self.test(depth)], first, *others[: self.rng.choice([0, 1, 1])])

    def text(self, depth):
        rng = self.rng
        if not depth or rng.random() < 0.2:
            return self.until_accepted(
                self.leaf, wanted=lambda made: made.form in ("text", "argument")
            )
        function = rng.choice([*TEXT_FUNCTIONS, "choice"])
        if function == "choice":
            return self.choice(depth - 1, of_texts=True)
        operand, levels = self.text(depth - 1), rng.randrange(3)
        options = {
            "match": [text_literal(rng.choice(PATTERNS))],
            "dir": [ex.literal(str(levels), levels)] * bool(levels),
        }
        return ex.of_text(function, operand, *options.get(function, []))

    def bound(self, left):
        """A value that the left side has in some row, or one near it."""
        values = (left.value(self.rng.choice(self.rows)) for _ in range(12) if self.rows)
        value = next(
            (value for value in values if value is not None), "read" if is_text(left) else 1
        )
        if isinstance(value, str):
            return text_literal(value)
        if (
            left.kind != PLAIN
            and (left.kind == TIME or self.rng.random() < 0.7)
            and 0 <= value < 2**53
        ):
            return ex.literal(f"{int(value)}{UNITS[left.kind]}", int(value), left.kind)
        near = Decimal(round(ex.printed(left, value) * 8)) / 8
        if abs(near) >= 2**50:
            raise Refused
        return ex.literal(f"{near:f}", Fraction(near))

    def comparison(self, depth):
        rng = self.rng
        left = self.exact(self.value, depth, False)
        draw = self.text if is_text(left) else self.number
        right = self.bound(left) if rng.random() < 0.75 else self.exact(draw, max(depth - 1, 0))
        # A file may have two names, which only a test of the field alone tells apart.
        if {left.field, right.field} & {"file", "parent.file"}:
            raise Refused
        if rng.random() < 0.1:
            return ex.among(left, [self.bound(left), self.bound(left)])
        if is_text(left) and rng.random() < 0.15:
            return ex.search(left, text_literal(rng.choice(PATTERNS)))
        signs = ["==", "!="] if left.field.endswith("op") else list(ex.SIGNS)
        return ex.comparison(rng.choice(signs), left, right)

    def test(self, depth):
        word = self.rng.choice(["compare"] * 6 + ["has"] + ["not", "and", "or"] * bool(depth))
        if word == "compare":
            return self.until_accepted(self.comparison, depth)
        if word == "has":
            return ex.has(self.leaf())
        if word == "not":
            return ex.negation(self.test(depth - 1))
        return ex.junction(word, self.test(depth - 1), self.test(depth - 1))

    def value(self, depth=2, may_be_a_test=True):
        chance = self.rng.random()
        if chance < 0.4:
            return self.leaf()
        if chance < 0.48 and may_be_a_test:
            return self.test(depth - 1)
        return self.until_accepted(self.text if chance < 0.63 else self.number, depth)
