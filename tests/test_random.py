"""The central test: on random runs, the indexed answer, --no-index and the reference agree.

PFW_SEEDS=0-5000 tries more seeds than usual. A failure prints the command that repeats it.
"""

import os
import random
import shlex
from fractions import Fraction

import pytest

from reference import answers
from reference.reader import Run
from support import tools
from support.random_questions import ARGUMENTS, NUMBERS, TEXTS, Selections
from support.random_runs import write_random_run
from support.random_trial import Asker

USUAL_SEEDS = {"": "0-39", "address": "60-71", "thread": "80-85"}[tools.SANITIZER]
FIRST_SEED, LAST_SEED = map(int, os.environ.get("PFW_SEEDS", USUAL_SEEDS).split("-"))
QUESTIONS_A_RUN = 30

FIELDS = [*TEXTS, *NUMBERS, "process", "calls", *ARGUMENTS]
KEYS = [*TEXTS, "name", "cat", "process", "pid", "tid", "rank", "ts", "kind", "calls", *ARGUMENTS]
FUNCTIONS = ["sum", "min", "max", "mean", "stddev", "p50", "p99.9", "p1", "p100"]
AGGREGATES = [
    *["count"] * 8,
    *["busy"] * 3,
    *(f"{function}:{field}" for function in FUNCTIONS for field in ("dur", "size")),
    *(f"{function}:args.image_idx" for function in ("sum", "max", "mean", "p50")),
    *(f"distinct:{field}" for field in ("file", "name", "tid", "rank", "args.step")),
    *("min:ts", "max:start", "max:end", "sum:ts"),
]
# What a cut keeps of each event.
KEPT = [field for field in FIELDS if field != "trace"]


def is_inexact(column):
    return column.replace(":", "_").startswith(("stddev", "mean_size", "mean_args"))


def is_close(column, got, wanted):
    if not is_inexact(column) or None in (got, wanted):
        return got == wanted
    return float(got) == pytest.approx(float(wanted), abs=0.0011, rel=1e-9)


class Trial(Asker):
    def __init__(self, seed, folder):
        self.folder, self.traces = folder, folder / "run"
        super().__init__(random.Random(seed), [self.traces])
        write_random_run(self.rng, self.traces)
        self.selections = Selections(self.rng, Run(self.traces), folder)
        chunk_size = self.rng.choice(["200B", "1KiB", "4KiB", "16KiB", "1MiB"])
        if self.rng.random() < 0.3:
            for _ in self.grow([*sorted(self.rng.random() for _ in range(3)), 1]):
                self.build(chunk_size)
        self.build(chunk_size)

    def order(self, columns):
        """Words that sort and limit, the columns to sort by, and the limit."""
        chosen = self.rng.sample(columns, min(len(columns), self.rng.choice([0, 0, 1, 1, 2])))
        sort = [self.rng.choice(["", "-"]) + column for column in chosen]
        limit = self.rng.choice([None, None, 1, 7, 100])
        return (
            [f"--sort={','.join(sort)}"] * bool(sort) + [f"--limit={limit}"] * bool(limit),
            sort,
            limit,
        )

    def check_count(self, words, events):
        assert int(self.ask("--count", *words)) == answers.count(events)

    def check_lines(self, words, events):
        order, sort, limit = self.order([*FIELDS, "dur", "dur", "ts"][self.rng.randrange(9) :: 3])
        wanted = answers.sorted_events(events, sort)[:limit]
        printed = self.ask(*words, *order)
        assert tools.json_lines(printed) == [event["record"] for event in wanted]
        for line, event in zip(printed.split("\n"), wanted):
            assert line == event["text"] or event["text"].endswith(",}}")

    def check_fields(self, words, events):
        fields = self.rng.sample(FIELDS, self.rng.randint(1, 6))
        order, sort, limit = self.order(self.rng.choice([fields, FIELDS, ["dur"]]))
        wanted = answers.listing(answers.sorted_events(events, sort)[:limit], fields)
        assert self.rows(f"--fields={','.join(fields)}", *words, *order) == wanted

    def check_groups(self, words, events):
        rng = self.rng
        keys = list(dict.fromkeys(rng.sample(KEYS, rng.choice([0, 1, 1, 1, 2, 3]))))
        aggregates = sorted(
            dict.fromkeys(rng.sample(AGGREGATES, rng.randint(1, 4))), key=is_inexact
        )
        # Rows come by their first aggregate, which must not be left to rounding.
        aggregates = ["count"] * is_inexact(aggregates[0]) + aggregates
        bucket = rng.choice([None, None, None, 10**9, 7_000_001])
        exact = [column for column in map(answers.column_of, aggregates) if not is_inexact(column)]
        order, sort, limit = self.order(keys + exact)

        shape = [f"--group-by={','.join(keys)}"] * bool(keys) + [f"--bucket={bucket}ns"] * bool(
            bucket
        )
        got = self.rows(f"--agg={','.join(aggregates)}", *shape, *words, *order)
        windows = self.selections.windows
        wanted = answers.grouped(events, keys, aggregates, sort, bucket, windows)[:limit]
        assert len(got) == len(wanted)
        for ours, theirs in zip(got, wanted):
            assert list(ours) == list(theirs)
            assert all(is_close(key, ours[key], theirs[key]) for key in ours), f"{ours} != {theirs}"

    def check_approximation(self, words, events):
        percentile = self.rng.choice(["p50:dur", "p99:dur"])
        got = self.rows("--approx", "--group-by=name", "--sort=name", f"--agg={percentile}", *words)
        wanted = answers.grouped(events, ["name"], [percentile], ["name"])
        column = answers.column_of(percentile)
        assert len(got) == len(wanted)
        for rough, exact in ((ours[column], theirs[column]) for ours, theirs in zip(got, wanted)):
            assert rough == exact or abs(Fraction(rough) - exact) <= exact / 100

    def check_cut(self, words, events):
        cut = (
            self.folder / f"cut-{self.rng.getrandbits(32)}" / self.rng.choice(["a.pfw", "a.pfw.gz"])
        )
        cut.parent.mkdir()
        arguments = [*words, "-o", cut, *self.rng.choice([[], ["--split-size=64KiB"]]), self.traces]
        print(shlex.join(tools.command("pfw-query", *arguments)))
        tools.query(*arguments)
        kind = [word for word in words if word == "--counters"]
        got = tools.rows(f"--fields={','.join(KEPT)}", *kind, cut.parent)
        assert got == answers.listing(events, KEPT)

    def check_any(self):
        checks = {
            self.check_count: 3,
            self.check_lines: 3,
            self.check_fields: 4,
            self.check_groups: 8,
            self.check_approximation: 1,
            self.check_cut: 1,
        }
        (check,) = self.rng.choices(list(checks), checks.values())
        check(*self.selections.draw())


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_index_scan_and_reference_agree(seed, tmp_path, capsys):
    trial = Trial(seed, tmp_path)
    for _ in range(QUESTIONS_A_RUN):
        capsys.readouterr()
        trial.check_any()
