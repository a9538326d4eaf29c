"""Expressions in the answering flags, --having, --per, --then, args.* and --keys."""

import math
import shlex
import statistics
import sys
from collections import Counter

import pytest

from support import tools
from support.traces import aggregated, event, metadata, write_drawn_run, write_trace


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    records = [
        metadata("FH", "/data/a.npz", "1f"),
        metadata("FH", "/logs/b.txt", "2f"),
        event("read", 0, 10, fhash="1f", ret=100, count=100),
        event("read", 10, 30, fhash="1f", ret=50, count=100),
        event("read", 40, 30, pid=2, fhash="2f", ret=600, count=600),
        event("write", 70, 5, pid=2, fhash="2f", ret=20, tag="x"),
        event("step", 80, 40, cat="app", loss=0.5, tag=7),
        event("step", 120, 20, cat="app", loss=2),
    ]
    return write_trace(tmp_path_factory.mktemp("small") / "a.pfw", records).parent


def answer(run, words):
    """The rows as one line, with a space between cells and a bar between rows."""
    return "|".join(tools.query(run, *shlex.split(words)).stdout.splitlines()).replace("\t", " ")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--name read --fields 'dur=dur*2,ext' --sort -dur", "dur ext|60 npz|60 txt|20 npz"),
        ("--cat POSIX --sort -size/dur --fields size", "size|600|100|20|50"),
        (
            "--op read --agg 'n=count,bw=sum(size)/sum(dur),sum:dur/n,sum(dur > 10)'",
            "n bw sum:dur/n sum(dur > 10)|3 10714285.714285715 23.333 2",
        ),
        ("--agg 'p50(if(name == \"a:b\", 1, 2))'", 'p50(if(name == "a:b", 1, 2))|2'),
        ("--group-by dur/10 --sort dur/10 --limit 2 --count", "dur/10 count|0.5 1|1 1"),
        ("--group-by dir --having 'max:dur > 5 and has(dir)' --count", "dir count|/data 2|/logs 2"),
        ("--group-by name --sort -distinct_ext --fields name", "name|read|write|step"),
        ("--agg count --having 'count > 6'", "count"),
        ("--limit 1 --per name --fields start", "start|0|70|80"),
        ("--sort -dur --limit 1 --per pid,cat --fields start", "start|80|10|40"),
        (
            "--group-by pid,name --limit 1 --per pid --fields pid,name",
            "pid name|1 step|2 read",
        ),
        ("--group-by name --then --where 'count > 2' --where 'sum_dur < 6' --count", "2"),
        ("--sort -dur --limit 3 --then --group-by name --count", "name count|read 2|step 1"),
        ("--fields 'x=dur + 1' --then --where 'x > 21' --then --agg sum:x", "sum_x|103"),
        ("--group-by name --agg count --then --group-by n=count", "n count|1 1|2 1|3 1"),
        (
            "--group-by pid --agg mean:size,bw=sum:size/sum:dur --then --agg mean:mean_size,min:bw",
            "mean_mean_size min_bw|192.5 1500000",
        ),
        ("--name step --fields 'args.tag,args.*'", "args.tag args.loss|7 0.5| 2"),
        ("--name step --fields 'args.*' --then --agg sum:args.loss", "sum_args.loss|2.5"),
        (
            "--keys",
            "key type count|count integer 3|fhash text 4|loss real 2|ret integer 4|tag mixed 2",
        ),
        (
            "--dur ..21 --keys --sort -key --limit 3",
            "key type count|tag text 1|ret integer 2|loss integer 1",
        ),
    ],
)
def test_right_values(small, words, expected):
    assert answer(small, words) == expected


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("--per rank", "--limit 1 --per rank"),
        ("--having 'count > 1'", "add --group-by"),
        ("--group-by name --having 'dur > 1'", "sum_dur\n    dur > 1\n    ^^^"),
        ("--group-by args.*", "args.ret"),
        ("--then --name read", "before --then"),
        ("--then --keys", "before --then"),
        ("--fields name --then --sort dur", "unknown column 'dur'"),
        ("--group-by name --then --agg busy", "intervals of events"),
        pytest.param(
            "--fields dur" + f" --then --fields dur=dur{'+1' * 200}" * 9, "deep", id="deep"
        ),
        pytest.param("--then " * 1000, "1000 stages", id="long"),
    ],
)
def test_usage_errors(small, words, hint):
    assert hint in tools.query(small, *shlex.split(words), status=2).stderr


