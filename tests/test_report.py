"""pfw-report on DFTracer runs: figures, missing data and formats."""

import csv
import gzip
import io
import json
import random
import re
import shutil
from collections import Counter, defaultdict
from decimal import Decimal
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from support import tools
from support.random_runs import write_random_run
from support.reports import pick, rank_events, report, table, tables
from support.terminal import screen_of
from support.traces import ORIGIN, event, metadata, write_trace

REPORTS = "summary diagnose budget steps phases ranks overlap io tree histogram fit idle".split()
HOSTILE = "=cmd|<script>alert(1)</script>&\"'\x1b[2J;\uffff"


def write_run(folder, *traces):
    for number, records in enumerate(traces):
        write_trace(folder / f"{number}.pfw", records)
    return folder


def aggregated(name, calls, dur_sum, cat="POSIX"):
    args = {"dft_cnt": calls, "dur_sum": dur_sum, "dur_min": 1, "dur_max": dur_sum}
    return {"name": name, "cat": cat, "pid": 1, "tid": 1, "ts": ORIGIN, "ph": 3, "args": args}


def test_summary_of_the_example(indexed_train):
    found = tables(indexed_train)
    assert list(found) == ["findings", "run", "categories", "names", "threads", "problems"]
    assert found["run"] == [
        {"files": 8, "events": 62368, "processes": 8, "threads": 8, "hosts": 2, "ranks": 4}
        | {"first_ts": 1798844683254589, "last_ts": 1798844727389893, "span": 44135304}
    ]
    for name in ("categories", "names", "threads"):
        assert sum(row["sum_dur"] for row in found[name]) == 1142370539
    assert found["problems"] == []
    assert tables(indexed_train, "--rank", 1, "--name", "compute")["run"][0]["events"] == 600


def problems_of(folder, *traces):
    return pick(tables(write_run(folder, *traces))["problems"], "problem", "where", "count")


def test_summary_finds_unfinished_processes_and_broken_lines(tmp_path):
    marks = [event(name, 0, 0, "dftracer", pid=1, hostname="a") for name in ("start", "end")]
    killed = [event("start", 0, 0, "dftracer", pid=2, hostname="a"), '{"name": "torn', event("x")]
    found = problems_of(tmp_path, marks, killed)
    assert [problem for problem, _, _ in found] == ["skipped lines", "no end record"]
    assert found[1][1] == "a:2"


def test_summary_tells_a_wrong_clock_from_a_late_start(tmp_path):
    def host(rank, name, start, end):
        return rank_events(rank, host=name, start=start) + rank_events(rank, host=name, start=end)

    on_time = [host(0, "a", 0, 90_000_000), host(1, "b", 0, 90_000_000)]
    assert problems_of(tmp_path / "late", *on_time, host(2, "c", 60_000_000, 90_000_000)) == []
    skewed = problems_of(tmp_path / "skewed", *on_time, host(2, "c", 60_000_000, 150_000_000))
    assert skewed == [("clocks disagree", "c", 1)]


def test_summary_finds_several_jobs_and_another_clock(tmp_path):
    again = rank_events(0, host="b", start=3_600_000_000)
    assert problems_of(tmp_path / "ranks", rank_events(0), again) == [("several jobs", "rank 0", 2)]
    plain = [[event("read", 10**9 * pid, pid=pid, hostname="a")] for pid in (1, 2, 3)]
    assert problems_of(tmp_path / "plain", *plain) == [("several jobs", "host a", 3)]

    run = write_run(
        tmp_path / "clock", [event("read", 0, 7), event("kernel", 5 - ORIGIN, cat="PP")]
    )
    assert tables(run)["run"][0]["span"] == 7
    assert pick(tables(run)["problems"], "problem", "where") == [("another clock", "PP")]


def test_phases_of_the_example(indexed_train):
    assert pick(table("phases", indexed_train), "phase", "max_sum_dur") == [
        ("ai_root", 44109251),
        ("train", 44105883),
        ("epoch", 44075627),
        ("restart", 200),
        ("capture", 32376),
        ("fetch.block", 41543583),
        ("compute", 32685932),
        ("backward", 21825666),
        ("forward", 10774146),
        ("fetch.iter", 3785008),
        ("item", 21822398),
        ("POSIX", 45460),
    ]


