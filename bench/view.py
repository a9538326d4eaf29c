"""What pfw-view's page waits for, at each zoom from the whole run down to a millisecond."""

import http.client
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from bench.lib import runs
from bench.lib.databases import DuckDB
from bench.lib.harness import Bench, BenchError, expect_same, output, seconds
from bench.lib.questions import TEN
from bench.lib.results import Figure, human

MOST_SECONDS = 0.1
MILLISECOND_NS = 1_000_000
ZOOM_STEP = 4
COLUMNS = 900  # as on a screen 1440 pixels wide
REQUESTS = 3000
MOST_GROWTH = 1.1


class Server:
    def __init__(self, url: str, pid: int):
        parts = urlsplit(url)
        self.pid = pid
        self.connection = http.client.HTTPConnection(parts.netloc)
        self.headers = {"Authorization": f"Bearer {parts.fragment.removeprefix('token=')}"}
        self.run = self.answer("run")

    def fetch(self, name: str, **parameters: object) -> bytes:
        search = urlencode({key.replace("_", "-"): value for key, value in parameters.items()})
        self.connection.request("GET", f"/api/{name}?{search}", headers=self.headers)
        response = self.connection.getresponse()
        if response.status != http.HTTPStatus.OK:
            raise BenchError(f"{name}?{search}: {response.status} {response.read()!r}")
        return response.read()

    def answer(self, name: str, **parameters: object) -> Any:
        return json.loads(self.fetch(name, **parameters))

    def timeline(self, start: int, end: int, **more: object) -> bytes:
        tracks = ",".join(map(str, range(len(self.run["tracks"]))))
        grid = {"from": start, "to": end, "columns": COLUMNS, "version": self.run["version"]}
        return self.fetch("timeline", tracks=tracks, **grid, **more)

    def overview(self) -> bytes:
        return self.fetch("overview", **{"from": 0, "to": self.run["end"]}, columns=COLUMNS // 2)

    def names(self, start: int, end: int) -> bytes:
        table = {"group_by": "name", "agg": "count,sum:dur,p50:dur,p99:dur", "limit": 500}
        return self.fetch("query", ts=f"{start}ns..{end}ns", approx=1, **table)

    def insight(self, start: int, end: int) -> None:
        window = f"{start}ns..{end}ns"
        self.fetch("histogram", ts=window)
        self.fetch("query", ts=window, group_by="rank", limit=200)
        self.fetch("query", ts=window, fields="name,start,dur,rank", sort="-dur", limit=20)

    def windows(self) -> Iterator[tuple[int, int]]:
        """Ever shorter ones, around a moment in which much happens."""
        busiest = self.answer("query", bucket="1s", agg="count", sort="-count", limit=1)["rows"]
        middle = round(busiest[0]["start"] * 1000) + 500 * MILLISECOND_NS
        length = self.run["end"]
        while length > MILLISECOND_NS:
            start = min(max(middle - length // 2, 0), self.run["end"] - length)
            yield start, start + length
            length //= ZOOM_STEP
        yield middle, middle + MILLISECOND_NS

    def resident_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024


@contextmanager
def serving(bench: Bench, place: list[str]) -> Iterator[Server]:
    command = bench.tool("pfw-view", "--no-browser", *place)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process.stdout.readline().strip() if process.stdout else "", process.pid)
        finally:
            process.terminate()


def check(bench: Bench, server: Server, place: list[str], start: int, end: int) -> None:
    counted = output(bench.tool("pfw-query", "--count", "--ts", f"{start}ns..{end}ns", *place))
    rows = json.loads(server.names(start, end))["rows"]
    expect_same("the table of names", sum(row["count"] for row in rows), int(counted))


def measure_views(bench: Bench, run: Path, peer_seconds: float) -> None:
    def record(name: str, taken: float) -> None:
        most = min(MOST_SECONDS, peer_seconds)
        bench.record(Figure(f"{run.name}: {name}", taken, "s", "DuckDB", peer_seconds, most=most))

    place = bench.indexed(run)
    with serving(bench, place) as server:
        record("overview", seconds(server.overview))
        windows = list(server.windows())
        for window in windows:
            check(bench, server, place, *window)

        for name, work in (
            ("timeline", server.timeline),
            ("names", server.names),
            ("side tables", server.insight),
        ):
            times = {window: seconds(partial(work, *window), budget=0.1) for window in windows}
            start, end = max(times, key=times.__getitem__)
            record(f"{name}, whole run", times[windows[0]])
            record(f"{name}, slowest zoom ({human((end - start) / 1e9, 's')})", times[start, end])
            record(f"{name}, 1 ms", times[windows[-1]])

        sharpest = max(seconds(partial(server.timeline, *w, fine=1), 0, 1) for w in windows)
        bench.record(Figure(f"{run.name}: sharpening a timeline, slowest zoom", sharpest, "s"))


def measure_memory(bench: Bench, run: Path) -> None:
    with serving(bench, bench.indexed(run)) as server:
        windows = list(server.windows())
        sizes = []
        for number in range(bench.scaled(REQUESTS) // 2):
            start, end = windows[number % len(windows)]
            server.timeline(start + number, end + number)
            server.names(start + number, end + number)
            sizes.append(server.resident_bytes())

    early, late = max(sizes[: len(sizes) // 4]), max(sizes[len(sizes) // 4 :])
    name = f"{run.name}: memory over {2 * len(sizes):,} requests"
    bench.record(Figure(name, late, "B", "the first quarter", early, most_ratio=MOST_GROWTH))


def measure(bench: Bench) -> None:
    if not (bench.bin / "pfw-view").exists():
        bench.skip("pfw-view is not built")
        return

    big = runs.big(bench)
    by_name = next(question for question in TEN if question.name == "by name")
    with closing(DuckDB(bench, big)) as peer:
        peer_seconds = peer.seconds(by_name, rows=1)
    for run in big, runs.huge(bench):
        measure_views(bench, run, peer_seconds)
    measure_memory(bench, big)
