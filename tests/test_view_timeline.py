"""What pfw-view's server answers to the timeline: lanes, summaries, CPUs, epochs and steps."""

from collections import Counter

import pytest

from support.traces import event, metadata, write_trace
from support.viewer import serving


def items(flat, size):
    return [tuple(flat[at : at + size]) for at in range(0, len(flat), size)]


def ask(viewer, name, start_us, end_us, columns=10, **more):
    if name != "cpus":
        more["version"] = viewer.call("run")["version"]
    grid = {"from": start_us * 1000, "to": end_us * 1000, "columns": columns}
    return viewer.call(name, **grid, **more)


def spans_of(reply, strip=0):
    spans = items(reply["strips"][strip]["spans"], 4)
    return [(reply["names"][n], start // 1000, dur // 1000, at) for start, dur, at, n in spans]


def shares_of(reply):
    """The thousandths of each level, column and name."""
    shares = Counter()
    for level, column, _, _, *parts in items(reply["strips"][0]["density"], 10):
        for name, share in items(parts, 2):
            shares[level, column, reply["names"][name]] += share
    return +shares


def test_lanes_are_each_threads_own_and_async_spans_go_below(tmp_path):
    records = [
        event("ProfilerStep#1", 0, 100, "user_annotation"),
        event("wait", 10, 60, "user_annotation"),
        event("request", 5, 10, "net", ph="b"),
        event("autograd::engine::evaluate_function: MmBackward0", 20, 30, "cpu_op", tid=2),
        event("aten::mm", 25, 10, "cpu_op", tid=2),
        event("aten::add", 80, 10, "cpu_op", tid=2),
    ]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        reply = ask(viewer, "timeline", 0, 100, tracks="0,1")
        assert [(name, at) for name, _, _, at in spans_of(reply)] == [
            ("ProfilerStep#1", 0),
            ("request", 2),
            ("wait", 1),
        ]
        assert [at for *_, at in spans_of(reply, 1)] == [0, 1, 0]


def test_an_autograd_thread_starts_at_the_top_also_as_density(tmp_path):
    backward = "autograd::engine::evaluate_function: MmBackward0"
    records = [event("aten::mm", start, 1, "cpu_op", tid=2) for start in range(0, 26000, 2)]
    records += [event(backward, start, 13000, "cpu_op", tid=2) for start in (0, 13000)]
    records += [event("wait", 13000, 13000, "user_annotation")]
    records += [event("ProfilerStep#1", 0, 26000, "user_annotation")]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        reply = ask(viewer, "timeline", 0, 26000, tracks=1, fine=1)
        assert [at for *_, at in spans_of(reply)] == [0, 0]
        assert {key for key, share in shares_of(reply).items() if share > 1} == {
            (1, column, "aten::mm") for column in range(10)
        }


def test_a_rough_picture_needs_no_sweep(tmp_path):
    calls = [event("read", start, 1) for start in range(0, 26000, 2)]
    run = write_trace(
        tmp_path / "a.pfw", [*calls, event("inner", 0, 26000), event("outer", 0, 26000)]
    )

    with serving(run) as viewer:
        files = set(tmp_path.rglob("*"))
        rough = ask(viewer, "timeline", 0, 26000, tracks=0, rough=1)
        assert set(tmp_path.rglob("*")) == files
        assert spans_of(rough) == [("outer", 0, 26000, 0), ("inner", 0, 26000, 1)]

        nested = ask(viewer, "timeline", 0, 26000, tracks=0)
        assert set(tmp_path.rglob("*")) > files
        assert spans_of(nested) == spans_of(rough)
        for reply in rough, nested:
            assert shares_of(reply) == pytest.approx(
                {(2, at, "read"): 500 for at in range(10)}, abs=2
            )


@pytest.mark.parametrize("columns", [1, 7, 16])
def test_a_summary_has_the_self_time_of_its_tracks_in_each_column(tmp_path, columns):
    """Long events go through a tree of the columns, so every alignment of their ends is tried."""
    end = columns * 100
    times = [
        (start, last - start)
        for start in range(0, end, 70)
        for last in range(start + 30, end + 99, 130)
    ]
    records = [event("leaf", start, dur, "app", tid=tid) for tid, (start, dur) in enumerate(times)]
    records += [event("root", start, dur, "app", tid=tid) for tid, (start, dur) in enumerate(times)]
    wanted = Counter()
    for start, dur in times[:1] + times[2:]:
        for column in range(columns):
            wanted[column] += (
                max(min(start + dur, column * 100 + 100) - max(start, column * 100), 0) * 10
            )

    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        tracks = f"0_2-{len(times) - 1}"
        shares = shares_of(ask(viewer, "timeline", 0, end, columns, tracks=tracks, summary=1))
        assert {at: shares[0, at, "leaf"] for at in wanted} == pytest.approx(wanted, abs=2)
        assert max(shares[0, at, "root"] for at in wanted) <= 1


@pytest.mark.parametrize("calls", [1, 13000])
def test_a_summary_has_self_time_where_it_was_spent(tmp_path, calls):
    each = 52000 // calls
    records = [event("read", 39000 + call * each, each) for call in range(calls)]
    records += [event("child", 39000, 52000, "app"), event("parent", 0, 130000, "app")]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        shares = shares_of(ask(viewer, "timeline", 0, 130000, tracks=0, summary=1))
        assert {key: share for key, share in shares.items() if share > 1} == pytest.approx(
            {(0, at, "read" if 3 <= at < 7 else "parent"): 1000 for at in range(10)}, abs=2
        )


def test_paravers_running_state_is_compute(tmp_path):
    records = [event("Running", 0, 70, "state"), event("MPI_Bcast", 70, 30, "MPI Collective Comm")]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        reply = viewer.call("budget")
        times = dict(zip(reply["times"], reply["ranks"][0][7:], strict=True))
        assert (times["compute"], times["communication"], times["other"]) == (70, 30, 0)


def test_a_list_of_tracks_is_checked(tmp_path):
    with serving(
        write_trace(tmp_path / "a.pfw", [event("read", tid=1), event("read", tid=2)])
    ) as viewer:
        start = f"/api/timeline?from=0&to=9&columns=1&version={viewer.call('run')['version']}"
        for tracks in (
            "",
            "0,",
            "0-1",
            "0_1",
            "0,0",
            "1-0&summary=1",
            "0-2&summary=1",
            "0-1_1&summary=1",
        ):
            assert viewer.get(f"{start}&tracks={tracks}").status == 400, tracks


def test_cpus_show_what_ran_also_from_before_the_window(tmp_path):
    def switch(start, cpu, before, after):
        tasks = dict(
            zip(["prev_tid", "prev_comm", "next_tid", "next_comm"], before + after, strict=True)
        )
        return event("sched_switch", start, 0, "kernel", cpu=cpu, **tasks)

    idle, shell, digits = (0, "swapper"), (7, "sh"), (8, "42")
    switches = [
        event("boot", 0),
        switch(10, 0, shell, idle),
        switch(20, 3, idle, shell),
        switch(50, 0, idle, digits),
        switch(90, 3, (7, "ls"), idle),
        event("halt", 100, 0),
    ]
    with serving(write_trace(tmp_path / "a.pfw", switches)) as viewer:
        whole = ask(viewer, "cpus", 0, 100, cpus="0,3")
        assert spans_of(whole) == [("sh", 0, 10, 0), ("42", 50, 50, 0)]
        assert spans_of(whole, 1) == [("ls", 20, 70, 0)]
        between = ask(viewer, "cpus", 30, 40, cpus="0,3")
        assert (spans_of(between), spans_of(between, 1)) == ([], [("ls", 20, 70, 0)])


def test_a_cpu_without_switches_is_estimated_from_its_records(tmp_path):
    tasks = [(0, 0, "<idle>"), (30, 7, "sh"), (50, 0, "<idle>"), (60, 8, "ls")]
    records = [event("irq", at, 0, "irq", tid, tid, cpu=2, comm=comm) for at, tid, comm in tasks]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        spans = spans_of(ask(viewer, "cpus", 0, 60, cpus=2, estimate=1))
        assert spans == [("sh", 0, 30, 0), ("ls", 50, 10, 0)]


def test_steps_are_each_ranks_own_and_the_slowest_is_of_any(tmp_path):
    lengths = {1: [10, 30, 20], 2: [15, 5, 40]}
    records = [metadata("PR", "rank", str(pid), pid) for pid in lengths]
    records += [event("read", pid=3)]
    records += [
        event(f"ProfilerStep#{step}", step * 50, dur, "user_annotation", pid)
        for pid, durations in lengths.items()
        for step, dur in enumerate(durations)
    ]
    with serving(write_trace(tmp_path / "a.pfw", records)) as viewer:
        steps = ask(viewer, "periods", 20, 200, track=0)
        assert steps == {"epoch": [0], "step": [0, 50000, 30000, 1, 100000, 20000, 2]}
        assert ask(viewer, "periods", 0, 200, columns=1, track=0)["step"] == [0, 50000, 30000, 1]

        assert ask(viewer, "periods", 20, 200, track=2)["step"] == steps["step"]

        version = viewer.call("run")["version"]
        for go, at, found in (
            ("next", -1, [0, 0, 10000, 0]),
            ("next", 100000, [0]),
            ("previous", 100000, [0, 50000, 30000, 1]),
            ("slowest", 0, [1, 100000, 40000, 2]),
            ("shorter", 30000, [0, 100000, 20000, 2]),
        ):
            assert (
                viewer.call("period", version=version, track=0, kind="step", go=go, at=at) == found
            )
