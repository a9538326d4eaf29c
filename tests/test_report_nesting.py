"""The one definition of what is inside what, as pfw-report shows it."""

import json

import pytest

from support import tools
from support.reports import pick, report, table, tables
from support.traces import event, write_trace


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
