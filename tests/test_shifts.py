"""A shifted run answers as a copy does whose timestamps were really moved.

PFW_SEEDS=0-500 tries more seeds than usual.
"""

import os
import random
import re

import pytest

from reference.reader import Run
from support import random_runs, tools, viewer
from support.random_questions import Selections
from support.traces import ORIGIN, aggregated, event, metadata, text_of, write_trace

FIRST_SEED, LAST_SEED = map(int, os.environ.get("PFW_SEEDS", "1-4").split("-"))
JOBS = tools.ROOT / "tests" / "recordings"
SKEW, BASELINE = JOBS / "skew", JOBS / "baseline"

TIMES = "--fields=host,pid,name,ts,start,end"
SHAPES = [
    ["--count"],
    [],
    ["--sort=-end", "--limit=5"],
    [TIMES],
    [TIMES, "--counters"],
    [TIMES, "--sort=start"],
    [TIMES, "--sort=-ts", "--limit=3"],
    [TIMES, "--sort=end", "--limit=2", "--per=host"],
    ["--fields=ts,self,depth,parent,parent.start,stack,offset,access,epoch,step"],
    ["--fields=start,name", "--at=1.5s"],
    ["--fields=start,name", "--inside=main", "--during=1s..2s"],
    ["--count", "--where=end - start > 0 and start + dur < 2s"],
    ["--group-by=host", "--agg=min:ts,max:start,max:end,sum:ts,p50:start,distinct:ts"],
    ["--group-by=name", "--agg=min:start,max:end"],
    ["--bucket=250ms", "--agg=count,busy,peak,bandwidth,iops"],
    ["--group-by=rank", "--agg=busy", "--during=0.7s..1.9s"],
]


def write_moved_run(seed, folder, shifts_us, head, monkeypatch):
    """The random run of this seed, with its hosts' times moved and a head on each trace."""
    plain_text_of = random_runs.text_of

    def moved_text_of(rng, processes):
        for process in processes:
            shift = shifts_us.get(process.host, 0) * 1000 // random_runs.UNITS_NS[process.unit]
            for line in process.lines:
                if "ts" in line:
                    line["ts"] = type(line["ts"])(int(line["ts"]) + shift)
        return head + plain_text_of(rng, processes)

    with monkeypatch.context() as patch:
        patch.setattr(random_runs, "text_of", moved_text_of)
        random_runs.write_random_run(random.Random(seed), folder)


def draw_shifts(rng, run):
    """In microseconds, and whole in each host's units."""
    hosts = sorted({row["host"] for row in tools.rows("--group-by=host", run)} - {None})
    return {
        host: rng.choice([-1, 1]) * 1000 * rng.randrange(rng.choice([3, 1000, 5000]))
        for host in rng.sample(hosts, rng.randint(1, len(hosts)))
    }


