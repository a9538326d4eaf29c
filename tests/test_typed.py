"""What users type in a selection is understood or refused."""

import json
import re
import shlex

import pytest

from support import tools
from support.traces import ORIGIN, aggregated, event, write_trace

SECOND = 10**6
NOON = 1_798_891_200  # 2027-01-02T12:00:00Z


@pytest.fixture
def over(tmp_path):
    """over(records)(flags) gives the count."""

    def write(records):
        write_trace(tmp_path / "a.pfw", records)
        return lambda flags, **options: tools.count(*shlex.split(flags), tmp_path, **options)

    return write


@pytest.fixture
def refusal(tmp_path):
    return lambda flags: tools.query("--count", *shlex.split(flags), tmp_path, status=2).stderr


def each_second_from_noon():
    return [event("a", (NOON + second) * SECOND - ORIGIN, second * 1000) for second in range(30)]


@pytest.mark.parametrize(
    "word", "4k 4K 4kib 4KiB 4.096kb 0x1000 0X1_000 4_096 +4096 04096 .00390625M".split()
)
def test_a_number_in_any_form_is_a_number(over, word):
    count = over([event("read", ret=size, count=size) for size in (4000, 4096, 4097, 65536)])

    for field in ("args.count", "size"):
        signs = ("<", "==", "!=", ">")
        assert [count(f"--where '{field} {sign} {word}'") for sign in signs] == [1, 1, 3, 2]
    assert count(f"--size {word}..") == 3


def test_a_word_like_a_number_still_matches_a_recorded_text(over):
    count = over([event("a", x=x) for x in ("0x1000", 4096, "12ab", "7B", "2024-05-01")])

    assert count("--where 'args.x == 0x1000'") == 2
    assert count("""--where 'args.x == "0x1000"'""") == 1
    assert count("--where 'args.x in (12ab, 7B)'") == 2
    assert count("--where 'args.x >= 2024-01-01 and args.x < 2025-01-01'") == 1


@pytest.mark.parametrize("test", ["> 4x", "== 4kk", "!= 1.2.3", "== 5ms", "in (1, 4_)"])
def test_a_bad_number_is_refused_where_the_run_has_only_numbers(over, refusal, test):
    over([event("a", count=4096)])

    assert "args.count holds only numbers" in refusal(f"--where 'args.count {test}'")


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("--ts 10..20s", 10),
        ("--ts 10s..20", 10),
        ("--ts 10S..0.5min", 20),
        ("--during 10..20s", 10),
        ("--dur 1..5ms", 4),
        ("--dur 2000..5ms", 3),
        ("--dur 5000μs..", 25),
        (f"--ts {(NOON + 10) * SECOND}..20s", 10),
        (f"--ts {NOON + 10}e6..", 20),
        ("--ts 2027-01-02T12:00:10Z..2027-01-02T13:00:20.5+01:00", 11),
        ("--ts '2027-01-02 07:00:10-0500..15s'", 5),
        ("--ts 2027-01-02..2027-01-03", 30),
        ("--ts 2027-01-02T14:00:25..", 5),
        ("--where 'end < 2027-01-02T12:00:10Z'", 10),
    ],
)
def test_ranges_of_time(over, flags, wanted):
    assert over(each_second_from_noon())(flags, env={"TZ": "EET-2"}) == wanted


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"--ts {NOON}..", f"looks like seconds since 1970, .*write {NOON}e6"),
        (f"--during ..{NOON}", f"write {NOON}e6"),
        (f"--ts {NOON}000..", "looks like milliseconds"),
        (f"--where 'ts > {NOON}'", "looks like seconds"),
        (f"--ts ..{NOON}s", "counts from the run's origin"),
        ("--ts 20..10s", "ends before it begins"),
        ("--ts 2027-02-30..", "is not a date"),
        ("--ts 2027-01-02T25:00..", "is not a date"),
        ("--dur 5M..", "is not a time"),
    ],
)
def test_a_time_that_cannot_be_meant_is_refused(over, refusal, flags, message):
    over(each_second_from_noon())

    assert re.search(message, refusal(flags))


