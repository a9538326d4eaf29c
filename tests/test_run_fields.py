"""The fields that come from a call's kind, its process, its path and its rank's epochs."""

import json

import pytest

from support import tools
from support.traces import aggregated, event, metadata, write_trace


def values(fields, *words):
    rows = [tuple(row.values()) for row in tools.rows("--fields", fields, *words)]
    return [row[0] if len(row) == 1 else row for row in rows]


def start(pid, parent=0, at=0, **args):
    return event("start", at, 0, "dftracer", pid, pid, ppid=parent, **args)


def rank(number, pid=1):
    return metadata("PR", "rank", str(number), pid)


def epoch(at, dur, pid=1, **args):
    return event("epoch", at, dur, "pipeline", pid, **args)


def step(at, **args):
    """It waits from `at`, and its block runs from 4 to 9 later."""
    return [
        event("fetch.iter", at, 2, "dataloader", **args),
        event("fetch.block", at + 4, 5, "dataloader", **args),
    ]


def reads(*starts, pid=1):
    return [event("read", at, pid=pid) for at in starts]


def of_reads(field, *paths):
    return values(field, "--name", "read", *paths)


def test_a_call_has_an_op_and_a_library_s_call_has_none(tmp_path):
    names = ["__pread64_chk", "write", "sendfile", "fsync", "open64", "mkdir", "fork"]
    others = [event("fread", cat="STDIO"), event("H5Dread", cat="h5d"), event("read", cat="app")]
    write_trace(tmp_path / "t.pfw", [*map(event, names), *others, aggregated("read", 5)])
    assert values("op", tmp_path) == [
        *("read", "write", "copy", "sync", "metadata", "metadata", None),
        *("read", None, None, "read"),
    ]
    assert tools.count(tmp_path, "--op", "read,sy*") == 8
    assert "did you mean read" in tools.query(tmp_path, "--op", "raed", status=2).stderr


def test_a_program_holds_across_forks_and_files_until_an_exec(tmp_path):
    shell = {"exec_hash": "a1", "cmd_hash": "a2"}
    declared = [metadata("SH", "sh", "a1"), metadata("SH", "sh;-c;dd", "a2")]
    write_trace(tmp_path / "1.pfw", [*declared, start(1, **shell), *reads(5)])
    write_trace(tmp_path / "2.pfw", reads(6))
    write_trace(tmp_path / "3.pfw", [start(2, 1, 10, **shell), *reads(11, pid=2)])
    write_trace(tmp_path / "4.pfw", [start(2, 1, 20, exec="dd", cmd="dd;x"), *reads(21, pid=2)])
    twice = [start(3, at=9, exec=7), start(3, at=1, exec="env")]
    write_trace(tmp_path / "5.pfw", [*twice, *reads(30, pid=3), *reads(31, pid=4)])
    assert of_reads("program,command", tmp_path) == [
        *[("sh", "sh;-c;dd")] * 3,
        ("dd", "dd;x"),
        ("7", None),
        (None, None),
    ]
    assert tools.count(tmp_path, "--where", "program == sh") == 5


@pytest.mark.parametrize("lines_in_first_trace", [99, 2, 3, 4])
def test_each_event_has_the_program_that_ran_it(tmp_path, lines_in_first_trace):
    """As after a merge, a split or an export of the traces before and after two execs."""
    lines = [start(1, at=1, exec="env"), *reads(2, 3), start(1, at=10, exec="sh"), *reads(11)]
    lines += [start(1, at=20, exec="env"), *reads(21)]
    write_trace(tmp_path / "a.pfw", lines[:lines_in_first_trace])
    write_trace(tmp_path / "b.pfw", [*lines[lines_in_first_trace:], start(2, exec="cp")])
    assert of_reads("program", tmp_path) == ["env", "env", "sh", "env"]
    assert tools.count(tmp_path, "--where", "program == sh") == 2
    groups = tools.rows(tmp_path, "--group-by", "program", "--count")
    assert {row["program"]: row["count"] for row in groups} == {"env": 5, "sh": 2, "cp": 1}


