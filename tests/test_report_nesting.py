"""The one definition of what is inside what, as pfw-report shows it."""

import json
import random
from collections import Counter, defaultdict

import pytest

from support import tools
from support.reports import pick, report, table, tables
from support.traces import event, write_trace


def write_run(folder, records):
    write_trace(folder / "0.pfw", records)
    return folder


def tree_of(folder, records):
    write_trace(folder / "0.pfw", records)
    return pick(table("tree", folder), "path", "total", "self")


def imported(folder, events):
    source = folder / "in.json"
    source.write_text(json.dumps([{"pid": 7, "tid": 7, **one} for one in events]))
    tools.run("pfw-import", source, "-o", folder / "run")
    return folder / "run"


def complete(name, ts, dur):
    return {"ph": "X", "name": name, "ts": ts, "dur": dur}


def test_a_child_that_ends_a_tick_late_is_clipped(tmp_path):
    calls = [event("leaf", 4, 8, "app"), event("child", 2, 9, "app"), event("parent", 0, 10, "app")]
    assert tree_of(tmp_path, calls) == [
        ("parent", 10, 2),
        ("parent;child", 9, 3),
        ("parent;child;leaf", 8, 8),
    ]


def test_two_ticks_late_is_no_child(tmp_path):
    calls = [event("first", 0, 11, "app"), event("second", 3, 10, "app")]
    assert tree_of(tmp_path, calls) == [("first", 11, 11), ("second", 10, 10)]


def test_an_import_in_microseconds_keeps_its_tick(tmp_path):
    events = [complete("step", 0, 1000), complete("linear", 100, 500), complete("addmm", 110, 491)]
    assert pick(table("tree", imported(tmp_path, events)), "path", "self") == [
        ("step", 500),
        ("step;linear", 10),
        ("step;linear;addmm", 491),
    ]


@pytest.mark.parametrize(("begin", "end"), ["be", "SF"])
def test_an_async_span_has_no_children_and_takes_none_away(tmp_path, begin, end):
    timer = {"name": "timer", "cat": "net", "id": "0x2"}
    events = [{"ph": begin, "ts": 10, **timer}, {"ph": end, "ts": 1000, **timer}]
    events += [complete("task", 0, 100), complete("inner", 20, 30), complete("later", 200, 40)]
    assert pick(table("tree", imported(tmp_path, events)), "path", "self") == [
        ("timer", 990),
        ("task", 70),
        ("task;inner", 30),
        ("later", 40),
    ]


def test_a_message_has_no_children(tmp_path):
    calls = [event("Running", 2, 3, "state"), event("message", 0, 10, "communication")]
    assert tree_of(tmp_path, calls) == [("message", 10, 10), ("Running", 3, 3)]


def test_a_page_of_more_names_than_a_selection_may_spell(tmp_path):
    calls = [event(f"all_reduce#{number}", number, 1, "comm") for number in range(11_000)]
    for step in range(50):
        calls.append(event("item", step * 2000, 100, "data"))
        calls.append(event("compute", step * 2000 + 200, 1000 + step, "compute"))
    write_trace(tmp_path / "0.pfw", calls)
    assert "computation_time" in report(tmp_path, "--format", "html").stdout
    assert pick(tables("dlio", tmp_path)["job"], "ranks", "steps") == [(1, 50)]


def nested(rng, start, end, path, expected, records):
    """Appends calls in [start, end) as a tracer would, and returns the time that they cover."""
    covered = 0
    while end - start > 8 and len(path) < 6:
        start += rng.randint(1, 3)
        dur, name = rng.randint(1, end - start - 1), rng.choice("abc")
        inner = nested(rng, start, start + dur, [*path, name], expected, records)
        records.append(event(name, start, dur, "app"))
        expected[";".join([*path, name])].update(count=1, total=dur, self=dur - inner)
        covered, start = covered + dur, start + dur
    return covered


