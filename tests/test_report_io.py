"""pfw-report io and dataflow."""

import shutil
from pathlib import Path

import pytest

from support import tools
from support.reports import pick, report, tables
from support.traces import ORIGIN, event, metadata, write_trace

RECORDINGS = Path(__file__).parent / "recordings"
READ_ONLY, APPEND, REPLACE = 0, 0o2101, 0o1101


def recording(name, tmp_path):
    return shutil.copytree(RECORDINGS / name, tmp_path / name)


def write_run(folder, records):
    write_trace(folder / "0.pfw", records)
    return folder


def test_every_io_table_adds_up(indexed_train):
    found = tables("io", indexed_train)
    assert pick(found["kinds"], "kind", "calls") == [
        ("read", 16686),
        ("write", 96),
        ("sync", 12),
        ("metadata", 21514),
    ]
    for name in ("ranks", "files", "folders", "timeline"):
        assert sum(row["calls"] for row in found[name]) == 38308
        assert sum((row["read"] or 0) + (row["written"] or 0) for row in found[name]) == 339646464
        assert sum(row["time"] or 0 for row in found[name]) == sum(
            row["time"] for row in found["kinds"]
        )
    assert len(found["files"]) == sum(row["files"] for row in found["folders"]) == 268
    assert sum(row["reads"] for row in found["sizes"]) == 16686
    assert tables("io", indexed_train, "--limit", 3)["files"] == found["files"][:3]
    assert "Files (3 of 268;" in report("io", indexed_train, "--limit", 3).stdout


def test_bandwidth_over_time_shows_pauses(tmp_path):
    run = write_run(tmp_path, [event("read", start, 500, ret=1000) for start in (0, 2_500_000)])
    found = tables("io", run, "--bucket", "1s")
    assert pick(found["timeline"], "start", "calls") == [(0, 1), (10**6, 0), (2 * 10**6, 1)]
    assert (found["timeline"][0]["bandwidth"], found["kinds"][0]["bandwidth"]) == (1000, 2_000_000)
    assert "million rows" in report("io", run, "--bucket", "1ns", status=2).stderr


@pytest.fixture
def two_readers(tmp_path):
    calls = [event("read", 0, 10**6, ret=1000, fname="/d/a", tid=tid) for tid in (1, 2)]
    return write_run(tmp_path / "run", [*calls, event("job", 0, 4 * 10**6, "app")])


def test_the_job_beside_one_thread(two_readers):
    columns = "bandwidth", "job_bandwidth", "iops", "busy", "wall_percent"
    assert pick(tables("io", two_readers)["kinds"], *columns) == [(1000, 2000, 2, 10**6, 25)]
    assert report("io", two_readers).stdout.startswith("I/O was under way for 1 s, 25% of the 4 s")


def test_a_window_clips_every_table(two_readers):
    found = tables("io", two_readers, "--during", "0.5s..1.5s", "--bucket", "250ms")
    assert pick(found["kinds"], "bytes", "time", "wall_percent") == [(1000, 10**6, 50)]
    for name in ("ranks", "files", "folders"):
        assert pick(found[name], "read", "time") == [(1000, 10**6)]
    assert pick(found["timeline"], "start", "read", "time") == [
        (500_000, 500, 500_000),
        (750_000, 500, 500_000),
    ]
    both = tables("io", two_readers, "--during", "..0.1s", "--during", "0.8s..")
    assert pick(both["kinds"], "bytes", "time") == [(600, 600_000)]


def test_a_stray_timestamp_changes_no_share(tmp_path):
    calls = [event("read", 1000 * at, 500, ret=1) for at in range(200)]
    clean = write_run(tmp_path / "clean", calls)
    stray = write_run(tmp_path / "stray", [*calls, event("close", 0, 2) | {"ts": 0}])
    assert tables("io", stray)["timeline"] == tables("io", clean)["timeline"]
    assert "50% of the 200 ms" in report("io", stray).stdout


def test_jobs_are_not_added_into_one_sentence(two_readers, tmp_path):
    other = write_run(tmp_path / "other", [event("read", 10**8, 10, ret=1)])
    text = report("io", two_readers, other).stdout
    assert f"{two_readers}: I/O was under way for 1 s, 25%" in text
    assert f"{other}: I/O was under way for 10 us, 100%" in text
    assert pick(tables("io", two_readers, other)["kinds"], "wall_percent") == [(None,)]


def test_how_files_are_read(tmp_path):
    def read(pid, start, offset):
        return event("pread", start, 1, ret=100, offset=offset, fname="/d/a", pid=pid, tid=pid)

    calls = [event("open64", 0, 1, fname="/d/a", flags=0, pid=pid, tid=pid) for pid in (1, 2)]
    calls += [read(1, 10, 0), read(1, 20, 100), read(1, 30, 900), read(2, 10, 50)]
    columns = "opens", "processes", "sequential_percent", "reread"
    (row,) = pick(tables("io", write_run(tmp_path, calls))["files"], *columns)
    assert row == (2, 2, 50, pytest.approx(row[3].from_float(400 / 300)))
    again = tables("io", recording("rereads", tmp_path))["files"]
    assert pick(again, *columns) == [(20, 1, 100, 20)]


