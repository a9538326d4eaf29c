"""The server of pfw-view: whom it answers, what it refuses, and what its pictures hold."""

import json
import os
import re
import select
import stat
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlencode

import pytest

from support import tools
from support.traces import ORIGIN, event, metadata, text_of, write_trace
from support.viewer import serving


@pytest.fixture(scope="module")
def viewer(indexed_train):
    with serving(indexed_train) as started:
        yield started


def items(flat, size):
    return [tuple(flat[at : at + size]) for at in range(0, len(flat), size)]


def picture(viewer, start_us, end_us, columns=100, **more):
    """The strip of the first track, with names in place of their numbers."""
    grid = {"from": start_us * 1000, "to": end_us * 1000, "columns": columns}
    reply = viewer.call("timeline", tracks=0, version=viewer.call("run")["version"], **grid, **more)
    strip, names = reply["strips"][0], reply["names"]
    return {
        "blurred": reply["blurred"],
        "spans": [(names[n], s // 1000, d // 1000, at) for s, d, at, n in items(strip["spans"], 4)],
        "rows": [(names[n], s // 1000, calls) for s, _, calls, n in items(strip["rows"], 4)],
        "density": [(names[i[4]], i[0], i[2], i[3]) for i in items(strip["density"], 10)],
    }


def steps(count):
    """Each takes 10 us. As in a real recording, the wait before a step is written within it."""
    for start in range(0, count * 10, 10):
        yield event("read", start + 2, 3, ret=100)
        yield event("wait", start, 1, cat="app")
        yield event("step", start + 1, 8, cat="app")
    yield event("epoch", 0, count * 10, cat="app")


def test_it_listens_on_loopback_only(viewer):
    table = Path(f"/proc/{viewer.process.pid}/net/tcp").read_text()
    assert re.findall(rf"(\w+):{viewer.port:04X} 0+:0000 0A", table) == ["0100007F"]


def calls_of(viewer):
    return viewer.get("/api/unheard").text.partition("hoose from ")[2].split(", ")


def test_all_data_needs_the_token_and_a_local_host(viewer):
    assert {"run", "timeline", "findings", "question"} <= set(calls_of(viewer))
    for call in calls_of(viewer):
        for token in None, "Bearer " + "0" * 32, f"Bearer {viewer.token[:-1]}", viewer.token:
            assert viewer.get(f"/api/{call}", Authorization=token).status == 403
        assert viewer.get(f"/api/{call}", Host="example.com").status == 403
        assert viewer.get(f"/api/{call}", method="POST").status == 405
        assert viewer.get(f"/api/{call}?path=x").status == 400


def test_the_fuzzer_has_a_valid_seed_for_every_call(tmp_path):
    seeds = [
        seed.read_text().splitlines()
        for seed in (tools.ROOT / "tests/fuzz/seeds/requests").iterdir()
    ]
    write_trace(tmp_path / "a.pfw", [event("read", 0, 20, tid=tid) for tid in range(4)])
    with serving(tmp_path) as viewer:
        assert {call for call, *_ in seeds} == set(calls_of(viewer))
        version = viewer.call("run")["version"]
        for call, *lines in seeds:
            pairs = (line.split("=", 1) for line in lines if line)
            viewer.call(call, **{k: version if k == "version" else v for k, v in pairs})


def test_the_query_box_reads_and_writes_no_file(viewer, tmp_path):
    def ask(*words):
        return viewer.get("/api/question?" + urlencode({"words": json.dumps(words), "limit": 1}))

    saved, made = tmp_path / "view.json", str(tmp_path / "made")
    saved.write_text('{"name": "read"}')
    for words, message in [
        (["--view", str(saved)], "unknown built-in view"),
        ([f"--view={saved}"], "unknown built-in view"),
        (["--save-view", made], "run pfw-query"),
        (["--output", made], "run pfw-query"),
        ([f"-o{made}"], "run pfw-query"),
        (["--count", "--then", "--split-size", "1MiB"], "run pfw-query"),
        (["--format", "pfw"], "run pfw-query"),
        (["--index-dir", made], "unknown option"),
        (["--help"], "unknown option"),
        ([str(tmp_path)], "give no path"),
        (["--", str(tmp_path)], "give no path"),
        ([5], "array of strings"),
    ]:
        response = ask(*words)
        assert (response.status, message in response.text) == (400, True), response.text
    assert list(tmp_path.iterdir()) == [saved]
    assert ask("--view", "io").status == 200


def test_a_foreign_host_is_refused(viewer):
    for host in "example.com", "localhost.example.com", "127.0.0.1:80@example.com", "127.0.0.10":
        assert viewer.get("/api/run", Host=host).status == viewer.get("/", Host=host).status == 403
    assert viewer.get("/api/run", Host="localhost:9000").status == 200


def test_only_the_page_is_served_and_under_a_strict_policy(viewer):
    page = viewer.get("/", Authorization=None)
    assert viewer.token not in page.text
    assert page.getheader("Content-Security-Policy").startswith("default-src 'none'")
    assert "unsafe" not in page.getheader("Content-Security-Policy")
    for path in "/../Makefile", "/%2e%2e/Makefile", "/Makefile", "/api/../main.js":
        assert viewer.get(path).status == 404
    assert viewer.get("/api/run", method="POST").status == 405


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("query", 400, "limit must be"),
        ("query?limit=100001", 400, "1 to 100000"),
        ("query?limit=1&limit=2", 400, "repeated"),
        ("query?limit=1&where=a%00", 400, "NUL"),
        ("query?limit=1&wehre=x", 400, "did you mean where?"),
        ("query?limit=1&where=durr>1", 400, "^^^^"),
        ("query?limit=1&where=" + "x" * 70000, 414, ""),
        ("overview?from=5&to=5&columns=1", 400, "to must be"),
        ("overview?from=0&to=9e18&columns=1", 400, "to must be"),
        ("overview?from=0&to=5&columns=2049", 400, "columns must be"),
        ("budget?columns=1", 400, "from must be"),
        ("flame?where=(", 400, "^"),
        ("question?limit=1", 400, "words must be"),
        ("timeline?from=0&to=5&columns=1&tracks=0&version=1", 409, "reload"),
        ("timeline?from=0&to=5&columns=1&tracks=8&version=VERSION", 400, "below 8"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_a_clear_refusal(viewer, call, status, message):
    response = viewer.get("/api/" + call.replace("VERSION", str(viewer.call("run")["version"])))
    assert response.status == status
    assert message in response.text


@pytest.mark.parametrize("header", [{"Content-Length": "5"}, {"Transfer-Encoding": "chunked"}])
def test_a_body_is_refused_before_it_is_read(viewer, header):
    response = viewer.get("/api/run", **header)
    assert (response.status, response.text) == (400, "a request must have no body")
    assert viewer.get("/api/run", **{"Content-Length": "0"}).status == 200


@pytest.mark.threads
def test_abandoned_requests_leave_it_serving(viewer):
    for _ in range(20):
        viewer.send("/api/export").close()
    assert viewer.call("query", agg="count", limit=1)["rows"] == [{"count": 62368}]


def wait_for(condition):
    deadline = time.monotonic() + tools.HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.threads
def test_a_slow_request_holds_up_no_other_and_stops_once_abandoned(tmp_path):
    write_trace(tmp_path / "a.pfw", [event("work", 0, 9_000_000, tid=tid) for tid in range(3000)])
    billions = "--group-by tid --bucket 1us --agg busy --then --agg sum:busy".split()

    with serving(tmp_path, "-j", 1) as viewer:
        threads = Path(f"/proc/{viewer.process.pid}/task")

        def is_working():
            return any(") R " in path.read_text() for path in threads.glob("*/stat"))

        idle = len(list(threads.iterdir()))
        slow = viewer.send(
            "/api/question?" + urlencode({"words": json.dumps(billions), "limit": 1})
        )
        wait_for(is_working)
        for _ in range(3):
            assert viewer.call("query", agg="count", limit=1)["rows"] == [{"count": 3000}]
        assert select.select([slow.sock], [], [], 0)[0] == []

        slow.close()
        wait_for(lambda: len(list(threads.iterdir())) <= idle)


def test_the_heat_map_adds_up_to_the_budget(viewer, indexed_train):
    window = {"from": 10 * 10**9, "to": 20 * 10**9, "during": "10s..20s"}
    budget = viewer.call("budget", columns=500, **window)
    report = tools.run(
        "pfw-report", "budget", indexed_train, "--during", "10s..20s", "--format", "json"
    )
    parts = budget["times"][1:]
    rows = {row["rank"]: row for row in json.loads(report.stdout)["budget"]}

    assert len(budget["ranks"]) == len(rows) == 4
    for _, rank, _, _, _, _, heat, *times in budget["ranks"]:
        assert times == [rows[rank][name] for name in budget["times"]]
        for at, part in enumerate(parts):
            steps = sum(ord(letter) - ord("0") for letter in heat[at :: len(parts)])
            assert steps / 40 * budget["bucket"] / 1000 == pytest.approx(
                rows[rank][part], abs=150_000
            )
    assert (
        viewer.call("budget", columns=500, rows="3,1", **window)["ranks"] == budget["ranks"][1::2]
    )


@pytest.mark.parametrize("window", [{}, {"during": "10.05s..17s"}])
def test_the_flame_graph_is_the_tree_of_the_reports(viewer, indexed_train, window):
    flags = [word for pair in window.items() for word in (f"--{pair[0]}", pair[1])]
    report = tools.run("pfw-report", "tree", indexed_train, *flags, "--format", "json")
    frames = viewer.call("flame", **window)["frames"][1:]

    assert sorted(
        (count, total // 1000, own // 1000) for _, _, count, total, own, *_ in frames
    ) == sorted(
        (row["count"], row["total"], row["self"]) for row in json.loads(report.stdout)["tree"]
    )


@pytest.mark.threads
def test_live_calls_see_growth_and_keep_the_origin(tmp_path):
    with serving(tmp_path, "--follow") as viewer:
        empty = viewer.call("run")
        assert empty["events"] == 0
        assert viewer.call("live", known=empty["fingerprint"]) is None
        trace = write_trace(tmp_path / "a.pfw", [event("read", 100)])
        assert (first := viewer.call("live", known=empty["fingerprint"]))["end"] == 1000

        with trace.open("ab") as file:
            file.write(text_of([event("read", 200)]))
        write_trace(tmp_path / "b.pfw", [event("read", 50, pid=2)])
        assert viewer.call("live", known=first["fingerprint"])["end"] == 101_000
        asking = [viewer.send("/api/query?agg=count,min:start&limit=1") for _ in range(6)]
        for connection in asking:
            assert json.load(connection.getresponse())["rows"] == [{"count": 3, "min_start": -50}]
            connection.close()


def test_a_live_call_sees_a_rewrite_of_the_same_size(tmp_path):
    trace = write_trace(tmp_path / "a.pfw", [event("a", 0, 5), event("b", 10)])
    with serving(tmp_path, "--follow") as viewer:
        known = viewer.call("run")["fingerprint"]
        assert viewer.call("live", known=known) is None
        write_trace(tmp_path / "next", [event("a", 0, 7), event("b", 10)]).replace(trace)
        assert viewer.call("live", known=known)["tracks"][0]["sum_dur"] == 8


def test_a_download_is_prepared_in_tmpdir(indexed_train, tmp_path):
    with serving(indexed_train, TMPDIR=tmp_path / "absent") as viewer:
        assert f"{tmp_path}/absent" in viewer.get("/api/export?during=1s..2s").text


def test_the_overview_spreads_a_long_event_evenly(tmp_path):
    with serving(
        write_trace(tmp_path / "a.pfw", [event("a"), event("read", 15, 30, ret=300)])
    ) as viewer:
        overview = viewer.call("overview", **{"from": 0, "to": 60_000}, columns=6)
    assert overview["read"] == [0, 50, 100, 100, 50, 0]


def test_the_overview_holds_every_byte(viewer, indexed_train):
    overview = viewer.call("overview", **{"from": 0, "to": viewer.call("run")["end"]}, columns=7)
    [total] = tools.rows(indexed_train, "--agg", "sum:size")
    assert sum(overview["read"] + overview["written"]) == pytest.approx(total["sum_size"], abs=7)


def test_zoomed_in_events_nest_and_a_long_span_stays(tmp_path):
    with serving(write_trace(tmp_path / "a.pfw", steps(100))) as viewer:
        assert picture(viewer, 503, 511)["spans"] == [
            ("epoch", 0, 1000, 0),
            ("step", 501, 8, 1),
            ("read", 502, 3, 2),
            ("wait", 510, 1, 1),
        ]


def test_levels_nest_as_the_tree_does(tmp_path):
    calls = [event("late", 4, 7, "app"), event("inner", 0, 10, "app"), event("outer", 0, 10, "app")]
    calls += [event("next", 10, 2, "app"), event("middle", 10, 4, "app")]
    calls += [event("last", 10, 5, "app")]
    with serving(write_trace(tmp_path / "a.pfw", calls)) as viewer:
        assert {name: level for name, _, _, level in picture(viewer, 0, 20)["spans"]} == {
            "outer": 0,
            "inner": 1,
            "late": 2,
            "last": 0,
            "middle": 1,
            "next": 2,
        }


def assert_density_of_steps(drawn, count, tolerance):
    events, busy = Counter(), Counter()
    for _, level, level_events, level_busy in drawn["density"]:
        events[level] += level_events
        busy[level] += level_busy / 1000 / 100
    assert drawn["spans"] == [("epoch", 0, count * 10, 0)]
    assert events == pytest.approx({1: 2 * count, 2: count}, rel=tolerance)
    assert busy == pytest.approx({1: 0.9, 2: 0.3}, rel=tolerance)


def test_zoomed_out_density_keeps_the_nesting(tmp_path):
    with serving(write_trace(tmp_path / "a.pfw", steps(6000))) as viewer:
        assert_density_of_steps(picture(viewer, 0, 60000), 6000, 0.01)


@pytest.mark.unsanitized
@pytest.mark.threads
def test_a_large_run_is_drawn_from_summaries_and_then_sharply(tmp_path):
    count = 340_000
    *first_step, epoch = steps(1)
    lines = re.sub(rb'"ts":(\d+)', b'"ts":%d', text_of(first_step))
    starts = range(ORIGIN, ORIGIN + count * 10, 10)
    text = b"".join(lines % (start + 2, start, start + 1) for start in starts)
    (tmp_path / "a.pfw").write_bytes(text + text_of([epoch | {"dur": count * 10}]))

    with serving(tmp_path) as viewer:
        assert_density_of_steps(picture(viewer, 0, count * 10), count, 0.02)
        assert picture(viewer, 0, count * 10, columns=2000)["blurred"]
        assert not picture(viewer, 0, count * 10, columns=2000, fine=1)["blurred"]

        refusal = viewer.get("/api/export")
        assert (refusal.status, "Zoom in" in refusal.text) == (422, True)


def test_an_aggregated_row_shows_all_through_its_bucket(tmp_path):
    def row(start):
        spread = {"dft_cnt": 4, "dur_sum": 8, "dur_min": 1, "dur_max": 3}
        return {"name": "read", "pid": 1, "tid": 1, "ts": ORIGIN + start, "ph": 3, "args": spread}

    with serving(write_trace(tmp_path / "a.pfw", [row(0), row(3000), row(4000)])) as viewer:
        assert picture(viewer, 3500, 3600)["rows"] == [("read", 3000, 4)]
        assert picture(viewer, 1500, 2500)["rows"] == []


def test_the_selection_bounds_all_that_is_served(indexed_train):
    with serving(indexed_train, "--rank", 1, "--where", "cat == compute") as viewer:
        assert [track["rank"] for track in viewer.call("run")["tracks"]] == [1]
        assert viewer.call("query", where="cat == POSIX", limit=1)["rows"] == []
        events = viewer.call("export", during="10s..11s")["traceEvents"]
        assert {event["cat"] for event in events if event["ph"] == "X"} == {"compute"}


@pytest.mark.threads
def test_a_run_that_grew_is_read_again(tmp_path):
    write_trace(tmp_path / "a.pfw", [event("read")])
    with serving(tmp_path) as viewer:
        before = viewer.call("run")
        write_trace(tmp_path / "b.pfw", [metadata("PR", "rank", "1", pid=2), event("x", pid=2)])
        after = viewer.call("run")
    assert (before["events"], after["events"]) == (1, 2)
    assert before["version"] != after["version"]


def test_the_browser_gets_a_private_file_and_no_token(indexed_train, tmp_path):
    told, browser = tmp_path / "told", tmp_path / "browser"
    os.mkfifo(told)
    browser.write_text(f'#!/bin/sh\necho "$@" > {told}\n')
    browser.chmod(0o755)

    with serving(indexed_train, BROWSER=browser, XDG_RUNTIME_DIR=tmp_path) as viewer:
        redirect = Path(told.read_text().strip())
        assert viewer.token not in str(redirect)
        assert viewer.url in redirect.read_text()
        assert stat.S_IMODE(redirect.stat().st_mode) == 0o600
    assert not redirect.exists()


def test_over_ssh_it_prints_the_tunnel(indexed_train):
    with serving(indexed_train, SSH_CONNECTION="192.0.2.1 1 192.0.2.2 22") as viewer:
        assert f"ssh -N -L {viewer.port}:127.0.0.1:{viewer.port} " in viewer.stop()


def test_a_port_that_is_taken_or_none_is_told(viewer, indexed_train):
    taken = tools.run("pfw-view", indexed_train, "--port", viewer.port, status=1)
    assert "Address already in use" in taken.stderr
    assert "'65536' is no port" in tools.run("pfw-view", "--port", 65536, status=2).stderr


def test_it_serves_a_foreign_trace_as_it_is(tmp_path):
    (foreign := tmp_path / "a.json").write_text('[{"name": "a", "ph": "X", "ts": 1, "dur": 1}]')
    with serving(foreign) as viewer:
        assert [viewer.call("run")["events"] for _ in range(2)] == [1, 1]


def test_under_strict_it_serves_no_flawed_trace(tmp_path):
    flawed = write_trace(tmp_path / "b.pfw", [event("read")])
    flawed.write_text(flawed.read_text() + '{"name": broken}\n')
    assert tools.run("pfw-view", "--no-browser", "--strict", flawed, status=1).stdout == ""