def test_phases_take_older_names_but_count_no_work_twice(tmp_path):
    old = event("TorchFramework.compute", 0, 30, "ai_framework", pid=1)
    both = [event("compute", 1, 18, "compute", pid=2), old | {"pid": 2, "dur": 20}]
    run = write_run(tmp_path, [old, *both, event("forward", 0, 5, "other")])
    found = {row.pop("phase"): row for row in table("phases", run)}
    assert pick([found["compute"]], "max_sum_dur", "mean_sum_dur", "count") == [(30, 24, 2)]
    assert set(found["forward"].values()) == {None}


def test_overlap_and_ranks_of_the_example(indexed_train):
    rows = table("overlap", indexed_train)
    assert [row["rank"] for row in rows] == [0, 2, 3, 1]
    assert [list(row.values()) for row in (rows[0], rows[3])] == [
        [0, 24804952, 21822398, 6042113, 76142, 37748, 3785008],
        [1, 32685932, 20846232, 4316081, 68790, 29976, 2492073],
    ]
    ranks = table("ranks", indexed_train)
    assert pick(ranks, "rank", "straggler")[0] == (1, True)
    assert not any(row["straggler"] for row in ranks[1:])
    assert sum(row["bytes"] for row in ranks) == 339646464


@pytest.mark.parametrize(
    ("slow", "cause"),
    [
        ({"compute": 108}, None),
        ({"compute": 60}, None),
        ({"compute": 140}, "compute"),
        ({"waiting": 50}, "waiting"),
        ({"writing": 50}, "io"),
    ],
)
def test_a_straggler_is_named_with_its_cause(tmp_path, slow, cause):
    run = write_run(
        tmp_path, *(rank_events(rank, **(slow if rank == 2 else {})) for rank in range(4))
    )
    expected = [(False, None), (False, None), (cause is not None, cause), (False, None)]
    rows = table("ranks", run)
    assert pick(sorted(rows, key=lambda row: row["rank"]), "straggler", "cause") == expected
    assert cause is None or rows[0]["rank"] == 2


def test_unions_of_random_intervals(tmp_path):
    rng = random.Random(1)
    kinds = {"compute": "compute", "item": "data", "fetch.iter": "dataloader", "pread64": "POSIX"}
    covered, records = defaultdict(set), []
    for _ in range(3000):
        name, pid = rng.choice([*kinds, "mmap"]), rng.choice((1, 2))
        start, dur = rng.randrange(200_000), rng.choice((0, 3, 50, 900))
        records.append(event(name, start, dur, kinds.get(name, "POSIX"), pid, rng.randrange(3)))
        covered[pid, name].update(range(start, start + dur))

    rows = table("overlap", write_run(tmp_path, records))
    for pid, row in zip((1, 2), sorted(rows, key=lambda row: row["process"]), strict=True):
        compute, loading, waiting, calls = (covered[pid, name] for name in kinds)
        sets = [compute, loading, loading - compute, calls, calls - compute, waiting]
        assert list(row.values()) == [None, *map(len, sets), row["process"]]


def test_windows_of_time_change_no_answer(indexed_train, tmp_path):
    """Small chunks make the reports walk the run in many windows."""
    for trace in indexed_train.glob("*.gz"):
        (tmp_path / trace.stem).write_bytes(gzip.decompress(trace.read_bytes()))
    tools.index("build", "--chunk-size", "4KiB", tmp_path)
    for name in ("overlap", "tree", "histogram"):
        assert table(name, tmp_path, "-j", 3) == table(name, indexed_train, "--no-index", "-j", 1)


@pytest.mark.parametrize("selection", [[], ["--ts", "3s..20s", "--cat", "POSIX"]])
@pytest.mark.parametrize("field", ["dur", "size"])
def test_histograms_count_each_event_in_its_bin(indexed_train, field, selection):
    groups = tools.rows(indexed_train, "--group-by", field, "--agg", "count", *selection)
    values = [row for row in groups if row[field] is not None]
    bins = table("histogram", indexed_train, "--field", field, *selection)
    assert sum(row["count"] for row in bins) == sum(row["count"] for row in values)
    for low, high, count in pick(bins, "from", "to", "count"):
        assert count == sum(row["count"] for row in values if low <= row[field] < high)


