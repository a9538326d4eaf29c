"""What the rest costs: each format, upkeep, awkward traces, cold caches, system calls, threads."""

import os
import shlex
from collections import Counter
from functools import partial
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import Build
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
from bench.lib.results import Figure

QUERIES = {
    "count": "--name read --ts 1s..3s --count",
    "window": "--name compute --ts 1s..3s",
    "by name": "--group-by name",
    "by file": "--name read --group-by file --agg count,sum:size",
    "p99": "--group-by name --agg p99:dur",
}
BLOCK_BYTES = 512


def query(bench: Bench, run: Path, words: str) -> list[str]:
    return bench.tool("pfw-query", *shlex.split(words), *bench.place(run))


def measure_formats(bench: Bench, run: Path) -> None:
    events = int(output(query(bench, run, "--count")))
    lines = output(["sh", "-c", '"$@" | wc -l', "sh", *query(bench, run, "")])
    expect_same("lines", int(lines), events)
    limit = inflate_seconds(bench, run, "-dc")
    taken = seconds(query(bench, run, ""))
    bench.record(Figure("print every event", taken, "s", "igzip -dc", limit, most_ratio=3))

    exported = bench.scratch("export") / "all.pfw.gz"
    ways = [
        f"--format {name}" for name in ("lines", "table", "json", "csv", "tsv", "chrome", "pfw")
    ]
    for words in [*ways, f"-o {shlex.quote(str(exported))}"]:
        name = words.replace(f"{exported.parent}/", "")
        bench.record(Figure(name, events / seconds(query(bench, run, words), least=1), "/s"))
    exported.unlink()


def measure_upkeep(bench: Bench, run: Path) -> None:
    built = Build(bench, run).seconds()
    scan = bench.tool("pfw-query", "--no-index", "--group-by", "name", run)
    expect_same("--no-index", output(scan), output(query(bench, run, "--group-by name")))
    bench.record(Figure("--no-index, by name", seconds(scan), "s", "a build", built, most_ratio=1))
    verified = seconds(bench.tool("pfw-index", "verify", *bench.place(run)))
    bench.record(Figure("verify", verified, "s", "a build", built))
    for name, action in (("status", "status"), ("a refresh with nothing to do", "build")):
        bench.record(Figure(name, seconds(bench.tool("pfw-index", action, *bench.place(run))), "s"))


def measure_cliffs(bench: Bench) -> None:
    """Made-up traces with as much text as a plain one, but awkward in one way."""
    plain: dict[str, float] = {}
    for kind in runs.MAKERS:
        run = runs.made_up(bench, kind)
        build = Build(bench, run)
        memory = build.peak_bytes()
        times = {"build": build.seconds(least=1)}
        for name in ("by name", "by file"):
            command = query(bench, run, QUERIES[name])
            expect_same(kind, output(command), output([*command, "--no-index"]))
            times[name] = seconds(command, least=1)
        plain = plain or times
        if times is not plain:
            for name, taken in times.items():
                bench.record(Figure(f"{kind}: {name}", taken, "s", "plain", plain[name]))
        bench.record(Figure(f"{kind}: build, memory", memory, "B"))
        size = folder_bytes(build.index)
        bench.record(Figure(f"{kind}: index size", size, "B", "the gzip", folder_bytes(run)))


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
    bench.record(Figure("cold: build", seconds(build.command, 0, 1), "s", "warm", warm))

    for name, words in QUERIES.items():
        command = query(bench, run, words)
        cold = seconds(command, budget=0, prepare=cool)
        bench.record(Figure(f"cold: {name}", cold, "s", "warm", seconds(command)))
        cool()
        bench.record(Figure(f"cold: {name}, bytes read", usage(command, "%I") * BLOCK_BYTES, "B"))
        for kind, calls in sorted(calls_under(bench, command, bench.data).items()):
            bench.record(Figure(f"{name}: {kind}", calls, ""))


def serial_percent(alone: float, together: float, threads: int) -> float:
    """The Karp-Flatt metric. Cores that share their units or memory count as serial work too."""
    return 100 * (together / alone - 1 / threads) / (1 - 1 / threads)


def measure_threads(bench: Bench, run: Path) -> None:
    threads = bench.threads
    answers = {name: output(query(bench, run, words)) for name, words in QUERIES.items()}
    if threads > 1:
        alone, together = (Build(bench, run, "-j", count).seconds() for count in (1, threads))
        bench.record(Figure("serial share: build", serial_percent(alone, together, threads), "%"))
        for name, words in QUERIES.items():
            alone, together = (seconds(query(bench, run, f"{words} -j {j}")) for j in (1, threads))
            share = serial_percent(alone, together, threads)
            bench.record(Figure(f"serial share: {name}", share, "%"))

    usual, most = (Build(bench, run, "-j", count).peak_bytes() for count in (threads, 32))
    against = partial(Figure, unit="B", against=f"-j {threads}", most_ratio=32 / threads)
    bench.record(against("-j 32: build, memory", most, against_value=usual))
    for name, words in QUERIES.items():
        command = query(bench, run, f"{words} -j 32")
        expect_same(f"-j 32: {name}", output(command), answers[name])
        usual = peak_bytes(query(bench, run, words))
        bench.record(against(f"-j 32: {name}, memory", peak_bytes(command), against_value=usual))


def measure(bench: Bench) -> None:
    run = runs.big(bench)
    measure_formats(bench, run)
    measure_upkeep(bench, run)
    measure_cliffs(bench)
    measure_threads(bench, run)
    measure_cold(bench, run)
