"""The timeline of pfw-view, driven in headless Chromium."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from support import tools
from support.imports import convert
from support.page import browser, page, settle, visit
from support.traces import ORIGIN, aggregated, event, metadata, write_trace
from support.viewer import serving

__all__ = ["browser", "page"]

pytestmark = pytest.mark.unsanitized

LEVEL_HEIGHT = 15
OPAQUE = 255
MARKUP = "<img src=x onerror=\"document.title='ran'\">$(touch ran)'\\\n</td>"
KERNEL = "void at::native::(anonymous namespace)::gemm<float, at::Tile<4> >(float const*, int)"


@pytest.fixture(scope="module")
def viewer(indexed_train):
    with serving(indexed_train) as started:
        yield started


def profile_of(rank):
    """As PyTorch writes it: a step of 1,000 us, in which two operators each launch a kernel."""

    def named(kind, pid, tid, **args):
        return {"name": kind, "ph": "M", "pid": pid, "tid": tid, "args": args}

    events = [
        named("process_name", 0, 0, name="python"),
        named("process_labels", 0, 0, labels="GPU 0"),
        named("thread_name", 0, 7, name="stream 7 "),
        event("ProfilerStep#1", 0, 1000, "user_annotation", 100, 100),
        event("backward", 50, 700, "user_annotation", 100, 100),
        event("backward", 300, 600, "gpu_user_annotation", 0, 7),
        event("Profiler", 0, 1000, "Trace", "Spans", "PyTorch Profiler"),
    ]
    for number, (operator, start) in enumerate([("aten::mm", 100), ("aten::add", 500)]):
        flow = {"name": "ac2g", "cat": "ac2g", "id": number}
        events += [
            event(operator, start, 150, "cpu_op", 100, 100),
            event("cudaLaunchKernel", start + 50, 50, "cuda_runtime", 100, 100, correlation=number),
            event(KERNEL, start + 250, 100 + rank, "kernel", 0, 7, correlation=number),
            flow | {"ph": "s", "pid": 100, "tid": 100, "ts": ORIGIN + start + 50},
            flow | {"ph": "f", "bp": "e", "pid": 0, "tid": 7, "ts": ORIGIN + start + 250},
        ]
    return {"distributedInfo": {"rank": rank}, "traceEvents": events}


def imported(folder, *documents):
    inputs = [folder / f"{number}.json" for number in range(len(documents))]
    for path, document in zip(inputs, documents, strict=True):
        path.write_text(json.dumps(document))
    convert(*inputs, into=folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    with serving(
        imported(tmp_path_factory.mktemp("gpu"), profile_of(2), profile_of(10))
    ) as started:
        yield started


def in_url(page, name):
    return parse_qs(urlsplit(page.url).fragment)[name][0]


def moving(page, action):
    """The window in the URL, once an action has changed that."""
    before = page.url
    action()
    expect(page).not_to_have_url(before)
    settle(page)
    return tuple(map(int, in_url(page, "window").split("_")))


def rows_of(page, label):
    return page.locator("#gutter .row", has_text=label)


def expect_labels(page, labels):
    """The labels in sight, from top to bottom."""
    script = """(wanted) => JSON.stringify(wanted) === JSON.stringify(
        [...document.querySelectorAll("#gutter .row")].sort((a, b) => a.offsetTop - b.offsetTop)
            .map((row) => row.querySelector("span").textContent))"""
    page.wait_for_function(script, arg=labels)


def point_in(page, row, share, level=0):
    """On the page: a share of the way across the window, in a level of a row."""
    label, canvas = row.bounding_box(), page.locator("#timeline").bounding_box()
    x = label["width"] + share * (canvas["width"] - label["width"])
    return x, label["y"] + 9 + level * LEVEL_HEIGHT


def opacity_at(page, x, y, height=1):
    """The most of a column of the timeline's pixels."""
    script = """(canvas, [x, y, height]) => Math.max(...canvas.getContext("2d")
        .getImageData(x, y - canvas.getBoundingClientRect().top, 1, height)
        .data.filter((_, at) => at % 4 === 3))"""
    return page.locator("#timeline").evaluate(script, [x, y, height])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def expect_chosen(page, title, **fields):
    expect(page.locator("#details h2 > span")).to_have_text(title)
    for key, value in fields.items():
        expect(page.locator(f"#details dt:text-is('{key}') + dd")).to_have_text(value)


