"""pfw-import on Chrome JSON, and what it does with its folder whatever the format."""

import gzip
import json
import os
import random

import pytest

from support import tools
from support.imports import chrome_spans, convert, events_of, spans_of


def event(name, ts=1, ph="X", **rest):
    return {"name": name, "ph": ph, "ts": ts, "pid": 1, "tid": 1} | (
        {"dur": 2} | rest if ph == "X" else rest
    )


def line(name):
    return json.dumps(event(name))


def save(path, content):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    data = text.encode() if isinstance(text, str) else text
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
    return path


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def imported(tmp_path, run):
    """Imports this content, and gives the result of the tool."""
    return lambda content, *flags, name="t.json", **options: convert(
        save(tmp_path / name, content), *flags, into=run, **options
    )


def names(run):
    return sorted(each["name"] for each in events_of(run))


@pytest.mark.parametrize("name", ["t.json", "t.json.gz"])
def test_times_are_exact_with_a_base_that_comes_last(imported, run, name):
    times = ["1234567890123.457", "-2.5", '"7"', "1.5e3", "2.9999999999999996"]
    events = ",".join(f'{{"name":"a","ph":"X","ts":{ts},"dur":0.001}}' for ts in times)
    padding = json.dumps("x" * 200_000)
    base = 1_700_000_000_000_000_001
    imported(f'{{"traceEvents":[{events}],"a":{padding},"baseTimeNanoseconds":{base}}}', name=name)
    found = [(each["ts"] - base, each["dur"]) for each in events_of(run)]
    assert found == [(ts, 1) for ts in (1234567890123457, -2500, 7000, 1500000, 3000)]
    assert tools.query(run, "--agg", "sum:dur").stdout == "sum_dur\n0.005\n"


def test_a_base_time_is_found_wherever_it_is_and_only_in_its_place(imported, run):
    decoy = event("a", args={"baseTimeNanoseconds": 5})
    imported({"traceEvents": [decoy], "x": "x" * 99_000, "beginningOfTime": 7, "y": "y" * 99_000})
    assert spans_of(run) == {("a", 8000, 2000): 1}


def test_halves_pair_in_time_order_and_merge_their_arguments(imported, run):
    result = imported(
        [
            event("", 9, "E", args={"b": 2, "c": 2}),
            event("inner", 2, "B"),
            event("outer", 1, "B", args={"a": 1, "b": 1}),
            event("", 3, "E"),
            event("open", 5, "B", tid=2),
            event("stray", 4, "E", tid=2),
        ]
    )
    inner, outer, unclosed = events_of(run, "--sort", "name")[::2] + events_of(run, "--tid", 2)
    assert (inner["name"], inner["dur"], outer["dur"]) == ("inner", 1000, 8000)
    assert outer["args"] == {"a": 1, "b": 2, "c": 2}
    assert unclosed["args"] == {"unclosed": True} and "dur" not in unclosed
    assert "6 records read, 2 paired" in result.stdout
    assert "1 unclosed begin" in result.stderr and "1 end without a begin" in result.stderr


def test_clangs_pairs_keep_their_arguments_when_they_begin_together(imported, run):
    def pair(detail, begin, end):
        return [event("S", begin, "b", id=0, args={"detail": detail}), event("S", end, "e", id=0)]

    imported(pair("child", 0, 10) + pair("next", 10, 15) + pair("parent", 0, 20))
    found = {each["args"]["detail"]: each["dur"] for each in events_of(run)}
    assert found == {"child": 10_000, "next": 5000, "parent": 20_000}


def test_flows_counters_and_labels(imported, run):
    imported(
        [
            event("ac2g", ph="s", id=5, pid="5555", tid="stream 7"),
            {"name": "load", "ph": "C", "ts": 1, "args": {"cpu": "0.97"}},
            {"name": "thread_name", "ph": "M", "pid": 1, "args": {"name": "main"}},
            {"name": "CM", "ph": "M", "pid": 5555, "args": {"name": "time_metric", "value": "MS"}},
            event("late", 3, pid=5555, args="stripped"),
        ]
    )
    flow, late = events_of(run)
    assert flow["pid"] == 5555
    assert flow["args"] == {"thread_name": "stream 7", "id": 5, "ph": "s"}
    assert late["args"] == {"value": "stripped"}
    assert tools.rows(run, "--name", "late", "--fields", "ts") == [{"ts": 3}]
    assert tools.count(run, "--counters", "--where", "args.cpu > 0.9 and ts == 1") == 1