@pytest.mark.parametrize(
    "code", ["9b8ba3b0a710791e", 17868160079272185648, 5692, "1234567890123e45", "12345678901200e3"]
)
def test_a_hash_argument_is_its_text(tmp_path, code):
    declared = [metadata("FH", "/new", code), metadata("HH", "node", "h")]
    codes = [code, "unknown", 1.5, code]
    write_trace(tmp_path / "parent.pfw", declared)
    write_trace(
        tmp_path / "t.pfw",
        [*(event("rename", new_hash=each) for each in codes), event("x", cwd=code, hhash="h")],
    )
    assert tools.query(tmp_path, "--fields", "args.new_hash,args.cwd,args.hhash").stdout == (
        "args.new_hash\targs.cwd\targs.hhash\n/new\t\t\nunknown\t\t\n1.5\t\t\n/new\t\t\n\t/new\th\n"
    )
    assert tools.count(tmp_path, "--where", "args.new_hash == /new or args.cwd == /new") == 3
    groups = tools.rows(tmp_path, "--name", "rename", "--group-by", "args.new_hash", "--count")
    assert groups[0] == {"args.new_hash": "/new", "count": 2}


def write_forked_job(folder, name):
    """The worker's names and rank are only in its parent's trace."""
    declared = [metadata("HH", name, 1), metadata("FH", f"/{name}", 2), metadata("SH", name, 3)]
    write_trace(folder / "main.pfw", [*declared, rank(len(name)), start(1, hhash=1)])
    return write_worker(folder)


def write_worker(folder):
    own = [start(2, 1, hhash=1, exec_hash=3), event("read", 5, pid=2, hhash=1, fhash=2)]
    write_trace(folder / "worker.pfw", own)
    return folder


def test_each_folder_has_its_own_names_and_ranks(tmp_path):
    first, second = write_forked_job(tmp_path / "a", "x"), write_forked_job(tmp_path / "b", "yy")
    orphan = write_worker(tmp_path / "c")
    own = [("x", "/x", "x", 1), ("yy", "/yy", "yy", 2), ("#1", "#2", "3", None)]
    files = sorted(tmp_path.glob("*/*.pfw"))
    assert of_reads("host,file,program,rank", first, second, orphan) == own
    assert of_reads("host,file,program,rank", *files) == own
    assert of_reads("run,run_dir", first, second / "worker.pfw") == [
        (str(first), str(first)),
        (str(second / "worker.pfw"), f"{second}/"),
    ]
    assert tools.count(first, second, "--where", f"run == '{second}'") == 3


def test_folders_that_share_a_rank_are_checked_apart(tmp_path):
    def write_job(name, ranks, at):
        for number in ranks:
            records = [metadata("HH", name, "h"), rank(number), *reads(at)]
            write_trace(tmp_path / name / f"{number}.pfw", records)
        return tmp_path / name

    whole, lacking = write_job("a", [0, 1, 2], 0), write_job("b", [0, 2], 9_000_000)
    warning = tools.query(whole, lacking, "--bucket=1s").stderr
    assert f"rank 1 of {lacking}" in warning
    assert "clock" not in warning
    assert tools.query(whole, write_job("node", [3, 4], 0), "--count", "--strict").stdout == "5\n"


def test_context_stays_in_its_run(tmp_path):
    write_trace(tmp_path / "a" / "t.pfw", [rank(0), *reads(5), epoch(0, 10)])
    write_trace(tmp_path / "b" / "t.pfw", [rank(0), *reads(5)])
    assert of_reads("epoch,parent", tmp_path / "a", tmp_path / "b") == [(0, "epoch"), (None, None)]


