"""A pfw cut gives the answers of its selection, and a chrome cut is what Perfetto needs."""

import gzip
import json
import os
from decimal import Decimal

import pytest

from support import tools
from support.tools import query, rows
from support.traces import ORIGIN, event, metadata, write_trace

FIELDS = "name,cat,pid,tid,ts,start,dur,end,file,host,rank,process,size,calls,kind,unit"


def answers(*arguments):
    return query("--fields", FIELDS, *arguments).stdout.splitlines()[1:]


def records_of(path):
    opened = gzip.open if path.suffix == ".gz" else open
    with opened(path, "rt", encoding="utf-8") as file:
        return tools.json_lines(file.read())


@pytest.fixture
def tangled(tmp_path):
    """Pid 1 is on two hosts and on none, in three units, and hash 7 names three things."""
    run = tmp_path / "run"
    write_trace(
        run / "a.pfw",
        [
            metadata("HH", "alpha", 11),
            metadata("thread_name", "main", "thread_name"),
            event("early", -5_000_000, hhash=11),
            event("start", 0, cat="dftracer", hhash=11, cmd_hash=8, cwd=9),
            *(event("read", at, hhash=11, fhash=7, ret=at) for at in range(40)),
            event("bare", 50),
            metadata("FH", "/a/one", 7),
            metadata("SH", "python train.py", 8),
            metadata("FH", "/a/home", 9),
            metadata("FH", "/a/inherited", 10),
            metadata("PR", "rank", "4"),
        ],
    )
    write_trace(
        run / "b.pfw.gz",
        [
            metadata("HH", "beta", 12),
            metadata("CM", "time_metric", "NS"),
            metadata("FH", "/b/two", 7),
            metadata("FH", "/b/three", 7),
            *(event("read", fhash=7, ret=1) | {"ts": ORIGIN * 1000 + at * 999} for at in range(40)),
            event("bare") | {"ts": ORIGIN * 1000 + 1, "args": {}},
            metadata("CM", "time_metric", "MS"),
            event("slow", fhash=99) | {"ts": ORIGIN // 1000},
        ],
    )
    write_trace(
        run / "child.pfw",
        [
            event("start", 1, cat="dftracer", pid=2, hhash=11, ppid=1),
            event("read", 2, pid=2, hhash=11, fhash=10, ret=3),
            event("read", 3, pid=3, hhash=404, ret=3),
        ],
    )
    write_trace(run / "trace-6-of-8.pfw", [event("read", 4, ret=5), {"name": "lone", "ts": ORIGIN}])
    return run


@pytest.mark.parametrize(
    "selection",
    [
        [],
        ["--name", "read"],
        ["--pid", "2"],
        ["--name", "bare"],
        ["--sort", "ts"],
        ["--limit", "2"],
    ],
    ids=" ".join,
)
def test_a_cut_answers_as_its_selection(tangled, tmp_path, selection):
    cut, again = tmp_path / "cut.pfw", tmp_path / "again.pfw.gz"
    query(tangled, *selection, "-o", cut)
    assert answers(cut) == answers(tangled, *selection) != []
    query(cut, "-o", again)
    assert answers(again) == answers(cut)


def test_a_cut_keeps_names_that_no_field_shows(tangled, tmp_path):
    query(tangled, "--name", "start", "-o", tmp_path / "cut.pfw")
    declared = {(r["name"], r["args"].get("name")) for r in records_of(tmp_path / "cut.pfw")}
    assert {("SH", "python train.py"), ("FH", "/a/home"), ("thread_name", "main")} <= declared
    assert not {("FH", "/a/one"), ("start", "ppid")} & declared


def test_either_name_of_a_colliding_hash_selects(tangled, tmp_path):
    query(tangled, "-o", tmp_path / "cut.pfw")
    for path in ("/a/one", "/b/two", "/b/three"):
        assert tools.count(tmp_path / "cut.pfw", "--file", path) == 40


def test_an_edited_copy_of_a_folder_keeps_its_own_paths_among_many(tmp_path):
    wide = "00000000000000ff"
    many = [event("read", at, fname=f"/{at}") for at in range(33_000)]
    for pid, (folder, others) in enumerate([("first", many), ("second", [])], start=5):
        own = [metadata("FH", f"/{folder}", wide), event("open", pid=pid, fhash=wide)]
        write_trace(tmp_path / folder / "a.pfw", own + others)
    query(tmp_path / "first", tmp_path / "second", "--name", "open", "-o", tmp_path / "cut.pfw")
    assert rows(tmp_path / "cut.pfw", "--fields", "file") == [
        {"file": "/first"},
        {"file": "/second"},
    ]


def test_lines_stay_as_recorded(indexed_train, tmp_path):
    selection = [indexed_train, "--ts", "10s..11s"]
    query(*selection, "-o", tmp_path / "cut.pfw.gz")
    assert query(tmp_path / "cut.pfw.gz").stdout == query(*selection).stdout != ""


@pytest.mark.parametrize(
    "name",
    [
        *("aggregated-2.2", "nanoseconds-2.2", "no-args-2.2"),
        *("dftracer/dlio-1.0.8", "dftracer/posix-0.0.x", "dftracer/prerelease"),
    ],
)
def test_merged_recordings(recording_or_sample, tmp_path, name):
    run = recording_or_sample(name)
    query(run, "-o", tmp_path / "all.pfw.gz")
    assert answers(tmp_path / "all.pfw.gz") == answers(run)


def test_a_merge_of_16_bit_hashes(sample, tmp_path):
    run = sample("dftracer/cm1-1.0.5")
    query(run, "-o", tmp_path / "all.pfw.gz")
    question = ["--group-by", "rank,host,file"]
    assert query(tmp_path / "all.pfw.gz", *question).stdout == query(run, *question).stdout


def test_a_merge_keeps_counters(tmp_path):
    sample = event("cpu", 5, pid=0, idle=2.5) | {"ph": "C"}
    trace = write_trace(tmp_path / "run" / "a.pfw", [event("read"), sample])
    query(trace, "-o", tmp_path / "all.pfw")
    assert answers(tmp_path / "all.pfw", "--counters") == answers(trace, "--counters") != []


def test_one_process_with_two_ranks_is_refused(tmp_path):
    for rank in (0, 1):
        write_trace(tmp_path / "run" / f"trace-{rank}-of-2.pfw", [event("read")])
    result = query(tmp_path / "run", "-o", tmp_path / "all.pfw", status=1)
    assert "--rank or --trace" in result.stderr
    assert os.listdir(tmp_path) == ["run"]


def test_each_part_of_a_split_stands_alone(tangled, tmp_path):
    parts = tmp_path / "parts"
    parts.mkdir()
    query(tangled, "--split-size", "1KiB", "-o", parts / "x.pfw")
    many = len(os.listdir(parts))
    query(tangled, "--split-size", "3KiB", "-o", parts / "x.pfw")
    files = sorted(parts.iterdir())
    assert [file.name for file in files] == [f"x-{at + 1:05}.pfw" for at in range(len(files))]
    assert 3 < len(files) < many
    assert max(file.stat().st_size for file in files) <= 3072
    assert [line for file in files for line in answers(file)] == answers(tangled)
    assert answers(parts) == answers(tangled)


def test_no_output_goes_over_an_input_or_into_the_run(tangled, tmp_path):
    (tmp_path / "link.csv").symlink_to(tangled / "a.pfw")
    before = {file: file.read_bytes() for file in tangled.glob("*.pfw*")}
    for output in (
        ["-o", tangled / "a.pfw"],
        ["-o", tangled / "a.pfw", "--format", "csv"],
        ["-o", tmp_path / "link.csv"],
        ["-o", tangled / "new.PFW.gz"],
        ["-o", tangled / "new.pfw", "--format", "lines"],
        ["-o", tangled / "new.pfw", "--split-size", "1KiB"],
    ):
        assert "outside the run" in query(tangled, *output, status=2).stderr
    assert {file: file.read_bytes() for file in tangled.glob("[!.]*")} == before
    query(tangled, "-o", tangled / "table.csv")


def chrome(*arguments):
    printed = query("--format", "chrome", *arguments).stdout
    return json.loads(printed, parse_float=Decimal)["traceEvents"]


def test_chrome_tells_processes_apart_and_names_them(tangled):
    records = chrome(tangled)
    labels = {r["pid"]: r["args"]["name"] for r in records if r["name"] == "process_name"}
    assert sorted(labels.values()) == [
        "#404:3",
        "Rank 4 (alpha:1)",
        "Rank 4 (alpha:2)",
        "Rank 6 (pid 1)",
        "Rank 6 (pid unknown)",
        "beta:1",
    ]
    assert [labels[r["pid"]] for r in records if r["name"] == "bare"] == [
        "Rank 4 (alpha:1)",
        "beta:1",
    ]
    assert [r["args"]["name"] for r in records if r["name"] == "thread_name"] == ["main"]


def test_chrome_has_microseconds_and_real_names(tangled):
    document = json.loads(query("--format", "chrome", tangled).stdout, parse_float=Decimal)
    events = [record for record in document["traceEvents"] if record["ph"] != "M"]
    for record in events:
        record["ts"] += document["baseTimeNanoseconds"] // 1000
    expected = rows(tangled, "--fields", "name,ts,dur")
    assert [
        {key: record.get(key) for key in ("name", "ts", "dur")} for record in events
    ] == expected
    assert events[1]["args"] == {"hostname": "alpha", "cmd": "python train.py", "cwd": "/a/home"}
    paths = {record.get("args", {}).get("fname") for record in events}
    assert paths == {None, "/a/one", "/a/inherited", "/b/three | /b/two"}


def test_chrome_phases(tmp_path):
    records = [
        event("call"),
        {"name": "mark", "ts": ORIGIN, "pid": 1, "ph": "i"},
        {"name": "many", "ts": ORIGIN, "pid": 1, "ph": 3, "args": {"dft_cnt": 2, "dur_sum": 9}},
        {"name": "cpu", "ts": ORIGIN, "pid": 1, "ph": 2, "args": {"unit": "%", "idle": 3}},
    ]
    found = chrome(write_trace(tmp_path / "a.pfw", records))
    assert [record["ph"] for record in found] == ["M", "X", "i", "i", "C"]
    assert [record["args"] for record in found[3:]] == [records[2]["args"], {"idle": 3}]


def test_chrome_is_a_document_when_empty_and_when_split(tangled, tmp_path):
    assert chrome(tangled, "--dur", "1h..") == []
    query(tangled, "--split-size", "2KiB", "-o", tmp_path / "x.chrome.json.gz")
    total = 0
    for part in tmp_path.glob("x-*.chrome.json.gz"):
        records = json.loads(gzip.decompress(part.read_bytes()))["traceEvents"]
        named = {record["pid"] for record in records if record["name"] == "process_name"}
        assert named == {record["pid"] for record in records}
        total += sum(record["ph"] != "M" for record in records)
    assert total == tools.count(tangled)
