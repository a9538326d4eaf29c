"""Runs of other shapes than big: one, huge, many and small."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import MOST_MEMORY, Build
from bench.lib.harness import (
    SAME,
    Bench,
    execute,
    expect_same,
    files_under,
    output,
    peak_bytes,
    seconds,
)
from bench.lib.results import Figure

# Questions that big and huge answer alike: the copies in huge start hours later.
SAME_ANSWER = {
    "window": "--name compute --ts 1s..3s",
    "rare": "--name capture --ts ..1h",
    "count": "--name read --ts 1s..3s --count",
    "by name": "--ts ..1h --group-by name",
    "by file": "--name read --ts ..1h --group-by file --agg count,sum:size",
    "top ten": "--cat POSIX --ts ..1h --sort -dur --limit 10",
}


def count(bench: Bench, place: Sequence[str], *selection: str) -> int:
    return int(output(bench.tool("pfw-query", "--count", *selection, *place)))


def measure_one_and_huge(bench: Bench) -> None:
    big, one, huge = runs.big(bench), runs.one(bench), runs.huge(bench)
    big_memory, big_built = Build(bench, big).peak_bytes(), Build(bench, big).seconds()
    events = count(bench, bench.place(big))

    built = Build(bench, one).seconds()
    expect_same("one", count(bench, bench.place(one)), events)
    bench.record(Figure("one: build", built, "s", "big", big_built, most_ratio=1.3))

    memory, built = Build(bench, huge).peak_bytes(), Build(bench, huge).seconds(least=1)
    expect_same("huge", count(bench, bench.place(huge)), runs.HUGE_COPIES * events)
    ten_times = runs.HUGE_COPIES * big_built
    bench.record(Figure("huge: build", built, "s", "10 times big", ten_times, most_ratio=SAME))
    bench.record(Figure("huge: build, memory", memory, "B", "big", big_memory, most_ratio=SAME))

    for name, words in SAME_ANSWER.items():
        on_big, on_huge = (
            bench.tool("pfw-query", *shlex.split(words), *bench.place(run)) for run in (big, huge)
        )
        expect_same(name, output(on_huge), output(on_big))
        times = seconds(on_huge), seconds(on_big)
        bench.record(Figure(f"huge: {name}", times[0], "s", "big", times[1], most_ratio=2))

    memory = peak_bytes(bench.tool("pfw-query", *bench.place(huge)))
    bench.record(Figure("huge: every event, memory", memory, "B", most=MOST_MEMORY))


def measure_new_file(bench: Bench, run: Path, label: str) -> None:
    """What one more file adds to a refresh, beside building that file alone."""
    alone = bench.scratch("alone")
    trace = Path(shutil.copy(min(run.iterdir()), alone))
    refresh = bench.tool("pfw-index", "build", *bench.place(run))
    added: list[Path] = []

    def add() -> None:
        added.append(Path(shutil.copy2(trace, run / f"added-{len(added)}.pfw.gz")))

    both = seconds(refresh) + Build(bench, alone).seconds()
    try:
        taken = seconds(refresh, budget=0, least=5, prepare=add)
    finally:
        for path in added:
            path.unlink()
    bench.record(
        Figure(f"{label}: a new file", taken, "s", "refresh + one file", both, most_ratio=2)
    )


def measure_many(bench: Bench, files: int) -> None:
    run, label = runs.many(bench, files), f"{files:,} files"
    build = Build(bench, run)
    build.command = ["prlimit", "--nofile=256", *build.command]
    bench.record(Figure(f"{label}: build", build.seconds(least=1), "s"))
    bench.record(Figure(f"{label}: index files", len(files_under(build.index)), "", most=19))

    first = ["--no-index", str(min(run.iterdir()))]
    expect_same(label, count(bench, bench.place(run)), files * count(bench, first))
    find = seconds(["find", run, "-name", "*.pfw.gz", "-size", "+1G"])
    selections = {"a process": ["--pid", "100123"], "a minute": ["--ts", "..1m"]}
    for (name, selection), matches in zip(selections.items(), (1, runs.WAVE)):
        selection += ["--name", "read"]
        expected = matches * count(bench, first, "--name", "read")
        expect_same(name, count(bench, bench.place(run), *selection), expected)
        query = bench.tool("pfw-query", *selection, *bench.place(run))
        bench.record(Figure(f"{label}: {name}", seconds(query), "s", "find", find, most_ratio=3))
        trusting = seconds([*query, "--no-refresh"])
        bench.record(Figure(f"{label}: {name}, --no-refresh", trusting, "s", most=0.005))
    measure_new_file(bench, run, label)


def measure_small(bench: Bench) -> None:
    empty = bench.scratch("empty") / "empty"
    empty.with_suffix(".c").write_text("int main(void) { return 0; }\n")
    execute(["cc", "-O2", "-o", empty, empty.with_suffix(".c")])
    example = Path(__file__).resolve().parents[1] / "examples" / "train"

    for run in sorted((bench.samples / "dftracer").glob("*")) or [example]:
        place = bench.indexed(run)
        names = bench.tool("pfw-query", "--group-by", "name", "--agg", "count", *place)
        rows = output(names).splitlines()[1:]
        if rows:
            selection = ["--name", rows[0].split("\t")[0], "--ts", "100ms..20s"]
            scanned = count(bench, ["--no-index", str(run)], *selection)
            expect_same(run.name, count(bench, place, *selection), scanned)
            taken = seconds(bench.tool("pfw-query", "--count", *selection, *place))
            start = seconds([empty])
            bench.record(
                Figure(f"small: {run.name}", taken, "s", "empty program", start, most_ratio=5)
            )


def measure(bench: Bench) -> None:
    measure_one_and_huge(bench)
    for files in (4_000, 40_000):
        measure_many(bench, bench.scaled(files))
    measure_small(bench)
