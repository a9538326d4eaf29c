"""The loops that take numbers by the thousand, on the values at which they change their ways."""

import random
from collections import defaultdict
from decimal import Decimal

import pytest

from support.tools import query, rows
from support.traces import event, line_of, write_trace

EDGES = [10**power + step for power in range(19) for step in (-1, 0, 1)]


def plain(number):
    return format(Decimal(number).normalize(), "f")


def test_whole_numbers_of_every_length_are_printed(tmp_path):
    numbers = (EDGES + [-edge for edge in EDGES] + [None]) * 3
    records = [
        event("a", at, **({} if number is None else {"x": number}))
        for at, number in enumerate(numbers)
    ]
    trace = write_trace(tmp_path / "a.pfw", records)
    assert [row["args.x"] for row in rows(trace, "--fields", "args.x")] == numbers


@pytest.mark.parametrize("scale", range(1, 10))
def test_fractions_lose_their_last_zeros(tmp_path, scale):
    numbers = [Decimal(sign * edge).scaleb(-scale) for edge in EDGES[:33] for sign in (1, -1)]
    records = [event("a", at, x=float(number)) for at, number in enumerate(numbers)]
    trace = write_trace(tmp_path / "a.pfw", records)
    printed = query(trace, "--fields", "args.x", "--format", "csv").stdout.split()
    assert printed[1:] == [plain(number + 0) for number in numbers]


def test_times_that_cross_their_leading_digits_are_printed(tmp_path):
    starts = [at * 33_333_333 + at % 2 for at in range(300)]
    records = [event("a", start, dur=start) for start in starts]
    found = rows(write_trace(tmp_path / "a.pfw", records), "--fields", "ts,dur")
    assert found == [{"ts": record["ts"], "dur": record["dur"]} for record in records]


@pytest.mark.parametrize("group_count", [3, 64, 65, 1500])
def test_totals_by_a_text_that_each_trace_numbers_anew(tmp_path, group_count):
    draw = random.Random(group_count)
    expected = defaultdict(list)
    for pid in range(1, 4):
        records = []
        for at in range(4000):
            key = f"k{pid + draw.randrange(group_count - 2)}"
            dur, x = draw.randrange(10**pid), draw.randrange(-(10**6), 10**6) / 10**pid
            expected[key].append((dur, Decimal(str(x))))
            records.append(event("a", at, dur=dur, pid=pid, key=key, x=x))
        write_trace(tmp_path / "run" / f"{pid}.pfw", records)

    aggregates = "count,sum:dur,min:dur,sum:args.x,min:args.x,max:args.x"
    found = rows(tmp_path / "run", "--group-by", "args.key", "--agg", aggregates)
    assert len(found) == len(expected)
    for key, *totals in (row.values() for row in found):
        durs, xs = zip(*expected[key], strict=True)
        assert totals == [len(durs), sum(durs), min(durs), sum(xs), min(xs), max(xs)]


def test_threads_share_the_passes_of_a_percentile(tmp_path):
    draw = random.Random(1)
    numbers = [draw.randrange(10**12) for _ in range(400_000)]
    line = line_of(event("a", x="@")).replace(b'"@"', b"%d")
    trace = write_trace(tmp_path / "a.pfw", [line % number for number in numbers])
    numbers.sort()
    found = rows(trace, "-j", "3", "--agg", "p50:args.x,p99:args.x")
    assert list(found[0].values()) == [numbers[199_999], numbers[395_999]]
