"""The questions on which the engine is tuned."""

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

TEN = [
    ask(
        "one name in a window",
        "--name compute --ts $window",
        f"{LIST} where name = 'compute' and {IN_WINDOW}",
        utils="""--query 'name == "compute"' --time-range $from,$to""",
    ),
    ask(
        "a rare name",
        "--name capture",
        f"{LIST} where name = 'capture'",
        utils="""--query 'name == "capture"'""",
    ),
    ask(
        "the slow reads",
        "--name read --dur $slow..",
        f"{LIST} where name = 'read' and dur >= $slow",
        utils="""--query 'name == "read" and dur >= $slow'""",
    ),
    ask(
        "a count in a window",
        "--name read --ts $window --count",
        f"select count(*) from events where name = 'read' and {IN_WINDOW}",
        utils="""--query 'name == "read"' --time-range $from,$to --agg count""",
    ),
    ask(
        "totals by name",
        "--group-by name",
        "select name, count(*), sum(dur) from events group by 1 order by 3 desc, 1",
        utils="--group-by name --agg count,sum:dur",
    ),
    ask(
        "p99 by name",
        "--group-by name --agg p99:dur",
        *percentiles("dur", [99], "true", key="name"),
        utils="--group-by name --agg p99:dur",
    ),
    ask(
        "bytes by file",
        "--name read --group-by file --agg count,sum:size",
        *by_text("file", "count(*), sum(size)", "name = 'read'"),
        utils="""--query 'name == "read"' --group-by file_path --agg count,sum:ret""",
    ),
    ask(
        "the ten longest calls",
        "--cat POSIX --sort -dur --limit 10",
        f"{LIST} where cat = 'POSIX' order by dur desc limit 10",
        utils="""--query 'cat == "POSIX" | sort -dur | take 10'""",
    ),
    ask(
        "one value of an argument",
        "--where 'args.image_idx == $image'",
        f"{LIST} where image_idx = $image",
        utils="--query 'args.image_idx == $image'",
    ),
    ask(
        "bytes each second",
        "--name read --bucket 1s --agg count,sum:size",
        f"select {bucket(10**6)}, count(*), sum(size) from events where name = 'read' "
        "group by 1 order by 1",
        utils="""--query 'name == "read"' --time-bucket 1s --agg count,sum:ret""",
    ),
]

POSIX_FILES = "from events where cat = 'POSIX' and file_id > 0 group by 1 order by 2 desc, 1"

