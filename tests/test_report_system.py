"""pfw-report latency and idle."""

from decimal import Decimal

import pytest

from support import tools
from support.reports import pick, report, tables
from support.traces import event, write_trace

PAIRING = ["latency", "--from", "send", "--to", "receive"]


def instant(name, start, tid=1, **args):
    record = event(name, start, cat="kernel", pid=tid, tid=tid, **args)
    del record["dur"]
    return record | {"ph": "i"}


@pytest.fixture
def messages(tmp_path):
    sends = [(10, "a", 1), (0, "a", 1), (20, "a", 2), (30, "b", 1), (50, "b", 2)]
    receives = [(40, "a", "1"), (5, "a", 1), (18, "a", 2), (37, "b", 1), (60, "c", 1)]
    records = [instant("send", start, sender=who, number=n) for start, who, n in sends]
    records += [instant("receive", start, 2, sender=who, number=n) for start, who, n in receives]
    return write_trace(tmp_path / "t.pfw", [*records, instant("send", 70, sender="a")])


def test_repeated_keys_pair_first_in_first_out(messages):
    found = tables(*PAIRING, "--key", "sender,number", messages, "--limit", 2)
    assert found["latency"] == [
        {"pairs": 4, "unmatched_from": 2, "unmatched_to": 1, "negative": 1}
        | {"min": -2, "p50": 5, "p99": 30, "max": 30}
    ]
    assert found["slowest"] == [
        {"sender": "a", "number": 1, "start": 10, "latency": 30},
        {"sender": "b", "number": 1, "start": 30, "latency": 7},
    ]
    assert pick(found["unmatched"], "sender", "side") == [("b", "from"), ("c", "to")]
    assert sum(row["count"] for row in found["histogram"]) == 4


def test_one_senders_messages(messages):
    found = tables(*PAIRING, "--key", "args.number", "--where", "args.sender == b", messages)
    assert pick(found["latency"], "pairs", "unmatched_from", "max") == [(1, 1, 7)]


def test_no_pair_gives_no_figure_and_a_reason(messages):
    assert tables(*PAIRING, "--key", "tid", messages)["latency"][0]["p50"] is None
    assert "lack a field" in report(*PAIRING, "--key", "numbr", messages).stderr
    slip = report("latency", "--from", "sendd", "--to", "receive", "--key", "number", messages)
    assert "did you mean send" in slip.stderr


def test_the_ends_of_a_flow_share_their_name(tmp_path):
    flow = [instant("launch", 0, id=7, ph="s"), instant("launch", 9, id=7, ph="f")]
    arguments = ["latency", "--from", "launch", "--to", "launch", "--key", "id"]
    arguments.append(write_trace(tmp_path / "t.pfw", flow))
    assert "--from-where" in report(*arguments, status=2).stderr
    found = tables(*arguments, "--from-where", "args.ph == s", "--to-where", "args.ph == f")
    assert pick(found["latency"], "pairs", "max") == [(1, 9)]


@pytest.mark.parametrize("word", ["pid", "tid"])
def test_switches_share_out_each_cpu(tmp_path, word):
    def switch(start, cpu, old, new):
        tasks = {f"prev_{word}": old, f"next_{word}": new}
        return instant(
            "sched_switch", start, cpu=cpu, prev_comm=f"t{old}", next_comm=f"t{new}", **tasks
        )

    records = [switch(60, 0, 0, 7), switch(10, 0, 7, 0), switch(30, 2, 0, 8), switch(50, 2, 8, 7)]
    records += [switch(55, 2, 7, 0), instant("irq", 0, cpu=2), instant("irq", 100, cpu=0)]
    found = tables("idle", write_trace(tmp_path / "t.pfw", records))
    assert pick(found["cpus"], "cpu", "idle", "total", "idle_percent") == [
        (0, 50, 100, 50),
        (1, None, None, None),
        (2, 75, 100, 75),
    ]
    assert found["tasks"] == [
        {"name": "t7", "tid": 7, "run_time": 55, "cpu0": 50, "cpu2": 5},
        {"name": "t8", "tid": 8, "run_time": 20, "cpu0": 0, "cpu2": 20},
    ]


def test_without_switches_idle_time_is_an_estimate(tmp_path):
    records = [
        instant("irq", start, tid, cpu=0, comm="x") for start, tid in ((0, 5), (7, 0), (10, 5))
    ]
    trace = write_trace(tmp_path / "t.pfw", records)
    assert pick(tables("idle", trace)["cpus"], "idle", "total", "estimate") == [(7, 10, True)]
    assert "estimate" in report("idle", trace).stderr


def test_a_page_of_instants_has_idle_time_and_no_tree(tmp_path):
    switch = instant("sched_switch", 0, cpu=0, prev_pid=1, next_pid=0)
    page = report(write_trace(tmp_path / "t.pfw", [switch]), "--format", "html").stdout
    assert 'id="idle"' in page and 'id="tree"' not in page


def imported(source, folder):
    tools.run("pfw-import", source, "-o", folder / "run")
    return folder / "run"


def test_latency_of_the_actors(recording, tmp_path):
    found = tables(
        *("latency", "--from", "message:actor_send", "--to", "message:actor_receive"),
        *("--key", "message_source_actor,message_number", imported(recording("actors"), tmp_path)),
    )
    times = map(Decimal, ("0.553", "6.453", "22.378", "12054.837"))
    assert list(found["latency"][0].values()) == [1997, 3, 0, 0, *times]
    assert list(found["slowest"][0].values())[:2] == [1000099, 233]


@pytest.mark.parametrize(
    ("name", "total", "idle"),
    [
        (
            "ftrace/lisa-rtapp.dat",
            9303174720,
            [9244950540, 9109163300, 9231058960, 9294322180, 9297606680, 4765799200],
        ),
        (
            "ftrace/trappy-trace_idle.dat",
            5277780,
            [4830740, 2596600, 4840600, 3445960, None, 5277780],
        ),
        (
            "ctf/lttng-tracefile-rotation",
            2059544336,
            [1924283365, 1950172089, 1948674224, 1875582153],
        ),
    ],
)
def test_idle_time_of_the_samples(sample, tmp_path, name, total, idle):
    cpus = tables("idle", imported(sample(name), tmp_path))["cpus"]
    assert [row["idle"] and row["idle"] * 1000 for row in cpus] == idle
    assert cpus[0]["total"] * 1000 == total
