"""The page of pfw-view, driven in headless Chromium."""

import json
import re
import shutil
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support import tools
from support.traces import ORIGIN, event, metadata, write_trace
from support.viewer import serving

pytestmark = pytest.mark.unsanitized

GUTTER, WIDTH = 176, 1200
HEADING_HEIGHT, LEVEL_HEIGHT = 19, 15
UNITS_US = {"ns": 0.001, "us": 1, "ms": 1000, "s": 1000000}
MARKUP = "<img src=x onerror=\"document.title='ran'\">$(touch ran)'\\\n</td>"


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=tools.HANG_SECONDS * 1000 / 4)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test if the page throws, or breaks its content security policy."""
    faults = []
    opened = browser.new_page(viewport={"width": WIDTH, "height": 800})
    opened.on("pageerror", lambda error: faults.append(error.stack))
    opened.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield opened
    opened.close()
    assert faults == []


@pytest.fixture(scope="module")
def viewer(indexed_train):
    with serving(indexed_train) as started:
        yield started


def settle(page):
    expect(page.locator("#scope")).not_to_be_empty()
    expect(page.locator("body:not(.loading) footer:not(.stale)")).to_be_visible()


def visit(page, url):
    page.goto(url)
    settle(page)


def moving(page, action):
    """The window in the URL, once an action has changed that."""
    before = page.url
    action()
    expect(page).not_to_have_url(before)
    settle(page)
    return tuple(map(int, parse_qs(urlsplit(page.url).fragment)["window"][0].split("_")))


def drag(page, selector, start, end):
    y = page.locator(selector).bounding_box()["y"] + 24
    page.mouse.move(start, y)
    page.mouse.down()
    page.mouse.move(end, y)
    page.mouse.up()


def in_level(share, level):
    """A place in the first track."""
    return {"x": GUTTER + share * (WIDTH - GUTTER), "y": HEADING_HEIGHT + 9 + level * LEVEL_HEIGHT}


def cells_of(page, selector):
    return [row.split("\t") for row in page.locator(f"{selector} tbody tr").all_inner_texts()]


def microseconds(text):
    number, unit = text.split()
    return float(number) * UNITS_US[unit]


def copied_rows(page, folder):
    """What the page's own command answers in a shell."""
    page.click("#copy")
    expect(page.locator("#message pre")).to_contain_text("pfw-query")
    command = page.locator("#message pre").text_content()
    page.keyboard.press("Escape")
    shell = ["bash", "-c", f"{tools.BIN}/{command} --format json"]
    return tools.json_lines(subprocess.check_output(shell, cwd=folder, text=True))


def assert_table_is(page, rows):
    shown = cells_of(page, "#names")
    assert [(name, count) for name, count, *_ in shown] == [
        (row["name"], f"{row['count']:,}") for row in rows
    ]
    for (_, _, *times), row in zip(shown, rows, strict=True):
        figures = [microseconds(text.strip()) for text in times if text.strip()]
        wanted = [float(row[column]) for column in ("sum_dur", "p50_dur", "p99_dur")]
        assert figures == pytest.approx(wanted, rel=0.005)


def test_the_table_equals_pfw_query_and_finds_the_straggler(page, viewer, indexed_train):
    visit(page, viewer.url)
    table = ["--group-by", "name", "--agg", "count,sum:dur,p50:dur,p99:dur", "--sort", "-sum_dur"]
    assert_table_is(page, tools.rows(indexed_train, *table))

    page.locator("#names td", has_text=re.compile("^compute$")).click()
    expect(page.locator("#shares tr").first).to_have_text(re.compile(r"rank 1\s*32.7 s\s*\+3\d%"))

    expect(page.locator("#slowest td").first).to_have_text("compute")
    slowest = cells_of(page, "#slowest")
    start, end = moving(page, page.locator("#slowest tbody tr").first.click)
    [row] = tools.rows(indexed_train, "--name", "compute", "--sort", "-dur", "--limit", 1)
    assert start < row["start"] * 1000 < (row["start"] + row["dur"]) * 1000 < end
    expect(page.locator("#details")).to_contain_text(f"pid{row['pid']}")
    assert cells_of(page, "#slowest") == slowest


def test_drags_keys_and_the_wheel_move_the_window(page, viewer):
    visit(page, viewer.url)
    start, end = moving(page, lambda: drag(page, "#overview", GUTTER + 256, GUTTER + 512))
    assert (start, end) == pytest.approx((11.03e9, 22.07e9), rel=0.02)

    closer = moving(page, lambda: page.keyboard.press("w"))
    assert start < closer[0] < closer[1] < end
    later = moving(page, lambda: page.keyboard.press("d"))
    assert later[0] - closer[0] == later[1] - closer[1] > 0

    page.hover("#timeline")
    page.keyboard.down("Control")
    wider = moving(page, lambda: page.mouse.wheel(0, 100))
    page.keyboard.up("Control")
    assert wider[0] < later[0] < later[1] < wider[1]

    drag(page, "#timeline", 400, 600)
    expect(page.locator("#scope")).to_contain_text("marked")
    expect(page).to_have_url(re.compile("range="))
    table = cells_of(page, "#names")
    page.reload()
    settle(page)
    assert cells_of(page, "#names") == table


