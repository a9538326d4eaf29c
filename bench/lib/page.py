"""Writes docs/performance.md: bench/method.md, then each suite's docstring and its results."""

import importlib
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from bench.lib import plot, results
from bench.lib.results import Figure, human

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "performance.md"
METHOD = ROOT / "bench" / "method.md"
HEAD = "<!-- Written by `make bench-page`. Its words are in bench/method.md and bench/*.py. -->\n"
# The suite whose first table is drawn.
PLOTTED = "engine"

Row = dict[str, str]


def question_row(figure: Figure, is_new: bool) -> Row:
    """Each peer has a column. A question's flags stand where it is first asked."""
    cells = figure.cells()
    flags = f": `{figure.flags}`" if figure.flags and is_new else ""
    return {
        "": figure.name + flags,
        "pfw": cells["pfw"],
        **{peer: human(time, "s") for peer, time in figure.peers.items()},
        "Beside the faster": cells["Ratio"],
        "Goal": cells["Goal"],
    }


def table_rows(figures: list[Figure], asked: set[str]) -> list[Row]:
    if any(len(figure.peers) > 1 for figure in figures):
        return [question_row(figure, figure.name not in asked) for figure in figures]

    rows = [figure.cells() for figure in figures]
    for before, figure, row in zip(figures, figures[1:], rows[1:]):
        if (before.name, before.value) == (figure.name, figure.value):
            row.update({"": "", "pfw": "", "Memory": ""})
    return rows


def table(rows: list[Row]) -> str:
    columns = [name for name in max(rows, key=len) if any(row.get(name) for row in rows)]
    rules = ["-" if name in ("", "Beside", "Goal") else "-:" for name in columns]
    lines = [columns, rules, *([row.get(name, "") for name in columns] for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def section(suite: str, figures: list[Figure]) -> str:
    title, _, words = str(importlib.import_module(f"bench.{suite}").__doc__).partition("\n")
    parts = [f"## {title.removesuffix('.')} (`{suite}`)\n", f"{words.strip()}\n"]
    if suite == PLOTTED:
        parts.append("![The times of the first table](performance.svg)\n")

    asked: set[str] = set()
    for heading in dict.fromkeys(figure.table for figure in figures):
        group = [figure for figure in figures if figure.table == heading]
        parts += [f"### {heading}\n"] * bool(heading) + [table(table_rows(group, asked))]
        asked.update(figure.name for figure in group)
    return "\n".join(parts)


def standing_sections() -> dict[str, str]:
    sections = re.finditer(r"^## [^\n]*\(`(\w+)`\)\n.*?(?=\n## |\Z)", PAGE.read_text(), re.M | re.S)
    return {found[1]: found[0] for found in sections}


def update(folder: Path, suites: Sequence[str]) -> None:
    """A suite that has no results keeps what the page says."""
    measured = {path.stem: results.load(path) for path in folder.glob("*.json")}
    machines = " and ".join(sorted({found.machine for found in measured.values()}))
    if not machines:
        raise SystemExit(f"{folder} holds no results: run `make bench` first")

    sections = standing_sections()
    sections |= {suite: section(suite, found.figures) for suite, found in measured.items()}
    method = METHOD.read_text().replace("$machine", machines)
    PAGE.write_text("\n".join([HEAD + method, *(sections[s] for s in suites if s in sections)]))

    if PLOTTED in measured:
        _, first = next(groupby(measured[PLOTTED].figures, lambda figure: figure.table))
        PAGE.with_suffix(".svg").write_text(plot.svg([figure for figure in first if figure.flags]))
