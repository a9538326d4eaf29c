"""An event's place among the others of its thread, in right values that are easy to check."""

import pytest

from support import tools
from support.reports import pick, table
from support.traces import aggregated, event, metadata, text_of, write_trace

# In the tracer's order: each call is written when it ends.
JOB = [
    metadata("FH", "/data/a.npz", "a1"),
    event("read", 12, 3, ret=5),
    event("read", 20, 0, ret=0),
    event("load", 10, 20, "app", image=7, fhash="a1"),
    event("log", 40, 5, "app", image="none"),
    event("step", 5, 45, "app", image=1, loss=0.25),
    event("read", 60, 2, ret=1),
    event("other", 11, 30, "app", tid=2),
]


def values(run, fields, *flags):
    return [tuple(row.values()) for row in tools.rows(run, "--fields", fields, *flags)]


@pytest.fixture
def job(tmp_path):
    return write_trace(tmp_path / "0.pfw", JOB).parent


def test_parent_depth_stack_and_self(job):
    assert values(job, "parent,depth,stack,self") == [
        ("load", 2, "step;load;read", 3),
        ("load", 2, "step;load;read", 0),
        ("step", 1, "step;load", 17),
        ("step", 1, "step;log", 5),
        (None, 0, "step", 20),
        (None, 0, "read", 2),
        (None, 0, "other", 30),
    ]


def test_context_does_not_depend_on_the_selection(job):
    fields = "parent.dur,parent.self,parent.file,parent.parent.stack,context.image,context.loss"
    assert values(job, fields, "--name", "read", "--dur", "1..") == [
        (20, 17, "/data/a.npz", "step", 7, 0.25),
        (None,) * 6,
    ]


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (("--inside", "st*"), ["read", "read", "load", "log"]),
        (("--inside", "load,other"), ["read", "read"]),
        (("--at", "8us"), ["read", "other"]),
        (("--at", "10us"), ["load", "other"]),
        (("--at", "10us", "--name", "step"), []),
        (("--where", "context.image == none"), ["log"]),
        (("--where", "not has(parent) and self < 25us"), ["step", "read"]),
        (("--where", 'stack ~ ";lo[a-z]*$"'), ["load", "log"]),
    ],
)
def test_selecting_by_context(job, flags, names):
    assert values(job, "name", *flags) == [(name,) for name in names]


@pytest.mark.parametrize("flags", [(), ("--no-index",)])
def test_a_parent_that_comes_later_or_in_another_file(job, flags):
    assert values(job, "stack", "--name", "step", *flags) == [("step",)]
    with (job / "0.pfw").open("ab") as trace:
        trace.write(text_of([event("epoch", 0, 70, "app")]))
    assert values(job, "stack", "--name", "step", *flags) == [("epoch;step",)]
    write_trace(job / "1.pfw", [event("main", 0, 100, "app"), event("apart", 0, 200, "app", pid=2)])
    assert values(job, "stack,self", "--name", "epoch,main", *flags) == [
        ("main;epoch", 23),
        ("main", 30),
    ]


def test_aggregated_calls_have_no_place_and_are_said_to_be_left_out(tmp_path):
    write_trace(tmp_path / "0.pfw", [aggregated("read", 4, dur_sum=8), event("all", 0, 50, "app")])
    assert values(tmp_path, "depth,self") == [(None, None), (0, 50)]
    for flags in (("--inside", "all", "--count"), ("--group-by", "parent")):
        assert "4 calls in aggregated rows left out" in tools.query(tmp_path, *flags).stderr


def test_a_hundred_thousand_deep(tmp_path):
    count = 100_000
    line = '{"name":"f' + "_" * 99 + '","cat":"app","pid":1,"tid":1,"ts":%d,"dur":%d,"ph":"X"}'
    write_trace(tmp_path / "0.pfw", [line % (count - n, 2 * n) for n in range(1, count + 1)])
    assert tools.rows(tmp_path, "--agg", "max:depth,min:self,max:self") == [
        {"max_depth": count - 1, "min_self": 2, "max_self": 2}
    ]
    assert tools.count(tmp_path, "--inside", "f*") == count - 1
    assert "select fewer" in tools.query(tmp_path, "--fields", "stack", status=1).stderr


def test_a_tree_keeps_the_ancestors_of_what_is_selected(job):
    assert pick(table("tree", job, "--name", "read"), "path", "count", "total", "self") == [
        ("step", 0, 3, 0),
        ("step;load", 0, 3, 0),
        ("step;load;read", 2, 3, 3),
        ("read", 1, 2, 2),
    ]


def test_the_example_job(train):
    selfs = tools.rows(train, "--group-by", "name", "--agg", "sum:self")
    known = {"compute": 333_763, "item": 683_523, "epoch": 122_177}
    assert {row["name"]: row["sum_self"] for row in selfs if row["name"] in known} == known
    assert tools.rows(train, "--name", "read", "--group-by", "parent", "--agg", "count") == [
        {"parent": "item", "count": 16_669},
        {"parent": "restart", "count": 17},
    ]


def test_gpu_work_is_the_child_of_its_launch(tmp_path):
    def gpu(name, start, cat="kernel", **args):
        return event(name, start, 30, cat, pid=0, tid=7, **args)

    write_trace(
        tmp_path / "0.pfw",
        [
            gpu("early", 1, correlation=1),
            gpu("late", 100, correlation=1),
            gpu("unknown", 140, correlation=9),
            gpu("annotation", 140, "gpu_user_annotation"),
            event("cudaGraphLaunch", 2, 5, "cuda_runtime", correlation=1),
            event("ProfilerStep#4", 2, 10, "user_annotation", batch=8),
            event("ProfilerStep#5", 12, 200, "user_annotation"),
        ],
    )
    launch = "ProfilerStep#4;cudaGraphLaunch"
    assert values(tmp_path, "stack,step,context.batch,self", "--cat", "kernel,cuda_runtime") == [
        (f"{launch};early", 4, 8, 30),
        (f"{launch};late", 4, 8, 30),
        ("unknown", None, None, 30),
        (launch, 4, 8, 5),
    ]
    late = ("--name", "late", "--ts", "90us..", "--no-index")
    assert values(tmp_path, "parent.dur,depth", *late) == [(5, 2)]


@pytest.mark.parametrize("flags", [(), ("--no-index", "--pid", "2..")])
def test_many_processes_in_one_trace_stay_apart(tmp_path, flags):
    """They share a tid, a path and their time, and are more than are swept one by one."""
    pids = range(2, 52)
    records = [event("open", 1, 1, pid=pid, fname="/a", ret=3) for pid in pids]
    for start in (10, 20):
        records += [event("read", start, 2, pid=pid, fname="/a", fd=3, ret=pid) for pid in pids]
    records += [event("main", 0, 100 + pid, "app", pid=pid) for pid in pids]
    write_trace(tmp_path / "0.pfw", records)

    fields = "pid,depth,parent.self,offset"
    assert values(tmp_path, fields, "--name", "read", *flags) == [
        (pid, 1, 95 + pid, earlier * pid) for earlier in (0, 1) for pid in pids
    ]


def test_async_spans_that_outlast_part_of_a_deep_stack(tmp_path):
    levels = range(40)
    records = [event("call", level, 1000 - 11 * level, "app") for level in levels]
    for late in (0, 1, 2):
        records += [event("timer", 50, 950 - 10 * n + late, "app", ph="b") for n in levels]
    write_trace(tmp_path / "0.pfw", records)

    wanted = [(level + (late <= 1),) for late in (0, 1, 2) for level in levels]
    assert values(tmp_path, "depth", "--name", "timer") == wanted
