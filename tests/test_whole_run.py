"""What only the traces of a run together can tell: who is missing, which clock, whose rank."""

import json
import subprocess

import pytest

from support import tools
from support.reports import pick, tables
from support.traces import ORIGIN, aggregated, event, line_of, metadata, write_trace

SECOND = 1_000_000
DAY = 86_400 * SECOND


def start(pid, parent, at=0, **args):
    return event("start", at, 0, "dftracer", pid, pid, ppid=parent, **args)


def write_job(folder, ranks=4, at=0, pid=100, steps=20, **args):
    for rank in range(ranks):
        work = [
            event("compute", at + step * 1000, 900, "compute", pid + rank, **args)
            for step in range(steps)
        ]
        write_trace(
            folder / f"{pid}-{rank}.pfw", [metadata("PR", "rank", str(rank), pid + rank), *work]
        )
    return folder


def problems(run):
    return pick(tables(run)["problems"], "problem", "where", "count")


def column(run, field, *flags):
    return [row[field] for row in tools.rows(run, "--fields", field, *flags)]


def test_a_killed_rank_is_an_empty_trace_and_a_missing_rank(recording):
    run = recording("killed-rank")
    assert [kind for kind, _, _ in problems(run)][:2] == ["empty trace", "missing ranks"]
    assert "looks whole" not in tools.run("pfw-report", run).stdout
    assert "1 file empty and 1 rank missing" in tools.query(run, "--count").stderr
    for command in (
        ["pfw-query"],
        ["pfw-report"],
        *(["pfw-index", c] for c in ("build", "status", "verify")),
    ):
        tools.run(*command, run)
        tools.run(*command, run, "--strict", status=1)


def test_names_say_how_many_ranks_there_are(tmp_path):
    for rank in 0, 1, 2, 4, 5:
        write_trace(tmp_path / f"trace-{rank}-of-8.pfw", [event("read", pid=rank)])
    assert problems(tmp_path) == [("missing ranks", "ranks 3,6-7", 3)]
    tools.query(tmp_path, "--strict", "--no-refresh", status=1)


def test_ranks_that_were_left_out_on_purpose_are_not_missing(tmp_path):
    run = write_job(tmp_path / "run")
    assert tools.query(run / "100-2.pfw", "--count", "--strict").stderr == ""
    (tmp_path / "cut").mkdir()
    tools.query(run, "--rank", "3", "-o", tmp_path / "cut" / "3.pfw")
    assert tools.query(tmp_path / "cut", "--count", "--strict").stderr == ""


def test_empty_fork_files_are_normal(recording):
    assert tools.query(recording("pipeline"), "--count", "--strict").stderr == ""


