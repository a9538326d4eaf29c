"""The central test, for context, expressions and stages: on random jobs, the indexed answer,
--no-index and the reference agree.

PFW_SEEDS=0-5000 tries more seeds than usual. A failure prints the command that repeats it.
"""

import math
import os
import random
from contextlib import suppress
from decimal import Decimal
from itertools import cycle, pairwise, product
from pathlib import Path

import pytest

from reference import aggregates, answers, calls, expressions, nesting, stages
from reference.reader import Run
from support import tools
from support.random_expressions import NEW_FIELDS, OPERATIONS, NothingFits
from support.random_jobs import LAYOUTS, ORDERS, write_random_jobs
from support.random_questions import CONTEXT_FLAGS, Selections
from support.random_runs import write_random_run
from support.random_stages import FUNCTIONS, Question
from support.random_threads import STYLES
from support.random_trial import Asker

USUAL_SEEDS = {"": "0-29", "address": "60-61", "thread": "80-80"}[tools.SANITIZER]
FIRST_SEED, LAST_SEED = map(int, os.environ.get("PFW_SEEDS", USUAL_SEEDS).split("-"))
SEEDS = range(FIRST_SEED, LAST_SEED + 1)
QUESTIONS_A_RUN = 30

LISTS = ["where", "fields", "group-by", "agg", "having", "sort", "per"]
CLIPS = ["no clipping", "--bucket", "--during", "--bucket --during"]
# What the usual seeds must draw, in a question that gives rows.
FEATURES = {
    *(f"{field} in --{flag}" for field, flag in product(NEW_FIELDS, LISTS)),
    *(f"{word} in --{flag}" for word, flag in product(OPERATIONS, ["where", "fields"])),
    *(f"{word} in --agg" for word in [*FUNCTIONS, *aggregates.OVER_TIME]),
    *(f"{word} with {clip}" for word, clip in product(aggregates.OVER_TIME, CLIPS)),
    *(f"--{flag}" for flag in CONTEXT_FLAGS),
    *("--then", "--keys", "--count", "args.*", "lines", "named column", "rate"),
    *ORDERS,
    *LAYOUTS,
    *STYLES,
    *calls.OPERATIONS,
    *("sequential", "forward", "backward", "200B", "appends", "ranks", "no ranks", "GPU work"),
    *("killed process", "worker process", "process in several files", "processes in one file"),
    *("equal", "crossing", "one tick over", "no length", "deep", "aggregated"),
}


def shapes_in(events):
    found = {event[field] for event in events for field in ("op", "access", "kind")}
    for thread in nesting.threads_of(events):
        for first, then in pairwise(nesting.in_order(thread)):
            overrun, is_child = nesting.end_of(then) - nesting.end_of(first), then["outer"] is first
            shapes = {
                "equal": is_child and then["ts"] == first["ts"] and not overrun,
                "crossing": not is_child and overrun > 0 and then["ts"] < nesting.end_of(first),
                "one tick over": is_child and overrun > 0,
                "no length": is_child and then["dur"] == 0,
                "deep": then["depth"] > 64,
            }
            found |= {shape for shape, is_there in shapes.items() if is_there}
    return found


def is_same(column, got, wanted):
    """A real is printed so that it reads back as the same double."""
    if got is None or wanted is None or isinstance(got, str) or isinstance(wanted, str):
        return got == wanted
    if column.is_rough:
        last_digit = 0.0011 if column.kind == expressions.TIME else 1e-12
        return math.isclose(got, wanted, rel_tol=1e-9, abs_tol=last_digit)
    return float(got) == wanted if isinstance(wanted, float) else Decimal(got) == wanted


