"""pfw-report compare: the change in the job, its cause, and the gate."""

import random
import shutil
from pathlib import Path

import pytest

from support import tools
from support.reports import pick, report, table
from support.traces import event, metadata, write_trace

RECORDINGS = Path(__file__).parent / "recordings"


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    for name in ("baseline", "skew", "stall"):
        shutil.copytree(RECORDINGS / name, folder / name)
    return folder


def write_run(folder, records):
    write_trace(folder / "0.pfw", records)
    return folder


def test_one_read_is_the_whole_regression(jobs):
    runs = jobs / "baseline", jobs / "stall"
    rows = table("compare", *runs)
    assert pick(rows[:2], "name", "verdict") == [("read", "outliers"), ("all_reduce", "outliers")]
    assert 1_500_000 < rows[0]["added"] < 1_510_000 < rows[1]["added"]
    assert all(abs(row["added"]) < 150_000 for row in rows[2:])
    first, second = report("compare", *runs).stdout.splitlines()[:2]
    assert first.startswith("B is 72% slower than A: the wall time went from 2.44 s to 4.18 s")
    assert "is in read" in second and "from 6.27 ms to 1.51 s" in second


@pytest.mark.parametrize("other", ["baseline", "skew"])
def test_a_run_is_as_fast_as_itself_on_any_clock(jobs, other):
    runs = jobs / "baseline", jobs / other
    assert set(pick(table("compare", *runs), "added", "verdict")) == {(0, "noise")}
    assert report("compare", *runs, "--fail-on", "0%").stdout.startswith("B is about as fast")


def test_the_gate(jobs):
    runs = jobs / "baseline", jobs / "stall"
    report("compare", *runs, "--fail-on", "71.5%", status=3)
    report("compare", *runs, "--fail-on", "72%")
    report("compare", *reversed(runs), "--fail-on", "10%")
    assert "as in 10%" in report("compare", *runs, "--fail-on", "10", status=2).stderr
    empty = report("compare", *runs, "--fail-on", "10%", "--name", "absent", status=1)
    assert "cannot tell" in empty.stderr


def profile(folder, steps, step_us, **calls):
    records = []
    for step in range(steps):
        now = step * step_us
        records.append(event(f"ProfilerStep#{step}", now, step_us, "user_annotation"))
        for name, (count, dur) in calls.items():
            records += [event(name, now + 1 + at * dur, dur, "op") for at in range(count)]
            now += count * dur
    return write_run(folder, records)


def test_more_calls_outweigh_cheaper_ones(tmp_path):
    a = profile(tmp_path / "a", 4, 1500, clone=(2, 100), mm=(30, 20))
    b = profile(tmp_path / "b", 4, 6000, clone=(60, 80), mm=(8, 30))
    assert pick(table("compare", a, b), "name", "added", "verdict") == [
        ("clone", 18400, "more calls"),
        ("ProfilerStep#N", 1040, "slower"),
        ("mm", -1440, "fewer calls"),
    ]
    assert "a step went from 1.50 ms to 6 ms" in report("compare", a, b).stdout


def test_runs_of_different_lengths_are_compared_by_step(tmp_path):
    a = profile(tmp_path / "a", 10, 1000, mm=(1, 500))
    b = profile(tmp_path / "b", 2, 1500, mm=(1, 1000))
    first, second = report("compare", a, b, "--fail-on", "10%", status=3).stdout.splitlines()[:2]
    assert first.startswith("B's steps are 50% slower")
    assert "mm: its self time a step went from 500 us to 1 ms" in second


def test_self_time_is_clipped_to_the_window(tmp_path):
    a = write_run(tmp_path / "a", [event("f", 0, 1000, "app"), event("read", 100, 200)])
    b = write_run(tmp_path / "b", [event("f", 0, 1000, "app"), event("read", 100, 800)])
    rows = table("compare", a, b, "--during", "200us..600us")
    assert pick(rows, "name", "self_a", "self_b") == [("read", 100, 400), ("f", 300, 0)]


def test_a_stray_timestamp_changes_no_time(tmp_path):
    calls = [event("f", 1000 * at, 900, "app") for at in range(200)]
    a = write_run(tmp_path / "a", calls)
    b = write_run(tmp_path / "b", [*calls, event("close") | {"ts": 0}])
    assert "from 200 ms to 200 ms" in report("compare", a, b, "--fail-on", "1%").stdout


def test_compare_across_units_and_names(tmp_path):
    rng = random.Random(3)

    def calls(unit, **scales):
        for tid, (name, scale) in enumerate(scales.items()):
            for at in range(1 if name == "once" else 400):
                slow = 300 if name == "tailed" and rng.random() < 0.02 else 1
                dur = round(rng.gauss(1000, 100) * scale * slow * unit)
                yield event(name, at * 10**6 * unit, dur, tid=tid)

    a = write_run(tmp_path / "a", calls(1, slow=9, tailed=1, same=1, fast=1, once=1, gone=1))
    b = [metadata("CM", "time_metric", "NS")]
    b += calls(1000, slow=18, tailed=1.3, same=1, fast=0.5, once=2, new=1)
    rows = table("compare", a, write_run(tmp_path / "b", b))
    found = {row["name"]: row for row in rows}
    assert {name: row["verdict"] for name, row in found.items()} == {
        "slow": "slower",
        "tailed": "slower",
        "once": "too few",
        "same": "noise",
        "fast": "faster",
        "new": "only B",
        "gone": "only A",
    }
    assert rows == sorted(rows, key=lambda row: -row["added"])
    assert 95 < found["slow"]["change"] < 105 and 5.5 < found["slow"]["effect_size"] < 7
    assert pick([found["gone"]], "count_b", "mean_b", "change") == [(0, None, None)]
    assert found["gone"]["added"] == -tools.rows(a, "--name=gone", "--agg=sum:dur")[0]["sum_dur"]
    assert {row["verdict"] for row in table("compare", a, a)} == {"noise", "too few"}
