"""The Python package: all of big as a data frame, and a small query beside the command."""

import sys
from pathlib import Path
from typing import Any

from dftracer.utils import TraceViewer

from bench.lib import runs
from bench.lib.harness import Bench, expect_same, output, seconds
from bench.lib.results import Figure

# The same columns from each. Asked for all of its 54, dftracer-utils takes many times longer.
OURS = "name,cat,pid,tid,ts,dur,file,size"
THEIRS = ("name", "cat", "pid", "tid", "ts", "dur", "fhash", "ret")


def totals(frame: Any) -> tuple[int, int, int]:
    return len(frame), int(frame["dur"].sum()), int((frame["name"] == "read").sum())


def measure_everything(bench: Bench, run: Any, folder: Path) -> None:
    viewer = TraceViewer(str(folder), index_path=str(bench.scratch("utils-python")))

    def ours() -> Any:
        return run.query(fields=OURS).to_pandas()

    def theirs() -> Any:
        return viewer.select(*THEIRS).collect().to_pandas()

    # This also builds the peer's index, so that neither time includes a build.
    expect_same("data frame", totals(ours()), totals(theirs()))
    peer = seconds(theirs, least=1)
    name = "every event to pandas"
    bench.record(Figure(name, seconds(ours), "s", "dftracer-utils", peer, least_speedup=10))


def measure_small(bench: Bench, run: Any, place: list[str]) -> None:
    command = bench.tool("pfw-query", "--name", "capture", "--format", "tsv", *place)
    query = run.query(name="capture")
    expect_same("small query", len(query.to_pandas()), output(command).count("\n") - 1)

    taken = seconds(command)
    for name, work in (("Arrow", query.to_arrow), ("pandas", query.to_pandas)):
        figure = Figure(
            f"small query to {name}", seconds(work), "s", "pfw-query", taken, most_ratio=1
        )
        bench.record(figure)


def measure(bench: Bench) -> None:
    sys.path.insert(0, str(bench.bin.with_name("python")))
    import pfw

    folder = runs.big(bench)
    place = bench.indexed(folder)
    run = pfw.open(folder, index_dir=bench.index_folder(folder), threads=bench.threads)
    measure_small(bench, run, place)
    measure_everything(bench, run, folder)
