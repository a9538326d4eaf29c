"""A run remembers what was wrong with an input of another format."""

import json
import shutil
import struct
import subprocess

import pytest

from bench.lib import foreign
from bench.lib.foreign import Switch
from support import tools
from support.imports import convert, events_of
from support.reports import pick, report, tables

EVENT = '{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":1}'
MISSED_AND_COUNTED = 0b11 << 30
US = 1000


def switches(*steps):
    return [Switch(time_us * US, old, new) for time_us, old, new in steps]


def lose_events(path, page, count):
    """Marks a page as the kernel does after its ring buffer has wrapped."""
    data = bytearray(path.read_bytes())
    start = (1 + page) * foreign.PAGE_BYTES
    (length,) = struct.unpack_from("<Q", data, start + 8)
    struct.pack_into("<Q", data, start + 8, length | MISSED_AND_COUNTED)
    struct.pack_into("<Q", data, start + 16 + length, count)
    path.write_bytes(data)
    return path


@pytest.fixture
def wrapped(tmp_path):
    cpus = [switches((0, 5, 0), (980, 0, 5), (1000, 5, 0)), switches((900, 0, 6), (1000, 6, 0))]
    return lose_events(foreign.write_trace_dat(tmp_path / "trace.dat", cpus), 1, 9000)


@pytest.mark.parametrize(
    ("text", "problem", "cause"),
    [
        (f'[{EVENT},\n{EVENT},\n{{"ph":"X","na', "cut input", "was cut short"),
        (f'[{EVENT},\n{{"name":"a"b"}},\n{EVENT}]', "skipped records", "had 1 record skipped"),
    ],
)
def test_a_loss_is_a_problem_of_the_input_and_of_its_import(tmp_path, text, problem, cause):
    source = tmp_path / "in.json"
    source.write_text(text)
    assert convert(source, into=tmp_path / "run").stderr.count(cause) == 1
    for run, name in ((source, source), (tmp_path / "run", tmp_path / "run" / "in.pfw.gz")):
        assert pick(tables(run)["problems"], "problem", "where") == [(problem, str(name))]
        assert f"{name}: {cause}" in tools.query(run, "--count", "--strict", status=1).stderr
    assert cause in report("tree", source).stderr
    assert "incomplete" in report("diagnose", source).stdout
    tools.query(source, "-o", tmp_path / "cut.pfw.gz")
    tools.query(tmp_path / "cut.pfw.gz", "--count", "--strict", status=1)


def test_lost_events_fail_a_strict_import_that_is_written_all_the_same(wrapped, tmp_path):
    result = convert(wrapped, "--strict", into=tmp_path / "run", status=1)
    assert "9,000 events lost" in result.stderr
    assert pick(tables(tmp_path / "run")["problems"], "problem", "count") == [("lost events", 9000)]


def test_idle_time_is_unknown_where_events_were_lost(wrapped):
    found = tables("idle", wrapped)
    assert pick(found["cpus"], "idle", "total", "unknown") == [(980, 1000, 0), (0, 100, 900)]
    assert pick(found["tasks"], "tid", "run_time") == [(6, 100), (5, 20)]


@pytest.mark.parametrize("form", [["cut.pfw.gz"], ["cut.json", "--format", "chrome"]])
def test_a_cut_remembers_a_loss_whichever_processes_it_keeps(wrapped, tmp_path, form):
    cut = tmp_path / form[0]
    tools.query(wrapped, "--pid", 6, "-o", cut, *form[1:])
    assert "9,000 events lost" in tools.query(cut, "--strict", status=1).stderr
    tools.query(wrapped, "-o", cut, *form[1:])
    cpus = tables("idle", cut)["cpus"]
    assert pick(cpus, "idle", "total", "unknown") == [(980, 1000, 0), (0, 100, 900)]


def test_idle_time_is_unknown_past_the_end_of_a_cut_file(tmp_path):
    busy = switches(*((at, at % 2, 1 - at % 2) for at in range(1000)))
    trace = foreign.write_trace_dat(
        tmp_path / "trace.dat", [switches((0, 5, 0), (999, 0, 5)), busy]
    )
    trace.write_bytes(trace.read_bytes()[: 3 * foreign.PAGE_BYTES])
    last = tools.count(trace, "--where", "args.cpu == 1") - 1
    assert pick(tables("idle", trace)["cpus"], "total", "unknown") == [(999, 0), (last, 999 - last)]


