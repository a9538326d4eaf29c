"""pfw-import on CTF, trace.dat and Paraver, against the readers that come with them."""

import gzip
import os
import re
import shutil
import struct
import subprocess
from collections import Counter

import pytest

from bench.lib import foreign
from support import tools
from support.imports import convert, events_of

CPUS = [list(foreign.random_switches(200, seed)) for seed in (1, 2)]
CTF_EPOCH_NS = 1_700_000_000 * 10**9


def printed(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def switches_in(run, ending, epoch_ns=0):
    found = [[], []]
    for each in events_of(run):
        args = each["args"]
        assert (each["name"], each["pid"]) == ("sched_switch", args["prev_" + ending])
        assert (args["prev_state"], args["next_comm"].encode()) == (
            -1,
            foreign.comm_of(args["next_" + ending]),
        )
        found[args["cpu"]].append((each["ts"] - epoch_ns, each["tid"], args["next_" + ending]))
    return found


def test_ctf_events_are_instants_with_their_fields(tmp_path):
    trace = foreign.write_ctf(tmp_path / "session" / "kernel", CPUS, lost_a_packet=3)
    result = convert(trace.parent, into=tmp_path / "run")
    assert switches_in(tmp_path / "run", "tid", CTF_EPOCH_NS) == CPUS
    assert "18 events lost" in result.stderr
    assert tools.count(tmp_path / "run", "--host", "node7", "--cat", "kernel") == 400

    assert "(replaced)" in convert(trace / "metadata", into=tmp_path / "run").stdout
    assert "spoiled" in convert(trace, into=trace, status=2).stderr


def test_overlapping_snapshots_of_one_ctf_trace_count_once(tmp_path):
    packet = foreign.SWITCHES_A_PACKET
    foreign.write_ctf(tmp_path / "session/1", [cpu[: 2 * packet] for cpu in CPUS])
    foreign.write_ctf(tmp_path / "session/2", [cpu[packet:] for cpu in CPUS])
    convert(tmp_path / "session", into=tmp_path / "run")
    assert switches_in(tmp_path / "run", "tid", CTF_EPOCH_NS) == CPUS


@pytest.mark.parametrize("extra", [10, 2000])
def test_a_cut_ctf_stream_keeps_its_whole_packets(tmp_path, extra):
    trace = foreign.write_ctf(tmp_path / "trace", CPUS)
    for cpu in (0, 1):
        os.truncate(trace / f"channel_{cpu}", (cpu + 1) * foreign.PACKET_BYTES + extra)
    assert "cut short" in convert(trace, into=tmp_path / "run").stderr
    packet = foreign.SWITCHES_A_PACKET
    assert switches_in(tmp_path / "run", "tid", CTF_EPOCH_NS) == [
        CPUS[0][:packet],
        CPUS[1][: 2 * packet],
    ]


@pytest.mark.parametrize(
    ("name", "at", "place"),
    # Babeltrace 2.0 names the stream, and 2.1 only the offset in it.
    [("metadata", 300, "At line 5"), ("channel_1", 4096 + 40, "channel_1|At 33248 bits")],
)
def test_a_damaged_ctf_trace_is_refused(tmp_path, name, at, place):
    trace = foreign.write_ctf(tmp_path / "trace", CPUS)
    with (trace / name).open("r+b") as file:
        file.seek(at)
        file.write(b"\x7f" * 8)
    assert re.search(place, convert(trace, into=tmp_path / "run", status=1).stderr)
    assert not (tmp_path / "run").exists()


@pytest.mark.threads
def test_ftrace_records_are_instants_in_both_versions(tmp_path):
    old, new = foreign.write_trace_dat(tmp_path / "6.dat", CPUS), tmp_path / "7.dat"
    convert(old, into=tmp_path / "run6")
    assert switches_in(tmp_path / "run6", "pid") == CPUS
    events = events_of(tmp_path / "run6")
    assert [each["ts"] for each in events] == sorted(each["ts"] for each in events)
    assert all(each["args"]["comm"] == f"task{each['pid']}" for each in events if each["pid"])

    printed("trace-cmd", "convert", "--compression", "any", "-i", old, "-o", new)
    convert(new, into=tmp_path / "run7")
    assert events_of(tmp_path / "run7") == events


def test_many_cpus_merge_by_time_and_then_by_number(tmp_path):
    cpus = [[] if cpu % 5 == 0 else CPUS[cpu % 2][cpu:40] for cpu in range(23)]
    convert(foreign.write_trace_dat(tmp_path / "trace.dat", cpus), into=tmp_path / "run")
    assert [(each["ts"], each["args"]["cpu"]) for each in events_of(tmp_path / "run")] == sorted(
        (switch[0], cpu) for cpu, switches in enumerate(cpus) for switch in switches
    )


def test_a_cut_recording_keeps_its_whole_pages(tmp_path):
    trace = foreign.write_trace_dat(tmp_path / "trace.dat", CPUS)
    os.truncate(trace, trace.stat().st_size - 2 * foreign.PAGE_BYTES - 100)
    assert "cut short" in convert(trace, into=tmp_path / "run").stderr
    assert switches_in(tmp_path / "run", "pid") == [CPUS[0], CPUS[1][: foreign.SWITCHES_A_PAGE]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda whole: whole[:40], "byte 38, in its page format: what starts here runs past"),
        (lambda whole: whole[: whole.index(b"prev_comm")], "in its event formats: what starts"),
        (lambda whole: whole.replace(b"header_page", b"header_pave"), "byte 18, in its page"),
        (lambda whole: whole.replace(b"tracing6", b"tracing9"), "byte 10, in its header: the ver"),
        (lambda whole: whole.replace(b"flyrecord", b"flyrekord"), "table of CPUs: the word"),
    ],
)
def test_a_broken_ftrace_header_is_refused_with_the_place(tmp_path, change, message):
    trace = foreign.write_trace_dat(tmp_path / "trace.dat", CPUS)
    trace.write_bytes(change(trace.read_bytes()))
    said = convert(trace, into=tmp_path / "run", status=1).stderr
    assert f"{trace}: byte" in said and message in said
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("pages_from_end", [1, 3])
def test_a_page_of_impossible_length_is_no_silent_end(tmp_path, pages_from_end):
    trace = foreign.write_trace_dat(tmp_path / "trace.dat", CPUS)
    whole = bytearray(trace.read_bytes())
    page = len(whole) - pages_from_end * foreign.PAGE_BYTES
    struct.pack_into("<Q", whole, page + 8, 2 * foreign.PAGE_BYTES)
    trace.write_bytes(whole)
    said = convert(trace, into=tmp_path / "run", status=1).stderr
    assert f"byte {page + 16}, in the records of CPU 1: their page is longer" in said


