"""The peers that are programs: igzip, which only inflates, and dftracer-utils."""

import json
import shlex
import sys
from collections import Counter
from pathlib import Path

from bench.lib.harness import (
    Bench,
    BenchError,
    execute,
    expect_same,
    files_under,
    output,
    seconds,
)
from bench.lib.question import Question
from bench.lib.runs import in_parallel

INFLATING = "inflating the traces"
# dftracer-utils would otherwise take the machine's memory on one of the questions.
UTILS_MEMORY_BYTES = 12 << 30


def inflate_seconds(bench: Bench, run: Path, option: str = "-t") -> float:
    """igzip on the files, largest first, one process a core."""
    traces = sorted(files_under(run), key=lambda trace: -trace.stat().st_size)
    return seconds(lambda: in_parallel(bench, lambda t: execute(["igzip", option, t]), traces))


def pfw_command(bench: Bench, question: Question, place: list[str]) -> list[str]:
    return bench.tool("pfw-query", *shlex.split(question.pfw), *place)


class Utils:
    name = "dftracer-utils"

    def __init__(self, bench: Bench, run: Path):
        self.bench = bench
        self.index = bench.scratch(f"utils-{run.name}")
        self.place = ["-d", str(run), "--index-dir", str(self.index)]
        self.build_seconds = seconds(self.command("dftracer_index"), budget=0, least=1)

    def command(self, tool: str, *arguments: str) -> list[str]:
        program = str(Path(sys.executable).with_name(tool))
        threads = ["--executor-threads", str(self.bench.threads)]
        return [
            "prlimit",
            f"--data={UTILS_MEMORY_BYTES}",
            program,
            *self.place,
            *threads,
            *arguments,
        ]

    def seconds(self, question: Question, place: list[str]) -> float | None:
        """Its time, or None if it fails. It spells and orders rows its own way, so their number
        and the totals of their columns are what is compared."""
        command = self.command("dftracer_view", *shlex.split(question.utils))
        printed = self.bench.scratch("answers") / "utils"
        try:
            taken = seconds(lambda: output(command, into=printed), budget=1, least=1)
        except BenchError:
            return None
        ours = output([*pfw_command(self.bench, question, place), *as_json(question)])
        expect_same(question.name, totals(ours, question), totals(printed.read_text(), question))
        return taken


def as_json(question: Question) -> list[str]:
    return [] if "--count" in question.pfw else ["--format", "json"]


def totals(printed: str, question: Question) -> Counter[str]:
    found: Counter[str] = Counter()
    for row in map(json.loads, printed.splitlines()):
        columns = row if isinstance(row, dict) else {"count": row}
        # Its buckets start on the clock's seconds, not at the origin.
        found["rows"] += "--bucket" not in question.pfw
        found["size"] += columns.get("sum_size", 0) + columns.get("sum_ret", 0)
        found.update({key: columns.get(key, 0) for key in ("count", "sum_dur", "dur")})
    return found
