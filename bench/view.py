"""The viewer.

Each time is of the requests that the page waits for, taken at the server's socket. Each view is
asked for the whole run, and at ever closer zooms down to a millisecond, of which the slowest is
shown. The first picture includes the server's start. The run of 10,000 ranks is generated, with a
trace for each rank.
"""

import gzip
import http.client
import json
import random
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from bench.lib import runs
from bench.lib.generated import FIRST_TS
from bench.lib.harness import Action, Bench, BenchError, expect_same, output, seconds
from bench.lib.results import Figure, beside_limit

MOST_SECONDS = 0.1
FIRST_PICTURE_SECONDS = 1
MILLISECOND_NS = 1_000_000
ZOOM_STEP = 4
COLUMNS = 900  # as on a screen 1440 pixels wide
HEAT_COLUMNS, HEAT_ROWS = 320, 66
TRACKS = 24  # on the screen
RANKS, ODD_RANK, STEPS, STEP_US = 10_000, 731, 20, 100_000
REQUESTS = 3000
MOST_GROWTH = 1.1


def span(start: int, end: int) -> str:
    return f"{start}ns..{end}ns"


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
        tracks = ",".join(map(str, range(min(len(self.run["tracks"]), TRACKS))))
        grid = {"from": start, "to": end, "columns": COLUMNS, "version": self.run["version"]}
        return self.fetch("timeline", tracks=tracks, **grid, **more)

    def overview(self) -> bytes:
        return self.fetch("overview", **{"from": 0, "to": self.run["end"]}, columns=COLUMNS // 2)

    def names(self, start: int, end: int) -> bytes:
        table = {"group_by": "cat,name", "agg": "sum:self,count,sum:dur,p50:dur,p99:dur"}
        sketched = {"approx": 1} if self.run["events"] > 1_000_000 else {}
        return self.fetch("query", ts=span(start, end), limit=500, **table, **sketched)

    def side_tables(self, start: int, end: int) -> None:
        self.fetch("histogram", ts=span(start, end))
        self.fetch("query", ts=span(start, end), fields="name,start,dur", sort="-dur", limit=20)

    def budget(self, start: int, end: int) -> bytes:
        """Of few ranks, the page asks for this and the map at once."""
        return self.fetch("budget", during=span(start, end))

    def heat_map(self, start: int, end: int) -> bytes:
        count = len(self.run["tracks"])
        rows = ",".join(map(str, range(0, count, 1 + count // HEAT_ROWS)))
        grid = {"from": start, "to": end, "columns": HEAT_COLUMNS}
        return self.fetch("budget", during=span(start, end), rows=rows, **grid)

    def flame(self, start: int, end: int) -> bytes:
        return self.fetch("flame", during=span(start, end))

    def files(self, start: int, end: int) -> bytes:
        flags = "--where has(file) --group-by file,op --agg count,sum:dur,sum:size --then"
        flags += " --group-by file --agg sum:count,time=sum(sum_dur),sum:sum_size --sort -time"
        return self.fetch(
            "question", ts=span(start, end), words=json.dumps(flags.split()), limit=201
        )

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
    counted = output(bench.tool("pfw-query", "--count", "--ts", span(start, end), *place))
    rows = json.loads(server.names(start, end))["rows"]
    expect_same("the table of names", sum(row["count"] for row in rows), int(counted))


def many_ranks(bench: Bench) -> Path:
    """A trace for each of 10,000 ranks, of which one computes half as long again."""

    def write(out: Path, rank: int) -> None:
        draw = random.Random(rank).randrange
        own = {"pid": rank + 1, "tid": rank + 1}
        records: list[dict[str, object]] = [
            {**own, "name": "PR", "ph": "M", "args": {"name": "rank", "value": str(rank)}}
        ]
        for start in range(FIRST_TS, FIRST_TS + STEPS * STEP_US, STEP_US):
            wait = 5000 + draw(1000)
            busy = wait + (90_000 if rank == ODD_RANK else 60_000) + draw(2000)
            records += [
                {
                    **own,
                    "name": name,
                    "cat": cat,
                    "ph": "X",
                    "ts": start + begin,
                    "dur": end - begin,
                }
                for name, cat, begin, end in (
                    ("read", "POSIX", 100, wait - 100),
                    ("fetch.iter", "dataloader", 0, wait),
                    ("compute", "compute", wait, busy),
                    ("all_reduce", "comm", busy, STEP_US),
                )
            ]
        text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
        (out / runs.many_name(rank)).write_bytes(gzip.compress(text.encode(), 1))

    def make(out: Path) -> None:
        runs.in_parallel(bench, partial(write, out), range(bench.scaled(RANKS)))

    return bench.dataset(f"ranks-{bench.scaled(RANKS)}", make)


def first_picture(bench: Bench, place: list[str]) -> None:
    """From the command to the last reply that the page awaits before it draws."""
    with serving(bench, place) as server:
        server.fetch("query", group_by="name", limit=1000)
        server.timeline(0, server.run["end"], rough=1)


def measure_views(bench: Bench, run: Path, table: str) -> None:
    def record(name: str, taken: float, limit: float = MOST_SECONDS) -> None:
        bench.record(beside_limit(name, taken, limit, table=table))

    def record_later(name: str, work: Action) -> None:
        """The page is in use meanwhile, so there is no goal."""
        taken = seconds(work, budget=0, least=1)
        bench.record(Figure(name, taken, "the first picture", first, table=table))

    place = bench.indexed(run)
    first = seconds(partial(first_picture, bench, place))
    record("the first picture", first, FIRST_PICTURE_SECONDS)
    with serving(bench, place) as server:
        record("the overview strip", seconds(server.overview))
        windows = list(server.windows())
        for window in windows:
            check(bench, server, place, *window)
        server.flame(*windows[0])
        record_later("the findings, which come later", partial(server.fetch, "findings"))
        record_later("finding the main threads, once a filter", partial(server.heat_map, 0, 1))

        views = {
            "the timeline": server.timeline,
            "the table of names": server.names,
            "the histogram and the slowest events": server.side_tables,
            "the heat map": server.heat_map,
            "the flame graph": server.flame,
            "the table of files": server.files,
        }
        if len(server.run["tracks"]) > HEAT_ROWS:
            views["the budget"] = server.budget
        for name, work in views.items():
            times = [seconds(partial(work, *window), budget=0.1) for window in windows]
            record(f"{name}, whole run", times[0])
            record(f"{name}, slowest zoom", max(times[1:]))

        sharpest = max(seconds(partial(server.timeline, *w, fine=1), 0, 1) for w in windows)
        record("the timeline's finer second drawing, slowest zoom", sharpest)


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
    name, table = f"after {2 * len(sizes):,} requests", "Memory, on the training job"
    bench.record(Figure(name, late, "the first quarter", early, MOST_GROWTH, "B", table=table))


def measure(bench: Bench) -> None:
    if not (bench.bin / "pfw-view").exists():
        bench.skip("pfw-view is not built")
        return

    measure_views(bench, runs.huge(bench), "The long job")
    measure_views(bench, many_ranks(bench), f"{RANKS:,} ranks")
    measure_memory(bench, runs.big(bench))
