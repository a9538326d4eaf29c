"""The questions, each in the words of every tool that is asked it.

$from and $to are the absolute bounds of a window, $window is the same for pfw, $slow is a duration
that about ten reads reach, and $origin and $image are what they say.
"""

from dataclasses import dataclass, replace
from string import Template

# What is compared of an event that is printed as a line.
LISTED = ("name", "cat", "pid", "tid", "ts", "dur")


@dataclass(frozen=True)
class Question:
    name: str
    pfw: str
    sql: str
    utils: str = ""

    def filled(self, values: dict[str, object]) -> "Question":
        pfw, sql, utils = (
            Template(text).substitute(values) for text in (self.pfw, self.sql, self.utils)
        )
        return replace(self, pfw=pfw, sql=sql, utils=utils)


LIST = f"select {', '.join(LISTED)} from events"
IN_WINDOW = "ts >= $from and ts < $to"
MOVES = "cat = 'POSIX' and name in ('read', 'write') and ret >= 0"


def percentile(rank: float) -> str:
    return f"quantile_disc(dur, {rank / 100})"


def by_path(aggregates: str, condition: str) -> str:
    grouped = f"select fhash, {aggregates} from events where {condition} group by fhash"
    return f"select path, totals.* exclude fhash from ({grouped}) totals join files using (fhash)"


def bucket(microseconds: int) -> str:
    return f"(ts - $origin) // {microseconds} * {microseconds}"


TEN = [
    Question(
        "window",
        "--name compute --ts $window",
        f"{LIST} where name = 'compute' and {IN_WINDOW}",
        """--query 'name == "compute"' --time-range $from,$to""",
    ),
    Question(
        "rare",
        "--name capture",
        f"{LIST} where name = 'capture'",
        """--query 'name == "capture"'""",
    ),
    Question(
        "slow",
        "--name read --dur $slow..",
        f"{LIST} where name = 'read' and dur >= $slow",
        """--query 'name == "read" and dur >= $slow'""",
    ),
    Question(
        "count",
        "--name read --ts $window --count",
        f"select count(*) from events where name = 'read' and {IN_WINDOW}",
        """--query 'name == "read"' --time-range $from,$to --agg count""",
    ),
    Question(
        "by name",
        "--group-by name",
        "select name, count(*), sum(dur) from events group by 1 order by 3 desc, 1",
        "--group-by name --agg count,sum:dur",
    ),
    Question(
        "p99",
        "--group-by name --agg p99:dur",
        f"select name, {percentile(99)} from events group by 1 order by 2 desc, 1",
        "--group-by name --agg p99:dur",
    ),
    Question(
        "by file",
        "--name read --group-by file --agg count,sum:size",
        by_path("count(*), sum(ret)", "name = 'read'") + " order by 2 desc, 1",
        """--query 'name == "read"' --group-by file_path --agg count,sum:ret""",
    ),
    Question(
        "top ten",
        "--cat POSIX --sort -dur --limit 10",
        f"{LIST} where cat = 'POSIX' order by dur desc, rowid limit 10",
        """--query 'cat == "POSIX" | sort -dur | take 10'""",
    ),
    Question(
        "argument",
        "--where 'args.image_idx == $image'",
        f"{LIST} where image_idx = $image",
        "--query 'args.image_idx == $image'",
    ),
    Question(
        "over time",
        "--name read --bucket 1s --agg count,sum:size",
        f"select {bucket(10**6)}, count(*), sum(ret) from events where name = 'read' "
        "group by 1 order by 1",
        """--query 'name == "read"' --time-bucket 1s --agg count,sum:ret""",
    ),
]

# The union of intervals: each adds what lies past the furthest end before it.
BUSY = """select pid, sum(greatest(0, ts + dur - greatest(ts, reached))) from (
    select pid, ts, dur, max(ts + dur) over (partition by pid order by ts
        rows between unbounded preceding and 1 preceding) reached
    from events where cat = 'POSIX') group by 1 order by 2 desc, 1"""

