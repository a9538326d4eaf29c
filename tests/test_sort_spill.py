"""Sorts that outgrow --memory: the same answers, and temporary files that leave no trace."""

import os
import resource
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from support import tools, traces

EVENTS_IN_A_TRACE = 12_000
TINY = ("--memory", "256KiB")


def make_event(chance, pid, number):
    args = {"n": pid * EVENTS_IN_A_TRACE + number, "text": f"sample/{chance.getrandbits(20):x}"}
    if chance.random() < 0.9:
        args["real"] = chance.choice([chance.randrange(10**6) / 1000, chance.random() * 1e-9])
    start = 5 * number + chance.randrange(50)
    return traces.event(chance.choice("abc"), start, chance.randrange(40), pid=pid, **args)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """An indexed run, and its events in order."""
    run = tmp_path_factory.mktemp("run")
    events = traces.write_drawn_run(run, make_event, EVENTS_IN_A_TRACE)
    tools.index("build", run)
    return run, events


def by_real(event):
    real = event["args"].get("real")
    return (real is None, -Decimal(repr(real or 0)))


ORDERS = {
    "ts": lambda event: event["ts"],
    "-dur": lambda event: -event["dur"],
    "name,-ts": lambda event: (event["name"], -event["ts"]),
    "args.text": lambda event: event["args"]["text"],
    "-args.real": by_real,
}


@pytest.fixture(scope="module")
def printed(recorded):
    """Each event with its row and its line."""
    return [
        (event, "{n}\t{text}".format_map(event["args"]), traces.line_of(event))
        for event in recorded[1]
    ]


# Under ThreadSanitizer, name,-ts stands for the other orders by whole numbers.
@pytest.mark.parametrize(
    "order",
    [
        pytest.param(order, marks=[pytest.mark.threads] * (order not in ("ts", "-dur")))
        for order in ORDERS
    ],
)
@pytest.mark.parametrize("limit", [None, 20_000])
def test_spilled_rows_and_lines_come_in_order(recorded, printed, order, limit):
    _, rows, lines = zip(*sorted(printed, key=lambda each: ORDERS[order](each[0]))[:limit])
    question = (
        recorded[0],
        "--sort",
        order,
        "-j",
        3,
        *TINY,
        *(("--limit", limit) if limit else ()),
    )

    fields = tools.query(*question, "--fields", "args.n,args.text").stdout
    assert fields.split("\n") == ["args.n\targs.text", *rows, ""]
    assert tools.query(*question, text=False).stdout.split(b"\n") == [*lines, b""]


def test_spilled_groups_come_as_without_a_limit(recorded):
    run, events = recorded
    question = (run, "--group-by", "args.text", "--agg", "count,max:args.real", "--format", "tsv")
    whole = tools.query(*question).stdout

    assert whole.count("\n") == 1 + len({event["args"]["text"] for event in events})
    assert tools.query(*question, *TINY).stdout == whole


def test_a_full_temporary_disk_is_an_error(recorded, tmp_path):
    result = tools.query(
        *(recorded[0], "--sort", "ts", *TINY),
        env={"TMPDIR": tmp_path},
        limits={resource.RLIMIT_FSIZE: 50_000},
        status=1,
    )

    assert f"cannot write a temporary file in {tmp_path}" in result.stderr
    assert result.stdout == ""
    assert not list(tmp_path.iterdir())


def test_only_a_sort_that_spills_needs_the_temporary_folder(recorded, tmp_path):
    question = (recorded[0], "--sort", "ts")
    absent = {"TMPDIR": tmp_path / "absent"}

    assert tools.query(*question, env=absent).stdout.count("\n") == len(recorded[1])
    assert "TMPDIR" in tools.query(*question, *TINY, env=absent, status=1).stderr


def test_a_killed_sort_leaves_no_file(recorded, tmp_path):
    command = tools.command("pfw-query", recorded[0], "--sort", "ts", *TINY)
    env = os.environ | {"TMPDIR": str(tmp_path)}

    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        # It has spilled all by its first row, and cannot end until the pipe is read.
        assert process.stdout.readline()
        descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
        files = [fd.stat() for fd in descriptors if fd.readlink().parent == tmp_path]
        process.kill()

    assert {(file.st_nlink, file.st_mode & 0o777) for file in files} == {(0, 0o600)}
    assert not list(tmp_path.iterdir())
