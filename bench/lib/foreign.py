"""Writers of made-up traces in other formats, for the benchmarks and the tests of pfw-import."""

import random
import struct
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

PAGE_BYTES = 4096
PACKET_BYTES = 4096


class Switch(NamedTuple):
    """A CPU turns from one task to another."""

    time_ns: int
    previous: int
    next: int


def comm_of(pid: int) -> bytes:
    return b"task%d" % pid if pid else b"swapper"


def random_switches(count: int, seed: int) -> Iterator[Switch]:
    chance = random.Random(seed)
    time_ns, running = 10**12, 0
    for _ in range(count):
        time_ns += 1 + chance.getrandbits(16)
        following = 0 if running else 100 + chance.getrandbits(6)
        yield Switch(time_ns, running, following)
        running = following


def grouped(switches: Iterable[Switch], size: int) -> Iterator[list[Switch]]:
    group: list[Switch] = []
    for switch in switches:
        group.append(switch)
        if len(group) == size:
            yield group
            group = []
    if group:
        yield group


SWITCH_FIELDS = struct.Struct("<16siiq16sii")


def switch_fields(switch: Switch) -> bytes:
    before, after = switch.previous, switch.next
    return SWITCH_FIELDS.pack(comm_of(before), before, 120, -1, comm_of(after), after, 120)


# CTF, laid out as LTTng does