class Trial(Asker):
    def __init__(self, seed, folder):
        self.folder, self.seen = folder, set()
        super().__init__(random.Random(seed), [folder / "run"])
        if seed % 8 == 7:
            write_random_run(self.rng, folder / "run")
        else:
            self.paths = write_random_jobs(self.rng, folder / "run", self.seen)
        self.appends = seed % 8 != 7 and self.rng.random() < 0.3
        self.chunk_size = self.rng.choice(["200B", "200B", "1KiB", "4KiB", "1MiB"])
        self.focuses = cycle(self.rng.sample(NEW_FIELDS, len(NEW_FIELDS)))
        self.seen |= {self.chunk_size, "appends" if self.appends else "whole"}

    def check(self, words, rows, columns):
        got, wanted = self.rows(*words), stages.listing(rows, columns)
        for number, (ours, theirs) in enumerate(zip(got, wanted)):
            assert list(ours) == list(theirs)
            for column, *values in zip(columns, ours.values(), theirs.values()):
                assert is_same(column, *values), (
                    f"{column.text} of row {number}: {ours} != {theirs}"
                )
        assert len(got) == len(wanted)

    def check_every_event(self):
        columns = [expressions.field(name) for name in ["name", "tid", "start", "dur", *NEW_FIELDS]]
        words = [f"--fields={','.join(column.text for column in columns)}"]
        self.check(words, self.run.events, columns)
        self.seen |= shapes_in(self.run.events)

    def draw_question(self, events):
        """Few have no rows, since those show little."""
        focus = next(self.focuses)
        while True:
            question = Question(self.rng, events, self.selections.windows, self.run, focus)
            with suppress(expressions.Refused, NothingFits):
                question.draw()
                if question.rows or self.rng.random() < 0.15:
                    return question

    def check_stages(self, words, events):
        question = self.draw_question(events)
        memory = ["--memory=256KiB"] * (self.rng.random() < 0.1)
        self.check([*words, *question.words, *memory], question.rows, question.columns)
        return question.features() if question.rows else set()

    def check_keys(self, words, events):
        assert self.rows("--keys", *words) == stages.argument_keys(events)
        return {"--keys"}

    def check_arguments(self, words, events):
        keys = [f"args.{row['key']}" for row in stages.argument_keys(events)]
        assert self.rows("--fields=name,args.*", *words) == answers.listing(events, ["name", *keys])
        return {"args.*"}

    def check_count(self, words, events):
        assert int(self.ask("--count", *words)) == answers.count(events)
        return {"--count"}

    def check_lines(self, words, events):
        assert tools.json_lines(self.ask(*words)) == [event["record"] for event in events]
        return {"lines"}

    def check_any(self):
        checks = {self.check_stages: 36, self.check_keys: 1, self.check_arguments: 1}
        checks |= {self.check_count: 1, self.check_lines: 1}
        (check,) = self.rng.choices(list(checks), checks.values())
        words, events = self.selections.draw()
        if not events:
            words, events = self.selections.draw()
        if "--counters" not in words and (features := check(words, events)) and events:
            self.seen |= features | {f"--{flag}" for flag in self.selections.drawn}

    def questions(self):
        """Context is kept in the index, so some questions come between appends."""
        shares = [self.rng.uniform(0.4, 0.7), self.rng.uniform(0.7, 1), 1] if self.appends else [1]
        for _ in self.grow(shares):
            self.run = Run(*self.paths)
            self.selections = Selections(self.rng, self.run, self.folder, has_context=True)
            self.build(self.chunk_size)
            if self.run.events:
                yield self.check_every_event
                yield from [self.check_any] * (QUESTIONS_A_RUN // len(shares))


@pytest.fixture(scope="module")
def features_by_seed():
    return {}


def try_seed(seed, folder, capsys):
    """Paths are relative, or the field run would make the questions depend on the folder."""
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        trial = Trial(seed, Path())
        for check in trial.questions():
            capsys.readouterr()
            print("cd", folder)
            check()
    return trial.seen


@pytest.mark.threads
@pytest.mark.parametrize("seed", SEEDS)
def test_index_scan_and_reference_agree(seed, tmp_path, capsys, features_by_seed):
    features_by_seed[seed] = try_seed(seed, tmp_path, capsys)


@pytest.mark.unsanitized
def test_every_feature_was_drawn_and_gave_rows(tmp_path, capsys, features_by_seed):
    for seed in set(SEEDS) - features_by_seed.keys():
        features_by_seed[seed] = try_seed(seed, tmp_path / str(seed), capsys)
    assert sorted(FEATURES.difference(*features_by_seed.values())) == []
