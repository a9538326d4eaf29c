"""Python, on the training job.

Statements that only filter, group, sort and limit run on pfw's engine. Joins and windows run in
DuckDB, on the rows that the index leaves. The peer has its table in memory, sorted by name and
time, and the statement prepared.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from dftracer.utils import TraceViewer

from bench.lib import runs, tables
from bench.lib.databases import DuckDB
from bench.lib.harness import Bench, expect_same, output, seconds
from bench.lib.results import Figure, beside_peer

# The same columns from each. Asked for all of its 54, dftracer-utils takes many times longer.
OURS = "name,cat,pid,tid,ts,dur,file,size"
THEIRS = ("name", "cat", "pid", "tid", "ts", "dur", "fhash", "ret")

WINDOW = "name = 'compute' and ts >= {from} and ts < {to}"
# pfw's engine answers these by itself.
SIMPLE = {
    "a window, by process": (
        f"select pid, count(*), sum(dur) from events where {WINDOW} group by 1 order by 1"
    ),
    "a rare name": "select pid, tid from events where name = 'capture' order by ts",
    "slow reads": "select pid, size from events where name = 'read' and dur >= {slow} order by ts",
}
# DuckDB answers these from the rows that the index leaves.
JOINS_AND_WINDOWS = {
    "a self-join": """select a.pid, count(*) from events a join events b
        on a.pid = b.pid and b.ts between a.ts and a.ts + a.dur
        where a.name = 'capture' and b.name = 'write' group by 1 order by 1""",
    "a window function": f"""select pid, count(*) from (
            select pid, dur > lag(dur) over (partition by pid order by ts) as is_longer
            from events where {WINDOW})
        where is_longer group by 1 order by 1""",
}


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
    bench.record(beside_peer(name, seconds(ours), "dftracer-utils", peer, goal=1 / 10))


def measure_small(bench: Bench, run: Any, place: list[str]) -> None:
    command = bench.tool("pfw-query", "--name", "capture", "--format", "tsv", *place)
    query = run.query(name="capture")
    expect_same("small query", len(query.to_pandas()), output(command).count("\n") - 1)

    taken = seconds(command)
    for name, work in (("Arrow", query.to_arrow), ("pandas", query.to_pandas)):
        name = f"a small query to {name}"
        bench.record(Figure(name, seconds(work), "the same in `pfw-query`", taken, goal=1))


def measure_sql(bench: Bench, run: Any, folder: Path) -> None:
    """DuckDB has its table in memory, sorted by name and ts, and the statement prepared."""
    peer = DuckDB(bench, folder).connection
    values = tables.values(bench, folder)
    in_ns = {key: int(str(values[key])) * 1000 for key in ("from", "to", "slow")}

    def ours(statement: str) -> Any:
        return run.sql(statement).fetchall()

    def theirs(statement: Any) -> Any:
        return peer.execute(statement).fetchall()

    for name, statement in (SIMPLE | JOINS_AND_WINDOWS).items():
        own, plain = statement.format_map(in_ns), statement.format_map(values)
        theirs(f"prepare answer as {plain}")
        expect_same(name, ours(own), theirs(plain.replace("sum(dur)", "sum(dur) * 1000")))
        forms = peer.extract_statements(f"{plain}; execute answer")
        best = min(seconds(partial(theirs, form)) for form in forms)
        goal = 1 if name in SIMPLE else None
        taken = seconds(partial(ours, own))
        bench.record(beside_peer(f"`run.sql`: {name}", taken, "DuckDB", best, goal=goal))
    peer.close()


def measure(bench: Bench) -> None:
    sys.path.insert(0, str(bench.bin.with_name("python")))
    import pfw

    folder = runs.big(bench)
    place = bench.indexed(folder)
    run = pfw.open(folder, index_dir=bench.index_folder(folder), threads=bench.threads)
    measure_small(bench, run, place)
    measure_sql(bench, run, folder)
    measure_everything(bench, run, folder)
