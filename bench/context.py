"""Context and arithmetic, on the training job.

DuckDB finds parents with window functions and ASOF joins (`bench/lib/nesting_sql.py`). It is told
that POSIX calls have no children, which of two equal spans is the outer, and each process's rank.
pfw works an event's context out for the first question that needs it, and keeps it in the index.
"""

import gzip
import shlex
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bench.lib import nesting_sql, runs
from bench.lib.builds import BUILDING, MOST_OF_GZIP, Build
from bench.lib.comparison import Comparison
from bench.lib.generated import FIRST_TS
from bench.lib.harness import (
    SAME,
    Bench,
    execute,
    expect_same,
    folder_bytes,
    output,
    peak_bytes,
    seconds,
)
from bench.lib.peers import INFLATING, inflate_seconds
from bench.lib.question import Question, ask, duckdb
from bench.lib.questions import ARITHMETIC
from bench.lib.results import Figure

LEAST_SPEEDUP = 10
MOST_OF_INFLATING = 0.1
DEPTH = 100_000
EVENTS = 10_000_000

# The first question of each kind adds its columns to the index. The last kind is never kept.
FIRST_QUESTIONS = {
    "self time": "--group-by name --agg sum:self",
    "stacks": "--group-by stack",
    "access patterns": "--op read --group-by access",
    "an ancestor's argument, each time": "--op read --agg distinct:context.image_idx",
}
STREAMS = {
    "a sum of self times": "--agg sum:self,max:depth",
    "every event's parent": "--fields depth,parent,self,parent.dur --format tsv",
}


def context_questions(run: Path) -> list[Question]:
    return [
        ask(
            "self time by name",
            "--group-by name --agg sum:self",
            *map(duckdb, nesting_sql.self_by_name()),
        ),
        ask(
            "bytes read by epoch and parent",
            "--name read --epoch 0.. --group-by epoch,parent --agg sum:size",
            *map(duckdb, nesting_sql.bytes_by_epoch_and_parent(run)),
        ),
    ]


def measure_questions(bench: Bench, run: Path) -> None:
    inflating = inflate_seconds(bench, run)
    with closing(Comparison(bench, run)) as comparison:
        for question in context_questions(run):
            figure = replace(comparison.measure(question), table="With the context in the index")
            figure = replace(figure, name=question.name, or_most=0)
            bench.record(replace(figure, goal=1 / LEAST_SPEEDUP))
            bench.record(
                replace(figure, against=INFLATING, against_value=inflating, goal=MOST_OF_INFLATING)
            )
        for question in ARITHMETIC:
            figure = comparison.measure(question)
            bench.record(replace(figure, name=question.name, table="Arithmetic"))


def measure_first_questions(bench: Bench, run: Path) -> None:
    build, table = Build(bench, run), "The first question that needs context"
    built = build.seconds()
    commands = {
        f"{name}: `{words}`": bench.tool("pfw-query", *shlex.split(words), *bench.place(run))
        for name, words in FIRST_QUESTIONS.items()
    }
    for name, command in commands.items():
        taken = seconds(command, prepare=build.repeat)
        bench.record(Figure(name, taken, BUILDING, built, table=table))

    for command in commands.values():
        execute(command)
    size, packed = folder_bytes(build.index), folder_bytes(run)
    name = "the size of the index after them all"
    bench.record(Figure(name, size, "the gzip", packed, MOST_OF_GZIP, "B", table=table))


def calls(depth: int, events: int) -> Iterator[str]:
    """Towers of this many calls, one after another, each written when it ends."""
    for tower in range(events // depth):
        middle = FIRST_TS + (2 * tower + 1) * (depth + 1)
        for outward in range(1, depth + 1):
            yield (
                f'{{"name":"call{outward % 3}","cat":"app","pid":7,"tid":7,'
                f'"ts":{middle - outward},"dur":{2 * outward},"ph":1}}\n'
            )


def towers(bench: Bench, depth: int, events: int) -> Path:
    def make(out: Path) -> None:
        lines = calls(depth, events)
        with gzip.open(out / "trace.pfw.gz", "wt", compresslevel=1) as file:
            while text := "".join(islice(lines, DEPTH)):
                file.write(text)

    return bench.dataset(f"towers-{depth}-{events}", make)


def measure_memory(bench: Bench) -> None:
    """With --no-refresh nothing is kept in the index, so each command computes its context."""
    table = "Memory while context is worked out, for 10 M events"
    for shape, depth in (("nested 100,000 deep", DEPTH), ("with no nesting", 1)):
        events = bench.scaled(EVENTS)
        places = [bench.indexed(towers(bench, depth, size)) for size in (events, events // 10)]
        query = bench.tool("pfw-query", "--no-refresh")
        totals = output([*query, "--agg", "sum:self,max:depth", *places[0]]).split()[2:]
        expect_same(shape, totals, [str(2 * events), str(depth - 1)])

        for name, words in STREAMS.items():
            whole, tenth = (peak_bytes([*query, *shlex.split(words), *place]) for place in places)
            against = "a tenth of the events"
            bench.record(Figure(f"{name}, {shape}", whole, against, tenth, SAME, "B", table=table))


def measure(bench: Bench) -> None:
    big = runs.big(bench)
    measure_questions(bench, big)
    measure_first_questions(bench, big)
    measure_memory(bench)