def test_ctf_tells_the_cpu_and_the_stretch_of_a_loss(tmp_path):
    packet = foreign.SWITCHES_A_PACKET
    lossy = switches(*((at, at % 2, 1 - at % 2) for at in range(2 * packet)))
    trace = foreign.write_ctf(tmp_path / "ctf", [lossy[:2], lossy], lost_a_packet=4)
    cpus = tables("idle", trace)["cpus"]
    assert pick(cpus, "total", "unknown") == [(2 * packet - 1, 0), (packet - 1, packet)]


def test_notes_beside_the_streams_are_no_cut_stream(tmp_path):
    trace = foreign.write_ctf(tmp_path / "ctf", [switches((0, 5, 0), (1, 0, 5))])
    (trace / "notes.txt").write_text("the second try\n")
    assert tools.count(trace, "--strict") == 2


def test_idle_knows_the_switches_of_perf(tmp_path):
    trace = foreign.write_ctf(tmp_path / "ctf", [switches((0, 5, 0), (1, 0, 5), (4, 5, 0))])
    metadata = foreign.CTF_METADATA.replace('"sched_switch"', '"sched:sched_switch"')
    (trace / "metadata").write_text(metadata.replace("_tid;", "_pid;"))
    assert pick(tables("idle", trace)["cpus"], "idle", "total") == [(1, 4)]


def with_clock(path, clock):
    """Adds the option by which version 6 says that the list of clocks follows its table of CPUs."""
    data = path.read_bytes()
    head, rest = data[: foreign.PAGE_BYTES].split(b"options  \0\0\0flyrecord\0")
    options = b"options  \0" + struct.pack("<HIH", 4, 0, 0) + b"flyrecord\0"
    head += options + rest[:16] + foreign.sized(f"global [{clock}] boot\n")
    path.write_bytes(head.ljust(foreign.PAGE_BYTES, b"\0") + data[foreign.PAGE_BYTES :])
    return path


@pytest.mark.parametrize("version", [6, 7])
@pytest.mark.parametrize(
    ("clock", "cpus"), [("mono", [(1, 25)]), ("x86-tsc", [(None, 25)]), ("counter", [])]
)
def test_ticks_do_not_pass_for_nanoseconds(tmp_path, version, clock, cpus):
    cpu = switches((0, 5, 0), (1, 0, 5), (4, 5, 0))
    trace = with_clock(foreign.write_trace_dat(tmp_path / "6.dat", [cpu]), clock)
    if version == 7:
        if not shutil.which("trace-cmd"):
            pytest.skip("trace-cmd is not installed")
        command = ["trace-cmd", "convert", "-i", trace, "-o", tmp_path / "7.dat"]
        trace = tmp_path / "7.dat"
        subprocess.run([*command, "--file-version", "7"], check=True, capture_output=True)
    assert pick(tables("idle", trace).get("cpus", []), "idle", "idle_percent") == cpus
    assert (clock in tools.query(trace).stderr) == (clock != "mono")


def test_ctf_2_is_read_or_what_reads_it_is_named(tmp_path):
    def member(name, kind, **more):
        return {"name": name, "field-class": {"type": kind, **more}}

    byte = {"length": 8, "byte-order": "little-endian"}
    members = [
        member("n", "fixed-length-unsigned-integer", **byte),
        member("on", "fixed-length-boolean", **byte),
        member("id", "static-length-blob", length=2),
    ]
    payload = {"type": "structure", "member-classes": members}
    fragments = [
        {"type": "preamble", "version": 2},
        {"type": "data-stream-class"},
        {"type": "event-record-class", "name": "tick", "payload-field-class": payload},
    ]
    (tmp_path / "metadata").write_text("".join(f"\x1e{json.dumps(each)}\n" for each in fragments))
    (tmp_path / "stream").write_bytes(b"\x07\x01\xab\xcd")

    result = tools.query(tmp_path, status=(0, 1))
    if result.returncode:
        assert f"{tmp_path}: is CTF 2, which needs Babeltrace 2.1" in result.stderr
        assert "this pfw has 2.0" in result.stderr
    else:
        assert [each["args"] for each in events_of(tmp_path)] == [
            {"n": 7, "on": True, "id": "abcd"}
        ]