def test_ranks_that_share_pids_stay_apart(tmp_path, run):
    for rank in (0, 1):
        document = {"traceEvents": [event("a")], "distributedInfo": {"rank": rank}}
        save(tmp_path / "job" / f"r{rank}.json", document)
    convert(tmp_path / "job", into=run)
    assert tools.rows(run, "--fields", "rank,process") == [
        {"rank": 0, "process": "rank0:1"},
        {"rank": 1, "process": "rank1:1"},
    ]


A, B = line("a"), line("b")
QUOTED = '{"name":"say "hi"","ph":"X","ts":1,"args":{"l":[{"x":1},{"y":2}]}}'


@pytest.mark.parametrize(
    "text",
    [
        f"[{A},{B}",
        f"[,{A},,\n{B},{{}},]",
        f"[{A}][{B}]",
        f'\ufeff {{"s":"}}\\"]","traceEvents" :\r\n[{A},{B}],"n":{{"traceEvents":[{A}]}}}}\n',
    ],
)
def test_loose_framing_costs_nothing(imported, run, text):
    assert imported(text, "--strict").stderr == ""
    assert names(run) == ["a", "b"]


def test_what_producers_break_is_repaired(imported, run):
    broken = b'{"name":"C:\\dir\x01\xff","ph":"i","ts":1,"args":{"x":inf,"y":[nan,\n 1],}}'
    assert "1 repaired" in imported(b"[" + broken + b"]").stdout
    (found,) = events_of(run)
    assert (found["name"], found["args"]) == ("C:\\dir\x01\ufffd", {"x": "inf", "y": ["nan", 1]})


@pytest.mark.parametrize(
    "events", [[QUOTED, A, B], [A, QUOTED, QUOTED, B], [A, B, QUOTED], [A, '{"ph":"X"}', B]]
)
def test_a_broken_event_costs_only_itself(imported, run, events):
    text = f'{{"traceEvents":[{",".join(events)}],"distributedInfo":{{"rank":4}}}}'
    place = text.index(next(each for each in events if each not in (A, B)))
    assert f"byte {place}: " in imported(text, "--strict", status=1).stderr
    assert not run.exists()

    result = imported(text)
    assert f"{len(events) - 2} skipped" in result.stdout and "cut" not in result.stderr
    assert tools.count(run, "--rank", 4) == 2


