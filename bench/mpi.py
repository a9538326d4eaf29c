"""MPI, on the training job.

Two ranks of one thread each run on one machine, under Open MPI. No cluster was measured. The
estimate scales one core's time to 100 TB of text in 100,000 traces on 256 nodes of 64 cores, and
adds the time for each trace that no rank can share. It leaves out the network.
"""

import gzip
import shutil
from functools import partial
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import BUILDING, Build
from bench.lib.harness import Bench, expect_same, folder_bytes, output, seconds
from bench.lib.results import Figure, beside_peer

# Their partial results do not grow with the number of events, so they can be scaled.
QUESTIONS = {
    "totals by name": "--group-by name",
    "p99 by name": "--group-by name --agg p99:dur",
    "bytes by file": "--group-by file --agg count,sum:size",
    "counts by an argument": "--group-by args.flags --agg count",
}
LEAST_SPEEDUP = 1.7
TABLE = "Two ranks"

# What the estimate assumes.
TEXT_BYTES = 100e12
CORES = 256 * 64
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


def record(bench: Bench, name: str, one: float, two: float, goal: float | None = None) -> None:
    bench.record(Figure(name, two, "one rank", one, goal, table=TABLE))


def measure_builds(bench: Bench, run: Path) -> float:
    """Gives the time of one core without the launch."""
    counts = bench.tool("pfw-query", "--group-by=trace,name")
    wanted = output([*counts, *bench.indexed(run)])
    one, two = build_seconds(bench, run, 1), build_seconds(bench, run, 2)
    got = output([*counts, "--no-refresh", *bench.place(run)])
    expect_same("the index of two ranks", got, wanted)
    record(bench, BUILDING, one, two, 1 / LEAST_SPEEDUP)

    one, two = one - launch_seconds(bench, 1), two - launch_seconds(bench, 2)
    record(bench, "that, less the time that `mpirun` needs", one, two)
    alone, together = (build_seconds(bench, run, ranks, ONE_MACHINE) for ranks in (1, 2))
    record(bench, f"{BUILDING}, with `--mca pml ob1`", alone, together, 1 / LEAST_SPEEDUP)
    return one


def measure_queries(bench: Bench, run: Path) -> dict[str, float]:
    """Gives the time of one core for each question."""
    alone = {}
    for name, question in QUESTIONS.items():
        words = [*question.split(), *bench.indexed(run)]
        plain = bench.tool("pfw-query", "-j1", *words)
        one, two = (mpi(bench, ranks, "query", *words) for ranks in (1, 2))
        expect_same(name, output(two), output(plain))
        record(bench, f"{name}, which is mostly `mpirun`", seconds(one), seconds(two))
        alone[name] = seconds(plain)
    return alone


def seconds_a_trace(bench: Bench) -> float:
    """What no rank can share: listing a trace, sending its record, and seeking a parent in it."""
    count = bench.scaled(40_000)
    words = ["query", "--pid=100001", "--group-by=rank", *bench.indexed(runs.many(bench, count))]
    taken, launch = seconds(mpi(bench, 2, *words)), launch_seconds(bench, 2)
    name = f"one process among {count:,} traces"
    bench.record(Figure(name, taken, "`mpirun` alone", launch, table=TABLE))
    return max(taken - launch, 0) / count


def measure(bench: Bench) -> None:
    if not (bench.bin / "pfw-mpi").exists() or not shutil.which("mpirun") or bench.threads < 2:
        bench.skip("it needs pfw-mpi, mpirun and two cores")
        return

    run = runs.big(bench)
    costs = {BUILDING: measure_builds(bench, run)} | measure_queries(bench, run)
    unshared, scale = seconds_a_trace(bench) * TRACES, TEXT_BYTES / text_bytes(run)
    reading = folder_bytes(run) * scale / FILE_SYSTEM_BYTES_A_SECOND
    against, table = "reading the gzip at 200 GB/s", "An estimate for 100 TB, without reading"
    for name, core_seconds in costs.items():
        estimate = core_seconds * scale / CORES + unshared
        bench.record(beside_peer(name, estimate, against, reading, table=table))