def declared_interval(run):
    """Moved rows no longer start at multiples of their interval, so the copy has to be told it."""
    found = re.search(
        r'"pfw_interval_ns","value":"(\d+)"', tools.query("--format=pfw", "--limit=1", run).stdout
    )
    return text_of([metadata("CM", "pfw_interval_ns", found[1], pid=100)] if found else [])


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_a_shifted_run_answers_as_a_moved_copy(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    recorded, moved = tmp_path / "recorded", tmp_path / "moved"
    random_runs.write_random_run(random.Random(seed), recorded)
    tools.index("build", "--chunk-size", rng.choice(["200B", "1KiB", "16KiB"]), recorded)
    shifts_us = draw_shifts(rng, recorded)
    write_moved_run(seed, moved, shifts_us, declared_interval(recorded), monkeypatch)
    shifts = [f"--shift={host}={shift}us" for host, shift in shifts_us.items()]
    selections = Selections(rng, Run(moved), tmp_path)

    # The derived sets that the index keeps come from a question with shifts or from one without.
    tools.query("--fields=self,stack,offset", *shifts * (seed % 2), recorded)
    for shape in SHAPES:
        words = [*shape, *selections.draw()[0], "-j", rng.choice("13")]
        way = rng.choice([[], [], ["--no-refresh"], ["--no-index"]])
        got = tools.query(*words, *way, *shifts, recorded).stdout
        assert got == tools.query(*words, moved).stdout, [*words, *way, *shifts]

    # Where an export declares names depends on its chunks.
    chrome = set(tools.query("--format=chrome", *shifts, recorded).stdout.split("\n"))
    assert chrome == set(tools.query("--format=chrome", moved).stdout.split("\n"))
    tools.query("-o", tmp_path / "cut.pfw", *shifts, recorded)
    assert tools.rows(TIMES, tmp_path / "cut.pfw") == tools.rows(TIMES, moved)

    derived = "--fields=ts,self,depth,stack,offset,access"
    assert tools.rows(derived, recorded) == tools.rows(derived, "--no-index", recorded)


@pytest.mark.parametrize(
    "words",
    [
        ["--fields=host,start,epoch,step", "--sort=start,rank"],
        ["--group-by=epoch,step,host", "--agg=min:start,max:end"],
        ["--epoch=0", "--at=320ms"],
    ],
)
def test_epochs_and_steps_move_with_their_events(words):
    wanted = tools.query(*words, "--no-index", BASELINE).stdout
    assert wanted
    assert tools.query(*words, "--no-index", "--shift=node02=-0.8s", SKEW).stdout == wanted


def test_reports_follow():
    def tables(*words):
        return tools.run("pfw-report", "ranks", "--format=csv", "--no-index", *words).stdout

    assert tables("--during=1s..2s", "--align", SKEW) == tables("--during=1s..2s", BASELINE)
    assert tables("--during=1s..2s", SKEW) != tables("--during=1s..2s", BASELINE)


def test_the_viewer_keeps_its_shifts_when_it_reloads():
    with viewer.serving("--no-index", BASELINE) as page:
        wanted = page.call("run")["end"]
    with viewer.serving("--no-index", "--align", SKEW) as page:
        assert [page.call("run")["end"] for _ in range(2)] == [wanted] * 2


@pytest.mark.unsanitized
def test_python_takes_shifts_and_finds_them(monkeypatch):
    monkeypatch.syspath_prepend(tools.BUILD / "python")
    import pfw

    aligned = pfw.open(SKEW, no_index=True, align=True)
    shifted = pfw.open(SKEW, no_index=True, shift={"node02": "-0.8s"})
    assert aligned.shifts == shifted.shifts == "node02=-800ms"
    assert aligned.describe() == pfw.open(BASELINE, no_index=True).describe()
    assert shifted.count(ts="..0.5s") == tools.count("--ts=..0.5s", "--no-index", BASELINE)
    with pytest.raises(pfw.UsageError, match="did you mean node02"):
        pfw.open(SKEW, no_index=True, shift="node2=1s")
    with pytest.warns(pfw.TraceWarning, match="several jobs"):
        pfw.open(SKEW, JOBS / "stall", no_index=True, align=True)


def on_host(host, records):
    return [record | {"args": record.get("args", {}) | {"hostname": host}} for record in records]


@pytest.fixture
def two_hosts(tmp_path):
    """Host b starts and ends a minute after a."""
    for pid, host, start in (1, "a", 0), (2, "b", 60_000_000):
        calls = [event("read", start + 1000 * step, pid=pid) for step in range(2000)]
        write_trace(tmp_path / f"{host}.pfw", on_host(host, calls))
    tools.index("build", "--chunk-size=4KiB", tmp_path)
    return tmp_path


def test_the_warning_on_clocks_follows(two_hosts):
    assert "--align or --shift" in tools.query("--agg=max:end", two_hosts).stderr
    assert tools.query("--agg=max:end", "--shift=b=-1min", two_hosts).stderr == ""


def test_shifted_times_still_prune(two_hosts, tmp_path_factory):
    moved = tmp_path_factory.mktemp("moved")
    for host, start in ("a", 0), ("b", 5_000_000):
        calls = [event("read", start + 1000 * step, pid=ord(host) - 96) for step in range(2000)]
        write_trace(moved / f"{host}.pfw", on_host(host, calls))
    tools.index("build", "--chunk-size=4KiB", moved)

    def skipped(*words):
        explained = tools.query("--count", "--ts=6s..6.1s", "--explain", *words).stderr
        return [line for line in explained.splitlines() if re.search("files|chunks", line)]

    assert skipped("--shift=b=-55s", two_hosts) == skipped(moved) != []


def test_shifts_outlast_the_rebuilding_of_a_damaged_index(two_hosts):
    question = ["--agg=min:start,max:end,p50:ts", "--shift=b=-90s", two_hosts]
    wanted = tools.query(*question).stdout
    for segment in (two_hosts / ".pfw-index").glob("*.seg"):
        segment.write_bytes(bytes(byte ^ 1 for byte in segment.read_bytes()))

    rebuilt = tools.query(*question)
    assert "rebuilding the index" in rebuilt.stderr
    assert rebuilt.stdout == wanted


def test_pages_of_the_catalog_are_pruned_by_shifted_times(tmp_path):
    for number in range(1030):
        calls = on_host("late" if number > 1025 else "early", [event("read", number, pid=number)])
        write_trace(tmp_path / f"{number:04}.pfw", calls)
    tools.index("build", tmp_path)
    assert tools.count("--no-refresh", "--shift=late=1h", "--ts=59min..", tmp_path) == 4


def test_a_shift_is_rounded_to_the_unit_of_its_host(tmp_path):
    in_ms = [metadata("CM", "time_metric", "MS"), event("a") | {"ts": ORIGIN // 1000}]
    write_trace(tmp_path / "ms.pfw", on_host("coarse", in_ms))
    write_trace(tmp_path / "us.pfw", on_host("fine", [event("a", pid=2)]))
    shifts = ["--shift=coarse=1.6ms", "--shift=fine=-2400ns"]

    assert tools.rows("--fields=ts", *shifts, tmp_path) == [
        {"ts": ORIGIN + 2000},
        {"ts": ORIGIN - 2},
    ]
    lines = tools.json_lines(tools.query(*shifts, tmp_path).stdout)
    assert [line["ts"] for line in lines] == [ORIGIN // 1000 + 2, ORIGIN - 2]


def test_an_export_keeps_the_interval_of_shifted_aggregated_rows(tmp_path):
    for pid, host in (1, "a"), (2, "b"):
        rows = [aggregated("read", 10, pid=pid, dur_sum=900, ret=4096) for _ in range(4)]
        rows = [row | {"ts": ORIGIN + 100_000 * at} for at, row in enumerate(rows)]
        write_trace(tmp_path / "run" / f"{host}.pfw", on_host(host, rows))
    shifted = ["--shift=b=1234us", tmp_path / "run"]
    tools.query("-o", tmp_path / "cut.pfw", *shifted)

    question = ["--bucket=50ms", "--agg=bandwidth", "--host=b"]
    assert len(tools.rows(*question, *shifted)) == 9
    assert tools.rows(*question, tmp_path / "cut.pfw") == tools.rows(*question, *shifted)


@pytest.mark.parametrize(
    "shift, message",
    [
        ("node2=1s", "no host 'node2' to shift; did you mean node02"),
        ("login=1s", "no host 'login' to shift; it has node0"),
        ("node02", "give a host and a time"),
        ("node02=", "is no shift"),
        ("=1s", "is no shift"),
        ("node02=0.8", "with its unit"),
        ("node02=1s,node02=2s", "shifted twice"),
        ("node02=1000000h", "out of the years"),
    ],
)
def test_a_bad_shift_is_a_usage_error(shift, message):
    assert message in tools.query("--count", "--no-index", "--shift", shift, SKEW, status=2).stderr
