"""Tests that compute: their right values, on aggregated rows too, and what they prune."""

import re
from collections import Counter

import pytest

from support import tools
from support.traces import aggregated, event, write_trace


@pytest.fixture(scope="module")
def reads(tmp_path_factory):
    """Each event's tid is a power of two, so a sum of them tells which were selected."""
    records = [
        event("read", 0, 100, tid=1, ret=4096, count=4096, fname="/data/train/a.npz"),
        event("read", 1000, 1000, tid=2, ret=1, count=2.5, fname="/data/train/deep/b.NPZ"),
        event("read", 3000, 0, tid=4, ret=10, count="all", fname="/data/val/c"),
        event("read", 4000, 100_000, tid=8, ret=1 << 20, count=1 << 64, fname="d.npz"),
        event("OPEN", 200_000, 7, tid=16, **{"a-b": 1, "train/loss": 0.1}),
    ]
    return write_trace(tmp_path_factory.mktemp("reads") / "a.pfw", records)


@pytest.mark.parametrize(
    ("test", "tids"),
    [
        ("size / dur > 10MiB/s", 1),
        ("size/dur>=10MiB/s", 1 + 8),
        ("not size / dur > 0", 4 + 16),
        ("1 / dur == 1k/s", 2),
        ("dur > 2 * 50us", 2 + 8),
        ("1ms <= dur", 2 + 8),
        ("(start + dur) * 2 == 4ms", 2),
        ("end - ts == dur and size % 2 == 1", 2),
        ("args.ret/args.count < 1", 2 + 8),
        ("args.count + 1 == 18446744073709551617", 8),
        ("args.ret != args.count", 2 + 4 + 8),
        ("args.train/loss + 0.2 == 0.3 and args.a-b == 1", 16),
        ("floor(log2(size)) in (0, 12)", 1 + 2),
        ("coalesce(size, 0) < 2", 2 + 16),
        ("if(name == read, dur, -dur) < 0", 16),
        ("lower(name) == open", 16),
        ("name != lower(name)", 16),
        ("dir == /data/train", 1),
        ("dir == .", 8),
        ("dir(file, 2) == /data/train", 1 + 2),
        ("ext != npz", 2),
        ("not has(ext)", 4 + 16),
        ("lower(ext) == npz and base(file) !~ ^a", 2 + 8),
        ("match(file, '^/data/([a-z]+)') == val", 4),
        ("lower(args.count) in (all, 2.5)", 2 + 4),
    ],
)
def test_a_computed_test_selects_the_right_events(reads, test, tids):
    assert sum(row["tid"] for row in tools.rows("--fields=tid", "--where", test, reads)) == tids


@pytest.mark.parametrize(
    ("test", "count", "left_out"),
    [
        ("dur * 2 > 100", 4, 8),
        ("not dur * 2 > 100", 1 + 2, 8),
        ("abs(dur - 50) < 45", 1 + 2, 8),
        ("dur % 2 == 0", 1 + 4, 2 + 8),
        ("args.n - dur > 0", 2, 8),
        ("end - ts > 0", 1, 2 + 4 + 8),
        ("ext == npz", 0, 2 + 4 + 8),
    ],
)
def test_an_aggregated_row_answers_by_its_ranges(tmp_path, test, count, left_out):
    def row(calls, least, most):
        durations = {"dur_sum": calls * (least + most) // 2, "dur_min": least, "dur_max": most}
        return aggregated("read", calls, **durations, n_sum=calls * 30, n_min=25, n_max=35)

    records = [event("read", dur=10), row(2, 10, 20), row(4, 100, 100), row(8, 10, 100)]
    result = tools.query("--count", "--where", test, write_trace(tmp_path / "a.pfw", records))

    assert int(result.stdout) == count
    assert f" {left_out} calls" in result.stderr


@pytest.mark.parametrize(
    ("computed", "plain"),
    [
        ("dur * 2 > 1s", "dur > 500ms"),
        ("start / 1s > 30", "start > 30s"),
        ("-args.ret > 0", "args.ret < 0"),
        ("lower(name) == restart", "name == restart"),
    ],
)
def test_a_computed_test_prunes_as_the_plain_one_does(indexed_train, computed, plain):
    def answer(test):
        result = tools.query("--explain", "--fields=ts", "--where", test, indexed_train)
        return result.stdout, re.findall(r"^ *(?:files|chunks) .*$", result.stderr, re.MULTILINE)

    rows, chunks = answer(computed)
    assert chunks
    assert (rows, chunks) == answer(plain)


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("args.x > 0x10", 3),
        ("0x10 == args.x", 2),
        ("args.x > 1k", 1),
        ("args.x > 1k/s", 1),
        ("args.x == 5ms", 1),
        ("args.x * 1us >= 5ms", 1),
    ],
)
def test_a_word_beside_an_argument_means_the_same_in_a_filter_and_a_value(tmp_path, test, count):
    values = [16, "0x10", "0x20", 5000, "5ms", "#"]
    write_trace(tmp_path / "a.pfw", [event("e", x=value) for value in values])
    assert tools.count(tmp_path, "--where", test) == count
    assert tools.rows(tmp_path, "--agg", f"n=sum({test})") == [{"n": count}]


