"""Questions on longer runs, many files and small runs.

A question should cost what its answer needs, however much else the run holds. Unless it is given
`--no-refresh`, it must first stat every trace, as `find -size` does.
"""

import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.lib import generated, runs
from bench.lib.builds import Build
from bench.lib.comparison import startup_seconds
from bench.lib.harness import (
    Bench,
    BenchError,
    execute,
    expect_same,
    files_under,
    output,
    seconds,
    warm_seconds,
)
from bench.lib.results import Figure, beside_limit, beside_peer

# Questions that big and huge answer alike: the copies in huge start hours later.
SAME_ANSWER = {
    "one name in a window": "--name compute --ts 1s..3s",
    "a rare name": "--name capture --ts ..1h",
    "a count in a window": "--name read --ts 1s..3s --count",
    "totals by name": "--ts ..1h --group-by name",
    "bytes by file": "--name read --ts ..1h --group-by file --agg count,sum:size",
    "the ten longest calls": "--cat POSIX --ts ..1h --sort -dur --limit 10",
}
MOST_STARTUPS = 5
MOST_INDEX_FILES = 19
MOST_TRUSTING_SECONDS = 0.005


def count(bench: Bench, place: Sequence[str], *selection: str) -> int:
    return int(output(bench.tool("pfw-query", "--count", *selection, *place)))


def measure_huge(bench: Bench) -> None:
    big, huge, table = runs.big(bench), runs.huge(bench), "The first tenth of the long job"
    places = bench.indexed(big), bench.indexed(huge)
    for name, words in SAME_ANSWER.items():
        on_big, on_huge = (bench.tool("pfw-query", *shlex.split(words), *place) for place in places)
        expect_same(name, output(on_huge), output(on_big))
        times = seconds(on_huge), seconds(on_big)
        bench.record(Figure(name, times[0], "that tenth alone", times[1], goal=2, table=table))


def record_lookup(bench: Bench, name: str, command: list[str]) -> None:
    """Start-up is taken on big, since a count over a large catalog could itself be slow."""
    taken, startup = warm_seconds(command), startup_seconds(bench, runs.big(bench))
    table = "A few events among many"
    bench.record(Figure(name, taken, "the program's start", startup, MOST_STARTUPS, table=table))


def measure_paths(bench: Bench) -> None:
    files = bench.scaled(runs.GENERATED_EVENTS) // 2
    path = generated.path_of(files // 3)
    command = bench.tool("pfw-query", "--file", path, *bench.indexed(runs.paths(bench)))
    rows = output([*command, "--fields", "name,file"]).splitlines()[1:]
    expect_same("one file's calls", rows, [f"open64\t{path}", f"read\t{path}"])
    record_lookup(bench, f"one file's calls among {files:,} paths", command)


def selections(run: Path) -> dict[str, tuple[list[str], list[Path]]]:
    """Of a run of many traces: the flags of each, and the traces that it matches."""
    middle = len(list(run.iterdir())) // 2
    return {
        "one process": (["--pid", str(runs.FIRST_PID + middle)], [run / runs.many_name(middle)]),
        "one minute": (["--ts", "..1m"], [run / runs.many_name(n) for n in range(runs.WAVE)]),
    }


def checked_reads(bench: Bench, run: Path, flags: list[str], matching: list[Path]) -> list[str]:
    reads = bench.tool("pfw-query", "--name", "read")
    command = [*reads, *flags, *bench.place(run)]
    expected = output([*reads, "--no-index", *matching])
    if not expected:
        raise BenchError(f"{shlex.join(flags)}: there is no answer to compare")
    expect_same(shlex.join(flags), output([*command, "--no-refresh"]), expected)
    return command


def measure_most(bench: Bench) -> None:
    run = runs.most(bench)
    bench.indexed(run)
    for name, (flags, matching) in selections(run).items():
        command = [*checked_reads(bench, run, flags, matching), "--no-refresh"]
        record_lookup(bench, f"{name} among {runs.TITLES['most']}, with `--no-refresh`", command)


def measure_new_file(bench: Bench, run: Path, table: str) -> None:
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
    against = "a refresh of nothing, and indexing that trace"
    bench.record(Figure("a refresh after one new trace", taken, against, both, goal=2, table=table))


def measure_many(bench: Bench, files: int) -> None:
    run, table = runs.many(bench, files), f"{files:,} traces of 45 KB"
    build = Build(bench, run)
    build.command = ["prlimit", "--nofile=256", *build.command]
    built = build.seconds(least=1)
    limit = seconds(["find", run, "-type", "f", "-exec", "igzip", "-t", "{}", "+"], least=1)
    name = "building the index, with 256 descriptors"
    bench.record(beside_peer(name, built, "igzip -t on one core", limit, table=table))
    stored = len(files_under(build.index))
    bench.record(beside_limit("the files of the index", stored, MOST_INDEX_FILES, "files", table))

    first = ["--no-index", str(min(run.iterdir()))]
    expect_same(table, count(bench, bench.place(run)), files * count(bench, first))
    find = seconds(["find", run, "-name", "*.pfw.gz", "-size", "+1G"])
    for name, (flags, matching) in selections(run).items():
        command = checked_reads(bench, run, flags, matching)
        bench.record(beside_peer(name, seconds(command), "find", find, goal=3, table=table))
        trusting = seconds([*command, "--no-refresh"])
        name += ", with `--no-refresh`"
        bench.record(beside_limit(name, trusting, MOST_TRUSTING_SECONDS, table=table))
    measure_new_file(bench, run, table)


def measure_small(bench: Bench) -> None:
    empty = bench.scratch("empty") / "empty"
    empty.with_suffix(".c").write_text("int main(void) { return 0; }\n")
    execute(["cc", "-O2", "-o", empty, empty.with_suffix(".c")])
    example = Path(__file__).resolve().parents[1] / "examples" / "train"

    figures = []
    for run in sorted((bench.samples / "dftracer").glob("*")) or [example]:
        place = bench.indexed(run)
        names = bench.tool("pfw-query", "--group-by", "name", "--agg", "count", *place)
        if rows := output(names).splitlines()[1:]:
            selection = ["--name", rows[0].split("\t")[0], "--ts", "100ms..20s"]
            scanned = count(bench, ["--no-index", str(run)], *selection)
            expect_same(run.name, count(bench, place, *selection), scanned)
            taken = seconds(bench.tool("pfw-query", "--count", *selection, *place))
            figures.append(beside_peer(run.name, taken, "an empty C program", seconds([empty])))

    table = f"A count in a window, on {len(figures)} real runs of up to 300,000 events"
    for name, choose in (("the fastest", min), ("the slowest", max)):
        figure = choose(figures, key=Figure.ratio)
        bench.record(replace(figure, name=name, goal=MOST_STARTUPS, table=table))


def measure(bench: Bench) -> None:
    measure_huge(bench)
    measure_paths(bench)
    measure_most(bench)
    measure_many(bench, bench.scaled(40_000))
    measure_small(bench)