CTF_METADATA = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; signed = false; } := u8;
typealias integer { size = 8; align = 8; signed = false; encoding = UTF8; } := letter;
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 32; align = 8; signed = true; } := i32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 64; align = 8; signed = true; } := i64;
trace {
    major = 1; minor = 8; byte_order = le; uuid = "00000000-0000-4000-8000-000000000001";
    packet.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; };
};
env { hostname = "node7"; domain = "kernel"; };
clock { name = monotonic; freq = 1000000000; offset_s = 1700000000; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time;
stream {
    id = 0;
    packet.context := struct {
        time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
        u64 events_discarded; u32 cpu_id;
    };
    event.header := struct { u32 id; time timestamp; };
    event.context := struct { i32 _vpid; i32 _vtid; };
};
event {
    name = "sched_switch"; id = 0; stream_id = 0;
    fields := struct {
        letter _prev_comm[16]; i32 _prev_tid; i32 _prev_prio; i64 _prev_state;
        letter _next_comm[16]; i32 _next_tid; i32 _next_prio;
    };
};
"""
PACKET_HEAD = struct.Struct("<IIQQQQQQI")
EVENT_HEAD = struct.Struct("<IQii")
SWITCHES_A_PACKET = (PACKET_BYTES - PACKET_HEAD.size) // (EVENT_HEAD.size + SWITCH_FIELDS.size)


def ctf_packet(cpu: int, switches: Sequence[Switch], lost: int) -> bytes:
    events = b"".join(
        EVENT_HEAD.pack(0, each.time_ns, each.previous, each.previous) + switch_fields(each)
        for each in switches
    )
    times = switches[0].time_ns, switches[-1].time_ns
    bits = 8 * (PACKET_HEAD.size + len(events)), 8 * PACKET_BYTES
    head = PACKET_HEAD.pack(0xC1FC1FC1, 0, cpu, *times, *bits, lost, cpu)
    return (head + events).ljust(PACKET_BYTES, b"\0")


def write_ctf(folder: Path, cpus: Sequence[Iterable[Switch]], lost_a_packet: int = 0) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_text(CTF_METADATA)
    for cpu, switches in enumerate(cpus):
        with (folder / f"channel_{cpu}").open("wb") as file:
            for number, group in enumerate(grouped(switches, SWITCHES_A_PACKET)):
                file.write(ctf_packet(cpu, group, number * lost_a_packet))
    return folder


# trace.dat, version 6


def describe(*fields: tuple[str, int, int, int]) -> str:
    line = "\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n"
    return "".join(line.format(*field) for field in fields)


PAGE_FORMAT = describe(
    (" u64 timestamp", 0, 8, 0),
    (" local_t commit", 8, 8, 1),
    (" int overwrite", 8, 1, 1),
    (" char data", 16, PAGE_BYTES - 16, 0),
)
SWITCH_FORMAT = (
    "name: sched_switch\nID: 7\nformat:\n"
    + describe(
        ("unsigned short common_type", 0, 2, 0),
        ("unsigned char common_flags", 2, 1, 0),
        ("unsigned char common_preempt_count", 3, 1, 0),
        ("int common_pid", 4, 4, 1),
    )
    + "\n"
    + describe(
        ("char prev_comm[16]", 8, 16, 1),
        ("pid_t prev_pid", 24, 4, 1),
        ("int prev_prio", 28, 4, 1),
        ("long prev_state", 32, 8, 1),
        ("char next_comm[16]", 40, 16, 1),
        ("pid_t next_pid", 56, 4, 1),
        ("int next_prio", 60, 4, 1),
    )
    + '\nprint fmt: "prev_comm=%s prev_pid=%d ==> next_comm=%s next_pid=%d", '
    + "REC->prev_comm, REC->prev_pid, REC->next_comm, REC->next_pid\n"
)
RECORD_HEAD = struct.Struct("<IHBBi")
RECORD_WORDS = (RECORD_HEAD.size - 4 + SWITCH_FIELDS.size) // 4
SWITCHES_A_PAGE = (PAGE_BYTES - 16) // (RECORD_HEAD.size + SWITCH_FIELDS.size)


def ftrace_page(switches: Sequence[Switch]) -> bytes:
    records = b"".join(
        RECORD_HEAD.pack((each.time_ns - last.time_ns) << 5 | RECORD_WORDS, 7, 0, 0, each.previous)
        + switch_fields(each)
        for last, each in zip([switches[0], *switches], switches, strict=False)
    )
    head = struct.pack("<QQ", switches[0].time_ns, len(records))
    return (head + records).ljust(PAGE_BYTES, b"\0")


def sized(text: str, length: str = "<Q") -> bytes:
    return struct.pack(length, len(text)) + text.encode()


def write_trace_dat(path: Path, cpus: Sequence[Iterable[Switch]]) -> Path:
    head = b"\x17\x08\x44tracing6\0" + struct.pack("<BBI", 0, 8, PAGE_BYTES)
    head += b"header_page\0" + sized(PAGE_FORMAT) + b"header_event\0" + sized("# entry header\n")
    head += struct.pack("<II", 0, 1) + b"sched\0" + struct.pack("<I", 1) + sized(SWITCH_FORMAT)
    head += sized("ffffffff81000000 T start\n", "<I") + sized('0x1 : "unused"\n', "<I")
    head += sized("1 init\n")
    head += struct.pack("<I", len(cpus)) + b"options  \0" + bytes(2) + b"flyrecord\0"
    with path.open("wb") as file:
        file.seek(PAGE_BYTES)
        for switches in cpus:
            start = file.tell()
            file.writelines(map(ftrace_page, grouped(switches, SWITCHES_A_PAGE)))
            head += struct.pack("<QQ", start, file.tell() - start)
        file.seek(0)
        file.write(head)
    return path


# Chrome JSON, laid out as the PyTorch profiler does

OPERATOR = """  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op{kind}", "pid": 1102, "tid": 1102,
    "ts": {ts}.{fraction:03}, "dur": {dur}.{fraction:03},
    "args": {{
      "External id": {number},"Record function id": 0, "Sequence number": {step}, "Ev Idx": {number}
    }}
  }},
  {{
    "ph": "X", "cat": "kernel", "name": "void at::native::kernel{kind}<4, float>(int, float*)",
    "pid": 0, "tid": 7, "ts": {ts}.{fraction:03}, "dur": {kind}.{fraction:03},
    "args": {{
      "External id": {number},
      "queued": 0, "device": 0, "context": 1,
      "stream": 7, "correlation": {number},
      "registers per thread": {kind},
      "blocks per SM": 9.800000,
      "grid": [{dur}, 1, 1],
      "block": [128, 1, 1]
    }}
  }},
  {{
    "ph": "f", "id": {number}, "pid": 0, "tid": 7, "ts": {ts}.{fraction:03},
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  }},
"""


def write_profile(path: Path, operators: int) -> Path:
    chance = random.Random(1)
    ts = 1_712_195_495_000_000
    with path.open("w") as file:
        file.write('{\n  "schemaVersion": 1,\n  "distributedInfo": {"rank": 0},\n')
        file.write('  "traceEvents": [\n')
        for number in range(operators):
            dur, kind, fraction = (chance.randrange(limit) for limit in (500, 120, 1000))
            ts += dur
            values = {"ts": ts, "dur": dur, "kind": kind, "fraction": fraction}
            file.write(OPERATOR.format(number=number, step=number // 9, **values))
        file.write(f'  {{"name": "End", "ph": "i", "pid": "", "tid": "", "ts": {ts}}}\n  ]\n}}\n')
    return path