def test_epochs_and_steps_reach_the_workers_of_their_own_rank(tmp_path):
    spans = [*step(10, step=7), epoch(10, 20, epoch=3), *step(40), epoch(40, 20)]
    write_trace(tmp_path / "0.pfw", [rank(0), *spans])
    write_trace(tmp_path / "1.pfw", [start(2, 1), *reads(9, 10, 13, 19, 29, 30, 48, pid=2)])
    write_trace(tmp_path / "2.pfw", [rank(1, 3), *reads(13, pid=3)])
    assert of_reads("epoch,step", tmp_path) == [
        *[(None, None), (3, 7), (3, 7), (3, None), (3, None), (None, None), (1, 1)],
        (None, None),
    ]
    assert values("start", tmp_path, "--name=read", "--epoch=2-3", "--step=7..") == [10, 13]


def test_a_process_without_a_rank_stands_for_one_with_its_children(tmp_path):
    family = [start(1), start(2, 1), start(3, 2), start(4, 3), start(5, 1)]
    spans = [epoch(0, 10, 2, epoch=1), epoch(0, 10, 5, epoch=2)]
    write_trace(tmp_path / "t.pfw", family + spans)
    assert values("epoch", tmp_path, "--name", "start") == [None, 1, 1, 1, 2]


def test_one_generation_of_names_counts(tmp_path):
    old = [event("DLIOBenchmark._train", at, 10, "dlio_benchmark") for at in (0, 0, 20)]
    loop = [event("loop.iter", 20, 1, "data_loader"), event("loop.yield", 24, 2, "data_loader")]
    generated = event("loop.yield", 0, 9, "generator")
    write_trace(tmp_path / "t.pfw", [*old, *loop, generated, *reads(5, 22)])
    assert of_reads("epoch,step", tmp_path) == [(0, None), (1, 0)]

    write_trace(tmp_path / "u.pfw", [epoch(21, 5), *step(0)])
    assert of_reads("epoch,step", tmp_path) == [(None, 0), (0, None)]


def test_a_profiler_s_step_has_the_number_in_its_name(tmp_path):
    spans = [
        event("ProfilerStep#101", 0, 10, "user_annotation"),
        event("ProfilerStep#102", 10, 10, "user_annotation"),
        event("ProfilerStep#101", 12, 20, "gpu_user_annotation"),
    ]
    write_trace(tmp_path / "t.pfw", spans + reads(9, 10, 15, 20))
    assert of_reads("step", tmp_path) == [101, 102, 102, None]


@pytest.mark.parametrize(
    ("second", "numbers"), [({"epoch": 1}, [0, None, 1, 1, None]), ({}, [0, *[None] * 4])]
)
def test_an_epoch_that_never_ended_is_known_only_where_its_steps_tell(tmp_path, second, numbers):
    ended = [epoch(0, 20, epoch=0), *step(20, epoch=0)]
    write_trace(
        tmp_path / "t.pfw",
        [*ended, *step(40, **second), *step(60, **second), *reads(5, 25, 40, 55, 69)],
    )
    assert of_reads("epoch", tmp_path) == numbers


def test_steps_are_not_counted_where_some_were_aggregated(tmp_path):
    lost = aggregated("fetch.block", 3, cat="dataloader")
    write_trace(tmp_path / "t.pfw", [lost, *step(20), *step(40, step=4), *reads(25, 45)])
    assert of_reads("step", tmp_path) == [None, 4]


def test_a_view_holds_the_flags_and_an_exclusion_keeps_events_without_a_file(tmp_path):
    calls = [event("read", at, fname=f"/{name}/x") for at, name in enumerate("abc")]
    run = write_trace(tmp_path / "t.pfw", [*calls, *reads(3), aggregated("read", 9), epoch(0, 10)])
    view = tmp_path / "view.json"
    tools.query(run, "--exclude-file=/a/*", "--exclude-file=/b/*", "--op=read", "--save-view", view)
    assert json.loads(view.read_text())["any"] == [{"op": "read", "exclude-file": ["/a/*", "/b/*"]}]
    assert values("file,calls", run, "--view", view) == [("/c/x", 1), (None, 1), (None, 9)]

    view.write_text('{"any": [{"inside": "ep*", "epoch": 0, "at": ["1us", "7us"]}]}')
    assert values("file", run, "--view", view) == ["/b/x"]
