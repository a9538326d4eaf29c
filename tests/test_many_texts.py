"""An argument whose texts hardly repeat, and fill many pages, is tested, grouped, counted and
sorted exactly, on any number of threads and in any memory."""

import random
import re
from collections import Counter, defaultdict

import pytest

from support import packing, tools
from support.traces import ORIGIN

EVENTS_IN_A_TRACE = 80_000
WAYS = {
    "one thread": ("--threads", "1"),
    "three threads": ("--threads", "3"),
    "spilled late": ("--threads", "1", "--memory", "80MiB"),
    "spilled": ("--threads", "2", "--memory", "2MiB"),
}
# A sanitizer takes the ways in which it has most to find.
SANITIZED_WAYS = {"address": ["spilled late", "spilled"], "thread": ["three threads"]}
WAYS = {name: WAYS[name] for name in SANITIZED_WAYS.get(tools.SANITIZER, WAYS)}
LINE = (
    '{"name":"%s","cat":"POSIX","pid":%d,"tid":1,"ts":%d,"dur":5,"ph":"X","args":{"sample":%s}}\n'
)
pytestmark = pytest.mark.threads


def draw_sample(chance):
    """Mostly texts, a few of them long or empty, and some numbers."""
    number = chance.randrange(10**6)
    if number % 97 == 0:
        return number % 1000
    if number % 5003 == 0:
        return "long" * (number % 3000)
    return f"s-{number:x}" + " waited for a shard" * (number % 3) + "." * (number % 7)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """An indexed run, and the name and the sample of each event."""
    run = tmp_path_factory.mktemp("run")
    chance = random.Random(1)
    rows = []
    for pid in (1, 2, 3):
        own = [(chance.choice("abc"), draw_sample(chance)) for _ in range(EVENTS_IN_A_TRACE)]
        text = "".join(
            LINE % (name, pid, ORIGIN + 10 * at, f'"{sample}"' if type(sample) is str else sample)
            for at, (name, sample) in enumerate(own)
        )
        (run / f"{pid}.pfw.gz").write_bytes(packing.member(text.encode(), level=1))
        rows += own
    tools.index("build", run)
    return run, rows


def check_every_way(expected, *question, arrange=list):
    wanted = ["\t".join(row) for row in expected]
    for name, way in WAYS.items():
        lines = tools.query(*question, *way, "--format", "tsv").stdout.splitlines()[1:]
        assert arrange(lines) == wanted, name


def in_order(samples):
    """Numbers go before texts."""
    numbers = [sample for sample in samples if type(sample) is int]
    return sorted(numbers) + sorted(sample for sample in samples if type(sample) is str)


def test_distinct_texts_are_counted(recorded):
    run, rows = recorded
    samples = {sample for _, sample in rows}
    numbers = sorted(sample for _, sample in rows if isinstance(sample, int))
    expected = [(str(len(samples)), str(numbers[(len(numbers) - 1) // 2]))]
    check_every_way(expected, run, "--agg", "distinct:args.sample,p50:args.sample")


def test_distinct_texts_are_counted_in_each_group(recorded):
    run, rows = recorded
    samples = defaultdict(set)
    for at, (name, sample) in enumerate(rows):
        samples[name, str(at // EVENTS_IN_A_TRACE + 1)].add(sample)
    expected = sorted((*key, str(len(own))) for key, own in samples.items())
    check_every_way(
        expected, run, "--group-by", "name,pid", "--agg", "distinct:args.sample", arrange=sorted
    )


def test_numbers_are_least_and_texts_most(recorded):
    run, rows = recorded
    expected = []
    for name in "abc":
        own = in_order([sample for other, sample in rows if other == name])
        expected.append((name, str(own[0]), str(own[-1])))
    check_every_way(
        expected,
        run,
        "--group-by",
        "name",
        "--agg",
        "min:args.sample,max:args.sample",
        arrange=sorted,
    )


def test_groups_come_by_count_and_then_by_text(recorded):
    run, rows = recorded
    counts = Counter(sample for _, sample in rows)
    ordered = sorted(in_order(counts), key=counts.get, reverse=True)
    expected = [(str(sample), str(counts[sample])) for sample in ordered]
    check_every_way(expected, run, "--group-by", "args.sample", "--agg", "count")


def test_equal_texts_tie_in_a_sort(recorded):
    run, rows = recorded
    names = defaultdict(str)
    for name, sample in rows:
        names[sample] += name
    expected = [(name, str(sample)) for sample in in_order(names) for name in sorted(names[sample])]
    check_every_way(expected, run, "--sort", "args.sample,name", "--fields", "name,args.sample")


@pytest.mark.parametrize("regex", ["7 waited", r"shard\.\.$", "^s-ab?c", "5 wai|^12", "^10*$"])
def test_a_regex_finds_every_text(recorded, regex):
    """A count holds nothing that could spill, so one way serves."""
    run, rows = recorded
    expected = sum(map(bool, map(re.compile(regex).search, (str(sample) for _, sample in rows))))
    assert tools.count(run, "--where", f"args.sample ~ '{regex}'", "-j", 3) == expected > 0