@pytest.mark.parametrize(
    ("words", "expected", "warning"),
    [
        ("--group-by 'lower(name)' --agg sum:dur", "lower(name) sum_dur|read 50", ""),
        ("--fields r=args.ret --then --agg count,sum:r", "count sum_r|5 36", ""),
        ("--agg 'sum(dur * 2)'", "sum(dur * 2)|100", "4 calls in aggregated rows counted at"),
        ("--agg 'count,sum(args.ret * 2)'", "count sum(args.ret * 2)|1 8", "4 calls"),
        ("--agg 'sum(calls + 1)'", "sum(calls + 1)|2", "4 calls"),
        ("--group-by ext --count", "ext count| 1", "4 calls"),
        ("--sort 'dur * 2' --fields calls", "calls|1", "4 calls"),
        ("--sort dur --limit 2 --per name --fields calls", "calls|1", "4 calls"),
        ("--sort start --then --count", "5", ""),
        ("--sort dur --then --fields name --then --count", "5", ""),
        ("--sort dur*2 --then --where 'dur > 0' --count", "5", ""),
        ("--sort start --limit 9 --then --count", "1", "4 calls"),
        ("--fields x=dur*2 --then --where 'x > 0' --count", "1", "4 calls"),
        ("--limit 9 --then --where 'name == read' --count", "5", ""),
    ],
)
def test_an_aggregated_row_is_exact_or_warned_of(tmp_path, words, expected, warning):
    spreads = {
        "dur_sum": 40,
        "dur_min": 1,
        "dur_max": 30,
        "ret_sum": 32,
        "ret_min": 2,
        "ret_max": 10,
    }
    trace = write_trace(
        tmp_path / "a.pfw", [event("read", 0, 10, ret=4), aggregated("read", 4, **spreads)]
    )
    result = tools.query(trace, "--no-index", *shlex.split(words))
    assert "|".join(result.stdout.splitlines()).replace("\t", " ") == expected
    assert warning in result.stderr
    assert bool(warning) == bool(result.stderr)