def test_system_files_stand_apart(tmp_path):
    paths = ["/proc/1/stat", "/proc/meminfo", "/dev/zero", "/devices/a"]
    found = tables("io", write_run(tmp_path, [event("read", ret=1, fname=path) for path in paths]))
    assert pick(found["files"], "file") == [("/devices/a",)]
    assert pick(found["folders"], "folder") == [("/devices",)]
    assert pick(found["system"], "folder", "files") == [("/proc", 2), ("/dev", 1)]


def test_a_hash_that_may_be_a_stored_file_is_no_system_file(tmp_path):
    records = [metadata("FH", name, 7) for name in ("/sys/a", "/z/out.dat")]
    found = tables(
        "io", write_trace(tmp_path / "t.pfw", [*records, event("write", ret=1, fhash=7)])
    )
    assert pick(found["files"], "file") == [("/sys/a | /z/out.dat",)]
    assert not found["system"]


def aggregated(start):
    args = {"dft_cnt": 1000, "dur_sum": 900_000, "dur_min": 900, "dur_max": 900, "ret_sum": 10**6}
    args |= {"ret_min": 1000, "ret_max": 1000}
    ts = ORIGIN // 10**6 * 10**6 + start
    return {"name": "read", "cat": "POSIX", "pid": 1, "tid": 1, "ts": ts, "ph": 3, "args": args}


@pytest.mark.parametrize("seconds", [1, 4])
def test_aggregated_rows_give_steps_of_their_interval(tmp_path, seconds):
    found = tables("io", write_run(tmp_path, [aggregated(at * 10**6) for at in range(seconds)]))
    assert pick(found["timeline"], "calls", "bandwidth") == [(1000, 10**6)] * seconds
    assert pick(found["kinds"], "wall_percent") == [(90,)]


def test_an_unknown_interval_gives_no_rate(tmp_path):
    run = write_run(tmp_path, [aggregated(7)])
    found = tables("io", run)
    assert not found["timeline"]
    assert pick(found["kinds"], "bytes", "job_bandwidth", "iops") == [(10**6, None, None)]
    assert "how long their interval is" in report("io", run).stderr


@pytest.mark.parametrize("name", ["io", "dataflow"])
def test_a_filter_is_no_reason_to_record_again(two_readers, name):
    warning = report(name, two_readers, "--name", "job").stderr
    assert "the selection leaves out" in warning and "DFTRACER" not in warning


def test_the_rates_of_a_bucket_are_rounded_once(tmp_path):
    calls = [event(name, at, 1, ret=1) for at, name in enumerate(["read", "write", "write"])]
    [row] = tables("io", write_run(tmp_path, calls), "--bucket", "5s")["timeline"]
    assert str(row["bandwidth"]) == str(row["iops"]) == "0.6"


def test_a_pipeline_by_program(tmp_path):
    run = recording("pipeline", tmp_path)
    programs = pick(tables("io", run)["ranks"], "program", "copied")
    assert programs[:2] == [("cp", 8192000), ("cat", 7021)] and len(programs) == 5
    found = tables("dataflow", run)
    assert pick(found["files"], "file", "writer", "reader", "bytes", "delay") == [
        ("/scratch/job/w/a.bin", "dd", "cp", 8192000, 137458),
        ("/scratch/job/w/sorted", "sort", "cat", 7021, 83712),
    ]
    assert pick(found["programs"], "writer", "reader", "files") == [
        ("dd", "cp", 1),
        ("sort", "cat", 1),
    ]


def test_a_choice_between_sorted_texts(tmp_path):
    run = recording("pipeline", tmp_path)
    rows = tools.rows(run, "--sort", "ts", "--fields", "program,who=coalesce(program, process)")
    assert rows and all(row["who"] == row["program"] for row in rows)


def flows(folder, *calls):
    """Each call is a program, a name, a file and arguments. One starts every 10 us, and takes 1.
    Each program starts in /home/PROGRAM."""
    pids = {call[0]: number for number, call in enumerate(calls, 1)}
    records = [
        event("start", 0, 0, "dftracer", pid=pid, tid=pid, exec=program.rstrip("12"), cwd=cwd)
        for program, pid in pids.items()
        for cwd in [f"/home/{program}"]
    ]
    for at, (program, name, file, args) in enumerate(calls, 1):
        pid = pids[program]
        records.append(event(name, 10 * at, 1, pid=pid, tid=pid, fname=file, **args))
    rows = tables("dataflow", write_run(folder, records))["files"]
    return pick(rows, "file", "writer", "reader", "bytes", "delay")