def expect_tooltip(page, point, text):
    page.mouse.move(*point)
    expect(page.locator("#tooltip")).to_contain_text(text)


def press_tool(row, name):
    row.hover()
    row.get_by_role("button", name=name, exact=True).click()


def test_from_a_kernel_to_the_operator_that_launched_it(page, profile):
    visit(page, profile.url)
    rank = ["process 100", "GPU 0", "Spans"]
    expect_labels(page, ["steps", "rank 2", *rank, "rank 10", *rank])
    expect(page.locator("#gutter")).not_to_contain_text(re.compile("10000000|rank2"))

    cpu, stream = rows_of(page, "process 100").first, rows_of(page, "stream 7").first
    on_the_way = (*point_in(page, cpu, 0.27, 3), 2 * LEVEL_HEIGHT)
    faint = opacity_at(page, *on_the_way)
    page.mouse.click(*point_in(page, stream, 0.4, 1))
    expect_chosen(page, "at::native::gemm", dur="102 us", start="0.000 350 s", name=KERNEL)
    settle(page)
    assert 0 < faint < opacity_at(page, *on_the_way)

    page.locator("dt:text-is('launched by') + dd").get_by_role("button", name="aten::mm").click()
    stack = re.compile("^backward 700 usProfilerStep#1 1 ms$")
    expect_chosen(page, "aten::mm", self="100 us", stack=stack, track="rank 2 · process 100")

    page.keyboard.press("ArrowRight")
    expect_chosen(page, "aten::add", launches="at::native::gemm 200 us later")
    for key in "ArrowDown", "ArrowDown", "ArrowLeft":
        page.keyboard.press(key)
    expect_chosen(page, "at::native::gemm", start="0.000 350 s")
    for key in "ArrowUp", "ArrowUp", "ArrowUp":
        page.keyboard.press(key)
    expect_chosen(page, "backward", cat="user_annotation")

    page.goto(profile.url + "&name=backward&cat=gpu_user_annotation")
    expect(page.locator("#details")).to_be_hidden()
    settle(page)
    assert opacity_at(page, *point_in(page, stream, 0.72)) == OPAQUE
    assert opacity_at(page, *point_in(page, cpu, 0.72, 1)) < OPAQUE / 2
    expect(page.locator("#names")).to_contain_text("own span is left out")
    expect(page.locator("#names table")).not_to_contain_text("Trace")


def test_two_ranks_streams_are_pinned_side_by_side_and_rows_hidden_and_moved(page, profile):
    visit(page, profile.url)
    for place in 1, 0:
        press_tool(page.locator(".row:not(.fixed)", has_text="GPU 0").nth(place), "Pin to the top")
    pinned = [f"rank {rank} · GPU 0 · stream 7" for rank in (10, 2)]
    rank = ["process 100", "GPU 0", "Spans"]
    expect_labels(page, ["steps", *pinned, "rank 2", *rank, "rank 10", *rank])

    first, second = (rows_of(page, label) for label in pinned)
    drag(page, (60, point_in(page, second, 0)[1]), (60, point_in(page, first, 0)[1]))
    press_tool(rows_of(page, "Spans").first, "Hide")
    headings = [page.locator(".heading", has_text=f"rank {rank}") for rank in (10, 2)]
    expect(rows_of(page, "Spans")).to_have_count(1)
    drag(page, *[(60, point_in(page, heading, 0)[1]) for heading in headings])
    drag(page, (first.bounding_box()["width"] - 1, 300), (320, 300))
    expect(page).to_have_url(re.compile("gutter=32"))

    page.reload()
    settle(page)
    labels = [*pinned[::-1], "rank 10", *rank, "rank 2", *rank[:2], "Show 1 hidden row"]
    expect_labels(page, ["steps", *labels])
    assert first.bounding_box()["width"] == pytest.approx(320, abs=2)
    expect_tooltip(page, point_in(page, second, 0.4, 1), "gemm 102 us")
    expect_tooltip(page, point_in(page, first, 0.4, 1), "gemm 110 us")

    page.keyboard.press("c")
    expect_labels(page, ["steps", *pinned[::-1], "rank 10", "rank 2", "Show 1 hidden row"])
    settle(page)
    expect_tooltip(
        page, point_in(page, headings[1], 0.4), re.compile(r"Self time of 2.*gemm\s+100%")
    )


