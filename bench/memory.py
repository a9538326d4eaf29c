"""Memory.

What streams should need the same memory for ten times the events, texts and paths. What sorts or
groups must stay within `--memory`, and spill.
"""

import shlex
from collections.abc import Callable
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import MOST_MEMORY, Build
from bench.lib.harness import SAME, Bench, BenchError, cost, expect_same, output, peak_bytes
from bench.lib.results import Figure, beside_limit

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
    for make, streams in STREAMS.items():
        run = make(bench)
        table = f"Streaming {runs.TITLES[run.name]}"
        places = bench.indexed(run), bench.indexed(make(bench, tenth=True))
        for words in streams:
            whole, tenth = (
                peak_bytes(bench.tool("pfw-query", *shlex.split(words), *place)) for place in places
            )
            against = "a tenth of the run"
            bench.record(Figure(f"`{words}`", whole, against, tenth, SAME, "B", table=table))


def measure_long_job(bench: Bench) -> None:
    big, huge, table = runs.big(bench), runs.huge(bench), "The long job"
    usual, long = (Build(bench, run).peak_bytes() for run in (big, huge))
    name = "building the index"
    bench.record(Figure(name, long, runs.TITLES["big"], usual, SAME, "B", table=table))
    printing = peak_bytes(bench.tool("pfw-query", *bench.place(huge)))
    bench.record(beside_limit("printing every event", printing, MOST_MEMORY, "B", table))


def printed(bench: Bench, command: list[str]) -> tuple[str, int]:
    """The checksum and the lines of an output that is too large to keep."""
    count = bench.scratch("spill") / "lines"
    script = '{ "$@" | tee /dev/fd/3 | wc -l > "$0"; } 3>&1 | cksum'
    checksum = output(["bash", "-o", "pipefail", "-c", script, count, *command])
    return checksum, int(count.read_text())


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
        bench.record(
            Figure(
                name,
                taken,
                "no limit",
                unlimited,
                MOST_SLOWDOWN,
                memory=peak,
                most_memory=LIMIT_BYTES,
                table="The long job, with `--memory 256MiB`",
            )
        )


def measure(bench: Bench) -> None:
    measure_streaming(bench)
    measure_long_job(bench)
    measure_spilling(bench)