def arguments_of_record(folder, monkeypatch, system, name, fields, payload):
    """Imports one record, whose format has these fields after the common ones."""
    common = foreign.SWITCH_FORMAT.split("\n\n")[0].replace("sched_switch", name)
    text = f'{common}\n\n{foreign.describe(*fields)}\nprint fmt: "none"\n'
    padded = payload.ljust(foreign.SWITCH_FIELDS.size, b"\xee")
    monkeypatch.setattr(foreign, "SWITCH_FORMAT", text)
    monkeypatch.setattr(foreign, "switch_fields", lambda _: padded)
    trace = foreign.write_trace_dat(folder / "trace.dat", [CPUS[0][:1]])
    if system == "ftrace":  # its formats come before those of the other systems
        formats = struct.pack("<I", 1) + foreign.sized(text)
        listed = struct.pack("<II", 0, 1) + b"sched\0" + formats
        moved = formats + struct.pack("<I", 1) + b"sched\0" + bytes(4)
        trace.write_bytes(trace.read_bytes().replace(listed, moved))
    convert(trace, into=folder / "run")
    (event,) = events_of(folder / "run")
    return event["args"]


def test_only_an_ftrace_array_of_char_is_text(tmp_path, monkeypatch):
    fields = [
        ("__u8 saddr[4]", 8, 4, 0),
        ("char name[4]", 12, 4, 1),
        ("__data_loc unsigned char[] cmnd", 16, 4, 0),
        ("__data_loc char[] path", 20, 4, 1),
    ]
    payload = b"\x7f\0\0\x01sda\0" + struct.pack("<4H", 24, 3, 27, 3) + b"\x28\0\xff/a\0"
    args = arguments_of_record(tmp_path, monkeypatch, "sched", "probe", fields, payload)
    assert (args["saddr"], args["cmnd"]) == ([127, 0, 0, 1], [0x28, 0, 0xFF])
    assert (args["name"], args["path"]) == ("sda", "/a")


@pytest.mark.parametrize(("name", "size"), [("caller", 0), ("caller[2]", 16), ("caller[8]", 64)])
def test_a_kernel_stack_has_the_callers_that_it_counts(tmp_path, monkeypatch, name, size):
    fields = [("int size", 8, 4, 1), (f"unsigned long {name}", 16, size, 0)]
    callers = [0xFFFFFFFF81000010, 0xFFFFFFFF81000020, 0xFFFFFFFF81000030]
    payload = struct.pack("<i4x3Q", len(callers), *callers)
    args = arguments_of_record(tmp_path, monkeypatch, "ftrace", "kernel_stack", fields, payload)
    assert args["caller"] == callers


