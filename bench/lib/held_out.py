"""Questions on which nothing is tuned. Do not read, time or profile them to change the engine.

Whoever does must move them to questions.py and write new ones here.
"""

from bench.lib.question import (
    IN_WINDOW,
    LIST,
    among,
    ask,
    bucket,
    busy,
    by_text,
    clickhouse,
    duckdb,
    percentiles,
    real,
)

BY_COUNT = "group by 1 order by 2 desc, 1"

GENERAL = [
    ask(
        "slow calls by name",
        "--dur 50us.. --group-by name --agg count,max:dur",
        f"select name, count(*), max(dur) from events where dur >= 50 {BY_COUNT}",
    ),
    ask(
        "large slow reads",
        "--name read --size 16KiB.. --dur 20us.. --group-by pid",
        "select pid, count(*), sum(dur) from events where name = 'read' and size >= 16384 "
        "and dur >= 20 group by 1 order by 3 desc, 1",
    ),
    ask(
        "either of two tests",
        "--where '(name == close and dur > 3us) or args.offset >= 245760' --count",
        "select count(*) from events where (name = 'close' and dur > 3) or seek >= 245760",
    ),
    ask(
        "seeks by offset",
        "--name lseek64 --group-by args.offset --agg count,sum:dur",
        f"select seek, count(*), sum(dur) from events where name = 'lseek64' {BY_COUNT}",
    ),
    ask(
        "busiest files",
        "--name open64,read,close --group-by file --agg sum:dur,count --limit 20",
        *by_text("file", "sum(dur), count(*)", "name in ('open64', 'read', 'close')", "limit 20"),
    ),
    ask(
        "files in a window",
        "--name open64 --ts $window --group-by file --agg count",
        *by_text("file", "count(*)", f"name = 'open64' and {IN_WINDOW}"),
    ),
    ask(
        "a glob's bytes",
        "--name read --file '*/img_001*' --group-by pid --agg sum:size",
        "select pid, sum(size) from events where name = 'read' and "
        + among("file", "file like '%/img_001%'")
        + f" {BY_COUNT}",
    ),
    ask(
        "tail by process",
        "--name read --group-by pid --agg p90:dur,p99.9:dur",
        *percentiles("dur", [90, 99.9], "name = 'read'", key="pid"),
    ),
    ask(
        "quartiles in a window",
        "--cat data --ts $window --agg p25:dur,p75:dur",
        *percentiles("dur", [25, 75], f"cat = 'data' and {IN_WINDOW}"),
    ),
    ask(
        "buckets by process",
        "--cat POSIX --bucket 250ms --group-by pid --agg sum:dur --sort start,pid",
        f"select {bucket(250_000)}, pid, sum(dur) from events where cat = 'POSIX' "
        "group by 1, 2 order by 1, 2",
    ),
    ask(
        "two keys",
        "--name read --group-by size,dur --agg count",
        "select size, dur, count(*) from events where name = 'read' "
        "group by 1, 2 order by 3 desc, 1, 2",
    ),
    ask(
        "a thousand slowest",
        "--name item --sort -dur --limit 1000 --fields dur,ts,args.image_idx",
        "select dur, ts, image_idx from events where name = 'item' order by dur desc limit 1000",
    ),
    ask(
        "a sort by two keys",
        "--name preprocess --sort pid,-dur --fields pid,dur,ts",
        "select pid, dur, ts from events where name = 'preprocess' order by pid, dur desc",
    ),
    ask(
        "three images",
        "--where 'args.image_idx in (17, 4242, 9001)'",
        f"{LIST} where image_idx in (17, 4242, 9001)",
    ),
    ask(
        "images by process",
        "--name item --group-by pid --agg distinct:args.image_idx",
        f"select pid, count(distinct image_idx) from events where name = 'item' {BY_COUNT}",
        duckdb(
            "select pid, bit_count(bitstring_agg(image_idx)) from events "
            f"where name = 'item' {BY_COUNT}"
        ),
        clickhouse(
            f"select pid, groupBitmap(image_idx) from events where name = 'item' {BY_COUNT}"
        ),
    ),
    ask("busy loading", "--cat data --group-by name --agg busy", *busy("name", "cat = 'data'")),
]

TEXTS_AND_REALS = [
    ask(
        "two texts",
        "--name backward --group-by args.layer,args.dtype --agg count,max:dur",
        "select layer, dtype, count(*), max(dur) from events where name = 'backward' "
        "group by 1, 2 order by 3 desc, 1, 2",
    ),
    ask(
        "a text and a real",
        "--where 'args.op in (crop, blur) and args.scale >= 1.5' --count",
        f"select count(*) from events where op in ('crop', 'blur') and scale >= {real(1.5)}",
    ),
    ask(
        "a real over time",
        "--name compute --bucket 500ms --agg min:args.loss,max:args.loss",
        f"select {bucket(500_000)}, min(loss), max(loss) from events where name = 'compute' "
        "group by 1 order by 1",
    ),
    ask(
        "largest reals",
        "--name backward --sort -args.norm --limit 25 --fields args.norm,args.layer",
        "select norm, layer from events where name = 'backward' order by norm desc limit 25",
    ),
    ask(
        "group by a real",
        "--name preprocess --group-by args.scale --agg count,sum:dur",
        f"select scale, count(*), sum(dur) from events where name = 'preprocess' {BY_COUNT}",
    ),
    ask(
        "messages",
        "--where 'args.level == warning' --fields ts,args.message",
        "select ts, message from events where level = 'warning'",
    ),
]
