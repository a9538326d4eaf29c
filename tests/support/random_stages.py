"""Seeded random answering flags, as words for pfw-query and as stages of the reference."""

import re
from collections import defaultdict
from dataclasses import replace

from reference import aggregates, intervals
from reference import expressions as ex
from reference.stages import Stage
from support.random_expressions import FIELDS, Expressions, NothingFits

FUNCTIONS = ["sum", "sum", "min", "max", "mean", "stddev", "distinct", "p50", "p90"]
MOST_BUCKETS = 12
OF_SINGLE_CALLS = "end dur size file dir ext self depth parent stack operator offset access".split()


def as_column(expression):
    """What a later stage sees of it."""
    return ex.Expression(expression.text, expression.form, expression.kind, expression.value)


def labels_in(expression):
    inner = (part.aggregated for part in expression.parts if part.aggregated)
    return {part.label for part in expression.parts}.union(*map(labels_in, inner))


class Question:
    """Draws one stage after another, and runs each, since the next takes values from its rows."""

    def __init__(self, rng, events, windows, run, focus):
        self.rng, self.rows, self.windows, self.run = rng, events, windows, run
        self.words, self.stages, self.names = [], [], 0
        self.inputs, self.columns = [ex.field(name) for name in FIELDS], []
        self.focus, self.is_of_events = ex.field(focus), True
        self.is_bucketed = False
        self.continues, self.keeps_ties, self.was_sorted = False, True, False
        # What the last stage gives without its sort, which is skipped if groups follow.
        self.unsorted_rows = None
        # Each flag's expressions, with the rows that they were computed on.
        self.uses = defaultdict(list)

    def input(self):
        is_focus = self.is_of_events and self.rng.random() < 0.4
        return self.focus if is_focus else self.rng.choice(self.inputs)

    def of_inputs(self):
        return Expressions(self.rng, self.input, self.rows)

    def items(self, flag, expressions, taken=()):
        """Adds a list to the words, with names for some. Returns its columns."""
        items, columns = [], []
        for expression in expressions:
            is_plain = expression.text.replace("_", "").isalpha()
            name = re.sub(r"^(\w+):([\w.]+)$", r"\1_\2", expression.text)
            is_taken = name in [column.text for column in (*taken, *columns)]
            if is_taken or self.rng.random() < (0.1 if is_plain else 0.7) or self.continues:
                self.names += 1
                items.append(f"c{self.names}={expression.text}")
                columns.append(expression.called(f"c{self.names}"))
            else:
                items.append(expression.text)
                columns.append(replace(expression, text=name))
        self.words.append(f"--{flag}={self.rng.choice([',', ', ']).join(items)}")
        return columns

    def test(self, flag, drawer):
        test = drawer.test(self.rng.choice([0, 1, 2, 2]))
        self.words.append(f"--{flag}={test.text}")
        self.uses[flag].append((test, drawer.rows))
        return test

    def passing(self, test, rows):
        """Only the scan can test what differs among the calls of an aggregated row."""
        computed = [column for column in self.columns if column.operands]
        is_computed = test and any(part is column for part in test.parts for column in computed)
        if is_computed and any(name in OF_SINGLE_CALLS or "." in name for name in test.fields):
            rows = [row for row in rows if row["kind"] != "aggregated"]
        return Stage(where=test).run(rows)

    def aggregate(self):
        rng, chance = self.rng, self.rng.random()
        if chance < 0.12:
            return aggregates.count()
        is_clipped = self.is_bucketed or self.windows != intervals.ALWAYS
        if chance < 0.25 + 0.3 * is_clipped and self.is_of_events:
            return aggregates.over_time(rng.choice(list(aggregates.OVER_TIME)))
        function, inputs = rng.choice(FUNCTIONS), self.of_inputs()
        operand = inputs.exact(inputs.value, rng.choice([1, 1, 2]))
        if operand.form == "text":
            function = rng.choice(["min", "max", "distinct"])
        made = aggregates.aggregate(function, operand)
        is_field = operand.text.replace(".", "_").isidentifier()
        return (
            made.called(f"{function}:{operand.text}") if is_field and rng.random() < 0.3 else made
        )

    def group(self, stage):
        """Returns what draws the expressions of the groups."""
        if self.unsorted_rows is not None:
            self.rows = self.passing(stage.where, self.unsorted_rows)
        elif self.was_sorted:
            self.rows = [row for row in self.rows if row["kind"] != "aggregated"]
        rng, inputs = self.rng, self.of_inputs()
        if keys := [inputs.exact(inputs.value, 1) for _ in range(rng.choice([0, 1, 1, 1, 2]))]:
            is_bucketed = self.is_of_events and rng.random() < 0.3
            stage.keys = self.items("group-by", keys, [ex.field("start")] * is_bucketed)
            self.uses["group-by"] += [(key, self.rows) for key in keys]
        else:
            is_bucketed = self.is_of_events and rng.random() < 0.6
        self.is_bucketed = is_bucketed
        if is_bucketed:
            lengths = (end - begin for begin, end in map(intervals.interval_of, self.run.events))
            stage.bucket = max(lengths) // rng.randint(2, MOST_BUCKETS) + 1
            stage.bucket += rng.choice([0, -stage.bucket % 1000])
            self.words.append(f"--bucket={stage.bucket}ns")

        # Groups come by their first aggregate, which must not be left to rounding.
        drawer = Expressions(rng, self.aggregate, [])
        first = drawer.exact(self.aggregate)
        others = [drawer.value(1) for _ in range(rng.randrange(4))]
        stage.aggregates = self.items("agg", [first, *others], stage.group_keys())
        named = [column for column in stage.columns() if column.text.isidentifier()]
        return Expressions(
            rng,
            lambda: rng.choice(named) if named and rng.random() < 0.4 else self.aggregate(),
            stage.grouped(self.rows),
        )

    def order(self, stage, drawer, shown):
        rng = self.rng
        named = [column for column in shown if column.text.isidentifier() and not column.is_rough]

        def key():
            return (
                rng.choice(named) if named and rng.random() < 0.3 else drawer.exact(drawer.value, 1)
            )

        keys = [key() for _ in range(rng.choice([0, 1, 1, 2]))]
        if keys and not self.keeps_ties and not stage.aggregates:
            keys += self.inputs
        if self.was_sorted and not stage.aggregates:
            # The first sort has put aggregated rows at their means.
            keys = [replace(as_column(key), binding=key.binding) for key in keys]
        stage.order = [(key, rng.random() < 0.5) for key in keys]
        if keys:
            items = (
                "+-"[descends] + key.within(ex.WORD if key.text[0] == "-" else 0)
                for key, descends in stage.order
            )
            self.words.append(f"--sort={','.join(items)}")
        if rng.random() < 0.4:
            stage.limit = rng.choice([1, 2, 30])
            self.words.append(f"--limit={stage.limit}")
        if stage.limit and rng.random() < 0.7:
            stage.per = [key() for _ in range(rng.choice([1, 1, 2]))]
            self.words.append(f"--per={','.join(key.text for key in stage.per)}")
        self.uses["sort"] += [(key, drawer.rows) for key in keys]
        self.uses["per"] += [(key, drawer.rows) for key in stage.per]

    def add_stage(self):
        rng, stage = self.rng, Stage(windows=self.windows)
        if rng.random() < 0.5:
            stage.where = self.test("where", self.of_inputs())
            self.rows = self.passing(stage.where, self.rows)
        drawer = self.of_inputs()
        if rng.random() < 0.55 or self.was_sorted and self.is_of_events:
            drawer = self.group(stage)
            self.uses["agg"] += [(column, drawer.rows) for column in stage.aggregates]
            if rng.random() < 0.55:
                stage.having = self.test("having", drawer)
        if rng.random() < (0.15 if stage.aggregates else 0.7 if self.continues else 1):
            stage.fields = self.items("fields", [drawer.value() for _ in range(rng.randint(1, 5))])
        self.order(stage, drawer, stage.columns())
        if self.continues and stage.order and not stage.limit and not stage.aggregates:
            self.unsorted_rows = replace(stage, order=[]).run(self.rows)
        self.rows, self.columns = stage.run(self.rows), stage.columns()
        self.uses["fields"] += [(column, self.rows) for column in stage.fields]
        self.stages.append(stage)

    def then(self):
        """Ties keep their order only among events, in their first sort."""
        last = self.stages[-1]
        self.words.append("--then")
        self.continues, self.was_sorted = False, bool(last.order)
        self.keeps_ties = not last.order and not last.aggregates
        if self.columns:
            self.is_of_events = False
            self.inputs = [column for column in self.columns if not column.is_rough]
        if last.aggregates:
            self.inputs = [as_column(column) for column in self.inputs]
        if not self.inputs:
            raise NothingFits

    def draw(self):
        self.continues = self.rng.random() < 0.3
        self.add_stage()
        if self.continues:
            self.then()
            self.add_stage()

    def features(self):
        """Each flag with each field and function in it, where that gave a value to some row."""
        found = set()
        for flag, uses in self.uses.items():
            gave = bool if flag in ("where", "having") else lambda value: value is not None
            for used, rows in uses:
                if any(gave(used.value(row)) for row in rows):
                    found |= {f"{label} in --{flag}" for label in labels_in(used)}
        for stage in self.stages:
            clips = ["--bucket"] * bool(stage.bucket) + ["--during"] * (
                stage.windows != intervals.ALWAYS
            )
            found |= {
                f"{one.label} with {' '.join(clips) or 'no clipping'}" for one in stage.needed()
            }
        kinds = {"rate" for column in self.columns if column.kind == ex.RATE and column.operands}
        return (
            found
            | kinds
            | ({"named column"} if self.names else set())
            | {word.partition("=")[0] for word in self.words}
        )