def test_histogram_of_an_argument(tmp_path):
    values = [-7, -0.5, 0, 0.5, "3", 2.9, "text", None]
    run = write_run(tmp_path, [event("x", level=value) for value in values])
    found = table("histogram", run, "--field", "args.level")
    assert pick(found, "from", "to", "count") == [(-7, 0, 2), (0, 1, 2), (1, 2, 0), (2, 4, 2)]


def test_what_a_trace_lacks_is_said_and_is_never_zero(tmp_path):
    bare = write_run(tmp_path / "bare", [event("read", start) for start in range(9)])
    assert "DFTRACER_INC_METADATA=1" in report("io", bare).stderr
    assert pick(tables("io", bare)["kinds"], "bytes", "bandwidth") == [(None, None)]
    assert "AI logging" in report("overlap", bare).stderr
    assert pick(table("overlap", bare), "compute", "io", "io_exposed") == [(None, 9, None)]

    rows = write_run(tmp_path / "rows", [aggregated("read", 10, 50)])
    for name in ("overlap", "tree", "histogram"):
        assert "10 calls in aggregated rows" in report(name, rows).stderr
    assert pick(table("overlap", rows), "io", "io_exposed") == [(50, None)]
    assert table("phases", rows)[-1]["max_sum_dur"] == 50
    assert "~10" in report("histogram", rows).stdout


@pytest.mark.parametrize("name", REPORTS)
def test_an_empty_selection_is_explained(indexed_train, name):
    result = report(name, indexed_train, "--cat", "posix", "--format", "html")
    assert "POSIX" in result.stderr and result.stderr.count("\n") == 1


def test_sums_past_63_bits_stay_exact(tmp_path):
    run = write_run(
        tmp_path, [event("compute", 0, 2**61 // 1000, "compute", tid=n) for n in range(9)]
    )
    total = 9 * (2**61 // 1000)
    assert tables(run)["categories"][0]["sum_dur"] == total
    assert table("tree", run)[0]["total"] == table("phases", run)[6]["max_sum_dur"] == total
    report(run, "--format", "html")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_the_page_holds_every_report_that_applies_and_stands_alone(indexed_train, tmp_path):
    report(indexed_train, "-o", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text())
    sections = [value for name, value in page.attributes if name == "id"]
    assert set(sections) >= {*REPORTS[:-1], "dlio"} and "idle" not in sections
    assert page.tags["svg"] >= 7 and "Straggler: rank 1" in page.text
    assert all(value[0] == "#" for name, value in page.attributes if name in ("href", "src"))


def test_trace_text_stays_text(tmp_path):
    calls = [
        event(HOSTILE, 0, 9, HOSTILE, hostname=HOSTILE),
        event("read", 1, 5, fname=HOSTILE, ret=1),
    ]
    run = write_run(tmp_path / "<i>", calls)
    page = Page(report(run, "--format", "html").stdout)
    assert not page.tags["script"] and not page.tags["i"] and "<script>alert(1)" in page.text
    flame = ElementTree.fromstring(report("tree", run, "--format", "svg").stdout)
    assert "<script>alert(1)" in "".join(flame.itertext())
    for arguments in ([], ["io"], ["tree"], ["tree", "--format", "folded"]):
        assert "\x1b" not in report(*arguments, run).stdout
    text = report(run, "--format", "csv", "--table", "names").stdout
    assert not next(csv.DictReader(io.StringIO(text)))["name"].startswith("=")
    assert tables(run)["names"][0]["name"] == HOSTILE


def test_csv_names_its_tables_only_when_there_are_several(indexed_train):
    assert report("ranks", indexed_train, "--format", "csv").stdout.startswith("rank,host,")
    lines = report(indexed_train, "--format", "csv").stdout.splitlines()
    assert [line for line in lines if line.startswith("#")][:2] == ["# findings", "# run"]


@pytest.mark.parametrize("name", [*REPORTS[:-1], "compare"])
def test_reports_fit_a_narrow_terminal(indexed_train, name):
    runs = [indexed_train] * (2 if name == "compare" else 1)
    screen = screen_of("pfw-report", name, *runs, columns=80, env={"NO_COLOR": "1"})
    # A command is never wrapped, so that it can be copied.
    lines = [line for line in screen.splitlines() if not re.search("warning:|^ +pfw-query ", line)]
    assert 0 < max(map(len, lines)) <= 80


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["phase"], "did you mean phases"),
        (["io", "--field", "dur"], "--field is for histogram and fit"),
        (["fit", "--field", "name"], "no quantity"),
        (["io", "--format", "svg"], "is for tree"),
        (["-o", "report.pdf"], "names no format"),
        (["compare"], "two runs"),
        (["dlio", "--dialect", "3"], "2.0, main, fork"),
        (["latency", "--from", "a"], "--from, --to and --key"),
        (["--limit", "0"], "at least 1"),
    ],
)
def test_usage_errors_come_before_indexing(train, arguments, message):
    assert message in report(*arguments, train, status=2).stderr
    assert not (train / ".pfw-index").exists()