def wrote(program, file, size):
    return program, "write", file, {"ret": size}


def read(program, file, size):
    return program, "read", file, {"ret": size}


def opened_in(program, folder, name):
    return program, "openat", folder, {"pathname_hash": name, "flags": READ_ONLY}


def opened(program, file, flags):
    return program, "open", file, {"flags": flags}


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([read("b", "/f", 5), wrote("a", "/f", 7)], []),
        ([read("b", "/f", 5), wrote("a", "/f", 7), read("b", "/f", 7)], [("/f", "a", "b", 7, 9)]),
        ([wrote("a", "/f", 7), read("a", "/f", 7)], []),
        ([wrote("a1", "/f", 7), read("a2", "/f", 7)], [("/f", "a", "a", 7, 9)]),
        ([wrote("a", "/dev/null", 7), read("b", "/dev/null", 7)], []),
        ([wrote("a", "/f", 7), ("a", "unlink", "/f", {}), opened("b", "/f", READ_ONLY)], []),
        (
            [wrote("a", "/f", 7), opened("b", "/f", REPLACE), read("c", "/f", 3)],
            [("/f", "b", "c", 3, 9)],
        ),
        (
            [wrote("a", "/f", 30), opened("b", "/f", APPEND), wrote("b", "/f", 10)]
            + [read("c", "/f", 20)],
            [("/f", "b", "c", 5, 9), ("/f", "a", "c", 15, 29)],
        ),
        (
            [wrote("old", "/g", 1), wrote("a", "/t", 7)]
            + [("mv", "rename", "/t", {"newpath_hash": "/f"})]
            + [("mv", "rename", "/f", {"newpath_hash": "/g"}), read("b", "/g", 7)],
            [("/g", "a", "b", 7, 29)],
        ),
        (
            [wrote("a", "/f", 7), opened("cp", "/f", READ_ONLY)]
            + [("cp", "sendfile64", "/g", {"ret": 7}), read("b", "/g", 7)],
            [("/f", "a", "cp", None, 9), ("/g", "cp", "b", 7, 9)],
        ),
        ([wrote("a", "./f", 7), read("b", "/home//a/f", 7)], [("/home/a/f", "a", "b", 7, 9)]),
        ([wrote("a", "f", 7), read("b", "f", 7)], []),
        (
            [opened("a", "f", REPLACE), ("a", "chdir", "/", {}), wrote("a", "f", 7)]
            + [("b", "chdir", "../a", {}), read("b", "f", 7)],
            [("/home/a/f", "a", "b", 7, 19)],
        ),
        (
            [wrote("a", "/t", 7), ("b", "rename", "/t", {"newpath_hash": "g"})]
            + [read("c", "/home/b/g", 7)],
            [("/home/b/g", "a", "c", 7, 19)],
        ),
        (
            [wrote("a", "/d/f", 7), ("b", "symlink", "f", {"path2_hash": "/d/link"})]
            + [read("c", "/d/link", 7)],
            [("/d/link", "a", "c", 7, 19)],
        ),
        (
            [("a", "openat", "/d", {"pathname_hash": "f", "flags": REPLACE}), wrote("a", "/d", 7)]
            + [("b", "openat", "/d", {"pathname_hash": "g", "flags": READ_ONLY})]
            + [read("c", "/d/f", 7)],
            [("/d/f", "a", "c", 7, 19)],
        ),
        (
            [wrote("a", "/d/f", 7), wrote("a", "/d/g", 8), opened_in("b", "/d", "f")]
            + [opened_in("b", "/d", "g"), read("b", "/d", 7), read("b", "/d", 8)],
            [("/d/f", "a", "b", None, 19), ("/d/g", "a", "b", None, 19)],
        ),
        (
            [wrote("a", "/d/f", 7), wrote("a", "/d/g", 8), opened_in("b", "/d", "f")]
            + [("b", "close", "/d", {}), opened_in("b", "/d", "g"), read("b", "/d", 8)],
            [("/d/f", "a", "b", None, 19), ("/d/g", "a", "b", 8, 29)],
        ),
        (
            [wrote("a", "/tmp/f", 7), ("a", "rename", "/tmp", {"newpath_hash": "/saved"})]
            + [("a", "symlink", "saved", {"path2_hash": "/latest"}), read("b", "/latest/f", 7)]
            + [read("c", "/tmp/f", 7)],
            [("/latest/f", "a", "b", 7, 29)],
        ),
        (
            [wrote("a", "/f", 7), ("a", "symlink", "/f", {"path2_hash": "/link"})]
            + [opened("b", "/f", REPLACE), read("c", "/link", 7)],
            [("/link", "b", "c", 7, 9)],
        ),
    ],
)
def test_data_is_followed(tmp_path, calls, expected):
    assert flows(tmp_path, *calls) == expected
