"""The peers: igzip, which only inflates; DuckDB on a loaded table; and dftracer-utils."""

import filecmp
import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import duckdb

from bench.lib.harness import (
    Bench,
    BenchError,
    execute,
    expect_same,
    files_under,
    output,
    seconds,
)
from bench.lib.questions import LISTED, Question
from bench.lib.runs import in_parallel

# dftracer-utils would otherwise take the machine's memory on one of the questions.
UTILS_MEMORY_BYTES = 12 << 30

LOAD = """
create temp view records as select * from read_ndjson($paths, columns = {
    name: 'varchar', cat: 'varchar', pid: 'integer', tid: 'integer', ts: 'bigint', dur: 'bigint',
    args: 'struct(fhash varchar, ret bigint, image_idx integer, name varchar, value varchar)'});
create table events as
    select name, cat, pid, tid, ts, dur, args.fhash, args.ret, args.image_idx
    from records where ts is not null
"""
LOAD_NAMES = """
create table files as
    select distinct args.value fhash, args.name path from records where name = 'FH'
"""


def inflate_seconds(bench: Bench, run: Path, option: str = "-t") -> float:
    """igzip on the files, largest first, one process a core."""
    traces = sorted(files_under(run), key=lambda trace: -trace.stat().st_size)
    return seconds(lambda: in_parallel(bench, lambda t: execute(["igzip", option, t]), traces))


class Duck:
    """DuckDB in this process, so its times hold no start of a program."""

    def __init__(self, bench: Bench, run: Path):
        self.bench = bench
        self.path = bench.scratch(f"duckdb-{run.name}") / "events.duckdb"
        paths = repr([str(trace) for trace in files_under(run)])
        with duckdb.connect(self.path, config={"threads": bench.threads}) as database:
            database.execute("set enable_progress_bar = false")
            load = LOAD.replace("$paths", paths) + "; checkpoint"
            self.load_seconds = seconds(lambda: database.execute(load), budget=0, least=1)
            database.execute(LOAD_NAMES)

    def connect(self) -> duckdb.DuckDBPyConnection:
        database = duckdb.connect(self.path, read_only=True, config={"threads": self.bench.threads})
        return database.execute("set enable_progress_bar = false")

    def value(self, sql: str) -> int:
        with self.connect() as database:
            return int(database.execute(sql).fetchall()[0][0])

    def answer(self, sql: str, into: Path = Path("/dev/null")) -> None:
        with self.connect() as database:
            database.execute(
                f"copy ({sql}) to '{into}' (sep '\t', header false, use_tmp_file false)"
            )

    def fill(self, questions: Iterable[Question]) -> list[Question]:
        """Fits the questions to the run: a recording's length depends on the machine."""
        origin = self.value("select min(ts) from events")
        span = self.value("select max(ts) from events") - origin
        step = min(10_000_000, span // 3)
        slowest = "select dur from events where name = 'read' order by 1 desc limit 1 offset 9"
        values: dict[str, object] = {
            "origin": origin,
            "from": origin + step,
            "to": origin + 2 * step,
            "window": f"{step}us..{2 * step}us",
            "slow": self.value(slowest),
            "image": self.value("select min(image_idx) from events where image_idx >= 12345"),
        }
        return [question.filled(values) for question in questions]

    def check(self, question: Question, place: list[str]) -> None:
        """pfw's rows must be DuckDB's, in the same order."""
        folder = self.bench.scratch("answers")
        printed, ours, theirs = folder / "printed", folder / "pfw", folder / "duckdb"
        output(pfw_command(self.bench, question, place), into=printed)
        self.answer(question.sql, theirs)
        write_rows(printed, ours)
        if theirs.stat().st_size == 0 or not filecmp.cmp(ours, theirs, shallow=False):
            raise BenchError(f"{question.name}: {ours} and {theirs} differ, or are empty")


def pfw_command(bench: Bench, question: Question, place: list[str]) -> list[str]:
    return bench.tool("pfw-query", *shlex.split(question.pfw), *place)


def write_rows(printed: Path, rows: Path) -> None:
    """Turns recorded lines, a count or a table into tab-separated rows with no header."""
    with printed.open() as source, rows.open("w") as target:
        first = source.readline()
        if first.startswith("{"):
            for record in map(json.loads, [first, *source]):
                target.write("\t".join(str(record[key]) for key in LISTED) + "\n")
        else:
            target.write(first if first[:1].isdigit() else "")
            target.writelines(source)


class Utils:
    """dftracer-utils."""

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
