"""A million distinct values.

Each event has a value of its own. The time is that of indexing the trace and counting the values.
Ten times as many should take at most 20 times the time and the memory.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.lib.generated import FIRST_TS
from bench.lib.harness import Bench, expect_same, output, peak_bytes, seconds
from bench.lib.results import Figure

USUAL = 100_000
# Ten times, with room for noise, a sort, and tables that outgrow the caches.
MOST_RATIO = 20


def call(number: int, name: str = "read", pid: int = 1, arguments: str = "") -> str:
    head = f'"name":"{name}","cat":"POSIX","pid":{pid},"tid":1,"ts":{FIRST_TS + number}'
    return f'{{{head},"dur":1,"ph":"X","args":{{{arguments}}}}}\n'


# What grows: the line for each number, and a question whose answer is how many lines there are.
GROWING: dict[str, tuple[Callable[[int], str], str]] = {
    "names": (lambda n: call(n, name=f"name{n}"), "distinct:name"),
    "files": (lambda n: call(n, arguments=f'"fname":"/data/{n}"'), "distinct:file"),
    "processes": (lambda n: call(n, pid=n), "distinct:process"),
    "argument keys": (lambda n: call(n, arguments=f'"key{n}":1'), "count"),
    "argument values": (lambda n: call(n, arguments=f'"key":"v{n}"'), "distinct:args.key"),
}


def write(line: Callable[[int], str], size: int, out: Path) -> None:
    (out / "a.pfw").write_text("".join(map(line, range(size))))


def measure(bench: Bench) -> None:
    for name, (line, aggregate) in GROWING.items():
        costs = []
        for size in (bench.scaled(USUAL), bench.scaled(10 * USUAL)):
            run = bench.dataset(f"{size}-{name.replace(' ', '-')}", partial(write, line, size))
            command = bench.tool("pfw-query", "--no-index", "--agg", aggregate, run)
            expect_same(name, int(output(command).split()[-1]), size)
            costs.append((seconds(command, least=1), peak_bytes(command)))
        (usual, usual_peak), (taken, peak) = costs
        figure = Figure(name, taken, "a tenth as many", usual, MOST_RATIO)
        bench.record(replace(figure, memory=peak, most_memory=MOST_RATIO * usual_peak))
