"""An argument whose texts hardly repeat, and fill many pages, is tested, grouped, counted and
sorted exactly, on any number of threads and in any memory."""

import random
import re
from collections import Counter, defaultdict

import pytest

from support import tools, traces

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
        events = [
            traces.event(name, 10 * at, 5, pid=pid, sample=sample)
            for at, (name, sample) in enumerate(own)
        ]
        traces.write_trace(run / f"{pid}.pfw.gz", events)
        rows += own
    tools.index("build", run)
    return run, rows


def check_every_way(expected, *question, arrange=list):
    for name, way in WAYS.items():
        lines = tools.query(*question, *way, "--format", "tsv").stdout.splitlines()[1:]
        assert arrange(tuple(line.split("\t")) for line in lines) == expected, name


def in_order(sample):
    return isinstance(sample, str), sample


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
        own = [sample for other, sample in rows if other == name]
        expected.append((name, str(min(own, key=in_order)), str(max(own, key=in_order))))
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
    ordered = sorted(counts, key=lambda sample: (-counts[sample], in_order(sample)))
    expected = [(str(sample), str(counts[sample])) for sample in ordered]
    check_every_way(expected, run, "--group-by", "args.sample", "--agg", "count")


def test_equal_texts_tie_in_a_sort(recorded):
    run, rows = recorded
    ordered = sorted(rows, key=lambda row: (in_order(row[1]), row[0]))
    expected = [(name, str(sample)) for name, sample in ordered]
    check_every_way(expected, run, "--sort", "args.sample,name", "--fields", "name,args.sample")


@pytest.mark.parametrize("regex", ["7 waited", r"shard\.\.$", "^s-ab?c", "5 wai|^12", "^10*$"])
def test_a_regex_finds_every_text(recorded, regex):
    run, rows = recorded
    expected = sum(bool(re.search(regex, str(sample))) for _, sample in rows)
    for name, way in WAYS.items():
        assert tools.count(run, "--where", f"args.sample ~ '{regex}'", *way) == expected > 0, name
