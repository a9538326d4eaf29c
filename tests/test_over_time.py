"""busy, peak, bandwidth and iops: clipped to buckets and windows, and spread over them."""

import random

import pytest

from support import tools
from support.reports import tables
from support.traces import ORIGIN, aggregated, event, write_trace

SECOND = 1_000_000
ALL = "--agg=busy,peak,bandwidth,iops"


def write(start, dur, size, **more):
    return event("write", int(start * SECOND), int(dur * SECOND), ret=size, **more)


@pytest.fixture
def ask(tmp_path):
    """ask(records)(words...) gives the values of each row, with times in seconds."""

    def value_of(column, value):
        is_time = column in ("start", "busy", "sum_dur")
        if value is None or isinstance(value, str):
            return value
        return pytest.approx(float(value) / (SECOND if is_time else 1), rel=1e-12)

    def over(records):
        write_trace(tmp_path / "a.pfw", records)
        return lambda *words: [
            [value_of(*cell) for cell in row.items()] for row in tools.rows(*words, tmp_path)
        ]

    return over


def test_without_buckets_rates_are_per_second_of_busy(ask):
    rows = ask([write(0, 2, 100), write(1, 2, 200, tid=2), write(3, 1, 100), write(9, 0, 400)])
    assert rows(ALL) == [[4, 2, 200, 1]]
    assert rows(ALL, "--ts=9s..") == [[0, 0, None, None]]
    assert rows(ALL, "--ts=10s..") == [[0, 0, None, None]]


def test_they_combine_with_other_aggregates(ask):
    rows = ask([write(0, 2, 100), write(1, 2, 200, tid=2)])
    assert rows("--agg=parallel=sum(dur)/busy,each=bandwidth/peak") == [[4 / 3, 50]]
    assert rows("--bucket=1s", "--agg=bandwidth", "--then", "--agg=max:bandwidth") == [[150]]
    assert rows("--bucket=1s", "--group-by=odd=tid % 2", "--agg=busy", "--having=count == 0") == [
        [1, 1, 1],
        [2, 0, 1],
    ]


def test_a_kernel_is_busy_in_each_bucket_that_it_covers(ask):
    rows = ask([event("all_reduce", 0, 300_000), event("gemm", 300_000, 1000)])
    assert rows("--bucket=100ms", "--agg=busy") == [[0, 0.1], [0.1, 0.1], [0.2, 0.1], [0.3, 0.001]]


def test_other_aggregates_count_an_event_where_it_starts(ask):
    rows = ask([event("open", 0, 0), write(0.5, 4, 400), write(2.25, 0.5, 7), write(7, 1, 10)])
    assert rows("--bucket=1s", f"{ALL},count,sum:dur,distinct:name") == [
        [0, 0.5, 1, 50, 1.125, 2, 4, 2],
        [1, 1, 1, 100, 0.25, 0, None, 0],
        [2, 1, 2, 107, 1.25, 1, 0.5, 1],
        [3, 1, 1, 100, 0.25, 0, None, 0],
        [4, 0.5, 1, 50, 0.125, 0, None, 0],
        [7, 1, 1, 10, 1, 1, 1, 1],
    ]


def test_each_key_has_its_own_covered_buckets(ask):
    rows = ask([event("compute", 0, 4 * SECOND), write(1, 4, 0)])
    assert rows("--bucket=1s", "--group-by=name", "--agg=bandwidth", "--sort=name") == [
        *([start, "compute", None] for start in range(4)),
        *([start, "write", 0] for start in range(1, 5)),
    ]


def test_a_window_clips_and_a_range_of_starts_does_not(ask):
    rows = ask([write(0, 10, 1000)])
    for window in ("2s..4s", "..2s", "8s..", f"{ORIGIN + SECOND}..3s"):
        assert rows(ALL, f"--during={window}") == [[2, 1, 100, 0.1]], window
    assert rows(ALL, "--during=1s..3s", "--during=2s..4s", "--during=8s..") == [[5, 1, 100, 0.1]]
    assert rows("--agg=busy", "--ts=..2s") == [[10]]

    cut = ["--during=2.5s..4.25s", "--bucket=1s"]
    assert rows(*cut, "--agg=busy,bandwidth") == [[2, 0.5, 100], [3, 1, 100], [4, 0.25, 100]]
    assert rows(*cut, "--agg=count,bandwidth") == [
        [0, 1, None],
        *([at, 0, 100] for at in (2, 3, 4)),
    ]


def test_an_aggregated_row_is_spread_over_its_interval(ask, tmp_path):
    def row(start, seconds):
        spread = {"dur_sum": seconds * SECOND, "dur_min": 1, "dur_max": SECOND}
        sizes = {"ret_sum": 800, "ret_min": 100, "ret_max": 100}
        return aggregated("write", 8, **spread, **sizes) | {"ts": ORIGIN + start * SECOND}

    rows = ask([row(0, 1), row(4, 6), row(8, 1)])
    assert rows("--bucket=2s", "--during=..7s", ALL) == [
        [0, 0.5, 1, 200, 2],
        [2, 0.5, 1, 200, 2],
        [4, 2, 2, 200, 2],
        [6, 1, 2, 200, 2],
    ]
    assert rows(ALL) == [[8, 1, 300, 3]]
    assert "~" in tools.query("--agg=busy", "--format=table", tmp_path).stdout


def test_the_io_report_spreads_a_long_write(tmp_path):
    write_trace(tmp_path / "a.pfw", [write(0, 3, 1000)])

    def timeline(*words):
        rows = tables("io", tmp_path, *words)["timeline"]
        return [(row["written"], round(3 * row["bandwidth"], 6)) for row in rows]

    assert timeline("--bucket=1s") == [(333, 1000), (334, 1000), (333, 1000)]
    assert timeline("--bucket=1s", "--during=..1.5s") == [(333, 1000), (167, 1000)]
    assert len(timeline()) == 30


def test_covering_many_buckets_costs_only_their_rows(ask, tmp_path):
    """One piece for each event and bucket would be a billion."""
    rows = ask([event("span", at, 100_000 - 2 * at) for at in range(20_000)])
    assert rows("--bucket=1us", "--agg=peak", "--sort=-peak", "--limit=1") == [[0.019999, 20_000]]

    refused = tools.query("--bucket=1ns", "--agg=busy", tmp_path, status=2)
    assert "over 10,000,000 buckets of 1 ns" in refused.stderr
    assert len(rows("--bucket=1ns", "--agg=busy", "--during=50000us..50001us")) == 1000


@pytest.mark.threads
@pytest.mark.parametrize("keys", [[], ["--bucket=50us", "--group-by=name"]])
def test_threads_and_memory_do_not_change_the_answer(tmp_path, keys):
    chance = random.Random(1)
    for pid in (1, 2, 3):
        calls = [
            event(name, chance.randrange(200_000), chance.randrange(400), pid=pid, ret=at)
            for at, name in enumerate(chance.choices(["read", "write"], k=4000))
        ]
        write_trace(tmp_path / f"{pid}.pfw", calls)

    words = [*keys, f"{ALL},count", "--during=1ms..190ms", tmp_path]
    assert tools.query(*words, "-j1").stdout == tools.query(*words, "-j3", "--memory=64KiB").stdout