def drawn_event(chance, pid, number):
    tag = chance.choice(
        [chance.randrange(40), chance.randrange(40) + 0.5, f"t{chance.randrange(40)}"]
    )
    dur = chance.randrange(1, 50) if number != 700 else 1000
    size = chance.randrange(1, 10 ** chance.randrange(1, 12))
    return event("read", number, dur, pid=pid, ret=size, tag=tag, number=number, half=number // 2)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    run = tmp_path_factory.mktemp("drawn")
    events = write_drawn_run(run, drawn_event, 1500)
    tools.index("build", "--chunk-size=4KiB", run)
    return run, events


def decoded_share(plan):
    return int(plan.split("decoded")[1].split()[0]) / int(plan.split("chunks")[1].split()[0])


def first_of_each(events, value_of, limit):
    seen = Counter()
    for each in events:
        seen[value_of(each)] += 1
        if seen[value_of(each)] <= limit:
            yield each


@pytest.mark.threads
@pytest.mark.parametrize(
    ("sort", "key"),
    [
        (["--sort=-dur"], lambda each: -each["dur"]),
        (["--sort=start"], lambda each: each["ts"]),
        ([], lambda _: 0),
    ],
)
@pytest.mark.parametrize(("per", "limit"), [("pid", 3), ("args.tag", 2), ("args.half", 1)])
def test_per_keeps_the_first_lines_of_each_value(drawn, sort, key, per, limit):
    run, events = drawn
    wanted = first_of_each(
        sorted(events, key=key), lambda each: each["args"].get(per[5:], each["pid"]), limit
    )
    lines = tools.query(run, *sort, "--limit", limit, "--per", per, "-j3", "--memory=1MiB").stdout
    assert tools.json_lines(lines) == list(wanted)


@pytest.mark.parametrize("words", [["--sort=-dur"], ["--sort=-dur * 2"], []])
def test_per_skips_what_cannot_reach_a_value(drawn, words):
    plan = tools.query(drawn[0], *words, "--limit=1", "--per=pid", "-j1", "--explain").stderr
    assert decoded_share(plan) < 0.5


def test_a_sort_by_arithmetic_skips_what_cannot_reach_its_threshold(drawn):
    result = tools.query(
        drawn[0], "--sort=-dur / 1ms", "--limit=3", "--fields=dur", "-j1", "--explain"
    )
    assert result.stdout.split() == ["dur", "1000", "1000", "1000"]
    assert decoded_share(result.stderr) < 0.5


@pytest.mark.parametrize("words", [["--keys"], ["--group-by=lower(name)", "--agg=sum(pid * 2)"]])
def test_summaries_still_answer(drawn, words):
    assert "decoded   0 chunks" in tools.query(drawn[0], *words, "--explain").stderr


@pytest.mark.parametrize("factor", [1, 1e-15, 1e15])
def test_aggregates_of_reals(drawn, factor):
    run, events = drawn
    values = sorted(
        (each["args"]["ret"] - 5000) / (each["args"]["number"] + 1) * factor for each in events
    )
    words = [f"--fields=x=(args.ret - 5000) / (args.number + 1) * {factor}", "--then"]
    words += ["--agg=sum:x,mean:x,stddev:x,min:x,p50:x,max:x,distinct:x"]
    wanted = [math.fsum(values), statistics.fmean(values), statistics.stdev(values), values[0]]
    wanted += [values[len(values) // 2 - 1], values[-1], len(set(values))]
    [row] = tools.rows(run, *words, "-j1")
    assert [float(cell) for cell in row.values()] == pytest.approx(wanted, rel=1e-12, abs=0)
    assert tools.rows(run, *words, "-j3", "--memory=1MiB") == [row]


def test_sums_of_reals_in_many_groups(drawn):
    run, events = drawn
    words = ["--group-by=key=args.number % 300", "--agg=x=sum(args.ret / 7 - 99)", "--sort=key"]
    values = [[each["args"]["ret"] / 7 - 99 for each in events[key::300]] for key in range(300)]
    sums = [float(row["x"]) for row in tools.rows(run, *words)]
    assert sums == pytest.approx(list(map(math.fsum, values)), rel=1e-12)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--op", "me"], ["metadata"]),
        (["--inside", "st"], ["step"]),
        (["--per", "name,pare"], ["name,parent", "name,parent."]),
        (["--fields", "x=parent.args.lo"], ["x=parent.args.loss"]),
        (["--group-by", "lo"], ["log2(", "lower("]),
        (["--agg", "ban"], ["bandwidth"]),
        (["--having", "sum(size)/sum(sel"], ["sum(size)/sum(self"]),
    ],
)
def test_completion(small, words, expected):
    assert tools.query("--complete", small, *words).stdout.splitlines()[1:] == expected


@pytest.mark.unsanitized
def test_python(small):
    sys.path.insert(0, str(tools.BUILD / "python"))
    run = __import__("pfw").open(small)
    groups = {"exclude_file": "*.txt", "group_by": "name", "having": "count > 1"}
    later = {"agg": "lag=max(sum_dur) - min(sum_dur)"}
    for query in (run.query(**groups).then(**later), run.query(**groups, then=later)):
        assert query.to_arrow().to_pylist() == [{"lag": 20}]

    slowest = run.query(op="read", sort="-dur", limit=1, per="pid", fields="ext,slow=dur > 20")
    assert slowest.to_arrow().to_pydict() == {"ext": ["npz", "txt"], "slow": [True, True]}
    assert run.query(name="step", keys=True).to_arrow()["key"].to_pylist() == ["loss", "tag"]
    with pytest.raises(TypeError, match="unknown keyword 'name'"):
        slowest.then(name="read")