def test_a_cut_file_keeps_what_is_whole(imported, tmp_path, run):
    text = f'{{"traceEvents":[{A},{B},{A}]}}'
    for lost in (3, 10, len(A), len(A) + 3):
        assert "cut short" in imported(text[:-lost]).stderr
        assert names(run) == ["a", "b"]

    packed = gzip.compress(json.dumps([event("a", ts) for ts in range(5000)]).encode())
    assert "cut short" in imported(packed[: len(packed) // 2]).stderr
    times = [each["ts"] for each in events_of(run)]
    assert len(times) > 2000 and times == list(range(0, 1000 * len(times), 1000))


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("name,ts\n", "is no Chrome JSON, CTF, trace.dat or Paraver trace"),
        ('{"a":1}', "no traceEvents"),
        (json.dumps(event("read", args={"hhash": 1})), "DFTracer traces need no import"),
        (f"[{A}]".encode("utf-16"), "UTF-16"),
        ("[1,2]", "no event that can be read; byte 1"),
        ('{"traceEvents":[{"na', "cut short before its first event"),
        (f'{{"traceEvents":[{A}],{B}]}}', "byte 81: is damaged"),
        (f'{{"traceEvents":[{A}]}} done', "follows the end of the document"),
        (flipped(gzip.compress(f"[{A}]".encode(), mtime=0), -6), "checksum does not match"),
        ("[" + '{"a":' * 100_000, "deeper than the limit of 128"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, content, message):
    good, bad = save(tmp_path / "good.json", [event("a")]), save(tmp_path / "bad.json", content)
    result = convert(good, bad, into=tmp_path / "new" / "run", status=1)
    assert f"{bad}: " in result.stderr and message in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["bad.json", "good.json"]


@pytest.mark.parametrize(("name", "text"), [("t.json", f"[{A}]"), ("t.prv", "#Paraver (")])
def test_utf_16_is_named_when_it_is_opened_directly(tmp_path, name, text):
    path = save(tmp_path / name, text.encode("utf-16"))
    for opened in (path, tmp_path):
        assert "UTF-16; save it as UTF-8" in tools.query(opened, status=1).stderr


def test_only_events_have_a_limit_on_their_length(imported, run):
    huge = "x" * (33 << 20)
    imported(f'{{"systemTraceEvents":"{huge}","traceEvents":[{A}]}}')
    assert "limit of 32 MiB" in imported(f"[{B},{line(huge)}]", status=1).stderr
    assert names(run) == ["a"]


@pytest.mark.threads
def test_a_large_file_agrees_with_python_on_any_number_of_threads(tmp_path):
    chance = random.Random(1)
    events = []
    for number in range(12_000):
        tid = chance.choice([1, 2, f"stream {number // 3000}"])
        ts = number ^ 63 if tid == 2 else number
        decoys = {"list": [{"ph": "X", "ts": 0}] * chance.randrange(3)}
        events.append(event(f"n{number % 9}", ts, chance.choice("XBEi"), tid=tid, args=decoys))
    trace = save(tmp_path / "t.json", {"traceEvents": events})

    for threads in (1, 5):
        convert(trace, "-j", threads, into=tmp_path / f"run{threads}")
    assert spans_of(tmp_path / "run5") == chrome_spans(trace)
    assert (tmp_path / "run1/t.pfw.gz").read_bytes() == (tmp_path / "run5/t.pfw.gz").read_bytes()


def test_importing_again_never_doubles_events(imported, tmp_path, run):
    imported([event("a")])
    assert "(replaced)" in imported([event("a"), event("b")]).stdout
    assert "(replaced)" in imported([event("a"), event("b")], name="copy.json.gz").stdout
    both = convert(tmp_path / "t.json", tmp_path / "copy.json.gz", tmp_path, into=run)
    assert "holds the same events as" in both.stderr
    assert names(run) == ["a", "b"]


def test_no_other_trace_is_replaced(imported, run):
    recorded = save(run / "t.pfw", line("recorded") + "\n")
    imported([event("a")], name="one/t.json")
    imported([event("b")], name="two/t.json")
    assert names(run) == ["a", "b", "recorded"]
    assert recorded.read_text() == line("recorded") + "\n"


@pytest.mark.parametrize(("ts", "wanted"), [(1, ["a"]), (2, ["a", "a"])])
def test_an_import_of_the_first_release_is_known_by_its_events(imported, run, ts, wanted):
    imported([event("a")], name="old/t.json")
    (run / ".pfw-imported").write_text(f"{1:016x} {2:016x} ./t.pfw.gz\n")
    result = imported([event("a", ts)], name="moved/t.json")
    assert names(run) == wanted
    assert ("t.pfw.gz stays" in result.stderr) == (len(wanted) == 2)


def test_usage_and_advice(tmp_path, run):
    trace = save(tmp_path / "t.json", [event("a"), event("b")])
    assert "-o" in tools.run("pfw-import", trace, status=2).stderr
    assert "name what to import" in convert(into=run, status=2).stderr
    assert "needs no import" in convert(save(tmp_path / "x.pfw", A), into=run, status=1).stderr
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in convert(tmp_path / "pipe", into=run, status=1).stderr


# Events and nanoseconds by chrome_spans, which would take seconds over these.
LARGE_SAMPLES = {
    "kineto-2021-resnet50": (71_404, 4_276_502_000),
    "kineto-ns-resolution": (68_656, 3_437_226_132),
    "tensorflow1-timeline": (9998, 8_044_224_000),
}


def test_the_samples_agree_with_python(sample, run):
    folder = sample("chrome")
    convert(folder, into=run)
    for path in sorted(folder.rglob("*.json*")):
        name = str(path.relative_to(folder)).replace("/", "-").split(".json")[0]
        if name in LARGE_SAMPLES:
            (row,) = tools.rows(run, "--trace", f"{name}.pfw.gz", "--agg", "count,sum:dur")
            assert (row["count"], row["sum_dur"] * 1000) == LARGE_SAMPLES[name]
        else:
            assert spans_of(run / f"{name}.pfw.gz") == chrome_spans(path), name