@pytest.mark.parametrize("shuffled", [False, True])
def test_tree_of_random_nesting(tmp_path, shuffled):
    rng, expected, records = random.Random(2), defaultdict(Counter), []
    nested(rng, 0, 100_000, [], expected, records)
    if shuffled:
        rng.shuffle(records)
    run = write_run(tmp_path, records)
    assert {row.pop("path"): row for row in table("tree", run)} == {
        path: {**sums, "bytes": None} for path, sums in expected.items()
    }
    folded = dict(
        line.split() for line in report("tree", run, "--format=folded").stdout.splitlines()
    )
    assert folded == {path: str(sums["self"]) for path, sums in expected.items()}


def test_tree_of_ties_overlaps_and_threads(tmp_path):
    calls = [event("lseek", 1, 0), event("read", 1, 4), event("async", 3, 5, "app")]
    calls += [event("inner", 0, 10, "app"), event("outer", 0, 10, "app"), event("far", 2, 1, tid=2)]
    assert pick(table("tree", write_run(tmp_path, calls)), "path", "self") == [
        ("outer", 0),
        ("outer;inner", 3),
        ("outer;inner;async", 5),
        ("outer;inner;read", 4),
        ("outer;inner;lseek", 0),
        ("far", 1),
    ]


def test_tree_has_a_depth_limit(tmp_path):
    run = write_run(tmp_path, [event("f", depth, 1000 - 2 * depth) for depth in range(300)])
    assert sum(row["self"] for row in table("tree", run)) == 1000
    assert "44 events are over 256 deep" in report("tree", run, "--format", "svg").stderr


@pytest.fixture
def two_callers(tmp_path):
    calls = [event("read", 100, 200, ret=1000), event("load", 50, 400, "app")]
    calls += [event("read", 600, 100, ret=10), event("main", 0, 1000, "app")]
    return write_run(tmp_path, calls)


def test_bytes_count_in_every_ancestor(two_callers):
    assert pick(
        table("tree", two_callers, "--name", "read"), "path", "count", "total", "bytes"
    ) == [
        ("main", 0, 300, 1010),
        ("main;load", 0, 200, 1000),
        ("main;load;read", 1, 200, 1000),
        ("main;read", 1, 100, 10),
    ]


def test_callers_come_innermost_first(two_callers):
    assert pick(
        table("tree", two_callers, "--callers", "read"), "path", "count", "total", "self"
    ) == [
        ("read", 2, 300, 0),
        ("read;load", 1, 200, 0),
        ("read;load;main", 1, 200, 200),
        ("read;main", 1, 100, 100),
    ]
    assert "did you mean read" in report("tree", two_callers, "--callers", "raed").stderr


def test_many_windows_all_clip(tmp_path):
    run = write_trace(tmp_path / "t.pfw", [event("write", 0, 6000, ret=6000)])
    windows = [f"--during={10 * at}us..{10 * at + 1}us" for at in range(501)]
    assert pick(table("tree", run, *windows[:500]), "total", "self", "bytes") == [(500, 500, 500)]
    assert pick(tables("io", run, *windows[:16])["kinds"], "time", "bytes") == [(16, 16)]
    assert "at most 500 windows" in report("tree", run, *windows, status=2).stderr
    assert "at most 16 windows" in report("io", run, *windows[:17], status=2).stderr


def test_a_window_clips_the_tree(two_callers):
    window = "--during", "250us..650us"
    assert pick(table("tree", two_callers, *window), "path", "total", "self", "bytes") == [
        ("main", 400, 150, 255),
        ("main;load", 200, 150, 250),
        ("main;load;read", 50, 50, 250),
        ("main;read", 50, 50, 5),
    ]
    alone = table("tree", two_callers, *window, "--name", "main")
    assert pick(alone, "total", "self") == [(400, 150)]


def test_people_get_a_tree_whose_paths_are_too_long_to_spell(tmp_path):
    calls = [event(f"leaf{at}", 100 + at, 1, "app") for at in range(6000)]
    calls += [event("f" * 2000 + str(at), at, 7000 - 2 * at, "app") for at in range(100)]
    assert "(60 of 6,100;" in report("tree", write_run(tmp_path, calls)).stdout