@pytest.mark.parametrize("test", ["args.x > 5ms", "5ms < args.x", "args.x + 1 > 5ms"])
def test_an_argument_has_no_unit_of_time_in_a_filter_or_a_value(reads, test):
    for flag in ("--where", "--fields"):
        assert "no known unit of time" in tools.query(reads, flag, test, status=2).stderr


def test_a_whole_number_beside_fine_decimals_is_still_one_value(tmp_path):
    """At the scale of the first trace's column, 1000 fits no cell."""
    write_trace(tmp_path / "a.pfw", [event("e", x=x) for x in (1e-17, 2e-17, 1000)])
    write_trace(tmp_path / "b.pfw", [event("e", x=1000)])
    assert len(tools.rows(tmp_path, "--fields=args.x", "--limit=1", "--per=args.x")) == 3


def test_habits_from_sql_work_or_get_advice(reads):
    assert tools.rows(reads, "--agg", "count(*),n=count( * ) + 1") == [{"count(*)": 5, "n": 6}]
    for flag, typed, advice in [
        ("--agg", "sum(*)", "needs a field"),
        ("--agg", "count(distinct file)", "distinct(file)"),
        ("--where", "size is null", "not has(size)"),
        ("--where", "dur between 1 and 2", "dur >= 1ms and"),
    ]:
        assert advice in tools.query(reads, flag, typed, status=2).stderr


@pytest.mark.parametrize(
    ("test", "meant"), [("ext == .npz", "NPZ or npz"), ("dir == /data/val/", "/data/val")]
)
def test_a_part_of_a_path_that_no_file_has_gets_a_hint(reads, test, meant):
    assert f"did you mean {meant}" in tools.query(reads, "--where", test).stderr


def test_no_name_of_a_column_is_taken_for_a_flag(reads):
    assert "unknown field" in tools.query(reads, "--fields", "'at home'", status=2).stderr


def test_a_saved_view_keeps_a_computed_test(reads, tmp_path):
    tools.query(
        "--where=size / dur > 10MiB/s", "--count", "--save-view", tmp_path / "v.json", reads
    )

    assert tools.count("--view", tmp_path / "v.json", reads) == 1


def test_functions_of_many_paths_group_rightly(tmp_path):
    """Enough paths that some neighbours share a folder, and some are mapped all at once."""
    paths = [f"/d/{at // 1500}/{at % 3}/{at}.{'ab'[at % 2]}" for at in range(4000)] + [None]
    write_trace(tmp_path / "a.pfw", [event("open", fname=path) for path in paths])
    keys = {
        "dir(file, 2)": lambda path: path and path[:4],
        "dir": lambda path: path and path[:6],
        "ext": lambda path: path and path[-1],
        "coalesce(file, 'none')": lambda path: path or "none",
    }

    for key, of_path in keys.items():
        rows = tools.rows(f"--group-by=key={key}", "--count", tmp_path)
        assert {row["key"]: row["count"] for row in rows} == Counter(map(of_path, paths))
