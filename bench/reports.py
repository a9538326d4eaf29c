"""Reports.

`page` is the whole HTML page. A report is first run on an index that already holds the events'
context. "The first time" is right after a build, when it must also work that out. On the
long job, a report should need at most 3 times its memory on the training job, and `dlio` 10 times.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import BUILDING, Build
from bench.lib.harness import Bench, BenchError, cost, expect_same, output, peak_bytes, seconds
from bench.lib.peers import Utils
from bench.lib.questions import TEN
from bench.lib.results import Figure

FROM_SUMMARIES = ("summary", "phases", "histogram")
FROM_EVENTS = (
    *("diagnose", "budget", "steps", "io", "dataflow", "ranks", "overlap", "tree"),
    *("fit", "compare", "dlio", "page"),
)
# In builds. The others may take two.
MOST_BUILDS = {"diagnose": 0.5, "page": 1}
MOST_MEMORY = 256 << 20
# Of the long job's memory to the training job's. The simulation alone needs every step at once.
MOST_GROWTH = {"dlio": runs.HUGE_COPIES}
USUAL_GROWTH = 3
TABLE = "The training job"


def command(bench: Bench, name: str, place: list[str]) -> list[str]:
    if name == "page":
        return bench.tool("pfw-report", "--format", "html", *place)
    more = {"compare": place[-1:], "dlio": ["--force"]}
    return bench.tool("pfw-report", name, *place, *more.get(name, []))


def check(bench: Bench, place: list[str]) -> None:
    """Reports must count every event, and find the unions that pfw-query does."""

    def column(name: str, key: str, table: str = "") -> list[int]:
        tables = json.loads(output([*command(bench, name, place), "--format", "json"]))
        return [row[key] for row in tables[table or name]]

    events = int(output(bench.tool("pfw-query", "--count", *place)))
    expect_same("summary", sum(column("summary", "events", "run")), events)
    for name in ("histogram", "tree"):
        expect_same(name, sum(column(name, "count")), events)
    busy = ["--name", "item", "--group-by", "rank", "--agg", "busy"]
    lines = output(bench.tool("pfw-query", *busy, *place)).splitlines()[1:]
    loading = zip(column("overlap", "rank"), column("overlap", "loading"))
    expect_same("overlap", set(loading), {tuple(map(int, line.split())) for line in lines})


def measure_replay(bench: Bench, place: list[str], built: float) -> None:
    """Its iologs take 0.5 GB on big, so huge is left out."""
    with tempfile.TemporaryDirectory(prefix="pfw-bench-") as folder:
        replay = [*command(bench, "replay", place), "--root", folder, "-o", folder]
        output(replay)
        reads = sum(log.read_bytes().count(b" read ") for log in Path(folder).glob("*.iolog"))
        wanted = bench.tool("pfw-query", "--count", "--op", "read", "--size", "1..", *place)
        expect_same("replay", reads, int(output(wanted)))
        taken, peak = cost(replay)
        figure = Figure("`replay`", taken, BUILDING, built, table=TABLE)
        bench.record(replace(figure, memory=peak, most_memory=MOST_MEMORY))


def measure_big(bench: Bench, big: Path) -> None:
    build, place = Build(bench, big), bench.place(big)
    built = build.seconds()
    check(bench, place)
    by_name = next(question for question in TEN if question.name == "totals by name")
    peer = Utils(bench, big).seconds(by_name, place)
    if peer is None:
        raise BenchError("dftracer-utils could not group big by name")

    for name in FROM_SUMMARIES + FROM_EVENTS:
        report = command(bench, name, place)
        taken = seconds(report)
        if name in FROM_SUMMARIES:
            figure = Figure(f"`{name}`", taken, "totals by name in dftracer-utils", peer, 1 / 20)
        else:
            figure = Figure(f"`{name}`", taken, BUILDING, built, MOST_BUILDS.get(name, 2))
        bench.record(replace(figure, memory=peak_bytes(report), table=TABLE))

    for name, most in MOST_BUILDS.items():
        taken = seconds(command(bench, name, place), prepare=build.repeat)
        bench.record(Figure(f"`{name}`, the first time", taken, BUILDING, built, most, table=TABLE))
    measure_replay(bench, place, built)


def measure_huge(bench: Bench, big: Path, huge: Path) -> None:
    def record(name: str, label: str, most_memory: int | None) -> None:
        usual, usual_peak = cost(command(bench, name, bench.place(big)))
        taken, peak = cost(command(bench, name, bench.place(huge)))
        most_memory = most_memory or usual_peak * MOST_GROWTH.get(name, USUAL_GROWTH)
        figure = Figure(label, taken, runs.TITLES["big"], usual, table="The long job")
        bench.record(replace(figure, memory=peak, most_memory=most_memory))

    for name in MOST_BUILDS:
        for run in big, huge:
            Build(bench, run).repeat()
        record(name, f"`{name}`, the first time", MOST_MEMORY)
    for name in FROM_SUMMARIES + FROM_EVENTS:
        record(name, f"`{name}`", None)


def measure(bench: Bench) -> None:
    measure_big(bench, runs.big(bench))
    measure_huge(bench, runs.big(bench), runs.huge(bench))