def test_search_steps_through_its_matches_and_the_link_reopens_there(page, profile):
    visit(page, profile.url)
    cpu = rows_of(page, "process 100").first
    page.keyboard.press("Control+f")
    page.keyboard.type("ATEN")
    expect(page.locator("#find output")).to_have_text("4 matches")
    settle(page)
    assert opacity_at(page, *point_in(page, cpu, 0.245, 2)) == OPAQUE
    assert 0 < opacity_at(page, *point_in(page, cpu, 0.745, 1)) < OPAQUE / 2

    for key in "Enter", "Enter", "Enter", "Enter", "Enter", "Shift+Enter", "Shift+Enter":
        page.keyboard.press(key)
    expect(page.locator("#find output")).to_have_text("3 of 4")
    expect(page).to_have_url(re.compile("event=.*aten%3A%3Aadd"))
    settle(page)

    link = page.url
    page.goto("about:blank")
    visit(page, link)
    expect(page.locator("#find output")).to_have_text("3 of 4")
    expect_chosen(page, "aten::add", track="rank 2 · process 100")

    for text, found in ("dur > 600us and cat != Trace", "4 matches"), ("x >", "no match"):
        page.fill("#find input", text)
        expect(page.locator("#find output")).to_have_text(found)


def test_keys_and_drags_move_the_window_and_mark_a_region(page, viewer, indexed_train):
    visit(page, viewer.url + "&panel=names")
    steps = tools.rows(indexed_train, "--name", "fetch.block", "--sort", "-dur", "--limit", 1)
    start, end = moving(page, lambda: page.keyboard.press("m"))
    assert start < steps[0]["start"] * 1000 < (steps[0]["start"] + steps[0]["dur"]) * 1000 < end
    assert end - start < steps[0]["dur"] * 1000 * 1.2
    later = moving(page, lambda: page.keyboard.press("."))
    assert start < later[0] < end < later[1]
    assert moving(page, lambda: page.keyboard.press(",")) == (start, end)

    closer = moving(page, lambda: page.keyboard.press("w"))
    assert start < closer[0] < closer[1] < end
    later = moving(page, lambda: page.keyboard.press("d"))
    assert later[0] - closer[0] == later[1] - closer[1] > 0

    page.hover("#timeline")
    page.keyboard.down("Control")
    wider = moving(page, lambda: page.mouse.wheel(0, 100))
    page.keyboard.up("Control")
    assert wider[0] < later[0] < later[1] < wider[1]

    visit(page, viewer.url + "&panel=names")
    worker, below = rows_of(page, "process 3818"), rows_of(page, "process 3812")
    drag(page, point_in(page, worker, 0.25), point_in(page, below, 0.5))
    expect(page).to_have_url(re.compile("region="))
    marked = "{}ns..{}ns".format(*in_url(page, "range").split("_"))
    count = tools.count(indexed_train, "--ts", marked, "--pid", "3818,3812", "--name", "compute")
    expect(page.locator("#names tr", has_text=re.compile("^computecompute"))).to_contain_text(
        str(count)
    )


