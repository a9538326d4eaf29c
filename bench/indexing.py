"""The build's time beside igzip, its memory, and the size of the index, on every run."""

from collections.abc import Iterator
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import MOST_MEMORY, Build
from bench.lib.harness import Bench, expect_same, folder_bytes, output
from bench.lib.peers import inflate_seconds
from bench.lib.results import Figure

# Times igzip -t. The other runs have no goal.
MOST_INFLATES = {"big": 2.5, "old": 3}
MOST_OF_GZIP = 1 / 3

# Starting igzip for each file would be most of the time on most, and huge is big again.
UNTIMED = ("huge", "most")


def chosen_runs(bench: Bench) -> Iterator[tuple[str, Path]]:
    for name in bench.only_runs or runs.NAMED:
        if name == "old" and not (bench.samples / runs.OLD_SAMPLE).exists():
            bench.skip(f"old needs {bench.samples / runs.OLD_SAMPLE}")
        else:
            yield name, runs.NAMED[name](bench)


def check_old(bench: Bench, run: Path) -> None:
    ours, sample = (
        int(output(bench.tool("pfw-query", "--count", *bench.place(folder))))
        for folder in (run, bench.samples / runs.OLD_SAMPLE)
    )
    expect_same("old", ours, bench.scaled(runs.OLD_COPIES) * sample)


def measure(bench: Bench) -> None:
    for name, run in chosen_runs(bench):
        build = Build(bench, run)
        bench.record(Figure(f"{name}: memory", build.peak_bytes(), "B", most=MOST_MEMORY))
        size, packed = folder_bytes(build.index), folder_bytes(run)
        bench.record(
            Figure(f"{name}: index", size, "B", "the gzip", packed, most_ratio=MOST_OF_GZIP)
        )
        if name == "old":
            check_old(bench, run)
        if name not in UNTIMED:
            built, limit = build.seconds(least=5), inflate_seconds(bench, run)
            most = MOST_INFLATES.get(name)
            bench.record(Figure(f"{name}: build", built, "s", "igzip -t", limit, most_ratio=most))