def test_filter_click_command_and_export(page, viewer, indexed_train, tmp_path):
    visit(page, viewer.url + "&window=10000000000_12000000000")
    page.fill("#filter", "durr > 5ms")
    page.keyboard.press("Enter")
    expect(page.locator("#filter-error")).to_contain_text("did you mean dur?")

    page.fill("#filter", "cat == pipe")
    expect(page.locator("#choices")).to_have_text("pipeline")
    page.keyboard.press("Tab")
    page.keyboard.insert_text("or name == compute")
    page.keyboard.press("Enter")
    expect(page.locator("#names tbody tr")).to_have_count(1)
    settle(page)
    assert_table_is(page, copied_rows(page, tmp_path))

    page.hover("#timeline", position=in_level(0.5, 1))
    expect(page.locator("#tooltip")).to_contain_text("epoch 14.9 s")
    page.click("#timeline", position=in_level(0.5, 1))
    expect(page.locator("#details")).to_contain_text("hostnode01")

    with page.expect_download() as download:
        page.click("#export")
    events = json.loads(download.value.path().read_text())["traceEvents"]
    selection = ["--during", "10s..12s", "--where", "cat == pipeline or name == compute"]
    assert sum(event["ph"] == "X" for event in events) == tools.count(indexed_train, *selection)

    page.fill("#filter", "name == nothing")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_have_text("Nothing matches the filter.")


def test_markup_stays_text_and_a_reload_sees_growth(page, tmp_path):
    run = tmp_path / "<b>run"
    first = event(MARKUP, 0, 1000, cat=MARKUP, fhash="1f", big=2**63 + 1, **{"<i>": MARKUP})
    write_trace(run / "a.pfw", [metadata("FH", "/data/<u>", "1f"), first])

    with serving(run, "--where", "name != '\x1b' and pid < 9", "--ts", "0s..") as viewer:
        visit(page, viewer.url + "&window=0_900000")
        page.click("#timeline", position=in_level(0.5, 0))
        for text in "<img src=x", "/data/<u>", "args.<i>", str(2**63 + 1), str(ORIGIN):
            expect(page.locator("#details")).to_contain_text(text)
        page.click("#names tbody tr")
        expect(page.locator("#slowest small")).to_contain_text("<img")
        expect(page.locator("#slowest tbody tr")).to_have_count(1)

        assert [row["name"] for row in copied_rows(page, tmp_path)] == [MARKUP]
        assert page.locator("footer img, u").count() == 0
        assert page.title().startswith("<b>run")

        write_trace(run / "b.pfw", [event("late", 10, pid=2)])
        page.reload()
        expect(page.locator("#facts")).to_contain_text("2 events")
        settle(page)

    page.click("#zoom-in")
    expect(page.locator("#failure")).to_contain_text("The server has gone")


def test_counters_and_the_last_of_many_tracks(page, tmp_path):
    samples = [event("cpu", at, idle=at / 8) | {"ph": "C"} for at in (0, 500, 1000)]
    threads = [event(f"work {tid}", 0, 1000, tid=tid) for tid in range(3000)]
    write_trace(tmp_path / "a.pfw", threads + samples)

    with serving(tmp_path) as viewer:
        visit(page, viewer.url)
        with page.expect_response(re.compile("tracks=.*2999")):
            page.hover("#timeline")
            page.mouse.wheel(0, 10**6)
        settle(page)

        bottom = page.locator("#timeline").bounding_box()["height"]
        for above, text in (10, "idle 62.5"), (34 + HEADING_HEIGHT + 25, "work 2999"):
            page.hover("#timeline", position={"x": 900, "y": bottom - above})
            expect(page.locator("#tooltip")).to_contain_text(text)


def test_events_before_the_origin_are_told(page, viewer, tmp_path):
    visit(page, viewer.url)
    expect(page.locator("#early")).to_be_hidden()

    early = [event("boot") | {"ts": ts} for ts in (5, 7)]
    write_trace(tmp_path / "a.pfw", [event("work", 0, 1000), *early])
    with serving(tmp_path) as other:
        visit(page, other.url)
        expect(page.locator("#early")).to_contain_text("Not on the timeline: 2 events")
        page.fill("#filter", "start < 0")
        page.keyboard.press("Enter")
        expect(page.locator("#names tbody tr")).to_have_count(1)
        expect(page.locator("#names tbody tr")).to_contain_text("boot")


def test_without_the_token_it_says_so_and_shows_nothing(page, viewer):
    page.goto(viewer.url.partition("#")[0])
    expect(page.locator("#failure")).to_contain_text("token is missing")
    expect(page.locator("#facts")).to_be_empty()