def test_a_released_link_opens_and_the_filter_bounds_the_export(page, viewer, indexed_train):
    [epoch] = tools.rows(indexed_train, "--name", "epoch", "--rank", 3, "--ts", "..1s")
    chosen = f"6_{epoch['start'] * 1000}_{epoch['dur'] * 1000}_epoch"
    visit(page, f"{viewer.url}&window=10000000000_12000000000&event={chosen}&top=6")
    expect_chosen(page, "epoch", host="node02", pid=str(epoch["pid"]))
    expect(rows_of(page, f"process {epoch['pid']}")).to_be_in_viewport()

    page.fill("#filter", "durr > 5ms")
    page.keyboard.press("Enter")
    expect(page.locator("#filter-error")).to_contain_text("did you mean dur?")

    page.fill("#filter", "cat == pipe")
    expect(page.locator("#choices")).to_have_text("pipeline")
    page.keyboard.press("Tab")
    page.keyboard.insert_text("or name == compute")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("where="))
    with page.expect_download() as download:
        page.click("#export")
    events = json.loads(download.value.path().read_text())["traceEvents"]
    selection = ["--during", "10s..12s", "--where", "cat == pipeline or name == compute"]
    assert sum(event["ph"] == "X" for event in events) == tools.count(indexed_train, *selection)

    page.click("#details h2 button")
    page.fill("#filter", "name == nothing")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_have_text("Nothing matches the filter in this window.")


def test_markup_stays_text_and_a_reload_sees_growth(page, tmp_path):
    run = tmp_path / "<b>run"
    first = event(MARKUP, 0, 1000, cat=MARKUP, fhash="1f", big=2**63 + 1, **{"<i>": MARKUP})
    label = metadata("thread_name", "<u>main", "thread_name")
    early = [event("boot", pid=3) | {"ts": ts} for ts in (5, 7)]
    write_trace(run / "a.pfw", [metadata("FH", "/data/<u>", "1f"), label, first, *early])

    with serving(run, "--where", "name != '\x1b' and pid < 9") as viewer:
        visit(page, viewer.url + "&window=0_900000")
        expect(page.locator("#early")).to_contain_text("Not on the timeline: 2 events")
        page.mouse.click(*point_in(page, rows_of(page, "<u>main"), 0.5))
        for text in "<img src=x", "/data/<u>", "args.<i>", str(2**63 + 1), str(ORIGIN):
            expect(page.locator("#details")).to_contain_text(text)
        assert page.locator("footer img, u").count() == 0
        assert page.title().startswith("<b>run")

        write_trace(run / "b.pfw", [event("late", 10, pid=2)])
        page.reload()
        expect(page.locator("#facts")).to_contain_text("4 events")
        settle(page)

    page.click("#zoom-in")
    expect(page.locator("#failure")).to_contain_text("The server has gone")


def test_counters_stand_with_their_process_and_idle_threads_make_room(page, tmp_path):
    samples = [
        event("mem", start + number, value=value, type=7) | {"ph": "C", "id": number}
        for start in (0, 400, 800)
        for number, value in ((1, 10), (2, 1000))
    ]
    busy = [event("work", start, 2) for start in range(0, 1000, 4)]
    quiet = [event("tick", 900, 1, tid=tid) for tid in (2, 3)]
    others = [event(f"other {tid}", 600, 400, pid=2, tid=tid) for tid in range(300)]

    with serving(imported(tmp_path, busy + quiet + samples + others)) as viewer:
        visit(page, viewer.url + "&window=0_500000")
        first = ["process 1", "thread 1", "mem[1]", "mem[2]"]
        expect_labels(page, [*first, "Show 302 tracks with no events here"])
        for label, value in ("mem[1]", 10), ("mem[2]", 1000):
            for share in 0.3, 0.9:
                expect_tooltip(page, point_in(page, rows_of(page, label), share), f"{value:,}at")

        page.keyboard.press("0")
        expect(rows_of(page, "2 nearly empty threads")).to_be_visible()
        page.mouse.wheel(0, 10**6)
        expect(rows_of(page, "thread 299")).to_be_in_viewport()
        settle(page)
        expect_tooltip(page, point_in(page, rows_of(page, "thread 299"), 0.8), "other 299")


