"""Questions about an event's context, and with arithmetic."""

import gzip
import shlex
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bench.lib import nesting_sql, runs
from bench.lib.builds import Build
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
from bench.lib.peers import inflate_seconds
from bench.lib.question import Question, ask, duckdb
from bench.lib.questions import ARITHMETIC
from bench.lib.results import Figure

LEAST_SPEEDUP = 10
MOST_OF_INFLATING = 0.1
MOST_INDEX_SHARE = 1 / 3
DEPTH = 100_000
EVENTS = 10_000_000

# The first question of each kind adds its columns to the index. The last kind is never kept.
FIRST_QUESTIONS = (
    "--group-by name --agg sum:self",
    "--group-by stack",
    "--op read --group-by access",
    "--op read --agg distinct:context.image_idx",
)
STREAMS = ("--agg sum:self,max:depth", "--fields depth,parent,self,parent.dur --format tsv")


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
            figure = comparison.measure(question)
            figure = replace(figure, name=question.name, table="context", peers={}, flags="")
            bench.record(replace(figure, least_speedup=LEAST_SPEEDUP, or_most=0))
            bench.record(
                replace(
                    figure,
                    against="igzip -t",
                    against_value=inflating,
                    least_speedup=None,
                    most_ratio=MOST_OF_INFLATING,
                )
            )
        for question in ARITHMETIC:
            figure = comparison.measure(question)
            bench.record(replace(figure, name=question.name, table="arithmetic"))


def measure_first_questions(bench: Bench, run: Path) -> None:
    build, table = Build(bench, run), "the first question"
    built = build.seconds()
    commands = [
        bench.tool("pfw-query", *shlex.split(words), *bench.place(run)) for words in FIRST_QUESTIONS
    ]
    for words, command in zip(FIRST_QUESTIONS, commands):
        taken = seconds(command, prepare=build.repeat)
        bench.record(Figure(f"`{words}`", taken, "s", "build", built, table=table))
    for command in commands:
        execute(command)
    sizes = folder_bytes(build.index), folder_bytes(run)
    name = "the index after all of them"
    bench.record(
        Figure(name, sizes[0], "B", "gzip", sizes[1], most_ratio=MOST_INDEX_SHARE, table=table)
    )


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
    for name, depth in (("nested 100,000 deep", DEPTH), ("with no nesting", 1)):
        events = bench.scaled(EVENTS)
        places = [bench.indexed(towers(bench, depth, size)) for size in (events, events // 10)]
        command = bench.tool("pfw-query", "--no-refresh", *shlex.split(STREAMS[0]), *places[0])
        expect_same(name, output(command).split()[2:], [str(2 * events), str(depth - 1)])
        for words in STREAMS:
            whole, tenth = (
                peak_bytes(bench.tool("pfw-query", "--no-refresh", *shlex.split(words), *place))
                for place in places
            )
            label, against = f"{name}: `{words}`", "a tenth of it"
            bench.record(Figure(label, whole, "B", against, tenth, most_ratio=SAME, table="memory"))


def measure(bench: Bench) -> None:
    big = runs.big(bench)
    measure_questions(bench, big)
    measure_first_questions(bench, big)
    measure_memory(bench)
