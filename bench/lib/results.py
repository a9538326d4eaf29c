"""Figures, their goals, and the files that keep them."""

import json
import platform
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

STEPS: dict[str, list[tuple[float, str]]] = {
    "s": [(1, "s"), (1e-3, "ms")],
    "B": [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB"), (1, "B")],
}


def digits(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def human(value: float, unit: str) -> str:
    steps = STEPS.get(unit, [(1, unit)])
    size, name = next((step for step in steps if value >= step[0]), steps[-1])
    return f"{digits(value / size)} {name}"


def ratio_in_words(ratio: float, unit: str) -> str:
    """Of our value to the other."""
    more = "as long" if unit == "s" else "as much"
    if 0.995 < ratio < 1.005:
        return more
    if ratio > 1:
        return f"{digits(ratio)} times {more}"
    return f"{digits(1 / ratio)} times faster" if unit == "s" else f"{digits(100 * ratio)}% of it"


@dataclass(frozen=True)
class Figure:
    """A measurement beside another in the same unit."""

    name: str
    value: float
    against: str
    against_value: float
    goal: float | None = None  # the most that value / against_value may be
    unit: str = "s"  # "s", "B", or any word
    or_most: float = 0  # a value up to this meets the goal too
    memory: int | None = None  # the peak, in bytes
    most_memory: int | None = None
    table: str = ""  # the heading that it stands under
    flags: str = ""  # of pfw-query
    peers: dict[str, float] = field(default_factory=dict)  # the times of other programs

    def ratio(self) -> float:
        return self.value / self.against_value

    def goals(self) -> list[tuple[str, bool]]:
        """Each in words, and whether it is met."""
        found = []
        if self.goal is not None:
            if self.ratio() > self.goal and self.value <= self.or_most:
                found.append((f"within {human(self.or_most, self.unit)}", True))
            else:
                words = "at most that" if self.goal == 1 else ratio_in_words(self.goal, self.unit)
                found.append((words, self.ratio() <= self.goal))
        if self.memory is not None and self.most_memory is not None:
            found.append((human(self.most_memory, "B"), self.memory <= self.most_memory))
        return found

    def missed(self) -> bool:
        return not all(met for _, met in self.goals())

    def cells(self) -> dict[str, str]:
        """Only a peer's value is shown. One of our own has a row elsewhere, or none is needed."""
        peer = f", {human(self.against_value, self.unit)}" if self.against in self.peers else ""
        goals = (f"{words}: {'met' if met else 'missed'}" for words, met in self.goals())
        return {
            "": self.name,
            "pfw": human(self.value, self.unit),
            "Memory": human(self.memory, "B") if self.memory else "",
            "Beside": self.against + peer,
            "Ratio": ratio_in_words(self.ratio(), self.unit),
            "Goal": "; ".join(goals),
        }

    def line(self) -> str:
        return "{:56} {:>9} {:>9}  {:28} {:20}  {}".format(*self.cells().values()).rstrip()


def beside_peer(name: str, ours: float, peer: str, theirs: float, **more: Any) -> Figure:
    return Figure(name, ours, peer, theirs, peers={peer: theirs}, **more)


def beside_limit(name: str, value: float, limit: float, unit: str = "s", table: str = "") -> Figure:
    """For a goal that people set, such as the time in which a picture feels instant."""
    return Figure(name, value, human(limit, unit), limit, goal=1, unit=unit, table=table)


@dataclass(frozen=True)
class Results:
    """Of one suite."""

    machine: str
    figures: list[Figure]


def machine(threads: int) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return f"{threads} threads of {next(names, platform.machine())}"


def save(results: Results, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(asdict(results), indent=1) + "\n")


def load(path: Path) -> Results:
    stored = json.loads(path.read_text())
    return Results(stored["machine"], [Figure(**figure) for figure in stored["figures"]])