def test_a_damaged_version_7_chunk_is_no_silent_end(tmp_path):
    cpus = [list(foreign.random_switches(25 * foreign.SWITCHES_A_PAGE, 1))]
    old, new = foreign.write_trace_dat(tmp_path / "6.dat", cpus), tmp_path / "7.dat"
    printed("trace-cmd", "convert", "--compression", "zstd", "-i", old, "-o", new)
    whole = new.read_bytes()
    frames = [found.start() for found in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), whole)]
    at = frames[-2]  # the last is that of the sections' names
    new.write_bytes(whole[:at] + b"x" + whole[at + 1 :])
    said = convert(new, into=tmp_path / "run", status=1).stderr
    assert f"byte {at}, in its records: a compressed chunk does not unpack" in said


@pytest.mark.parametrize("compression", ["none", "any"])
def test_a_cut_version_7_recording_says_where_and_why(tmp_path, compression):
    old, new = foreign.write_trace_dat(tmp_path / "6.dat", CPUS), tmp_path / "7.dat"
    printed("trace-cmd", "convert", "--compression", compression, "-i", old, "-o", new)
    os.truncate(new, new.stat().st_size - 1000)
    said = convert(new, into=tmp_path / "run", status=1).stderr
    assert "in its records: what starts here runs past the end" in said
    assert "nothing can be kept: version 7" in said
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("actors", 3997),
        ("ctf/lttng-tracefile-rotation", 12305),
        ("ctf/multi-domains", 4272),
        ("ctf/wk-heartbeat-u", 20),
        ("ctf/sequence", 10),
        ("ctf/smalltrace", 2),
    ],
)
def test_real_ctf_traces_agree_with_babeltrace(recording_or_sample, tmp_path, name, count):
    trace = recording_or_sample(name)
    result = convert(trace, into=tmp_path / "run")
    assert ("728 events lost" in result.stderr) == (name == "ctf/multi-domains")

    text = printed("babeltrace2", "--clock-seconds", "--no-delta", "--fields=emf", trace)
    lines = re.findall(r"(?m)^(?:\[(\d+)\.(\d+)\] )?(.+?): \{", text)
    theirs = Counter((event, int(seconds + rest or 0)) for seconds, rest, event in lines)
    assert Counter((each["name"], each["ts"]) for each in events_of(tmp_path / "run")) == theirs
    assert theirs.total() == count


@pytest.mark.parametrize("name", ["lisa-rtapp", "trappy-trace", "trappy-trace_idle"])
def test_the_ftrace_samples_agree_with_trace_cmd(sample, tmp_path, name):
    trace = sample(f"ftrace/{name}.dat")
    convert(trace, into=tmp_path / "run")
    # The trace-cmd of Debian 13 prints flags, such as d..4., before the time.
    pattern = r"(?m)^ *(.+)-(\d+) +\[(\d+)\](?: +\S+)?? +(\d+)\.(\d+): (\w+):"
    theirs = [
        (comm, int(pid), int(cpu), int(seconds + rest), event)
        for comm, pid, cpu, seconds, rest, event in re.findall(
            pattern, printed("trace-cmd", "report", "-t", trace)
        )
    ]
    assert theirs == [
        (each["args"]["comm"], each["pid"], each["args"]["cpu"], each["ts"], each["name"])
        for each in events_of(tmp_path / "run")
    ]


PRV = """#Paraver (01/01/2024 at 10:00):100:2(1,1):1:2(1:1,1:2),1
c:1:1:2:1:2
1:1:1:1:1:0:40:1
2:1:1:1:1:5:9:1:42000050:18446744073709551615:70000001:4
2:1:1:1:1:6:9:2
2:1:1:1:1:8:9:0
2:1:1:1:1:20:9:0:50000001:3
3:1:1:1:1:21:22:2:1:2:1:19:30:4096:7
1:2:1:2:1:30:oops:1
1:2:1:2:1:30:50:99
"""
PCF = """STATES
1 Running

EVENT_TYPE
0 9 Phase
VALUES
0 End
1 solve
2 exchange

EVENT_TYPE
0 70000001 Caller
VALUES
0 End
4 main
"""