def test_no_trace_is_overwritten(tmp_path):
    a, b = (write_run(tmp_path / name, [event("read")]) for name in "ab")
    for run in (a, b):
        before = (run / "0.pfw").read_bytes()
        report("compare", a, b, "--format", "json", "-o", run / "0.pfw", status=(1, 2))
        assert (run / "0.pfw").read_bytes() == before


@pytest.mark.parametrize(
    "name",
    [
        *sorted(run.name for run in tools.RECORDINGS.glob("*-2.2*")),
        *("dftracer/cm1-1.0.5", "dftracer/dlio-1.0.8", "dftracer/killed-0.0.x"),
        *("dftracer/posix-0.0.x", "dftracer/prerelease", "dftracer/unet3d-0.0.x"),
    ],
)
def test_every_kind_of_recording_gives_a_page(recording_or_sample, name):
    run = recording_or_sample(name)
    assert Page(report(run, "--format", "html").stdout).tags["section"] > 0
    assert tables(run)["run"][0]["events"] == tools.count(run)


def test_an_even_job_has_no_straggler(sample):
    assert not any(row["straggler"] for row in table("ranks", sample("dftracer/dlio-1.0.8")))


def test_the_slower_recording(recording, indexed_train):
    slower = recording("train-slower-2.2")
    assert [row["rank"] for row in table("ranks", slower) if row["straggler"]] == [1]
    found = {row["name"]: row for row in table("compare", indexed_train, slower)}
    assert found["compute"]["verdict"] == found["preprocess"]["verdict"] == "slower"
    assert abs(found["compute"]["change"] - 30) < Decimal(3)


def test_two_jobs_in_one_folder_are_noticed(tmp_path):
    for name in ("nanoseconds-2.2", "no-args-2.2"):
        for trace in (tools.RECORDINGS / name).glob("*.gz"):
            shutil.copy(trace, tmp_path)
    assert "several jobs" in json.dumps(tables(tmp_path)["problems"])


@pytest.mark.parametrize("seed", range(3))
def test_random_runs_give_the_same_page_without_an_index(tmp_path, seed):
    write_random_run(random.Random(seed), tmp_path)
    tools.index("build", "--chunk-size", "4KiB", tmp_path, status=(0, 1))
    pages = [report(tmp_path, "--format", "html", *more) for more in ([], ["--no-index", "-j", 1])]
    assert pages[0].stdout == pages[1].stdout


@pytest.mark.parametrize("seed", range(3))
def test_times_at_their_limits_break_no_report(tmp_path, seed):
    rng, most = random.Random(seed), 2**62 - 1
    names = {"compute": "compute", "item": "data", "preprocess": "data", "epoch": "pipeline"}
    names |= {"fetch.block": "dataloader", "read": "POSIX", "sched_switch": "kernel"}

    def extreme():
        return rng.choice((0, 1, -1, most, -most, rng.randrange(2 ** rng.randrange(1, 62))))

    records = [metadata("CM", "time_metric", "NS")]
    for _ in range(rng.choice((12, 300))):
        name, args = rng.choice(list(names)), {"ret": extreme(), "cpu": 0, "next_pid": extreme()}
        records.append(event(name, 0, extreme(), names[name], **args) | {"ts": extreme()})
    run = write_run(tmp_path, records)
    assert Page(report(run, "--format", "html").stdout).tags["section"] > 3
    assert tables("compare", run, run)["compare"]
    assert table("histogram", run, "--field", "start")
    assert tables("fit", run, "--field", "args.ret")["fits"]
    assert tables("latency", "--from", "read", "--to", "item", "--key", "cpu", run)["latency"]
