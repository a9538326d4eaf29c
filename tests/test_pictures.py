"""Answers by bucket, drawn on a terminal and as SVG."""

import re
from xml.etree import ElementTree

import pytest

from support import tools
from support.terminal import screen_of
from support.traces import event, write_trace

SECOND = 1_000_000
BY_PID = ["--bucket=1s", "--group-by=pid", "--agg=busy"]
UTF8 = {"LC_ALL": "C.UTF-8", "NO_COLOR": "1"}
ASCII = {"LC_ALL": "C", "NO_COLOR": "1"}
HOSTILE = "\x1b[2J</text><a>\u202e\u00e9&"


@pytest.fixture(name="two")
def two_processes(tmp_path):
    calls = [event("read", 0, SECOND * 5 // 2), event("read", 3 * SECOND, SECOND // 4, pid=2)]
    return write_trace(tmp_path / "a.pfw", calls)


@pytest.fixture(scope="module", name="many")
def many_processes(tmp_path_factory):
    """10,000 threads over 10,000 s, of which one is ten times as slow."""
    calls = [
        event(f"call{tid}", tid * SECOND, 1000 if tid == 7777 else 100, tid=tid)
        for tid in range(10_000)
    ]
    trace = write_trace(tmp_path_factory.mktemp("many") / "a.pfw", calls)
    tools.index("build", trace)
    return trace


def texts_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_few_keys_get_a_small_chart_each(two):
    assert screen_of("pfw-query", two, *BY_PID, columns=35, env=UTF8).splitlines()[:12] == [
        "busy by pid, in buckets of 1 s",
        "  │████████████████",
        "  │████████████████",
        "  │████████████████████████",
        "1 ┤████████████████████████",
        "  │",
        "  │",
        "  │",
        "2 ┤                        ████████",
        "  └┬───────┬───────┬───────┬───────",
        "   0 s     1 s     2 s     3 s",
        "Each chart goes from 0 to 1 s.",
    ]


@pytest.mark.parametrize("words", [["--format=table"], ["--sort=-busy"], ["--limit=9"]])
def test_a_format_a_sort_or_a_limit_gives_rows(two, words):
    assert screen_of("pfw-query", two, *BY_PID, *words).split()[1:3] == ["pid", "busy\x1b[0m"]


def test_pipes_get_rows_and_texts_are_not_drawn(two):
    assert tools.query(two, *BY_PID).stdout.startswith("start\tpid\tbusy\n")
    words = [two, "--bucket=1s", "--group-by=pid"]
    assert "read" in screen_of("pfw-query", *words, "--agg=min:name")
    assert "Not drawn: min_name." in screen_of("pfw-query", *words, "--agg=min:name,count")


def test_a_heat_map_of_many_keys_keeps_the_outlier(many):
    screen = screen_of("pfw-query", many, "--bucket=1s", "--group-by=tid", "--agg=busy", env=UTF8)
    assert re.findall(r"(\S+) ┤.*█ +(.*)", screen) == [("7512..7824", "1 ms")]
    assert "Of 10,000 values of tid, each row shows the largest of 313." in screen
    assert "0 ·░░▒▒▓▓██ 1 ms" in screen

    screen = screen_of("pfw-query", many, "--bucket=1s", "--group-by=name", "--agg=busy", env=UTF8)
    labels = re.findall(r"(\S.*) ┤", screen)
    assert (labels[0], labels[-1]) == ("call7777", "9,969 others")


@pytest.mark.parametrize("columns", [20, 60, 200])
def test_a_chart_fits_the_terminal_and_its_locale(many, columns):
    screen = screen_of(
        "pfw-query", many, "--bucket=1s", "--group-by=name", columns=columns, env=ASCII
    )
    assert max(map(len, screen.splitlines())) <= columns
    assert screen.isascii()
    assert "\x1b" not in screen


def test_trace_text_stays_text(tmp_path):
    trace = write_trace(tmp_path / "a.pfw", [event(HOSTILE)])
    words = [trace, "--bucket=1s", "--group-by=name"]
    assert r"\x1b[2J</text><a>" in screen_of("pfw-query", *words, env=UTF8)
    assert screen_of("pfw-query", *words, env=ASCII).isascii()
    svg = tools.query(*words, "--format=svg").stdout
    assert r"\x1b[2J</text><a>\u202eé&" in texts_of(svg)


def test_an_svg_has_a_panel_for_each_aggregate(two, tmp_path):
    tools.query(two, *BY_PID[:2], "--agg=busy,count", "-o", tmp_path / "plot.svg")
    svg = (tmp_path / "plot.svg").read_text()
    titles = [text for text in texts_of(svg) if "buckets" in text]
    assert titles == [f"{name} by pid, in buckets of 1 s" for name in ("busy", "count")]
    assert {"1", "2", "4 s", "200 ms"} <= set(texts_of(svg))
    # The first process is busy at the top of the scale, and then halfway down.
    assert re.search(r'line s0" d="M[\d.]+ 62.0H[\d.]+V62.0H[\d.]+V157.0H[\d.]+"', svg)


def test_an_svg_stays_small_and_says_what_it_merged(many):
    svg = tools.query(many, "--bucket=1s", "--group-by=tid", "--format=svg").stdout
    assert len(svg) < 50_000
    assert "Each column shows the largest of 42 buckets." in texts_of(svg)


def test_a_picture_needs_buckets_but_no_rows(two, tmp_path):
    assert "--bucket 1s" in tools.query(two, "-o", tmp_path / "plot.svg", status=2).stderr
    assert not (tmp_path / "plot.svg").exists()
    svg = tools.query(two, *BY_PID, "--pid=3", "--format=svg").stdout
    assert "The answer has no rows." in texts_of(svg)
