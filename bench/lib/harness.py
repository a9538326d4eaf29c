"""Making data once, timing whole processes, and recording figures.

A suite is a module of bench/ like this. Its docstring is the title and the words of its section.

    def measure(bench: Bench) -> None:
        run = runs.big(bench)
        ours = bench.tool("pfw-query", "--count", *bench.indexed(run))
        expect_same("count", int(output(ours)), peer_count)
        bench.record(beside_peer("count", seconds(ours), "a peer", peer_seconds, goal=1 / 20))
"""

import hashlib
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.lib.results import Figure

Command = Sequence[str | Path]
Action = Callable[[], object]

MOST_THREADS = 32
MOST_REPEATS = 100
# "The same", allowing for noise.
SAME = 1.15


class BenchError(Exception):
    """A command failed or an answer is wrong, so a time would mean nothing."""


@dataclass
class Bench:
    bin: Path
    data: Path
    samples: Path
    quick: bool
    only_runs: Sequence[str] = ()
    only_questions: str = ""
    reuse_peers: bool = False
    threads: int = min(len(os.sched_getaffinity(0)), MOST_THREADS)
    figures: list[Figure] = field(default_factory=list)

    def tool(self, name: str, *arguments: object) -> list[str]:
        return [str(self.bin / name), *map(str, arguments)]

    def scaled(self, size: int) -> int:
        return size // 10 if self.quick else size

    def dataset(self, name: str, make: Callable[[Path], object]) -> Path:
        """The folder of that name under the data folder, which make fills the first time."""
        folder = self.data / name
        if not folder.exists():
            print(f"  making {folder}", flush=True)
            partial = self.scratch(f"{folder.name}-{os.getpid()}")
            make(partial)
            folder.parent.mkdir(exist_ok=True)
            partial.rename(folder)
        return folder

    def scratch(self, name: str) -> Path:
        """An empty folder."""
        folder = self.data / "scratch" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def tools_id(self) -> str:
        """Tells apart the builds of the tools that share one data folder."""
        return hashlib.sha256(bytes(self.bin)).hexdigest()[:8]

    def index_folder(self, run: Path) -> Path:
        """Indexes are kept apart, so that runs stay as they were recorded."""
        folder = self.data / "indexes" / self.tools_id()
        folder.mkdir(parents=True, exist_ok=True)
        return folder / run.name

    def place(self, run: Path) -> list[str]:
        """The arguments that name a run and its index."""
        return ["--index-dir", str(self.index_folder(run)), str(run)]

    def indexed(self, run: Path) -> list[str]:
        """The same, with the index up to date."""
        execute(self.tool("pfw-index", "build", *self.place(run)))
        return self.place(run)

    def record(self, figure: Figure) -> None:
        if figure.table and figure.table not in (earlier.table for earlier in self.figures):
            print(f"  {figure.table}:")
        self.figures.append(figure)
        print(f"  {figure.line()}", flush=True)

    def skip(self, reason: str) -> None:
        print(f"  skipped: {reason}", flush=True)


def output(command: Command, into: Path | None = None) -> str:
    """Runs a command that must succeed. Its output is returned, or else goes into a file."""
    words = [str(word) for word in command]
    with open(into or os.devnull, "wb") as file:
        result = subprocess.run(
            words, stdout=file if into else subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
    if result.returncode != 0:
        raise BenchError(f"{shlex.join(words)}: exit {result.returncode}\n{result.stderr[-2000:]}")
    return result.stdout or ""


def execute(command: Command) -> None:
    """Runs a command that must succeed, with the least overhead, and drops its output."""
    words = [str(word) for word in command]
    silence = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
    process = os.posix_spawnp(words[0], words, ENVIRONMENT, file_actions=silence)
    status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    if status != 0:
        raise BenchError(f"{shlex.join(words)}: exit {status}")


# A plain dictionary, since converting os.environ takes a fair share of the shortest times.
ENVIRONMENT = dict(os.environb)


def seconds(
    work: Command | Action, budget: float = 0.5, least: int = 3, prepare: Action | None = None
) -> float:
    """The median time of a command or a function, repeated until the budget of seconds is spent.

    prepare runs untimed before each repeat.
    """
    times: list[float] = []
    while len(times) < least or (sum(times) < budget and len(times) < MOST_REPEATS):
        if prepare:
            prepare()
        start = time.perf_counter()
        if callable(work):
            work()
        else:
            execute(work)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def warm_seconds(work: Command | Action) -> float:
    """The same after a run that does not count, and with fewer repeats of long work."""
    first = seconds(work, budget=0, least=1)
    return seconds(work, budget=0.15, least=3 if first < 0.3 else 1)


def usage(command: Command, key: str) -> int:
    """One figure of GNU time. Python's own child would start with Python's peak memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        execute(["time", "-f", key, "-o", report.name, *command])
        return int(report.read())


def peak_bytes(command: Command) -> int:
    return usage(command, "%M") * 1024


def cost(command: Command) -> tuple[float, int]:
    """The seconds and the peak memory of a single run, for work that is long."""
    start = time.perf_counter()
    peak = peak_bytes(command)
    return time.perf_counter() - start, peak


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in files_under(folder))


def expect_same(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise BenchError(f"{what}: the answers differ: {ours!r:.300} against {theirs!r:.300}")
