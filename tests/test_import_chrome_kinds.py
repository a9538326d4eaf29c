"""What producers of Chrome JSON really write, and what an export gives back to a viewer."""

import gzip
import json
import random
from collections import Counter
from decimal import Decimal

import pytest

from support import tools, traces
from support.imports import convert, events_of, spans_of

BASE = 1_759_300_000_000_000_000


def event(name, ts=1, ph="X", **rest):
    return {"name": name, "cat": "c", "ph": ph, "ts": ts, "pid": 1, "tid": 1} | (
        {"dur": 2} | rest if ph == "X" else rest
    )


def profile(events, rank, **members):
    return {"traceEvents": events, "distributedInfo": {"rank": rank}} | members


@pytest.fixture
def imported(tmp_path):
    """Imports each content as a file into a new run, and gives the run."""

    def make(*contents, flags=(), **options):
        run = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        paths = [tmp_path / f"{run.name}-{number}.json" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        make.result = convert(*paths, *flags, into=run, **options)
        return run

    return make


def values(run, fields, *flags):
    return sorted(
        (tuple(row.values()) for row in tools.rows(run, "--fields", fields, *flags)), key=str
    )


def halves(text):
    """Of "a+0 a-5 -9": a begins at 0 and ends at 5, and an end without a name is at 9."""
    for word in text.split():
        phase, (name, ts) = ("B", word.split("+")) if "+" in word else ("E", word.split("-"))
        yield event(name, int(ts), phase)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("job+0 parse+100 lost+150 parse-400 job-1000", {"job": 1000, "parse": 300, "lost": None}),
        ("job+0 parse+1 lost+2 parse-4 -9", {"job": 9, "parse": 3, "lost": None}),
        ("a+0 b+1 a-5 c+6 b-8 c-9", {"a": 5, "b": 7, "c": 3}),
        ("job+0 stray-5 -9", {"job": 9}),
        ("job+0 " + "lost+1 " * 200 + "stray-2 job-9", {"job": 9, "lost": None}),
        ("second+40 second-100 first+10 first-40", {"first": 30, "second": 60}),
        ("second+40 -100 first+10 -40", {"first": 30, "second": 60}),
        ("b+40 -100 none+40 -40 a+10 -40 all+0 -100", {"a": 30, "none": 0, "b": 60, "all": 100}),
        ("none+5 late+7 -8 -5", {"none": 0, "late": 1}),
        ("late+20 -21 -5 next+5 -9", {"late": 1, "next": 4}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_halves_pair_by_name_and_by_order(imported, text, wanted):
    assert dict(values(imported(list(halves(text))), "name,dur")) == wanted


def nested_spans(chance, first, last, depth=3):
    """Trees of (begin, end, children) in time order, with many ties and spans of no length."""
    times = sorted(chance.randint(first, last) for _ in range(2 * chance.randint(0, depth)))
    return [
        (begin, end, nested_spans(chance, begin, end, depth - 1))
        for begin, end in zip(times[::2], times[1::2], strict=True)
    ]


def written_halves(chance, spans, order, has_ids):
    """The begins and ends of the spans, in one of the orders that producers write them in."""
    parts = []
    for begin, end, children in spans:
        number = chance.getrandbits(40)
        name = str(number) if has_ids else chance.choice("ab")
        end_name = name if has_ids else chance.choice([name, ""])
        opens = event(name, begin, "B", args={"span": number, "dur": end - begin})
        closes = event(end_name, end, "E", args={"ended": number})
        inner = written_halves(chance, children, order, has_ids)
        place = chance.choice(["before", "after", "around"]) if order == "mixed" else order
        ways = {"before": [opens, closes, *inner], "after": [*inner, opens, closes]}
        parts.append(ways.get(place, [opens, *inner, closes]))
    if order == "mixed":
        chance.shuffle(parts)
    return [half for part in parts for half in part]


@pytest.mark.parametrize("order", ["before", "after", "mixed", "buffers", "shuffled"])
def test_halves_in_any_order_give_the_spans_that_they_were_made_of(imported, order):
    chance = random.Random(order)
    events = []
    for tid in range(200):
        own = written_halves(chance, nested_spans(chance, 0, 9), order, order == "shuffled")
        keys = {ts: chance.random() for ts in range(4)}
        if order == "buffers":  # each holds a stretch of time, and they are flushed in any order
            own.sort(key=lambda half, keys=keys: keys[half["ts"] // 3])
        elif order == "shuffled":  # a late pair comes first, or the file may be in time order
            own = [*written_halves(chance, [(20, 21, [])], "", True), *chance.sample(own, len(own))]
        events += [half | {"tid": tid} for half in own]

    run = imported(events)
    found = values(run, "args.span,args.ended,dur")
    begins = (each["args"] for each in events if each["ph"] == "B")
    assert found == sorted(((each["span"], each["span"], each["dur"]) for each in begins), key=str)


@pytest.mark.parametrize(
    ("events", "wanted"),
    [
        ([event("a", 0, "b", id=2), event("a", 9, "e", id=2), event("b", 2)], ["a", "b"]),
        ([event("a"), event("b")], ["a", "a;b"]),
        ([event("a", 0, dur=9), event("b", 1, dur=5), event("c", 2, dur=5)], ["a", "a;b", "a;b;c"]),
    ],
    ids=["async", "equal", "overrun"],
)
def test_nesting(imported, events, wanted):
    assert [stack for (stack,) in values(imported(events), "stack")] == wanted


def test_joined_documents_keep_their_own_rank_host_and_base(imported):
    documents = [
        profile(
            [event("a", pid="GPU"), *halves("b+1")], 0, host_name="n", baseTimeNanoseconds=1000
        ),
        profile(
            [event("a", pid="GPU"), *halves("b-5")], 1, host_name="n", baseTimeNanoseconds=7000
        ),
    ]
    run = imported("\n".join(map(json.dumps, documents)), flags=["--strict"])
    assert values(run, "name,ts,dur,rank,host,process") == [
        ("a", 2, 2, 0, "n", "n/rank0:1000000000"),
        ("a", 8, 2, 1, "n", "n/rank1:1000000000"),
        ("b", 2, None, 0, "n", "n/rank0:1"),
    ]


def test_one_event_a_line(imported):
    text = "".join(json.dumps(each) + "\n" for each in [event("a", 1.5), *halves("b+1 b-4")])
    assert spans_of(imported(text, flags=["--strict"])) == {
        ("a", 1500, 2000): 1,
        ("b", 1000, 3000): 1,
    }
    assert len(spans_of(imported(text[:-9]))) == 2 and "cut short" in imported.result.stderr


def test_decimal_commas_are_read_and_grouped_digits_are_not(imported):
    good = '{"ph":"X","name":"1,5","ts":10,250,"dur":-0,0,"args":{"x": 2,500000,"grid":[8,1]}}'
    grouped = '{"ph":"X","name":"b","ts":1,000,250,"dur":1}'
    (found,) = events_of(imported(f"[{grouped},{good},{grouped}]"))
    assert (found["name"], found["ts"], found["args"]) == ("1,5", 10250, {"x": 2.5, "grid": [8, 1]})
    assert "1 repaired, 2 skipped" in imported.result.stdout


@pytest.mark.parametrize("step", [1, -1])
def test_samples_get_their_stacks(imported, step):
    members = [
        ("traceEvents", []),
        ("stackFrames", {"1": {"name": "root"}, "2": {"name": "draw", "parent": 1}}),
        ("samples", [{"ts": str(ts), "tid": 1, "sf": ts, "weight": "3"} for ts in (1, 2)]),
    ]
    run = imported(dict(members[::step]), flags=["--strict"])
    assert values(run, "name,cat,ts,args.stack,args.weight") == [
        ("draw", "sample", 2, "root;draw", 3),
        ("root", "sample", 1, "root", 3),
    ]


@pytest.mark.parametrize("zeros", [1, 40])
def test_kernels_stamped_0_stay_out_of_the_span(imported, zeros):
    events = [event("launch", 42e11), *[event("gemm", 42e11 + 20, dur=980)] * zeros]
    run = imported(
        {"baseTimeNanoseconds": BASE, "traceEvents": events + [event("gemm", 0)] * zeros}
    )
    assert tools.count(run, "--ts", "0s..1s") == 1 + zeros
    assert "clock" in tools.run("pfw-report", run).stdout

    run = imported({"baseTimeNanoseconds": BASE, "traceEvents": [event("a", 0), event("b", 5)]})
    assert [each["ts"] for each in events_of(run)] == [BASE, BASE + 5000]


@pytest.mark.parametrize(("last_ts", "first_name"), [(0, "launch"), (1, "gemm")])
def test_events_stamped_0_make_no_others_stray(imported, last_ts, first_name):
    run = imported([event("gemm", 0)] * 30 + [event("gemm", last_ts), event("launch", 17e14)])
    for flags in ([], ["--no-index"]):
        assert set(values(run, "name", "--ts", "0s..1s", *flags)) == {(first_name,)}


def test_every_event_without_a_duration_is_counted(imported):
    imported([{"name": "a", "ph": "X", "ts": ts} for ts in range(9)])
    assert "9 unclosed begins" in imported.result.stderr


def test_a_document_after_bare_events_is_named(imported):
    imported(json.dumps([event("a")]) + json.dumps(profile([event("b")], 0)))
    assert "a whole document follows bare events" in imported.result.stderr


def test_an_export_binds_only_kinetos_flows_and_names_a_plain_host(imported):
    ends = [event("launch", ph="f", id=1, cat=cat, pid="") for cat in ("async", "own")]
    run = imported(profile(ends, 0, host_name="node1"))
    written = json.loads(tools.query(run, "--format", "chrome").stdout)["traceEvents"]
    assert written[0]["args"]["name"] == "Rank 0 (node1:unknown)"
    assert [each.get("bp") for each in written if each["ph"] == "f"] == ["e", None]


def test_dftracers_gpu_copies_have_a_size_and_no_op(tmp_path):
    cats = ["CUDA_MEMCPY"] * 3 + ["CUDA_MEMCPY_P2P", "CUDA_MEMSET", "CUDA_MEMORY"]
    records = [traces.event("a", at, cat=cat, bytes=10**at) for at, cat in enumerate(cats)]
    run = traces.write_trace(tmp_path / "t.pfw", records)
    assert values(run, "size,op") == [(10**at, None) for at in range(5)] + [(None, None)]


def test_ranks_on_one_node_are_one_host_in_a_cut_too(imported, tmp_path):
    events = [event("a"), event("mark", ph="i", pid="", tid="")]
    run = imported(*(profile(events, rank, host_name="node1") for rank in (0, 1)))
    tools.query(run, "-o", tmp_path / "cut.pfw")
    for each in (run, tmp_path / "cut.pfw"):
        assert values(each, "rank,process", "--host", "node1") == [
            (0, "node1/rank0:1"),
            (0, None),
            (1, "node1/rank1:1"),
            (1, None),
        ]
    assert values(run, "ts", "--shift", "node1=1us") == [(2,)] * 4


def test_size_is_a_copys_bytes(imported):
    cats = ["gpu_memcpy", "gpu_memcpy", "gpu_memcpy", "Memset", "cpu_op"]
    run = imported([event("a", at, cat=cat, args={"bytes": 10**at}) for at, cat in enumerate(cats)])
    assert values(run, "size") == [(1,), (10,), (100,), (1000,), (None,)]


def test_shapes_give_the_bytes_of_the_general_way(imported):
    chance = random.Random(1)
    numbers = ["7", "0", "-3", "2.50", "007", "1e3", "1.2.3", "0.0004", '"9"', "9" * 19, "null"]
    texts = ['"a"', '""', '"é"', '"\x7f"', r'"\""', "5"]
    form = '{"ph":"%s","cat":"gpu_memcpy","name":%s,"pid":%s,"tid":%s,"ts":%s,"dur":%s,"id":%s,'
    form += '"tts":%s,"args":{"bytes":%s,%s:[%s,\n {"k":%s}]}}'
    keys = ['"list"', '"id"', '"bytes"', '"ph"']
    choices = ["XsCb", texts, *[numbers] * 7, keys, numbers, texts]
    events = [
        form % tuple(chance.choice(each) if chance.random() < 0.05 else each[0] for each in choices)
        for _ in range(3000)
    ]
    text = f'{{"baseTimeNanoseconds":{BASE},"traceEvents":[{",".join(events)}]}}'
    runs = [imported(text, env={"PFW_PARSER": name}) for name in ("general", "portable", "")]
    assert len({gzip.decompress(next(run.glob("*.gz")).read_bytes()) for run in runs}) == 1


def exported(run, *flags):
    """The records, with times from 0 as in a file without a base."""
    text = tools.query(run, "--format", "chrome", *flags).stdout
    document = json.loads(text, parse_float=Decimal)
    base = Decimal(document.get("baseTimeNanoseconds", 0)) / 1000
    records = [each for each in document["traceEvents"] if each["name"] not in ("HH", "PR")]
    return [each | {"ts": each["ts"] + base} if "ts" in each else each for each in records]


def comparable(records):
    kept = [{key: value for key, value in each.items() if value != {}} for each in records]
    return Counter(json.dumps(each, sort_keys=True, default=int) for each in kept)


def label(record, **arguments):
    return {"name": record, "ph": "M", "pid": 1, "tid": 1, "args": arguments}


EVERY_KIND = [
    label("process_name", name="python"),
    label("process_labels", labels="GPU 0"),
    label("process_sort_index", sort_index=16777216),
    label("thread_sort_index", sort_index=-1),
    event("own", args={"id": 4, "ph": "b", "s": "g"}),
    event("bound", bind_id="0x7", flow_out=True),
    event("flow", ph="s", id=1),
    event("flow", 2, "t", id=1, args={"id": "own"}),
    event("flow", 3, "f", id=1, bp="e"),
    event("async", 1, "b", id2={"local": "0x1"}, scope="x", args={"n": 1}),
    event("async", 9, "e", id2={"local": "0x1"}, scope="x"),
    event("old", 1, "S", id=2),
    event("old", 5, "F", id=2),
    event("pending", 4, "b", id=3),
    event("open", 4, "B"),
    event("mark", ph="i", s="g"),
    event("mark", ph="i", s="t", args={"ph": "s"}),
    event("mem", ph="C", id="1", args={"value": 10}),
    event("mem", ph="C", id=2, args={"value": "0.5"}),
]


def test_an_export_holds_the_records_of_the_original(imported):
    run = imported(profile(EVERY_KIND, 3, host_name="node1"))
    assert comparable(exported(run)) == comparable(EVERY_KIND)

    again = imported(tools.query(run, "--format", "chrome").stdout, flags=["--strict"])
    assert comparable(events_of(again)) == comparable(events_of(run))
    assert set(values(again, "rank,host,process")) == {(3, "node1", "node1/rank3:1")}


@pytest.mark.parametrize(
    "flags", [[], ["--sort", "dur"], ["--limit", "5"], ["--then", "--where", "ts < 7"]]
)
def test_async_spans_that_begin_together_are_exported_outer_first(imported, flags):
    text = "open+1 outer+1 inner+1 inner-3 next+3 next-5 outer-9"
    spans = [each | {"ph": each["ph"].lower(), "id": 1} for each in halves(text)]
    written = exported(imported([*spans, event("flow", ph="s", id=2)]), *flags)
    in_time_order = sorted((each for each in written if "id" in each), key=lambda each: each["ts"])
    assert [each["ph"] + ":" + each["name"] for each in in_time_order] == [
        *("s:flow", "b:open", "b:outer", "b:inner"),
        *("e:inner", "b:next", "e:next", "e:outer"),
    ]


def test_async_spans_of_equal_intervals_are_exported_outer_first(imported):
    spans = [
        each | {"ph": each["ph"].lower(), "id": 1} for each in halves("b+1 c+1 a+1 a-5 c-5 b-5")
    ]
    events = [event("other", 1, "b", id=2), *spans[:3], event("other", 2, "e", id=2), *spans[3:]]
    for _ in ("original", "export"):
        events = exported(imported(json.dumps(events, default=float)))
        assert [each["name"] for each in events if each["ph"] == "b"] == ["b", "c", "a", "other"]


def test_flows_of_two_ranks_stay_apart_in_an_export(imported):
    flow = [event("ac2g", 1, "s", id=1), event("ac2g", 2, "f", id=1)]
    run = imported(*(profile(flow, rank, host_name="node1") for rank in (0, 1)))
    ends = Counter((each["pid"], each["id"]) for each in exported(run) if "id" in each)
    assert list(ends.values()) == [2, 2] and len({key[1] for key in ends}) == 2

    again = imported(tools.query(run, "--format", "chrome").stdout)
    fields = "ts,rank,host,args.id,args.ph"
    assert values(again, fields) == values(run, fields)


def test_an_earlier_import_keeps_its_host_and_exports_its_flows(tmp_path):
    def record(kind, **arguments):
        return {"name": kind, "cat": "dftracer", "pid": 1, "tid": 1, "ph": "M", "args": arguments}

    records = [
        record("CM", name="time_metric", value="NS"),
        event("ac2g", 1000, "i", args={"id": 7, "ph": "f"}),
        event("copy", cat="gpu_memcpy", args={"bytes": 8}),
        record("HH", name="node1/rank0", value="c000000000000001"),
    ]
    (tmp_path / "a.pfw").write_text("".join(json.dumps(each) + "\n" for each in records))
    assert values(tmp_path, "host,size") == [("node1/rank0", None)] * 2
    assert event("ac2g", 1, "f", id=7, bp="e", args={}) in exported(tmp_path)


def test_exported_times_are_exact_as_doubles(imported):
    events = [event("a", 0.13, dur=0.9), event("b", 1.04, dur=5)]
    years_before = [event("early", 1.6e15)] * 2
    run = imported({"baseTimeNanoseconds": BASE, "traceEvents": events}, years_before)
    document = json.loads(tools.query(run, "--name", "a,b", "--format", "chrome").stdout)
    times = [round(each["ts"] * 1000) for each in document["traceEvents"] if each["ph"] == "X"]
    assert [document["baseTimeNanoseconds"] + ts for ts in times] == [BASE + 130, BASE + 1040]


def test_a_real_profile_survives_an_export(sample, imported, tmp_path):
    run = tmp_path / "first"
    convert(sample("chrome/kineto-alexnet.json.gz"), into=run)
    phases = Counter(each["ph"] for each in exported(run))
    assert (phases["s"], phases["f"]) == (155, 345)
    again = imported(tools.query(run, "--format", "chrome").stdout)
    assert events_of(again) == events_of(run)


def test_calls_without_a_size_still_have_their_files(tmp_path):
    calls = [
        event("read", cat="POSIX", args={"hostname": "n", "fname": path}) for path in ("/a", "/b")
    ]
    (tmp_path / "a.pfw").write_text("".join(json.dumps(each) + "\n" for each in calls))
    result = tools.run(
        "pfw-report", "io", tmp_path / "a.pfw", "--table", "files", "--format", "tsv"
    )
    assert sorted(line.split("\t")[0] for line in result.stdout.splitlines()[1:]) == ["/a", "/b"]
    assert "no read or write has a size" in result.stderr and "no arguments" not in result.stderr
