"""A question in the words of every tool that is asked it, and helpers that write its SQL.

$from and $to are the absolute bounds of a window, $window is the same for pfw, $slow is a duration
that about ten reads reach, and $origin, $image and $sample are what they say. tables.py describes
the tables that the SQL reads.
"""

import shlex
from dataclasses import dataclass, replace
from string import Template

DUCKDB, CLICKHOUSE = "DuckDB", "ClickHouse"

# What every tool prints of an event, where a question names no fields.
LISTED = ("name", "cat", "pid", "tid", "ts", "dur")
LIST = f"select {', '.join(LISTED)} from events"
IN_WINDOW = "ts >= $from and ts < $to"

# What totals for each name, category and thread can answer; see Question.needs_rows.
TOTALS_FLAGS = {"--name", "--cat", "--pid", "--tid", "--group-by", "--agg", "--count"}
TOTALS_KEYS = {"name", "cat", "pid", "tid"}
TOTALS_AGGREGATES = {"count", "sum", "min", "max", "mean"}


@dataclass(frozen=True)
class Form:
    """One way to write a question in SQL."""

    sql: str
    peers: tuple[str, ...] = (DUCKDB, CLICKHOUSE)


@dataclass(frozen=True)
class Question:
    name: str
    pfw: str
    forms: tuple[Form, ...]
    utils: str = ""

    def filled(self, values: dict[str, object]) -> "Question":
        def fill(text: str) -> str:
            return Template(text).substitute(values)

        forms = tuple(replace(form, sql=fill(form.sql)) for form in self.forms)
        return Question(self.name, fill(self.pfw), forms, fill(self.utils))

    def flags(self) -> dict[str, list[str]]:
        """Each flag of pfw-query, with its value split at commas."""
        words = shlex.split(self.pfw)
        pairs = zip(words, [*words[1:], ""])
        return {flag: value.split(",") for flag, value in pairs if flag.startswith("--")}

    def lists_events(self) -> bool:
        return not self.flags().keys() & {"--count", "--agg", "--group-by", "--bucket"}

    def words(self) -> list[str]:
        """The arguments with which pfw-query prints the columns that the SQL selects."""
        needs_fields = self.lists_events() and "--fields" not in self.flags()
        return shlex.split(self.pfw) + (["--fields", ",".join(LISTED)] if needs_fields else [])

    def sort_columns(self) -> list[int]:
        """The positions of the columns by which listed events are sorted."""
        fields = self.flags().get("--fields", list(LISTED))
        return [fields.index(key.lstrip("-")) for key in self.flags().get("--sort", [])]

    def needs_rows(self) -> bool:
        """False if the whole run's counts, sums, minima and maxima for each name, category and
        thread would answer it. Only the question's words decide, never an index or a time."""
        flags = self.flags()
        aggregates = {word.partition(":")[0] for word in flags.get("--agg", [])}
        return (
            self.lists_events()
            or not flags.keys() <= TOTALS_FLAGS
            or not set(flags.get("--group-by", [])) <= TOTALS_KEYS
            or not aggregates <= TOTALS_AGGREGATES
        )


def ask(name: str, pfw: str, *forms: str | Form, utils: str = "") -> Question:
    """A plain text is SQL for both peers."""
    return Question(name, pfw, tuple(Form(f) if isinstance(f, str) else f for f in forms), utils)


def duckdb(sql: str) -> Form:
    return Form(sql, (DUCKDB,))


def clickhouse(sql: str) -> Form:
    return Form(sql, (CLICKHOUSE,))


def bucket(microseconds: int) -> str:
    return f"intDiv(ts - $origin, {microseconds}) * {microseconds}"


def real(number: float) -> str:
    """A constant of the type of the real columns, so that no column is converted."""
    return f"'{number}'::decimal(9, 6)"


def among(column: str, condition: str) -> str:
    """A test on a column that has a dictionary, made once for each distinct value."""
    return f"{column}_id in (select {column}_id from {column}s where {condition})"


def by_text(column: str, aggregates: str, condition: str, tail: str = "") -> list[Form]:
    """Groups by a column that has a dictionary, by text or by id. The largest come first."""
    rest = f"{aggregates} from events where {condition} group by"
    key, order = f"{column}_id", "order by 2 desc,"
    totals = f"(select {key}, {rest} 1) totals join {column}s using ({key})"
    return [
        Form(f"select {column}, {rest} 1 {order} 1 {tail}"),
        duckdb(f"select {column}, totals.* exclude {key} from {totals} {order} {key} {tail}"),
        clickhouse(
            f"select joinGet('{column}s', '{column}', {key}), {rest} {key} {order} {key} {tail}"
        ),
    ]


def percentiles(column: str, ranks: list[float], condition: str, key: str = "") -> list[Form]:
    """Exact percentiles by nearest rank, from the values or from the count of each value."""
    head, partition = (f"{key}, ", f"partition by {key}") if key else ("", "")
    tail = f"group by {key} order by 2 desc, 1" if key else ""
    levels = [round(rank / 100, 6) for rank in ranks]
    # quantilesExact takes the next value where level * count is whole.
    lower = ", ".join(f"{level - 1e-12:.12f}" for level in levels)

    def direct(aggregate: str) -> str:
        picks = ", ".join(f"({aggregate})[{n + 1}]" for n in range(len(ranks)))
        return f"select {head}{picks} from events where {condition} {tail}"

    counts = f"select {head}{column}, count(*) n from events where {condition} group by all"
    running = (
        f"select {head}{column}, sum(n) over ({partition} order by {column}) seen, "
        f"sum(n) over ({partition}) total from ({counts})"
    )
    reached = ", ".join(
        f"min({column}) filter (where seen * 1000 >= total * {round(rank * 10)})" for rank in ranks
    )
    return [
        duckdb(direct(f"quantile_disc({column}, {levels})")),
        clickhouse(direct(f"quantilesExact({lower})({column})")),
        Form(f"select {head}{reached} from ({running}) {tail}"),
    ]


def busy(key: str, condition: str) -> list[Form]:
    """The union of intervals. In DuckDB each adds what lies past the furthest end before it."""
    before = f"partition by {key} order by ts rows between unbounded preceding and 1 preceding"
    ends = f"select {key}, ts, dur, max(ts + dur) over ({before}) reached from events"
    tail = "group by 1 order by 2 desc, 1"
    return [
        duckdb(
            f"select {key}, sum(greatest(0, ts + dur - greatest(ts, reached))) "
            f"from ({ends} where {condition}) {tail}"
        ),
        clickhouse(
            f"select {key}, intervalLengthSum(ts, ts + dur) from events where {condition} {tail}"
        ),
    ]