@pytest.mark.parametrize("tool", [["pfw-query"], ["pfw-report", "tree"]])
def test_what_is_missing_is_said_though_the_reader_leaves(tmp_path, tool):
    write_trace(tmp_path / "a.pfw", [event(f"call {i}", i) for i in range(20_000)])
    (tmp_path / "b.pfw").write_text("not a trace\n")
    child = subprocess.Popen(
        tools.command(*tool, tmp_path), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    child.stdout.close()
    assert b"b.pfw" in child.stderr.read()
    assert child.wait() == 1


@pytest.mark.parametrize("at", [-ORIGIN, -400 * DAY, -2 * DAY, 2 * DAY])
def test_a_stray_event_counts_and_sets_no_origin_or_span(tmp_path, at):
    run = write_job(tmp_path / "run")
    span = tables(run)["run"][0]["span"]
    write_trace(
        run / "100-1.pfw",
        [*(run / "100-1.pfw").read_text().splitlines(), event("close", at, pid=101)],
    )

    assert tools.count(run) == 81
    window = tools.query(run, "--ts", "5ms..10ms", "--count")
    assert window.stdout == "20\n" and "100-1.pfw: an event at" in window.stderr
    assert tables(run)["run"][0]["span"] == span
    assert problems(run) == [("stray events", str(run / "100-1.pfw"), 1)]

    tools.query(
        run, "--where", "name == close or start == 5ms and rank == 0", "-o", tmp_path / "cut.pfw"
    )
    assert tools.count(tmp_path / "cut.pfw", "--ts", "5ms..10ms") == 1


def test_a_long_span_and_a_second_job_are_no_strays(tmp_path):
    late = [event("read", 3 * DAY + i) for i in range(100)]
    write_trace(tmp_path / "long" / "t.pfw", [*late, event("main", 0, 4 * DAY)])
    assert problems(tmp_path / "long") == []
    write_job(write_job(tmp_path / "two", steps=5), at=3 * DAY, pid=200)
    assert problems(tmp_path / "two") == [("several jobs", "rank 0", 2)]
    assert column(tmp_path / "two", "start")[0] == 0


def test_a_stray_date_does_not_take_over_a_clock_without_dates(tmp_path):
    write_trace(tmp_path / "t.pfw", [*(event("a", i - ORIGIN) for i in range(50)), event("b")])
    assert tools.count(tmp_path, "--ts", "0us..10us") == 10


def quoted(record, number):
    return {"id": str(number)} | {k: str(v) if isinstance(v, int) else v for k, v in record.items()}


@pytest.mark.parametrize("chunk", ["1MiB", "4KiB"])
def test_lines_that_an_old_tracer_repeats_count_once(tmp_path, chunk):
    parent = [json.dumps(quoted(event("setup", i, 10), i)) for i in range(30)]
    lines = []
    for worker in range(2, 6):
        lines += ["  " + parent[0], *parent[1:]]
        call = line_of(quoted(event("read", tid=worker) | {"ts": "%d"}, "%d"))
        lines += [call % (i, ORIGIN + 100 + i) for i in range(40_000)]
    trace = write_trace(tmp_path / "old.pfw", lines)
    tools.index("build", tmp_path, "--chunk-size", chunk)
    assert tools.count(tmp_path, "--name", "setup") == 30
    assert len(tools.query(tmp_path, "--name", "setup").stdout.splitlines()) == 30
    assert "90 lines" in tools.index("status", tmp_path).stdout

    with trace.open("a") as file:
        file.write("\n".join(parent) + "\n")
    assert tools.count(tmp_path) == 160_030


def test_equal_events_of_other_traces_all_count(tmp_path):
    write_trace(tmp_path / "new.pfw", [{"id": 1} | event("a")] * 3)
    for name in "ab":
        write_trace(tmp_path / f"{name}.pfw", [quoted(event("a"), 1), quoted(event("a"), 2)])
    assert tools.count(tmp_path) == 7
    assert "repeats" not in tools.index("status", tmp_path).stdout


@pytest.mark.parametrize(
    ("prefixes", "apart"), [(("a/", "b/"), 0), (("a/", "b/"), 1000), (("a-", "b-"), 1000)]
)
def test_jobs_with_equal_hosts_and_pids_keep_their_ranks(tmp_path, prefixes, apart):
    for rank, prefix in enumerate(prefixes):
        at = rank * apart * SECOND
        write_trace(
            tmp_path / f"{prefix}main.pfw", [metadata("PR", "rank", str(rank), 7), start(7, 1, at)]
        )
        write_trace(
            tmp_path / f"{prefix}worker.pfw", [start(8, 7, at), event("read", at + 5, pid=8)]
        )
    assert column(tmp_path, "rank", "--name", "read") == [0, 1]


def test_a_run_lends_no_rank_to_a_later_one(tmp_path):
    write_trace(tmp_path / "a" / "t.pfw", [metadata("PR", "rank", "0", 7), start(7, 1)])
    write_trace(tmp_path / "b" / "t.pfw", [start(8, 7, 1000 * SECOND)])
    assert column(tmp_path / "a", "rank", tmp_path / "b") == [0, None]


def test_answers_that_add_up_several_jobs_say_so(tmp_path):
    write_job(tmp_path / "a")
    write_job(tmp_path / "b", at=1000 * SECOND, pid=500)
    for flags in ["--count"], ["--rank", "1"], ["--ts", "..1s"]:
        assert "several jobs" in tools.query(tmp_path, *flags).stderr
    for report in "ranks", "io", "tree":
        assert "several jobs" in tools.run("pfw-report", report, tmp_path).stderr
    assert "several jobs" in tools.index("status", tmp_path).stdout

    for flags in [], ["--count", "--trace", "a/*"], ["--count", "--ts", f"..{ORIGIN + SECOND}"]:
        assert tools.query(tmp_path, "--strict", *flags).stderr == ""
    assert tools.query(tmp_path / "a", tmp_path / "b", "--count").stderr == ""


def test_answers_about_time_say_that_clocks_disagree(tmp_path):
    for host, at in ("a", 0), ("b", 0), ("c", 60 * SECOND):
        write_trace(
            tmp_path / f"{host}.pfw", [event("read", at + i, hostname=host) for i in range(9)]
        )
    for flags in ["--ts", "..1s"], ["--bucket", "1s"], ["--agg", "busy"]:
        assert "c: starts and ends" in tools.query(tmp_path, *flags).stderr
    assert "clocks" in tools.run("pfw-report", "io", tmp_path).stderr
    assert tools.query(tmp_path, "--group-by", "name").stderr == ""


@pytest.mark.parametrize(
    ("flags", "count", "cut"),
    [
        (["--ts", "1.1s..1.9s"], 0, "1,000"),
        (["--during", "1.1s..1.9s"], 0, "1,000"),
        (["--ts", "0.5s..2.5s"], 2000, "2,000"),
        (["--where", "not start < 1.5s"], 2000, "1,000"),
        (["--ts", "1s..3s"], 2000, None),
        (["--ts", "1.1s..1.9s", "--pid", "2"], 0, None),
    ],
)
def test_a_window_says_which_aggregated_rows_it_cuts(tmp_path, flags, count, cut):
    rows = [aggregated("read", 1000, start=i * SECOND, dur_sum=9000) for i in range(4)]
    result = tools.query(write_trace(tmp_path / "t.pfw", rows), "--count", *flags)
    assert int(result.stdout) == count
    assert (
        f"cuts aggregated rows of {cut} calls" in result.stderr
        if cut
        else "cuts" not in result.stderr
    )
    assert ("cuts" in tools.run("pfw-report", "io", tmp_path, *flags).stderr) == bool(cut and count)


def test_unit_host_and_rank_hold_across_files(recording):
    rows = tools.rows(
        recording("two-files"), "--group-by", "rank,process", "--agg", "count,sum:dur"
    )
    assert rows == [{"rank": 3, "process": "node1:7", "count": 2, "sum_dur": 18}]
    assert column(recording("service-ns"), "start", "--counters", "--strict") == [-500_000, 500_000]


@pytest.mark.parametrize(("unit", "ticks"), [("NS", 10**9), ("MS", 1000), ("SEC", 1)])
def test_a_unit_reaches_files_that_were_indexed_before_it(tmp_path, unit, ticks):
    def at(second, **more):
        return event("read", dur=ticks) | {"ts": (ORIGIN // SECOND + second) * ticks} | more

    part = write_trace(tmp_path / "a.pfw", [at(second) for second in (1, 2)])
    write_trace(tmp_path / "node.pfw", [at(4, ph="C", pid=0)])
    write_trace(tmp_path / "old.pfw", [event("read", 5 * SECOND, pid=2)])
    tools.index("build", tmp_path)
    write_trace(tmp_path / "b.pfw", [metadata("CM", "time_metric", unit), at(0)])
    with part.open("a") as file:
        file.write(json.dumps(at(3)) + "\n")

    for flags in [], [], ["--no-index"]:
        assert column(tmp_path, "start", *flags) == [second * SECOND for second in (1, 2, 3, 0, 5)]
        assert column(tmp_path, "start", "--counters", *flags) == [4 * SECOND]
    assert tools.index("build", tmp_path).stdout.startswith("up to date")


def test_one_stamp_in_nanoseconds_does_not_change_a_trace_s_unit(tmp_path):
    wild = event("wild") | {"ts": ORIGIN * 1000}
    write_trace(tmp_path / "t.pfw", [event("a"), wild, event("a", 5)])
    assert column(tmp_path, "start") == [0, 5]