TWENTY = [
    ask(
        "a count by duration",
        "--dur 2us..9us --count",
        "select count(*) from events where dur >= 2 and dur < 9",
    ),
    ask(
        "a negated test",
        "--where 'not (name == read or dur < 3us)' --group-by cat",
        "select cat, count(*), sum(dur) from events where not (name = 'read' or dur < 3) "
        "group by 1 order by 3 desc, 1",
    ),
    ask(
        "regex on paths",
        """--where 'file ~ "img_0*1[0-9]7[.]npz"' --group-by name""",
        "select name, count(*), sum(dur) from events where "
        + among("file", "regexp_matches(file, 'img_0*1[0-9]7[.]npz')")
        + " group by 1 order by 3 desc, 1",
    ),
    ask(
        "one file's calls",
        "--file '*/img_000777.npz'",
        f"{LIST} where " + among("file", "file like '%/img_000777.npz'"),
        f"{LIST} where file_id = (select file_id from files where file like '%/img_000777.npz')",
    ),
    ask(
        "group by an argument",
        "--name item --group-by args.image_idx --agg count,max:dur",
        "select image_idx, count(*), max(dur) from events where name = 'item' "
        "group by 1 order by 2 desc, 1",
    ),
    ask(
        "range of an argument",
        "--where 'name == item and args.image_idx < 500' --count",
        "select count(*) from events where name = 'item' and image_idx < 500",
    ),
    ask(
        "failed calls",
        "--where 'args.ret < 0' --count",
        "select count(*) from events where ret < 0",
    ),
    ask(
        "millions of groups",
        "--name read --group-by ts --agg count",
        "select ts, count(*) from events where name = 'read' group by 1 order by 2 desc, 1",
        clickhouse(
            "select ts, count(*) from events where name = 'read' group by name, ts "
            "order by 2 desc, 1 settings optimize_aggregation_in_order = 1"
        ),
    ),
    ask(
        "distinct files",
        "--cat POSIX --group-by pid --agg distinct:file",
        f"select pid, count(distinct file_id) {POSIX_FILES}",
        duckdb(f"select pid, bit_count(bitstring_agg(file_id)) {POSIX_FILES}"),
        clickhouse(f"select pid, groupBitmap(file_id) {POSIX_FILES}"),
    ),
    ask(
        "distinct durations",
        "--agg distinct:dur",
        "select count(distinct dur) from events",
        "select count(*) from (select dur from events group by 1)",
    ),
    ask(
        "busy time by process",
        "--cat POSIX --group-by pid --agg busy",
        *busy("pid", "cat = 'POSIX'"),
    ),
    ask(
        "a full sort",
        "--sort ts --fields ts,dur,name",
        "select ts, dur, name from events order by ts",
    ),
    ask(
        "buckets of 1 ms",
        "--bucket 1ms --agg count,max:dur",
        f"select {bucket(1000)}, count(*), max(dur) from events group by 1 order by 1",
    ),
    ask(
        "buckets by name",
        "--bucket 100ms --group-by name --agg count --sort start,name",
        f"select {bucket(10**5)}, name, count(*) from events group by 1, 2 order by 1, 2",
    ),
    ask(
        "percentiles of everything",
        "--agg p50:dur,p99.9:dur",
        *percentiles("dur", [50, 99.9], "true"),
    ),
    ask(
        "median by file",
        "--name read --group-by file --agg p50:dur",
        *by_text("file", "low_median(dur)", "name = 'read'"),
    ),
    ask(
        "totals by thread",
        "--group-by pid,tid --agg count,min:ts,max:end",
        "select pid, tid, count(*), min(ts), max(ts + dur) from events "
        "group by 1, 2 order by 3 desc, 1, 2",
    ),
    ask(
        "transfer sizes",
        "--size 1.. --group-by size --agg count,sum:dur",
        "select size, count(*), sum(dur) from events where size >= 1 group by 1 order by 2 desc, 1",
    ),
    ask(
        "what runs in a window",
        "--during $window --group-by cat",
        "select cat, count(*), sum(dur) from events where ts < $to and "
        "(ts >= $from or ts + dur > $from) group by 1 order by 3 desc, 1",
    ),
    ask(
        "a table of all reads",
        "--name read --fields ts,dur,size",
        "select ts, dur, size from events where name = 'read'",
    ),
]

# Only wordy has these arguments.
TEXTS_AND_REALS = [
    ask(
        "a text of few values",
        "--where 'args.level == error' --count",
        "select count(*) from events where level = 'error'",
    ),
    ask(
        "group by a text of few values",
        "--name read --group-by args.tier --agg count,sum:size",
        "select tier, count(*), sum(size) from events where name = 'read' "
        "group by 1 order by 2 desc, 1",
    ),
    ask(
        "a text of many values",
        "--where 'args.sample == \"$sample\"'",
        f"{LIST} where sample = '$sample'",
        f"{LIST} where sample_id = (select sample_id from samples where sample = '$sample')",
    ),
    ask(
        "group by a text of many values",
        "--name item --group-by args.sample --agg count,max:dur",
        *by_text("sample", "count(*), max(dur)", "name = 'item'"),
    ),
    ask(
        "distinct texts",
        "--name item --agg distinct:args.sample",
        "select count(distinct sample_id) from events where name = 'item'",
        duckdb("select bit_count(bitstring_agg(sample_id)) from events where name = 'item'"),
        clickhouse("select groupBitmap(sample_id) from events where name = 'item'"),
    ),
    ask(
        "regex on a text",
        """--name log --where 'args.message ~ "waited 49[0-9] us"' --count""",
        "select count(*) from events where name = 'log' "
        "and regexp_matches(message, 'waited 49[0-9] us')",
    ),
    ask(
        "range of a real",
        "--where 'args.loss > 1.25' --count",
        f"select count(*) from events where loss > {real(1.25)}",
    ),
    ask(
        "reals by a text",
        "--name forward --group-by args.layer --agg sum:args.loss,max:args.loss",
        "select layer, sum(loss), max(loss) from events where name = 'forward' "
        "group by 1 order by 2 desc, 1",
    ),
    ask(
        "percentile of a real",
        "--name backward --agg p99:args.norm",
        *percentiles("norm", [99], "name = 'backward'"),
    ),
    ask(
        "a table of reals",
        "--name compute --fields ts,args.loss,args.lr",
        "select ts, loss, lr from events where name = 'compute'",
    ),
]

