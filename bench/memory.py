"""Memory that must not grow with the run."""

import shlex
import time
from collections.abc import Callable
from pathlib import Path

from bench.lib import runs
from bench.lib.harness import SAME, Bench, BenchError, expect_same, output, peak_bytes
from bench.lib.results import Figure

FORMATS = ("lines", "table", "json", "csv", "tsv", "chrome", "pfw")
REALS = "--fields ts,args.loss,args.norm"
STREAMS: dict[Callable[..., Path], list[str]] = {
    runs.wordy: [
        *(f"{REALS} --format {name}" for name in ("tsv", "json", "table")),
        "--fields args.sample,args.message",
        "--where 'args.loss > 1.25' --count",
    ],
    runs.paths: [*(f"--format {name}" for name in FORMATS), "--file '*/none' --count"],
}

SPILLS = {
    "a full sort": "--sort ts --fields ts,dur,name",
    "a group for every event": "--group-by pid,ts,name,dur --agg count",
}
LIMIT_BYTES = 256 << 20
NO_LIMIT_BYTES = 1 << 40
MOST_SLOWDOWN = 2
# Now and then, two calls of a process share a name, a start and a duration.
LEAST_ROWS_AN_EVENT = 0.99


def measure_streaming(bench: Bench) -> None:
    """Ten times the distinct reals, texts or paths must take the same memory."""
    for make, streams in STREAMS.items():
        run = make(bench)
        places = bench.indexed(run), bench.indexed(make(bench, tenth=True))
        for words in streams:
            whole, tenth = (
                peak_bytes(bench.tool("pfw-query", *shlex.split(words), *place)) for place in places
            )
            name = f"{run.name}: `{words}`"
            bench.record(Figure(name, whole, "B", "a tenth of it", tenth, most_ratio=SAME))


def printed(bench: Bench, command: list[str]) -> tuple[str, int]:
    """The checksum and the lines of an output that is too large to keep."""
    count = bench.scratch("spill") / "lines"
    script = '{ "$@" | tee /dev/fd/3 | wc -l > "$0"; } 3>&1 | cksum'
    checksum = output(["bash", "-o", "pipefail", "-c", script, count, *command])
    return checksum, int(count.read_text())


def cost(command: list[str]) -> tuple[float, int]:
    start = time.perf_counter()
    peak = peak_bytes(command)
    return time.perf_counter() - start, peak


def measure_spilling(bench: Bench) -> None:
    place = bench.indexed(runs.huge(bench))
    events = int(output(bench.tool("pfw-query", "--count", *place)))
    for name, words in SPILLS.items():
        limited, free = (
            bench.tool("pfw-query", *shlex.split(words), "--memory", f"{size >> 20}MiB", *place)
            for size in (LIMIT_BYTES, NO_LIMIT_BYTES)
        )
        checksum, lines = printed(bench, limited)
        expect_same(name, (checksum, lines), printed(bench, free))
        if lines < LEAST_ROWS_AN_EVENT * events:
            raise BenchError(f"{name}: only {lines} rows for {events} events")

        (taken, peak), (unlimited, _) = cost(limited), cost(free)
        bench.record(Figure(f"huge: {name}, memory", peak, "B", most=LIMIT_BYTES))
        bench.record(
            Figure(f"huge: {name}", taken, "s", "no limit", unlimited, most_ratio=MOST_SLOWDOWN)
        )


def measure(bench: Bench) -> None:
    measure_streaming(bench)
    measure_spilling(bench)