def test_small_timestamps_are_microseconds_in_a_run_with_no_dates(over):
    assert over([event("a", NOON + shift - ORIGIN) for shift in (-1, 0, 1)])(f"--ts {NOON}..") == 2


def test_ranges_of_ids_hold_both_ends(over):
    count = over([event("a", pid=pid) for pid in range(8)])

    lists = ("0..3", "0-3", "5..", "..1,7", "0x2..0x4")
    assert [count(f"--pid {ids}") for ids in lists] == [4, 4, 3, 3, 3]


def test_one_field_is_compared_with_another(over, tmp_path):
    calls = [(4096, 4096), (100, 4096), (-1, 4096), (0.5, "0.50"), ("a", "b"), (1, "b"), (1, None)]
    count = over([event("read", 0, 100, ret=ret, count=asked) for ret, asked in calls])

    signs = ("<", "==", "!=", ">")
    assert [count(f"--where 'args.ret {sign} args.count'") for sign in signs] == [3, 2, 4, 0]
    assert count("--where 'size < args.count' --size 1..") == 1
    assert count("--where 'dur == args.ret and end > ts and pid == tid'") == 1
    assert count("""--where 'args.ret != "args.count"'""") == 7

    view = tmp_path / "short.json"
    assert count(f"--where 'args.ret < args.count' --save-view {view}") == 3
    assert count(f"--view {view}") == 3


def test_a_plain_word_on_the_right_stays_text(over, refusal, tmp_path):
    count = over([event("cat", cat="x", ret=1), event("x", cat="x")])

    assert count("--where 'name == cat' --name cat") == 1
    assert "put it on the left" in tools.query("--where=args.ret < dur", tmp_path).stderr
    assert "did you mean dur?" in refusal("--where 'size > durr'")
    assert "name is a text" in refusal("--where 'size > name'")


def test_an_aggregated_row_answers_only_if_all_its_calls_agree(over, tmp_path):
    def row(name, least, most):
        spreads = {"ret_min": least, "ret_max": most, "count_min": 10, "count_max": 20}
        return aggregated(name, 4, dur_sum=4, dur_min=1, dur_max=1, **spreads)

    count = over([row("short", 1, 9), row("whole", 20, 30), row("mixed", 5, 15)])

    assert count("--where 'args.ret < args.count'") == 4
    assert count("--where 'args.ret < args.count' --name short") == 4
    assert count("--where 'not args.ret < args.count'") == 4
    assert "4 " in tools.query("--count", "--where=args.ret < args.count", tmp_path).stderr


def test_a_list_matches_as_a_whole_and_by_its_items(over):
    names = ["read", "write", "read,write", "f<a, b>(int*)", "x[0]", "x0"]
    count = over([event(name) for name in names])

    assert count("--name read,write") == 3
    assert count("--name 'f<a, b>(int*)'") == 1
    assert count("--name 'f<a, b>*'") == 1
    assert count("--name 'x[0]'") == 2
    assert count("""--where 'name == "read,write"'""") == 1


def test_a_near_name_is_suggested_wherever_it_was_typed(over, tmp_path):
    over([event("read"), event("write"), event("load", cat="stdio")])
    view = tmp_path / "view.json"
    view.write_text(json.dumps({"any": [{"name": ["read", "wirte"]}]}))

    def hint(*words):
        return tools.query("--count", *words, tmp_path).stderr

    for words in ("--where=name in (read, wirte)", "--where=name != wirte", f"--view={view}"):
        assert "no event has the name 'wirte'; did you mean write?" in hint(words)
    assert "did you mean POSIX?" in hint("--where=cat == posix or name == load")
    assert hint("--view=io") == ""