def test_paraver_records_become_labelled_events(tmp_path):
    (tmp_path / "t.prv.gz").write_bytes(gzip.compress(PRV.encode()))
    (tmp_path / "t.pcf").write_text(PCF)
    (tmp_path / "t.row").write_text("LEVEL NODE SIZE 2\nfirst\nsecond\n")
    run = tmp_path / "run"
    assert "1 record skipped (line 9: " in convert(tmp_path / "t.prv.gz", into=run).stderr

    found = tools.rows(run, "--fields", "cat,name,ts,dur,rank,host")
    assert [tuple(row.values()) for row in found] == [
        ("state", "Running", 0, 40, 0, "first"),
        ("Phase", "exchange", 6, 2, 0, "first"),
        ("Phase", "solve", 5, 15, 0, "first"),
        ("communication", "message", 21, 9, 0, "first"),
        ("state", "state 99", 30, 20, 1, "second"),
        ("type 50000001", "type 50000001 3", 20, None, 0, "first"),
    ]
    assert [each["args"] for each in events_of(run, "--counters")] == [
        {"type": 42000050, "value": 2**64 - 1},
        {"type": 70000001, "value": 4, "label": "main"},
    ]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (PCF.encode("utf-16"), ".pcf line 1: NUL bytes; save the file as UTF-8"),
        (PCF.replace("1 solve", "solve").encode(), ".pcf line 8: expected a value and its label"),
    ],
    ids=["utf-16", "no number"],
)
def test_labels_that_cannot_be_read_are_named(tmp_path, labels, cause):
    (tmp_path / "t.prv").write_text(PRV.replace("oops", "40"))
    (tmp_path / "t.pcf").write_bytes(labels)
    assert cause in tools.query(tmp_path / "t.prv").stderr


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_the_names_of_rows_are_read_whatever_ends_a_line(tmp_path, newline):
    (tmp_path / "t.prv").write_text(PRV.replace("oops", "40"))
    (tmp_path / "t.row").write_text("LEVEL NODE SIZE 2\nfirst\nsecond\n", newline=newline)
    hosts = tools.rows(tmp_path / "t.prv", "--cat=state", "--group-by=host", "--sort=host")
    assert [row["host"] for row in hosts] == ["first", "second"]


def test_names_of_rows_in_utf_16_are_not_lost_in_silence(tmp_path):
    (tmp_path / "t.prv").write_text(PRV.replace("oops", "40"))
    (tmp_path / "t.row").write_text("LEVEL NODE SIZE 2\nfirst\nsecond\n", encoding="utf-16")
    assert ".row line 1: NUL bytes" in tools.query(tmp_path / "t.prv").stderr


def test_a_paraver_trace_beside_its_gzip_counts_once(tmp_path):
    text = PRV + "".join(f"1:1:1:1:1:{time}:{time + 1}:1\n" for time in range(60_000))
    (tmp_path / "t.prv").write_text(text)
    (tmp_path / "t.prv.gz").write_bytes(gzip.compress(text.encode(), 1))
    result = convert(tmp_path, into=tmp_path / "run")
    assert "no .pcf" in result.stderr and "the same events" in result.stderr
    assert tools.count(tmp_path / "run", "--cat", "state") == 60_002


@pytest.mark.parametrize(
    ("name", "states", "pairs", "messages", "running_ns"),
    [
        ("epoch_1proc", 3468, 43392, 576, 21_882_362_819),
        ("epoch_2proc", 6985, 86969, 1156, 22_913_392_367),
        pytest.param("omp2", 114293, 1083780, 0, 15_012_682_083, marks=pytest.mark.unsanitized),
    ],
)
def test_the_paraver_samples(sample, tmp_path, name, states, pairs, messages, running_ns):
    run = tmp_path / "run"
    assert convert(sample("paraver") / f"{name}.prv.gz", "--strict", into=run).stderr == ""
    assert tools.count(run, "--cat", "state") == states
    assert tools.count(run, "--cat", "communication") == messages
    running = tools.rows(run, "--cat", "state", "--name", "Running", "--agg", "sum:dur")
    assert running[0]["sum_dur"] * 1000 == running_ns

    # Each pair is a sample, enters a region, or is a 0 that leaves one.
    text = gzip.decompress((sample("paraver") / f"{name}.prv.gz").read_bytes()).decode()
    regions = tools.rows(run, "--where", "has(args.type)", "--group-by", "args.type")
    exits = sum(len(re.findall(rf":{row['args.type']}:0\b", text)) for row in regions)
    assert tools.count(run, "--counters") + sum(row["count"] for row in regions) + exits == pairs


def test_an_ftrace_field_called_comm_does_not_hide_the_running_task(tmp_path):
    trace = foreign.write_trace_dat(tmp_path / "trace.dat", CPUS)
    trace.write_bytes(trace.read_bytes().replace(b"next_comm", b"     comm"))
    convert(trace, into=tmp_path / "run")
    switches = events_of(tmp_path / "run", "--where", "pid != 0")
    assert len(switches) > 100
    for each in switches:
        assert each["args"]["comm"] == f"task{each['pid']}"
        assert each["args"]["field_comm"].encode() == foreign.comm_of(each["args"]["next_pid"])