# Written before any tuning, to show how the engine does on what it was not tuned for.
TWENTY = [
    Question(
        "nothing to prune",
        "--dur 2us..9us --count",
        "select count(*) from events where dur >= 2 and dur < 9",
    ),
    Question(
        "negation",
        "--where 'not (name == read or dur < 3us)' --group-by cat",
        "select cat, count(*), sum(dur) from events where not (name = 'read' or dur < 3) "
        "group by 1 order by 3 desc, 1",
    ),
    Question(
        "regex on paths",
        """--where 'file ~ "img_0*1[0-9]7[.]npz"' --group-by name""",
        "select name, count(*), sum(dur) from events where fhash in (select fhash from files "
        "where regexp_matches(path, 'img_0*1[0-9]7[.]npz')) group by 1 order by 3 desc, 1",
    ),
    Question(
        "one file's calls",
        "--file '*/img_000777.npz'",
        f"{LIST} where fhash = (select fhash from files where path like '%/img_000777.npz') "
        "order by rowid",
    ),
    Question(
        "group by an argument",
        "--name item --group-by args.image_idx --agg count,max:dur",
        "select image_idx, count(*), max(dur) from events where name = 'item' "
        "group by 1 order by 2 desc, 1",
    ),
    Question(
        "range of an argument",
        "--where 'name == item and args.image_idx < 500' --count",
        "select count(*) from events where name = 'item' and image_idx < 500",
    ),
    Question(
        "failed calls",
        "--where 'args.ret < 0' --count",
        "select count(*) from events where ret < 0",
    ),
    Question(
        "millions of groups",
        "--name read --group-by ts --agg count",
        "select ts, count(*) from events where name = 'read' group by 1 order by 2 desc, 1",
    ),
    Question(
        "distinct files",
        "--cat POSIX --group-by pid --agg distinct:file",
        "select pid, count(distinct fhash) from events where cat = 'POSIX' "
        "group by 1 order by 2 desc, 1",
    ),
    Question("distinct durations", "--agg distinct:dur", "select count(distinct dur) from events"),
    Question("busy", "--cat POSIX --group-by pid --agg busy", BUSY),
    Question(
        "full sort",
        "--sort ts --fields ts,dur,name",
        "select ts, dur, name from events order by ts, rowid",
    ),
    Question(
        "fine buckets",
        "--bucket 1ms --agg count,max:dur",
        f"select {bucket(1000)}, count(*), max(dur) from events group by 1 order by 1",
    ),
    Question(
        "buckets by name",
        "--bucket 100ms --group-by name --agg count --sort start,name",
        f"select {bucket(10**5)}, name, count(*) from events group by 1, 2 order by 1, 2",
    ),
    Question(
        "percentiles of everything",
        "--agg p50:dur,p99.9:dur",
        "select q[1], q[2] from (select quantile_disc(dur, [0.5, 0.999]) q from events)",
    ),
    Question(
        "median by file",
        "--name read --group-by file --agg p50:dur",
        by_path(percentile(50), "name = 'read'") + " order by 2 desc, 1",
    ),
    Question(
        "by thread",
        "--group-by pid,tid --agg count,min:ts,max:end",
        "select pid, tid, count(*), min(ts), max(ts + dur) from events "
        "group by 1, 2 order by 3 desc, 1, 2",
    ),
    Question(
        "transfer sizes",
        "--size 1.. --group-by size --agg count,sum:dur",
        f"select ret, count(*), sum(dur) from events where {MOVES} and ret >= 1 "
        "group by 1 order by 2 desc, 1",
    ),
    Question(
        "running in a window",
        "--during $window --group-by cat",
        "select cat, count(*), sum(dur) from events where ts < $to and "
        "(ts >= $from or ts + dur > $from) group by 1 order by 3 desc, 1",
    ),
    Question(
        "a table of all reads",
        "--name read --fields ts,dur,size",
        "select ts, dur, ret from events where name = 'read'",
    ),
]
