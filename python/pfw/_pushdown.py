"""A statement's tests as one of pfw's, which passes at least the rows that the statement needs.

None is the test that passes every row. No other test here passes a row of NULLs.
"""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from pfw._statement import Node, Scan

Test = str | None

# Each operator, and the one that swaps its sides.
COMPARISONS = {
    "COMPARE_EQUAL": ("==", "=="),
    "COMPARE_NOTEQUAL": ("!=", "!="),
    "COMPARE_LESSTHAN": ("<", ">"),
    "COMPARE_GREATERTHAN": (">", "<"),
    "COMPARE_LESSTHANOREQUALTO": ("<=", ">="),
    "COMPARE_GREATERTHANOREQUALTO": (">=", "<="),
}
# SQL may compare an integer with a real as two doubles, which below this are exact.
EXACT_IN_DOUBLE = 2**53
MOST_INTEGER = 2**62
# pfw refuses, as mistakes of unit, a far smaller timestamp in a run whose clock is the date, and a
# time that is as long as the time since 1970.
LEAST_DATE_NS = 10**17


def string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def all_of(tests: Iterable[Test]) -> Test:
    return " and ".join(f"({test})" for test in tests if test) or None


def one_of(tests: Iterable[Test]) -> Test:
    distinct = dict.fromkeys(tests)
    return None if None in distinct else " or ".join(f"({test})" for test in distinct) or None


def is_recorded_text(value: object) -> bool:
    """SQL sees U+FFFD in place of any byte that is not UTF-8. An Enum prints as another text."""
    return type(value) is str and value.isprintable() and "\ufffd" not in value


def whole_number(value: object) -> int | None:
    if type(value) is int:
        return value if abs(value) < MOST_INTEGER else None
    if isinstance(value, float | Decimal) and abs(float(value)) < EXACT_IN_DOUBLE:
        return int(value) if value == int(value) else None
    return None


def literal(value: object, kind: str) -> str | None:
    """The value as pfw takes it, if pfw compares it with such a field just as SQL does."""
    if kind in ("text", "text argument"):
        text = str(value)
        may_be_number = kind != "text" and text.strip()[:1] in "+-.0123456789"
        return string(text) if is_recorded_text(value) and not may_be_number else None

    number = whole_number(value)
    if number is None:
        return None
    if kind in ("timestamp", "date"):
        least = LEAST_DATE_NS if kind == "date" else 0
        return f"{number // 1000}.{number % 1000:03}" if number >= least else None
    if kind == "time":
        return f"{number}ns" if abs(number) < LEAST_DATE_NS else None
    return str(number)


class Translator(NamedTuple):
    alias: str
    kinds: Mapping[str, str]  # of the fields that may be tested
    parameters: Mapping[str, object]

    def field(self, node: Node) -> str | None:
        table, field = node.get("column", (None, None))
        return field if table in (None, self.alias) and field in self.kinds else None

    def value(self, node: Node) -> object:
        if node["type"] == "VALUE_PARAMETER":
            return self.parameters[node["identifier"].lower()]
        constant = node.get("literal", {})
        text = constant.get("text", "")
        if constant.get("kind") == "INTEGER":
            return int(text) if text.lstrip("-").replace("_", "").isdigit() else None
        if constant.get("kind") == "NUMERIC":
            return Decimal(text)
        return text if constant.get("kind") == "STRING" else None

    def compare(self, left: Node, operator: str, *rights: Node) -> Test:
        if not (field := self.field(left)):
            return None
        kind = self.kinds[field]
        values = [literal(self.value(right), kind) for right in rights]
        if None in values or (kind.startswith("text") and operator not in ("==", "!=", "in")):
            return None
        listed = ", ".join(map(str, values))
        return f"{string(field)} {operator} " + (f"({listed})" if operator == "in" else listed)

    def like(self, left: Node, right: Node) -> Test:
        """Each piece between the wildcards must occur, and the outer ones at the ends."""
        field, pattern = self.field(left), self.value(right)
        if not field or self.kinds[field] != "text" or not is_recorded_text(pattern):
            return None
        escaped = re.sub(r"[\\.^$|?*+()\[{]", r"\\\g<0>", str(pattern))
        pieces = [piece for piece in re.split("[%_]", f"^{escaped}$") if piece not in "^$"]
        return all_of(f"{string(field)} ~ {string(piece)}" for piece in pieces)

    def is_exact(self, node: Node) -> bool:
        """Whether its test passes no row that SQL would not."""
        if node["type"].startswith("CONJUNCTION"):
            return all(map(self.is_exact, node["children"]))
        if node["type"] == "COMPARE_BETWEEN":
            return all(self.compare(node["input"], "<", node[end]) for end in ("lower", "upper"))
        if not self.test(node):
            return False
        if node["type"] != "FUNCTION":
            return True
        return not re.search("[%_]", str(self.value(node["arguments"][1]["expression"])).strip("%"))

    def test(self, node: Node) -> Test:
        kind, children = node["type"], node.get("children", [])
        if kind in ("CONJUNCTION_AND", "CONJUNCTION_OR"):
            return (all_of if kind == "CONJUNCTION_AND" else one_of)(map(self.test, children))
        if kind in COMPARISONS:
            left, right, (operator, swapped) = node["left"], node["right"], COMPARISONS[kind]
            return self.compare(left, operator, right) or self.compare(right, swapped, left)
        if kind == "COMPARE_BETWEEN":
            ends = {">=": node["lower"], "<=": node["upper"]}
            return all_of(self.compare(node["input"], *end) for end in ends.items())
        if kind == "COMPARE_IN":
            return self.compare(children[0], "in", *children[1:])
        if kind == "OPERATOR_IS_NOT_NULL" and (field := self.field(children[0])):
            return f"has({string(field)})"
        if node.get("function_name") == "~~" and len(node.get("arguments", [])) == 2:
            return self.like(*(argument["expression"] for argument in node["arguments"]))
        return None


def pushed_test(
    scans: list[Scan], kinds: Mapping[str, str], parameters: Mapping[str, object]
) -> Test:
    """All scans read the same rows, so these are the rows that any of them needs."""
    return one_of(
        all_of(map(Translator(scan.alias, kinds, parameters).test, scan.tests)) for scan in scans
    )
