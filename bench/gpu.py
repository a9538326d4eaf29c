"""PyTorch profiles beside HolisticTraceAnalysis.

The input is a real profile, repeated to 8 ranks and 2.1 GB of text. Our time runs from the
`.json.gz` files to the finished `pfw-report gpu`, with conversion and index. HTA loads the same
files on all cores, with the faster of its parsers and without rounding, and makes its breakdowns of
time, overlap, kernels, launches, queues and gaps. The figures of both must agree.
"""

import json
import math
import shutil
import sys
from pathlib import Path

from bench.lib import profiles
from bench.lib.harness import Bench, BenchError, files_under, output, peak_bytes, seconds
from bench.lib.results import Figure, beside_peer

Figures = dict[str, dict[str, float]]

# HTA reads these without rounding, as they are in whole microseconds.
EXACT_SAMPLES = ("chrome/kineto-rank-0.json.gz", "chrome/kineto-rank-1.json.gz")
BACKENDS = ("json", "ijson_batch_and_compress")
REASONS = ("host_wait", "kernel_wait", "other")


def report(bench: Bench, run: Path) -> list[str]:
    return bench.tool("pfw-report", "gpu", "--format", "json", *bench.place(run))


def hta(run: Path, backend: str) -> list[str]:
    """Rounding to microseconds is a pass over its events that it can do without."""
    script = [sys.executable, "-m", "bench.lib.hta_report", str(run), backend]
    return ["env", "HTA_DISABLE_NS_ROUNDING=1", *script]


def our_figures(bench: Bench, run: Path) -> Figures:
    tables = json.loads(output(report(bench, run)))
    found = {str(row["rank"]): row for row in tables["gpus"]}
    for row in tables["launches"]:
        found[str(row["rank"])] |= row
    for row in tables["gaps"]:
        found[str(row["rank"])] |= {f"{row['stream']} {why}": row[why] for why in REASONS}
    return found


def expect_close(ours: Figures, theirs: Figures, share: float) -> None:
    """To within a share of each figure, or of the span for the times that it is split into."""
    if ours.keys() != theirs.keys():
        raise BenchError(f"the ranks differ: {list(ours)} against {list(theirs)}")
    for rank, figures in theirs.items():
        for name, value in figures.items():
            own = ours[rank][name]
            whole = figures["span"] if name == "idle" or name.endswith(REASONS) else value
            if own is None and math.isnan(value):
                continue
            # HTA gives percents to two decimals.
            if not abs(own - value) <= share * whole + 0.005:
                raise BenchError(f"rank {rank}, {name}: the answers differ: {own} against {value}")


def copy_samples(bench: Bench, name: str, samples: tuple[str, ...]) -> Path:
    def make(out: Path) -> None:
        for sample in samples:
            shutil.copyfile(bench.samples / sample, out / Path(sample).name)

    return bench.dataset(name, make)


def fastest_backend(bench: Bench) -> str:
    run = copy_samples(bench, "one-profile", (profiles.SAMPLE,))
    return min(BACKENDS, key=lambda backend: seconds(hta(run, backend), budget=0, least=1))


def measure(bench: Bench) -> None:
    if not (bench.samples / profiles.SAMPLE).exists():
        bench.skip(f"the run profiles needs {bench.samples / profiles.SAMPLE}")
        return
    exact = copy_samples(bench, "two-profiles", EXACT_SAMPLES)
    expect_close(our_figures(bench, exact), json.loads(output(hta(exact, BACKENDS[0]))), 0)

    run = profiles.profiles(bench)
    backend = fastest_backend(bench)
    printed = bench.scratch("answers") / "hta.json"
    theirs = seconds(lambda: output(hta(run, backend), into=printed), budget=0, least=1)

    def forget() -> None:
        shutil.rmtree(bench.index_folder(run), ignore_errors=True)

    forget()
    memory = peak_bytes(report(bench, run))
    # HTA holds timestamps as doubles, which keep a quarter of a microsecond.
    expect_close(our_figures(bench, run), json.loads(printed.read_text()), 0.0005)
    first = seconds(report(bench, run), prepare=forget)
    second = seconds(report(bench, run))

    name, limit = f"the report, from {len(files_under(run))} profiles", 256 << 20
    bench.record(
        beside_peer(name, first, "HTA", theirs, goal=1 / 20, memory=memory, most_memory=limit)
    )
    bench.record(Figure("the report again", second, "the first", first, goal=1 / 20))
