"""Groups that outgrow --memory, and sums that outgrow 128 bits: the answers are still exact."""

import random
import resource
import statistics
from collections import defaultdict
from decimal import Decimal, localcontext

import pytest

from support import tools, traces

EVENTS_IN_A_TRACE = 15_000
TINY = ("--memory", "256KiB")


def make_event(chance, pid, number):
    args = {
        "n": chance.getrandbits(40),
        "text": f"sample/{chance.getrandbits(15):x}",
        "real": chance.randrange(10**6) / chance.choice([1, 1000]),
    }
    start = 30 * number + chance.randrange(50)
    return traces.event(chance.choice("abc"), start, chance.randrange(12), pid=pid, **args)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """An indexed run, and its events with the fields that pfw sees."""
    run = tmp_path_factory.mktemp("run")
    events = traces.write_drawn_run(run, make_event, EVENTS_IN_A_TRACE)
    tools.index("build", run)
    for event in events:
        event |= {f"args.{key}": value for key, value in event["args"].items()}
        event["args.real"] = Decimal(repr(event["args.real"]))
    return run, events


def nearest_rank(values, percent):
    return sorted(values)[-(-percent * len(values) // 100) - 1]


def busy(events):
    return len({tick for e in events for tick in range(e["ts"], e["ts"] + e["dur"])})


def over(field, function):
    return lambda events: function([event[field] for event in events])


AGGREGATES = {
    "count": len,
    "busy": busy,
    "sum:args.real": over("args.real", sum),
    "max:args.text": over("args.text", max),
    "distinct:args.text": over("args.text", lambda values: len(set(values))),
    "distinct:args.n": over("args.n", lambda values: len(set(values))),
    "p50:args.n": over("args.n", lambda values: nearest_rank(values, 50)),
    "p90:args.real": over("args.real", lambda values: nearest_rank(values, 90)),
    "p99:dur": over("dur", lambda values: nearest_rank(values, 99)),
}


def tsv_rows(*question):
    lines = tools.query(*question, "--format", "tsv").stdout.splitlines()[1:]
    return [tuple(line.split("\t")) for line in lines]


def as_text(cell):
    return f"{cell.normalize():f}" if isinstance(cell, Decimal) else str(cell)


@pytest.mark.parametrize(
    "keys",
    [pytest.param(keys, marks=pytest.mark.threads) for keys in ("", "name", "args.text")]
    + ["ts,pid", "args.real,name"],
)
def test_groups_are_exact(recorded, keys):
    run, events = recorded
    fields = keys.split(",") if keys else []
    groups = defaultdict(list)
    for event in events:
        groups[tuple(event[field] for field in fields)].append(event)
    expected = sorted(
        tuple(map(as_text, (*key, *(function(own) for function in AGGREGATES.values()))))
        for key, own in groups.items()
    )

    grouping = ("--group-by", keys) if keys else ()
    for memory in ((), TINY):
        rows = tsv_rows(run, *grouping, "--agg", ",".join(AGGREGATES), "-j", 3, *memory)
        assert sorted(rows) == expected, memory


def test_spilled_percentiles_of_negative_reals(recorded):
    run, events = recorded
    values = [(event["args.n"] - 2**39) / 4 for event in events]
    percentiles = ",".join(f"p{at}((args.n - {2**39}) / 4)" for at in (10, 90))

    [row] = tsv_rows(run, "--agg", percentiles, *TINY)
    assert list(map(float, row)) == [nearest_rank(values, 10), nearest_rank(values, 90)]


# Neither has a sort of many rows, so it is the groups that spill.
MANY_GROUPS = ("--group-by", "args.n", "--limit", 1)
MANY_VALUES = ("--agg", "distinct:args.n")


@pytest.mark.parametrize("question", [MANY_GROUPS, MANY_VALUES])
def test_a_full_temporary_disk_is_an_error(recorded, tmp_path, question):
    result = tools.query(
        *(recorded[0], *question, *TINY),
        env={"TMPDIR": tmp_path},
        limits={resource.RLIMIT_FSIZE: 50_000},
        status=1,
    )

    assert f"cannot write a temporary file in {tmp_path}" in result.stderr
    assert result.stdout == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("question", [MANY_GROUPS, MANY_VALUES])
def test_only_groups_that_spill_need_the_temporary_folder(recorded, tmp_path, question):
    absent = {"TMPDIR": tmp_path / "absent"}

    assert tools.query(recorded[0], *question, env=absent).stdout.count("\n") == 2
    assert "TMPDIR" in tools.query(recorded[0], *question, *TINY, env=absent, status=1).stderr


@pytest.mark.parametrize("memory", [(), TINY], ids=["whole", "spilled"])
def test_numbers_far_apart_add_exactly(tmp_path, memory):
    chance = random.Random(2)
    large = [chance.randrange(1, 10**6) * 10.0 ** chance.randrange(30, 200) for _ in range(3000)]
    small = [chance.random() * 1e-20 for _ in large]
    numbers = [(group, x) for group, x in enumerate(large) for x in (x, -x, small[group], 7)]
    chance.shuffle(numbers)
    events = [traces.event("a", at, 1, group=group, x=x) for at, (group, x) in enumerate(numbers)]
    traces.write_trace(tmp_path / "1.pfw.gz", events)

    rows = tsv_rows(
        tmp_path, "--group-by", "args.group", "--agg", "sum:args.x,stddev:args.x", *memory
    )
    assert len(rows) == len(large)
    for group, total, deviation in rows:
        big, tiny = large[int(group)], small[int(group)]
        with localcontext(prec=37, rounding="ROUND_DOWN"):
            assert Decimal(total) == Decimal(repr(tiny)) + 7
        assert float(deviation) == pytest.approx(statistics.stdev([big, -big, tiny, 7]))
