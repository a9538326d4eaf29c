"""pfw-mpi: two ranks against one, and from those costs an estimate for 100 TB on 256 nodes."""

import gzip
import shutil
from functools import partial
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import Build
from bench.lib.harness import Bench, expect_same, files_under, output, seconds
from bench.lib.results import Figure

# Their partial results do not grow with the number of events, so they can be scaled.
QUESTIONS = {
    "by name": "--group-by name",
    "p99": "--group-by name --agg p99:dur",
    "by file": "--group-by file --agg count,sum:size",
    "an argument": "--group-by args.flags --agg count",
}

# What the estimate assumes.
TEXT_BYTES = 100e12
NODES = 256
CORES_A_NODE = 64
TRACES = 100_000
FILE_SYSTEM_BYTES_A_SECOND = 200e9

# Keeps Open MPI from probing for fabrics that one machine does not have, which doubles the launch.
ONE_MACHINE = "OMPI_MCA_pml=ob1"


def mpi(bench: Bench, ranks: int, *words: object) -> list[str]:
    # These are Open MPI's; others ignore them.
    as_root = ["OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"]
    return ["env", *as_root, "mpirun", "-n", str(ranks), *bench.tool("pfw-mpi", *words, "-j1")]


def launch_seconds(bench: Bench, ranks: int) -> float:
    """Starting and ending a job with nothing to do."""

    def make(out: Path) -> None:
        (out / "a.pfw").write_text('{"name":"a","ts":1,"dur":1}\n')

    return seconds(mpi(bench, ranks, "build", *bench.indexed(bench.dataset("one-line", make))))


def build_seconds(bench: Bench, run: Path, ranks: int, *settings: str) -> float:
    command = ["env", *settings, *mpi(bench, ranks, "build", *bench.place(run))]
    return seconds(command, prepare=Build(bench, run).forget)


def text_bytes(run: Path) -> int:
    total = 0
    for path in run.glob("*.pfw.gz"):
        with gzip.open(path) as trace:
            total += sum(map(len, iter(partial(trace.read, 1 << 24), b"")))
    return total


def measure_builds(bench: Bench, run: Path) -> float:
    """Gives the time of one core without the launch."""
    wanted = output(bench.tool("pfw-query", "--group-by=trace,name", *bench.indexed(run)))
    one, two = build_seconds(bench, run, 1), build_seconds(bench, run, 2)
    got = output(
        bench.tool("pfw-query", "--no-refresh", "--group-by=trace,name", *bench.place(run))
    )
    expect_same("the index of two ranks", got, wanted)

    launch_one, launch_two = launch_seconds(bench, 1), launch_seconds(bench, 2)
    bench.record(Figure("build, two ranks", two, "s", "one rank", one, least_speedup=1.7))
    alone, together = (build_seconds(bench, run, ranks, ONE_MACHINE) for ranks in (1, 2))
    bench.record(Figure("the same, pml ob1", together, "s", "one rank", alone, least_speedup=1.7))
    bench.record(Figure("launching two ranks", launch_two, "s"))
    bench.record(Figure("build less launch", two - launch_two, "s", "one rank", one - launch_one))
    return one - launch_one


def measure_queries(bench: Bench, run: Path) -> dict[str, float]:
    """Gives the time of one core for each question."""
    alone = {}
    for name, question in QUESTIONS.items():
        words = [*question.split(), *bench.indexed(run)]
        plain, shared = bench.tool("pfw-query", "-j1", *words), mpi(bench, 2, "query", *words)
        expect_same(name, output(shared), output(plain))
        alone[name] = seconds(plain)
        one_rank = seconds(mpi(bench, 1, "query", *words))
        bench.record(Figure(f"{name}, two ranks", seconds(shared), "s", "one rank", one_rank))
    return alone


def seconds_a_trace(bench: Bench) -> float:
    """What no rank can share: listing a trace, sending its record, and seeking a parent in it."""
    count = bench.scaled(40_000)
    words = ["query", "--pid=100001", "--group-by=rank", *bench.indexed(runs.many(bench, count))]
    cost = max(seconds(mpi(bench, 2, *words)) - launch_seconds(bench, 2), 0) / count
    bench.record(Figure("unshared time for 100,000 traces", cost * 100_000, "s"))
    return cost


def measure(bench: Bench) -> None:
    if not (bench.bin / "pfw-mpi").exists() or not shutil.which("mpirun") or bench.threads < 2:
        bench.skip("it needs pfw-mpi, mpirun and two cores")
        return

    run = runs.big(bench)
    costs = {"build": measure_builds(bench, run)} | measure_queries(bench, run)
    unshared = seconds_a_trace(bench) * TRACES
    scale = TEXT_BYTES / text_bytes(run)
    for name, core_seconds in costs.items():
        estimate = core_seconds * scale / (NODES * CORES_A_NODE) + unshared
        bench.record(Figure(f"estimate, 100 TB on 256 nodes: {name}", estimate, "s"))

    stored = sum(path.stat().st_size for path in files_under(run)) * scale
    label = "estimate, 100 TB: reading the gzip at 200 GB/s"
    bench.record(Figure(label, stored / FILE_SYSTEM_BYTES_A_SECOND, "s"))
