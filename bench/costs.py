"""Other costs, on the training job.

The awkward traces are made up, with 330 MB of text each, and differ from a plain one in one way.
On a cluster file system the cost of a question is its opens, stats and bytes read, which include
the kernel's read-ahead. No machine with more cores was measured, so 32 threads show only memory.
"""

import os
import shlex
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import BUILDING, Build
from bench.lib.harness import (
    Bench,
    execute,
    expect_same,
    files_under,
    folder_bytes,
    output,
    peak_bytes,
    seconds,
    usage,
)
from bench.lib.peers import inflate_seconds
from bench.lib.results import Figure, beside_peer, human

QUERIES = {
    "a count in a window": "--name read --ts 1s..3s --count",
    "one name in a window": "--name compute --ts 1s..3s",
    "totals by name": "--group-by name",
    "bytes by file": "--name read --group-by file --agg count,sum:size",
    "p99 by name": "--group-by name --agg p99:dur",
}
AWKWARD = {
    "500-shapes": "500 shapes of line in random order",
    "long-arguments": "long arguments",
    "new-files": "a new file for every event",
}
BLOCK_BYTES = 512
MANY_THREADS = 32


def query(bench: Bench, run: Path, words: str) -> list[str]:
    return bench.tool("pfw-query", *shlex.split(words), *bench.place(run))


def measure_formats(bench: Bench, run: Path) -> None:
    events = int(output(query(bench, run, "--count")))
    lines = output(["sh", "-c", '"$@" | wc -l', "sh", *query(bench, run, "")])
    expect_same("lines", int(lines), events)
    limit, table = inflate_seconds(bench, run, "-dc"), "Printing every event"
    taken = seconds(query(bench, run, ""))
    bench.record(beside_peer("`--format lines`", taken, "igzip -dc", limit, goal=3, table=table))

    exported = bench.scratch("export") / "all.pfw.gz"
    ways = [f"--format {name}" for name in ("tsv", "csv", "json", "table", "chrome", "pfw")]
    for words in [*ways, f"-o {shlex.quote(str(exported))}"]:
        name = words.replace(f"{exported.parent}/", "")
        taken = seconds(query(bench, run, words), least=1)
        bench.record(Figure(f"`{name}`", taken, "igzip -dc", limit, table=table))
    exported.unlink()


def measure_upkeep(bench: Bench, run: Path) -> None:
    beside_build = partial(
        Figure, against=BUILDING, against_value=Build(bench, run).seconds(), table="Upkeep"
    )
    scan = bench.tool("pfw-query", "--no-index", "--group-by", "name", run)
    expect_same("--no-index", output(scan), output(query(bench, run, "--group-by name")))
    bench.record(beside_build("totals by name, with `--no-index`", seconds(scan), goal=1))
    for action, remark in (("verify", ""), ("status", ""), ("build", ", with nothing to do")):
        taken = seconds(bench.tool("pfw-index", action, *bench.place(run)))
        bench.record(beside_build(f"`pfw-index {action}`{remark}", taken))


def made_up_costs(bench: Bench, run: Path) -> tuple[dict[str, float], int]:
    """The times of the build and of two questions, and the build's memory."""
    build = Build(bench, run)
    memory, times = build.peak_bytes(), {BUILDING: build.seconds(least=1)}
    for name in ("totals by name", "bytes by file"):
        command = query(bench, run, QUERIES[name])
        expect_same(run.name, output(command), output([*command, "--no-index"]))
        times[name] = seconds(command, least=1)
    return times, memory


def measure_awkward(bench: Bench) -> None:
    plain, _ = made_up_costs(bench, runs.made_up(bench, "plain"))
    table = "Awkward traces"
    for kind, title in AWKWARD.items():
        run = runs.made_up(bench, kind)
        times, memory = made_up_costs(bench, run)
        for name, taken in times.items():
            figure = Figure(f"{title}: {name}", taken, "the plain trace", plain[name], table=table)
            bench.record(replace(figure, memory=memory if name == BUILDING else None))

        name, size = f"{title}: the size of the index", folder_bytes(bench.index_folder(run))
        bench.record(Figure(name, size, "the gzip", folder_bytes(run), unit="B", table=table))


def evict(*folders: Path) -> None:
    for path in (path for folder in folders for path in files_under(folder)):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def calls_under(bench: Bench, command: list[str], folder: Path) -> Counter[str]:
    """How often the command opens and stats what is in the folder."""
    log = bench.scratch("strace") / "log"
    execute(["strace", "-f", "-y", "-e", "trace=openat,%%stat", "-o", log, *command])
    calls = [line for line in log.read_text().splitlines() if str(folder) in line and "(" in line]
    return Counter("opens" if "openat(" in line else "stats" for line in calls)


def measure_cold(bench: Bench, run: Path) -> None:
    cool = partial(evict, run, bench.index_folder(run))
    build = Build(bench, run)
    warm = build.seconds(least=1)
    build.forget()
    cool()
    beside_warm = partial(Figure, against="warm caches", table="Cold caches, on a local disk")
    bench.record(beside_warm(BUILDING, seconds(build.command, 0, 1), against_value=warm))

    for name, words in QUERIES.items():
        command = query(bench, run, words)
        cold = seconds(command, budget=0, prepare=cool)
        cool()
        read = human(usage(command, "%I") * BLOCK_BYTES, "B")
        calls = calls_under(bench, command, bench.data)
        name += f": {calls['opens']} opens, {calls['stats']} stats, {read} read"
        bench.record(beside_warm(name, cold, against_value=seconds(command)))


def measure_threads(bench: Bench, run: Path) -> None:
    threads, table = bench.threads, "Threads"
    answers = {name: output(query(bench, run, words)) for name, words in QUERIES.items()}
    alone = [Build(bench, run, "-j1").seconds()]
    together = [Build(bench, run).seconds()]
    alone += [seconds(query(bench, run, f"{words} -j1")) for words in QUERIES.values()]
    together += [seconds(query(bench, run, words)) for words in QUERIES.values()]
    for name, one, every in zip([BUILDING, *QUERIES], alone, together):
        bench.record(Figure(f"{name}, on one thread", one, "all threads", every, table=table))

    def record_memory(name: str, usual: int, most: int) -> None:
        name, goal = f"{name}, memory on {MANY_THREADS} threads", MANY_THREADS / threads
        bench.record(Figure(name, most, f"{threads} threads", usual, goal, "B", table=table))

    usual, most = (Build(bench, run, "-j", count).peak_bytes() for count in (threads, MANY_THREADS))
    record_memory(BUILDING, usual, most)
    for name, words in QUERIES.items():
        command = query(bench, run, f"{words} -j{MANY_THREADS}")
        expect_same(f"{name}, on {MANY_THREADS} threads", output(command), answers[name])
        record_memory(name, peak_bytes(query(bench, run, words)), peak_bytes(command))


def measure(bench: Bench) -> None:
    run = runs.big(bench)
    measure_formats(bench, run)
    measure_upkeep(bench, run)
    measure_awkward(bench)
    measure_threads(bench, run)
    measure_cold(bench, run)
