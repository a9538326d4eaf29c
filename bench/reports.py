"""pfw-report on big and huge."""

import json
import tempfile
from pathlib import Path

from bench.lib import runs
from bench.lib.builds import Build
from bench.lib.harness import Bench, BenchError, expect_same, output, peak_bytes, seconds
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
        bench.record(Figure("replay", seconds(replay, least=1), "s", "build", built))
        bench.record(Figure("replay, memory", peak_bytes(replay), "B", most=MOST_MEMORY))


def measure(bench: Bench) -> None:
    big = runs.big(bench)
    build = Build(bench, big)
    built = build.seconds()
    place = bench.place(big)
    check(bench, place)
    by_name = next(question for question in TEN if question.name == "by name")
    peer = Utils(bench, big).seconds(by_name, place)
    if peer is None:
        raise BenchError("dftracer-utils could not group big by name")

    for name in FROM_SUMMARIES:
        taken = seconds(command(bench, name, place))
        bench.record(Figure(name, taken, "s", "dftracer-utils group-by", peer, least_speedup=20))
    for name in FROM_EVENTS:
        taken = seconds(command(bench, name, place))
        bench.record(Figure(name, taken, "s", "build", built, most_ratio=MOST_BUILDS.get(name, 2)))
    for name, most in MOST_BUILDS.items():
        taken = seconds(command(bench, name, place), prepare=build.repeat)
        bench.record(Figure(f"{name}, the first time", taken, "s", "build", built, most_ratio=most))
    measure_replay(bench, place, built)

    huge = bench.indexed(runs.huge(bench))
    for name in FROM_SUMMARIES + FROM_EVENTS:
        on_big, on_huge = command(bench, name, place), command(bench, name, huge)
        times = seconds(on_huge, least=1), seconds(on_big, least=1)
        bench.record(Figure(f"huge: {name}", times[0], "s", "big", times[1]))
        memory = peak_bytes(on_huge), peak_bytes(on_big)
        label = f"huge: {name}, memory"
        # Only the simulation needs every step and sample at once.
        most = runs.HUGE_COPIES if name == "dlio" else 3
        bench.record(Figure(label, memory[0], "B", "big", memory[1], most_ratio=most))
    for name in MOST_BUILDS:
        Build(bench, runs.huge(bench)).repeat()
        peak = peak_bytes(command(bench, name, huge))
        bench.record(Figure(f"huge: {name}, the first time, memory", peak, "B", most=MOST_MEMORY))