def test_flows_and_messages_lead_to_their_other_end(page, tmp_path):
    def flow(phase, start, pid):
        return event("hand over", start, 0, "app", pid, id=2**60 + 1, ph=phase) | {"ph": "i"}

    ends = [flow("s", 50, 1), flow("f", 350, 2)]
    records = [metadata("PR", "rank", str(pid // 3), pid) for pid in (1, 2, 3)] + [
        *({key: value for key, value in end.items() if key != "dur"} for end in ends),
        event("produce", 0, 100, "app"),
        event("consume", 300, 100, "app", pid=2),
        event("MPI_Send", 500, 100, "MPI", pid=2),
        event("message", 500, 500, "communication", pid=2, to_rank=1, to_tid=1),
        event("MPI_Recv", 800, 200, "MPI", pid=3),
        *[event("message", 700, 1, "communication", pid=3, to_rank=9, to_tid=1)] * 301,
        event("MPI_Bcast", 650, 100, "MPI", pid=3),
    ]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        visit(page, viewer.url)
        expect(page.locator("#crowded")).to_be_visible()
        page.mouse.click(*point_in(page, rows_of(page, "rank 1"), 0.67))
        expect_chosen(page, "MPI_Bcast", arrows=re.compile("too many"))

        page.mouse.click(*point_in(page, rows_of(page, "process 1"), 0.02))
        page.locator("dt:text-is('flow to') + dd button").click()
        expect_chosen(page, "consume", **{"flow from": "rank 0 · process 1 300 us earlier"})

        page.mouse.click(*point_in(page, rows_of(page, "process 2"), 0.55))
        page.locator("dt:text-is('sent to') + dd button").click()
        expect_chosen(page, "MPI_Recv", **{"received from": "rank 0 · process 2 500 us earlier"})


def test_a_kernel_trace_has_a_track_for_each_cpu(page, tmp_path):
    def switch(start, cpu, before, after):
        tasks = {"prev_comm": before, "prev_pid": len(before), "next_comm": after}
        return event("sched_switch", start, 0, "sched", cpu=cpu, next_pid=len(after), **tasks)

    switches = [switch(0, 1, "", "make"), switch(400, 0, "", "sshd"), switch(600, 1, "make", "cc1")]
    with serving(
        write_trace(tmp_path / "a.pfw", [*switches, switch(1000, 0, "sshd", "")])
    ) as viewer:
        visit(page, viewer.url)
        expect_labels(page, ["CPUs", "CPU 0", "CPU 1", "process 1"])
        expect_tooltip(page, point_in(page, rows_of(page, "CPU 1"), 0.3), "make 600 us")
        page.mouse.click(*point_in(page, rows_of(page, "CPU 1"), 0.8))
        expect_chosen(page, "sched_switch", **{"args.next_comm": "cc1"})


def test_without_the_token_it_says_so_and_shows_nothing(page, viewer):
    page.goto(viewer.url.partition("#")[0])
    expect(page.locator("#failure")).to_contain_text("token is missing")
    expect(page.locator("#facts")).to_be_empty()


def test_merged_aggregated_rows_dftracers_launches_and_a_gpu_of_annotations(page, tmp_path):
    records = [aggregated("stat", 1, dur_sum=1, fname=f"/{number}") for number in range(300)]
    records += [aggregated("read", calls, dur_sum=300, fname=f"/{calls}") for calls in (2, 4)]
    records += [
        event("cudaLaunchKernel", 0, 100, "CUDA_RUNTIME_API", 200, 200, correlation_id=5),
        event("gemm", 300, 100, "CUDA_KERNEL", 200, 7, correlation_id=5),
        event("backward", 0, 400, "gpu_user_annotation", 0, 7),
    ]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        visit(page, viewer.url + "&event=3_0_100000_cudaLaunchKernel")
        expect(page.locator("#gutter")).to_contain_text("GPU 0")
        expect_chosen(page, "cudaLaunchKernel", launches="gemm 300 us later")

        place = point_in(page, rows_of(page, "process 1").first, 0.5, 0)
        expect_tooltip(page, place, "6 calls, 600 us in all")
        page.mouse.click(*place)
        expect_chosen(page, "read", calls="6, aggregated", dur="100 us on average", files="2")
