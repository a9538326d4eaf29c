"""Building the index.

The limit for a build is the time in which `igzip -t` merely inflates the traces. The index is
largest where values do not repeat: of 5 M paths, two thirds are the hashes and their dictionary,
and each tiny trace needs summaries of its own.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import MOST_MEMORY, MOST_OF_GZIP, Build
from bench.lib.harness import SAME, Bench, expect_same, folder_bytes, output, seconds
from bench.lib.peers import Utils, inflate_seconds
from bench.lib.results import Figure, beside_peer

# Times igzip -t. The other runs have no goal.
MOST_INFLATES = {"big": 2.5, "old": 3}
# The runs that repeat big: how often, and the most that each copy may take, in builds of big.
COPIES_OF_BIG = {"one": (1, 1.3), "huge": (runs.HUGE_COPIES, SAME)}


def chosen_runs(bench: Bench) -> Iterator[tuple[str, Path]]:
    for name in bench.only_runs or runs.NAMED:
        if name == "old" and not (bench.samples / runs.OLD_SAMPLE).exists():
            bench.skip(f"old needs {bench.samples / runs.OLD_SAMPLE}")
        else:
            yield name, runs.NAMED[name](bench)


def count(bench: Bench, run: Path) -> int:
    return int(output(bench.tool("pfw-query", "--count", *bench.place(run))))


def time_build(bench: Bench, name: str, run: Path) -> Figure:
    build, title = Build(bench, run), runs.TITLES[name]
    memory, built = build.peak_bytes(), build.seconds(least=1 if name in ("huge", "most") else 5)
    if name == "most":
        # Starting igzip for each file would be most of its time.
        peer = "igzip -t on one core"
        limit = seconds(["find", run, "-type", "f", "-exec", "igzip", "-t", "{}", "+"], least=1)
    else:
        peer, limit = "igzip -t", inflate_seconds(bench, run)

    figure = beside_peer(title, built, peer, limit, goal=MOST_INFLATES.get(name), table="Time")
    return replace(figure, memory=memory, most_memory=MOST_MEMORY)


def compare_with_big(bench: Bench, name: str, run: Path, figure: Figure) -> None:
    copies, goal = COPIES_OF_BIG[name]
    big = runs.big(bench)
    built = Build(bench, big).seconds()
    expect_same(name, count(bench, run), copies * count(bench, big))
    against = "the training job, for each byte"
    bench.record(Figure(figure.name, figure.value, against, copies * built, goal, table="Time"))


def measure(bench: Bench) -> None:
    for name, run in chosen_runs(bench):
        figure = time_build(bench, name, run)
        bench.record(figure)
        if name == "big":
            theirs = Utils(bench, run).build_seconds
            bench.record(beside_peer(figure.name, figure.value, Utils.name, theirs, table="Time"))
        if name in COPIES_OF_BIG:
            compare_with_big(bench, name, run, figure)
        if name == "old":
            sample = count(bench, bench.samples / runs.OLD_SAMPLE)
            expect_same(name, count(bench, run), bench.scaled(runs.OLD_COPIES) * sample)

        size, packed = folder_bytes(bench.index_folder(run)), folder_bytes(run)
        bench.record(Figure(figure.name, size, "the gzip", packed, MOST_OF_GZIP, "B", table="Size"))
