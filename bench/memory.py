"""Memory that must not grow with the run."""

import shlex
from collections.abc import Callable
from pathlib import Path

from bench.lib import runs
from bench.lib.harness import SAME, Bench, peak_bytes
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


def measure(bench: Bench) -> None:
    measure_streaming(bench)
