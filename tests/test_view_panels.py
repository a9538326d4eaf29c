"""The panels under pfw-view's timeline, used as a person would on a laptop."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from support import tools
from support.page import LAPTOP, browser, page, settle, visit
from support.traces import event, metadata, text_of, write_trace
from support.viewer import serving

__all__ = ["browser", "page"]

pytestmark = pytest.mark.unsanitized

UNITS_US = {"ns": 0.001, "us": 1, "ms": 1000, "s": 1000000}
MARKUP = "<img src=x onerror=\"document.title='ran'\">$(touch ran)'\\\n</td>"


@pytest.fixture(scope="module")
def viewer(indexed_train):
    with serving(indexed_train) as started:
        yield started


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def cells_of(page, selector):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{selector} tbody tr").evaluate_all(script)


def frames_of(page):
    return page.locator("#frames button:not(.outer)").all_text_contents()


def ask(page, flags):
    page.fill("#query input", flags)
    page.keyboard.press("Enter")
    settle(page)


def expect_details(page, *texts):
    for text in texts:
        expect(page.locator("#details")).to_contain_text(text)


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


def assert_names_are(page, rows):
    shown = cells_of(page, "#names")
    assert len(shown) == len(rows) > 0
    for (name, cat, own, _, total, count, p50, p99), row in zip(shown, rows, strict=True):
        assert (name, cat, count) == (row["name"], row["cat"], f"{row['count']:,}")
        wanted = [float(row[column]) for column in ("sum_self", "sum_dur", "p50_dur", "p99_dur")]
        assert list(map(microseconds, (own, total, p50, p99))) == pytest.approx(wanted, rel=0.005)


def test_the_findings_follow_the_first_picture_and_one_click_finds_the_stall(page, recording):
    with serving(recording("stall"), "--phase", "compute=other") as viewer:
        page.route(re.compile("api/findings"), lambda _: None)
        with page.expect_request(re.compile("api/findings")):
            with page.expect_response(re.compile("api/timeline")):
                page.goto(viewer.url)
        expect(page.locator("#notice")).to_be_hidden()
        expect(page.locator("#findings")).to_contain_text("Looking for causes")
        page.unroute_all()
        assert page.locator("main").bounding_box()["height"] > 0.55 * LAPTOP["height"]

        page.get_by_text("Stall: one read").click()
        expect_details(page, "/scratch/job/data/cold.npz", "node02")

        press(page, "Evidence")
        [row] = cells_of(page, "#query")
        assert row[1:] == ["1.51 s", "read", "3", "2", "7", "/scratch/job/data/cold.npz"]


def test_two_clicks_find_the_slow_host(page, recording):
    with serving(recording("slow-host")) as viewer:
        visit(page, viewer.url)
        page.get_by_text("Slow host").click()
        expect_details(page, "compute", "node02")

        open_tab(page, "Time by rank")
        assert [row[:4] for row in cells_of(page, "#budget")] == [
            ["3", "node02", "+390 ms compute", "2.68 s"],
            ["2", "node02", "+375 ms compute", "2.67 s"],
            ["0", "node01", "", "1.92 s"],
            ["1", "node01", "", "1.91 s"],
        ]
        page.locator("#budget th", has_text="communication").click()
        settle(page)
        assert [row[0] for row in cells_of(page, "#budget")] == ["1", "0", "3", "2"]


def test_one_odd_rank_shows_among_more_than_there_are_rows(page, tmp_path):
    def records(rank):
        pid, compute = rank + 1, 900 if rank == 731 else 500
        yield metadata("PR", "rank", str(rank), pid)
        yield event("compute", 0, compute, "compute", pid, pid)
        yield event("all_reduce", compute, 1000 - compute, "comm", pid, pid)

    write_trace(tmp_path / "a.pfw", [record for rank in range(1000) for record in records(rank)])
    with serving(tmp_path) as viewer:
        visit(page, viewer.url + "&panel=ranks")
        assert cells_of(page, "#budget")[0][:2] == ["731", "+400 us compute"]

        # At 700 us it alone is still computing, and so green.
        x, y, height = page.locator("#heat").evaluate(
            """canvas => {
              const x = Math.round(canvas.width * 0.74);
              const { data } = canvas.getContext("2d").getImageData(x, 16, 1, canvas.height - 16);
              const isGreen = [...data].map((_, y) => data[4 * y + 1] > data[4 * y + 2]);
              return [x, 16 + isGreen.indexOf(true), isGreen.filter(Boolean).length];
            }"""
        )
        assert 3 <= height <= 6
        page.hover("#heat", position={"x": x, "y": y + 2})
        expect(page.locator("#tooltip")).to_contain_text("rank 731compute 100%")
        page.click("#heat", position={"x": x, "y": y + 2})
        expect(page).to_have_url(re.compile(r"top=7[23]\d"))


def test_time_by_rank_is_clipped_to_the_window(page, tmp_path):
    for rank, lag in enumerate([0, 10]):
        pid = rank + 1
        steps = [event("compute", lag + 1000 * n, 1000, "compute", pid) for n in range(3)]
        inner = [event("forward", lag + 1000 * n, 500, "compute", pid) for n in range(3)]
        write_trace(
            tmp_path / f"{rank}.pfw", [metadata("PR", "rank", str(rank), pid), *inner, *steps]
        )

    with serving(tmp_path) as viewer:
        visit(page, viewer.url + "&window=0_1002000&panel=ranks")
        assert cells_of(page, "#budget") == [
            ["0", "", *["1.00 ms"] * 2],
            ["1", "", *["992 us"] * 2],
        ]

        page.goto(viewer.url + "&window=0_1002000&name=compute")
        expect(page.locator("#shares tr")).to_have_text(["rank 01.00 ms+1%", "rank 1992 us-1%"])


def test_a_released_link_opens_its_name_and_the_table_equals_pfw_query(page, viewer, indexed_train):
    whole = f"0_{viewer.call('run')['end'] + 1}"
    visit(page, viewer.url + f"&window=5_2000000000&held={whole}&name=compute&top=2")
    table = ["--group-by", "cat,name", "--agg", "sum:self,count,sum:dur,p50:dur,p99:dur"]
    assert_names_are(page, tools.rows(indexed_train, *table, "--sort", "-sum_self,-sum_dur,-count"))
    expect(page.locator("#shares tr").first).to_have_text(re.compile(r"rank 1\s*32.7 s\s*\+3\d%"))

    slowest = cells_of(page, "#slowest")
    page.locator("#slowest tbody tr").first.click()
    [row] = tools.rows(indexed_train, "--name", "compute", "--sort", "-dur", "--limit", 1)
    expect(page).to_have_url(re.compile(rf"event=\d+_{row['start'] * 1000}_"))
    settle(page)
    assert cells_of(page, "#slowest") == slowest


def test_every_panel_follows_the_region_and_the_link_holds_it_all(
    page, viewer, indexed_train, tmp_path
):
    selected = [indexed_train, "--ts", "10s..12s", "--pid", 3818]
    visit(page, viewer.url + "&range=10000000000_12000000000&region=1&panel=names")
    expect(page.locator("#scope")).to_contain_text("marked 2 s from 10.00 s, on the marked tracks")
    rows = copied_rows(page, tmp_path)
    assert_names_are(page, rows)
    assert sum(row["count"] for row in rows) == tools.count(*selected)

    open_tab(page, "Flame graph")
    [busy] = tools.rows(indexed_train, "--during", *selected[2:], "--agg", "busy")
    assert microseconds(frames_of(page)[0][4:]) == pytest.approx(float(busy["busy"]), rel=0.005)
    open_tab(page, "Time by rank")
    assert [(row[0], row[-1]) for row in cells_of(page, "#budget")] == [("0", "2 s")]
    open_tab(page, "Files")
    files = cells_of(page, "#files")
    assert sum(int(row[1]) for row in files) == tools.count(*selected, "--where", "has(file)")
    open_tab(page, "Query")
    ask(page, "--count")
    assert cells_of(page, "#query") == [[f"{tools.count(*selected):,}"]]

    press(page, "Enlarge the panel")
    press(page, "Overview")
    expect(page).to_have_url(re.compile("categories=1"))
    boxes = [page.locator(part).bounding_box() for part in ("#overview", "footer")]
    page.reload()
    settle(page)
    assert [page.locator(part).bounding_box() for part in ("#overview", "footer")] == boxes
    assert cells_of(page, "#query") == [[f"{tools.count(*selected):,}"]]

    press(page, "Clear region")
    assert cells_of(page, "#query") == [["62,368"]]
    page.keyboard.press("\\")
    assert page.locator("footer").bounding_box()["height"] < 30


def test_gpu_time_is_under_its_operator_and_apart_from_the_cpus(page, tmp_path):
    def step(number):
        start = 1000 * number
        yield event("cudaLaunchKernel", start + 20, 5, "cuda_runtime", correlation=number + 1)
        yield event("aten::mm", start + 10, 50, "cpu_op")
        yield event("backward", start + 5, 500, "user_annotation")
        yield event(f"ProfilerStep#{number}", start, 900, "user_annotation")
        yield event("gemm", start + 100, 200 + number, "kernel", 0, 7, correlation=number + 1)
        yield event("backward", start + 100, 300, "gpu_user_annotation", 0, 7)

    write_trace(tmp_path / "a.pfw", [*step(0), *step(1)])
    with serving(tmp_path) as viewer:
        visit(page, viewer.url + "&panel=names")
        assert [(row[1], row[4]) for row in cells_of(page, "#names") if row[0] == "backward"] == [
            ("user_annotation", "1 ms"),
            ("gpu_user_annotation", "600 us"),
        ]

        open_tab(page, "Flame graph")
        assert "aten::mm 100 us" in frames_of(page)
        press(page, "GPU time")
        press(page, "aten::mm")
        assert frames_of(page) == ["aten::mm 401 us", "cudaLaunchKernel 401 us", "gemm 401 us"]

        press(page, "gemm")
        press(page, "Show the slowest")
        expect_details(page, "gemm", "201 us")
        press(page, "Callers of gemm")
        callers = ["all", "gemm", "cudaLaunchKernel", "aten::mm", "backward", "ProfilerStep#N"]
        assert frames_of(page) == [f"{name} 401 us" for name in callers]


def test_folders_lead_to_files_and_rows_to_events_and_all_stays_text(page, tmp_path):
    names = [
        metadata("FH", "/in/<u>", "1f"),
        metadata("FH", "/in/b", "2f"),
        metadata("FH", "/out/c", "3f"),
    ]
    calls = [
        event("read", 10, 70, fhash="1f", ret=2048),
        event("read", 100, 9, fhash="2f", ret=1024),
    ]
    calls += [event("write", 200, 30, fhash="3f", ret=512), event(MARKUP, 0, 1000, MARKUP)]
    write_trace(tmp_path / "a.pfw", names + calls)

    with serving(tmp_path, "--where", "name != '\x1b' and pid < 9", "--ts", "0s..") as viewer:
        visit(page, viewer.url + "&panel=files")
        press(page, "By folder")
        assert [row[:6] for row in cells_of(page, "#files")] == [
            ["\u200e/in\u200e", "2", "79 us", "", "3 KiB", ""],
            ["\u200e/out\u200e", "1", "30 us", "", "", "512 B"],
        ]
        page.locator("#files").get_by_text("/in").click()
        page.locator("#files").get_by_text("/in/<u>").click()
        expect(page.locator("#files tbody tr")).to_have_count(2)
        expect_details(page, "/in/<u>", "70 us")

        open_tab(page, "Query")
        ask(page, "pfw-query run/ --op write --group-by 'dir(file)' --bucket 100us")
        page.click("#query tbody tr")
        expect_details(page, "/out/c")
        for flags, message in ("--nme x", "did you mean --name"), ("--name 'x", "not closed"):
            ask(page, flags)
            expect(page.locator("#query pre")).to_contain_text(message)

        ask(page, "--dur 1ms.. --fields name,cat")
        page.click("#query tbody tr")
        expect_details(page, "<img src=x")
        for tab in "Flame graph", "Names":
            open_tab(page, tab)
            expect(page.locator("#sections > :visible").first).to_contain_text("<img src=x")
        page.locator("#names tbody tr").first.click()
        expect(page.locator("#slowest tbody tr")).to_have_count(1)
        assert copied_rows(page, tmp_path)[0]["name"] == MARKUP
        assert page.locator("footer img, u").count() == 0


def test_live_mode_keeps_to_the_newest_time(page, tmp_path):
    def write(name, start):
        with (tmp_path / f"{name}.pfw").open("ab") as file:
            file.write(text_of([event(name, start, 1000, pid=len(name))]))

    with serving(tmp_path, "--follow") as viewer:
        visit(page, viewer.url + "&panel=names")
        expect(page.locator("#early")).to_contain_text("DFTRACER_WRITE_BUFFER_SIZE")
        write("first", 0)
        expect(page.locator("#names")).to_contain_text("first")
        expect(page.locator("#early")).to_be_hidden()

        page.click("#zoom-in")
        page.keyboard.press("l")
        write("late", 5000)
        expect(page).to_have_url(re.compile(r"window=5500\d\d\d_6000001"))
        expect(page.locator("#facts")).to_contain_text("2 events")

        (tmp_path / "first.pfw").unlink()
        expect(page.locator("#early")).to_contain_text("A trace was removed")
        page.click("#whole")
        press(page, "Live")
        expect(page).not_to_have_url(re.compile("live"))
        expect(page.locator("#failure")).to_be_hidden()


def test_live_mode_tells_of_a_rewrite_but_not_of_an_empty_trace(page, tmp_path):
    rerun = [event("b", start, pid=2) for start in (0, 9)]
    trace = write_trace(tmp_path / "a-app.pfw", [event("a", 0, 5)])
    (tmp_path / "b-app.pfw").touch()
    with serving(tmp_path, "--follow") as viewer:
        visit(page, viewer.url)
        expect(page.locator("#problems")).to_be_hidden()
        write_trace(tmp_path / "next", rerun).replace(trace)
        expect(page.locator("#early")).to_contain_text("rewritten")
        page.click("#whole")
        press(page, "Live")
        expect(page.locator("#problems")).to_contain_text("1 problem")
        expect(page.locator("#problems")).to_be_visible()
