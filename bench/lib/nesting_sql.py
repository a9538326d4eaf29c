"""Parents in DuckDB's SQL, by window functions and ASOF joins, for a run whose spans nest cleanly.

The SQL is told more than pfw is: that POSIX calls have no children, which of two spans is the outer
if their intervals are equal, and the rank of each process.
"""

import gzip
import re
from pathlib import Path

from bench.lib.harness import files_under

OUTER_FIRST = ("ai_root", "train", "epoch", "fetch.block", "fetch.iter", "compute", "item")
LEVEL = " ".join(f"when '{name}' then {level}" for level, name in enumerate(OUTER_FIRST))
IS_SPAN = "cat != 'POSIX' and dur > 0"

# An edge is a span's start or end. Each tells which span is the innermost from then on.
EDGES = f"""
spans as (select tid, name, ts, dur, case name {LEVEL} else 99 end as tie
    from events where {IS_SPAN}),
ordered as materialized (
    select tid, name, dur, moment, change, row_number() over turns as turn,
        sum(change) over turns as depth
    from (select *, ts as moment, 1 as change from spans
        union all select *, ts + dur, -1 from spans)
    window turns as (partition by tid order by moment, change, -dur * change, tie * change
        rows unbounded preceding)),
starts as (select tid, depth, turn, name from ordered where change = 1),
edges as materialized (
    select edge.*, around.name as parent,
        case when change = 1 then edge.name else around.name end as innermost
    from ordered edge asof left join starts around
        on edge.tid = around.tid and edge.depth - (change + 1) // 2 = around.depth
        and edge.turn > around.turn),
moments as (select tid, moment, arg_max_null(innermost, turn) as innermost from edges group by all)
"""


def leaves(condition: str) -> list[str]:
    """Tables of the events that are no spans, with their parents, in two ways."""
    chosen = f"select pid, tid, name, ts, dur, size from events where {condition}"
    merged = (
        f"select *, 1 as is_leaf from ({chosen}) union all by name "
        "select tid, moment as ts, 0 as is_leaf, coalesce(innermost::varchar, '') as innermost "
        "from moments"
    )
    carried = (
        "nullif(last_value(innermost ignore nulls) over "
        "(partition by tid order by ts, is_leaf rows unbounded preceding), '')"
    )
    return [
        f"select leaf.*, innermost as parent from ({chosen}) leaf asof left join moments "
        "on leaf.tid = moments.tid and leaf.ts >= moments.moment",
        f"select *, {carried} as parent from ({merged}) qualify is_leaf = 1",
    ]


def self_by_name() -> list[str]:
    return [
        f"""with {EDGES}, covered as (
            select parent::varchar as name, sum(dur) as taken from (
                select parent, dur from edges where change = 1
                union all select parent, dur from ({table})) group by 1)
        select name, total - coalesce(taken, 0) from
            (select name::varchar as name, sum(dur) as total from events group by 1)
            left join covered using (name) order by 2 desc, 1"""
        for table in leaves("cat = 'POSIX' and dur > 0")
    ]


def ranks(run: Path) -> str:
    """A table of each process's rank, which a worker has from its parent."""
    own: dict[str, str] = {}
    parents: dict[str, str] = {}
    for trace in files_under(run):
        with gzip.open(trace) as file:
            head = file.read(1 << 20).decode()
        own |= dict(re.findall(r'"pid":(\d+),.*"name":"rank","value":"(\d+)"', head))
        parents |= dict(re.findall(r'"name":"start",.*"pid":(\d+),.*"ppid":(\d+)', head))
    known = {pid: own[parent] for pid, parent in parents.items() if parent in own} | own
    return f"(values {', '.join(f'({pid}, {rank})' for pid, rank in known.items())}) r(pid, rank)"


def bytes_by_epoch_and_parent(run: Path) -> list[str]:
    return [
        f"""with {EDGES}, ranks as (select * from {ranks(run)}), epochs as (
            select rank, ts, dur, row_number() over (partition by rank order by ts) - 1 as epoch
            from events join ranks using (pid) where name = 'epoch')
        select epoch, parent::varchar, sum(size) from ({table}) leaf join ranks using (pid)
            asof join epochs on ranks.rank = epochs.rank and leaf.ts >= epochs.ts
        where leaf.ts < epochs.ts + epochs.dur group by all order by 3 desc, 1, 2"""
        for table in leaves("name = 'read'")
    ]