MIB_A_SECOND = "size / dur * 1e6 / 1048576"
TIMED_READS = "from events where name = 'read' and dur > 0"

ARITHMETIC = [
    ask(
        "a rate of each call",
        "--where 'size / dur > 1GiB/s' --count",
        "select count(*) from events where dur > 0 "
        "and size::bigint * 1000000 > dur::bigint * 1073741824",
        "select count(*) from events where dur > 0 and size > dur * 1073.741824",
    ),
    ask(
        "unaligned transfers",
        "--where 'size % 4096 != 0' --group-by name",
        "select name, count(*), sum(dur) from events where size % 4096 != 0 "
        "group by 1 order by 3 desc, 1",
    ),
    ask(
        "sizes by powers of two",
        "--size 1.. --group-by 'floor(log2(size))' --agg count,sum:dur",
        "select floor(log2(size))::int, count(*), sum(dur) from events where size >= 1 "
        "group by 1 order by 2 desc, 1",
        "select floor(log2(size))::int, sum(calls), sum(total) from (select size, count(*) calls, "
        "sum(dur) total from events where size >= 1 group by 1) group by 1 order by 2 desc, 1",
    ),
    ask(
        "a sum of an expression",
        "--group-by name --agg 'sum(if(dur > 5us, dur - 5us, 0us))'",
        "select name, sum(greatest(dur::bigint - 5, 0)) from events group by 1 order by 2 desc, 1",
        "select name, sum(if(dur > 5, dur - 5, 0)) from events group by 1 order by 2 desc, 1",
    ),
    ask(
        "group by a remainder",
        "--name item --group-by 'args.image_idx % 100' --agg count,max:dur",
        "select image_idx % 100, count(*), max(dur) from events where name = 'item' "
        "group by 1 order by 2 desc, 1",
    ),
    ask(
        "group by a quotient of times",
        "--group-by 'floor(start / 1s)' --agg count",
        "select intDiv(ts - $origin, 1000000), count(*) from events group by 1 order by 2 desc, 1",
    ),
    ask(
        "sums of expressions by file",
        "--name read --group-by file --agg 'count,sum(size + 512)'",
        *by_text("file", "count(*), sum(size + 512)", "name = 'read'"),
    ),
    ask(
        "mean of a rate",
        "--name read --agg 'floor(mean(size / dur) / 1MiB/s)'",
        f"select floor(avg({MIB_A_SECOND}))::int {TIMED_READS}",
    ),
    ask(
        "deviation of a rate",
        "--name read --agg 'floor(stddev(size / dur) / 1MiB/s)'",
        f"select floor(stddev_samp({MIB_A_SECOND}))::int {TIMED_READS}",
    ),
    ask(
        "median of a rate",
        "--name read --agg 'floor(p50(size / dur) / 1MiB/s)'",
        f"select floor(low_median({MIB_A_SECOND}))::int {TIMED_READS}",
    ),
    ask(
        "a table of differences",
        "--name read --fields 'ts + dur,size - 512'",
        "select ts + dur, size - 512 from events where name = 'read'",
    ),
]
