"""Figures, and how they are shown."""

import json
import math
import platform
from dataclasses import asdict, dataclass, field
from html import escape
from itertools import groupby
from pathlib import Path

STEPS: dict[str, list[tuple[float, str]]] = {
    "s": [(1, "s"), (1e-3, "ms")],
    "B": [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB"), (1, "B")],
    "B/s": [(1e9, "GB/s"), (1e6, "MB/s")],
    "/s": [(1e6, "M/s"), (1e3, "k/s"), (1, "/s")],
}
COLOURS = {
    "pfw": "#1769aa",
    "DuckDB": "#e0a030",
    "ClickHouse": "#5a9a60",
    "dftracer-utils": "#b5564a",
}


def digits(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def human(value: float, unit: str) -> str:
    steps = STEPS.get(unit, [(1, unit)])
    size, name = next((step for step in steps if value >= step[0]), steps[-1])
    return f"{digits(value / size)}{'' if name == 'x' else ' '}{name}".strip()


@dataclass(frozen=True)
class Figure:
    """A measurement, perhaps beside another in the same unit, and at most one target."""

    name: str
    value: float
    unit: str  # "s", "B", "B/s", "/s", or any word
    against: str = ""
    against_value: float | None = None
    least_speedup: float | None = None  # of against_value / value
    most_ratio: float | None = None  # of value / against_value
    most: float | None = None  # of value
    least: float | None = None  # of value
    or_most: float = 0  # a value up to this meets least_speedup too
    table: str = ""  # the heading that it stands under
    flags: str = ""  # of pfw-query
    peers: dict[str, float] = field(default_factory=dict)  # every time that against was chosen from

    def against_goal(self) -> tuple[str, bool] | None:
        """The target in words, and whether it is met."""
        if self.most is not None:
            return f"at most {human(self.most, self.unit)}", self.value <= self.most
        if self.least is not None:
            return f"at least {human(self.least, self.unit)}", self.value >= self.least
        if self.against_value is None:
            return None
        if self.least_speedup is not None:
            met = self.against_value >= self.least_speedup * self.value
            if not met and self.value <= self.or_most:
                return f"at most {human(self.or_most, self.unit)}", True
            return f"{self.least_speedup:g}x faster", met
        if self.most_ratio is not None:
            met = self.value <= self.most_ratio * self.against_value
            return f"at most {self.most_ratio:.3g}x", met
        return None

    def missed(self) -> bool:
        outcome = self.against_goal()
        return outcome is not None and not outcome[1]

    def ratio(self) -> str:
        if not self.against_value:
            return ""
        if self.peers:
            return f"{digits(self.against_value / self.value)}x its speed"
        if self.unit == "s" and self.most_ratio is None and self.value < self.against_value:
            return f"{digits(self.against_value / self.value)}x faster"
        return f"{digits(self.value / self.against_value)}x"

    def cells(self) -> list[str]:
        other = "" if self.against_value is None else human(self.against_value, self.unit)
        outcome = self.against_goal()
        target = f"{outcome[0]}: {'met' if outcome[1] else 'MISSED'}" if outcome else ""
        return [self.name, human(self.value, self.unit), self.against, other, self.ratio(), target]

    def line(self) -> str:
        return "{:44} {:>10}  {:18} {:>10} {:>17}  {}".format(*self.cells()).rstrip()


def peer_rows(figures: list[Figure], peers: list[str]) -> list[list[str]]:
    rows = [
        ["Question", "`pfw-query`", "pfw", *peers, "Speed, of the faster", "Goal"],
        ["-", "-", "-:", *("-:" for _ in peers), "-:", "-"],
    ]
    for figure in figures:
        name, ours, _, _, ratio, goal = figure.cells()
        flags = f"`{figure.flags}`" if figure.flags else ""
        times = [human(figure.peers[peer], "s") if figure.peers else "" for peer in peers]
        ours, ratio = ("", ours) if figure.unit == "x" else (ours, ratio.partition(" ")[0])
        rows.append([name, flags, ours, *times, ratio, goal])
    return rows


def table(figures: list[Figure]) -> str:
    if peers := list(dict.fromkeys(peer for figure in figures for peer in figure.peers)):
        rows = peer_rows(figures, peers)
    else:
        rows = [["", "pfw", "Against", "", "Ratio", "Goal"], ["-", "-:", "-", "-:", "-:", "-"]]
        rows += [figure.cells() for figure in figures]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def markdown(figures: list[Figure]) -> str:
    return "\n".join(
        (f"### {heading}\n\n" if heading else "") + table(list(group))
        for heading, group in groupby(figures, lambda figure: figure.table)
    )


def time_groups(figures: list[Figure]) -> dict[str, dict[str, float]]:
    """The times that have something to stand beside: who took how long, in the first table."""
    groups: dict[str, dict[str, float]] = {}
    for figure in figures:
        if figure.unit == "s" and figure.against_value and figure.table == figures[0].table:
            group = groups.setdefault(figure.name, {"pfw": figure.value})
            group.update(figure.peers or {figure.against: figure.against_value})
    return groups


def plot(groups: dict[str, dict[str, float]]) -> str:
    """Horizontal bars on a logarithmic scale."""
    left, width, bar, gap, top = 290, 430, 14, 9, 28
    times = [time for group in groups.values() for time in group.values()]
    low, high = math.floor(math.log10(min(times) / 1.5)), math.ceil(math.log10(max(times)))
    height = top + len(times) * bar + len(groups) * gap

    def place(time: float) -> float:
        return left + width * (math.log10(time) - low) / (high - low)

    def text(x: float, y: float, anchor: str, words: str) -> str:
        return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{place(tick):.1f} {top - 6}V{height}" stroke="#ddd"/>')
        parts.append(text(place(tick), top - 11, "middle", human(tick, "s")))
    y = top
    for name, group in groups.items():
        parts.append(text(left - 8, y + 11, "end", name))
        for who, time in group.items():
            colour = COLOURS.get(who, "#999")
            size = f'width="{place(time) - left:.1f}" height="{bar - 2}"'
            parts.append(f'<rect x="{left}" y="{y}" {size} fill="{colour}"/>')
            parts.append(text(place(time) + 5, y + 10, "start", f"{who} {human(time, 's')}"))
            y += bar
        y += gap
    frame = f'viewBox="0 0 {left + width + 180} {height}" font-family="sans-serif" font-size="11"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def save(folder: Path, suite: str, figures: list[Figure], threads: int) -> None:
    """Writes SUITE.md, SUITE.json, and SUITE.svg if there are times to compare."""
    folder.mkdir(parents=True, exist_ok=True)
    document = {"processor": processor(), "threads": threads, "figures": list(map(asdict, figures))}
    (folder / f"{suite}.json").write_text(json.dumps(document, indent=1) + "\n")
    (folder / f"{suite}.md").write_text(
        f"{threads} threads of {processor()}.\n\n{markdown(figures)}"
    )
    if groups := time_groups(figures):
        (folder / f"{suite}.svg").write_text(plot(groups))
