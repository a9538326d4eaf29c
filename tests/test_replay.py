"""pfw-report replay, by what fio really does with its job, as strace sees it."""

import json
import os
import re
import resource
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import tools
from support.reports import pick, report
from support.traces import aggregated, event, write_trace

CALL = re.compile(r"(\w+)\(\d+<(.*?)>(?:, .*, (\d+), (\d+))?\) += (\d+)")
ACTIONS = {"pread64": "read", "pwrite64": "write", "fsync": "sync", "fdatasync": "datasync"}


def calls(*rows, pid=1, start=0):
    """Each row is a call's name, its file and its arguments. They start 10 us apart."""
    return [
        event(name, start + 10 * at, pid=pid, tid=pid, fname=file, **args)
        for at, (name, file, args) in enumerate(rows)
    ]


def pread(file, offset=0, size=1):
    return "pread", file, {"offset": offset, "ret": size}


def pwrite(file, offset=0, size=1):
    return "pwrite", file, {"offset": offset, "ret": size}


class Replay:
    def __init__(self, place):
        self.run, self.root, self.folder = place / "run", place / "root", place / "job"

    def record(self, records):
        write_trace(self.run / "a.pfw", records)

    def write(self, *arguments, **options):
        place = ("--root", self.root, "-o", self.folder)
        return report("replay", self.run, *place, *arguments, **options)

    def tables(self, *arguments):
        return json.loads(self.write("--format", "json", *arguments).stdout)

    def iolog(self, number=1):
        head, *lines = (self.folder / f"process-{number}.iolog").read_text().splitlines()
        assert head == "fio version 3 iolog"
        return [line.split(" ") for line in lines]

    def fio(self, *under, **options):
        command = [*under, "fio", "--replay_no_stall=1", "--output-format=json", "job.fio"]
        options = {"cwd": self.folder, "timeout": tools.HANG_SECONDS} | options
        result = subprocess.run(command, capture_output=True, text=True, check=True, **options)
        assert result.stderr == ""
        (group,) = json.loads(result.stdout)["jobs"]
        return group

    def traced(self, **options):
        """Each process's calls under the root, as (action, traced file, offset, bytes)."""
        logs = self.folder.parent / "strace"
        logs.mkdir()
        wanted = ["-e", "trace=execve," + ",".join(ACTIONS), "--seccomp-bpf", "-f"]
        self.fio("strace", "-ff", "-y", "-xx", "-s0", *wanted, "-o", logs / "fio", **options)
        listed = (self.folder / "files.tsv").read_text().splitlines()[1:]
        names = dict(line.split("\t") for line in listed)
        texts = [log.read_text() for log in logs.iterdir()]
        # The process that was started only makes the files.
        found = [list(self.calls_in(text, names)) for text in texts if "execve(" not in text]
        return sorted(filter(None, found))

    def calls_in(self, text, names):
        for name, path, size, offset, result in CALL.findall(text):
            path = Path(os.fsdecode(bytes.fromhex(path.replace("\\x", ""))))
            assert path.parent.parent == self.root and result == (size or "0")
            yield ACTIONS[name], names[path.name], int(offset or 0), int(result)


@pytest.fixture
def replay(tmp_path):
    return Replay(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_fio_makes_the_traced_calls_and_the_rest_is_counted(replay):
    first = calls(
        *(("open", "/in", {"flags": 0}), ("read", "/in", {"ret": 100})),
        *(("lseek", "/in", {"ret": 5000}), ("read", "/in", {"ret": 7}), ("close", "/in", {})),
        *(pwrite("/out", 0, 50), ("fdatasync", "/out", {}), pread("/out", 10, 40)),
        *(pread("/in", 5007, 0), pread("/in", 0, -1), ("fsync", "/out", {"ret": -1})),
        *(("write", "/inherited", {"ret": 9}), ("pread", "/in", {"offset": 0})),
        *(pread("/in", -5), pread("/in", 2**62), pread("/in", 0, 2**50)),
        *(("sendfile", "/out", {"ret": 3}), ("sync", "/out", {}), pwrite("/dev/sda", 0, 4)),
        *(("open", "/unused", {}), ("close", "/unused", {}), pwrite("/sys/a | b", 0, 2)),
    )
    reader = calls(pread("/out", 0, 60), pid=2)
    only_syncs = calls(("open", "/dir", {}), ("fsync", "/dir", {}), ("close", "/dir", {}), pid=3)
    others = [event("pwrite", ret=1, offset=0), aggregated("read", 30) | {"pid": 4}]
    replay.record([*first, *reader, *only_syncs, *others, event("compute", cat="compute")])
    found = replay.tables()

    assert replay.traced() == [
        [
            *(("read", "/in", 0, 100), ("read", "/in", 5000, 7), ("write", "/out", 0, 50)),
            *(("datasync", "/out", 0, 0), ("read", "/out", 10, 40), ("write", "/sys/a | b", 0, 2)),
        ],
        [("read", "/out", 0, 60)],
        [("sync", "/dir", 0, 0)],
    ]
    assert pick(found["repeated"], "action", "calls", "bytes", "time") == [
        *(("read", 4, 207, 4), ("write", 2, 52, 2), ("sync", 1, None, 1)),
        *(("datasync", 1, None, 1), ("open", 2, None, 2), ("close", 2, None, 2)),
    ]
    assert pick(found["left_out"], "reason", "calls") == [
        *(("metadata", 3), ("system file", 1), ("failed", 2), ("copy", 1), ("other sync", 1)),
        *(("unknown file", 1), ("unknown size", 2), ("no bytes", 1), ("unknown offset", 3)),
        ("aggregated", 30),
    ]
    told = "45 calls that fio cannot repeat, with 55.6% of the I/O time: metadata (3), system"
    assert told in found["notes"][1]["text"] and told in (replay.folder / "job.fio").read_text()
    warnings = " ".join(note["text"] for note in found["notes"] if note["kind"] == "warning")
    assert "lacks 3 transfers" in warnings and "lacks 30 calls in aggregated rows" in warnings


def test_iologs_keep_one_clock_from_the_first_selected_call(replay):
    late = calls(("open", "/a", {}), pread("/a"), ("close", "/a", {}), pid=2, start=3_000_000)
    thread = event("pread", 1005, tid=7, fname="/a", offset=9, ret=1)
    early = calls(pwrite("/b"), start=0)
    stray = calls(pread("/a"), pid=3, start=10**14)
    replay.record([*early, *calls(pread("/a"), pread("/a"), start=1000), thread, *late, *stray])
    replay.write("--file", "/a")

    def timed(number):
        return [(int(line[0]), *line[2:4]) for line in replay.iolog(number)]

    assert timed(1) == [
        *((1, "add"), (1, "open"), (1, "read", "0"), (6, "read", "9"), (11, "read", "0")),
        (11, "close"),
    ]
    assert timed(2) == [(1, "add"), (2999001, "open"), (2999011, "read", "0"), (2999021, "close")]
    assert timed(3)[-1] == (2999022, "close")


def test_calls_of_one_tick_keep_their_order(replay):
    rows = [pwrite("/a", 5), ("fsync", "/a", {}), pread("/a", 2), ("close", "/a", {}), pread("/a")]
    replay.record([call | {"ts": 10**15, "dur": 0} for call in calls(*rows)])
    replay.write()
    assert " ".join(line[2] for line in replay.iolog()) == (
        "add open write sync read close open read close"
    )


def test_a_transfer_past_what_linux_moves_is_split(replay):
    replay.record(calls(pwrite("/a", 1, 3 << 30)))
    replay.write()
    most = 0x7FFFF000
    pieces = [tuple(map(int, line[3:])) for line in replay.iolog() if line[2] == "write"]
    assert pieces == [(1, most), (1 + most, (3 << 30) - most)]


AWKWARD_FILES = [
    *("../../outside", "/..", "..", "/", "-", "/a b", "/a\tb", "/a:b", "/a_b", "/x/a_b"),
    *("/a\n1 outside add", "/${HOME}$pagesize;#[x]\\", "/a\0b", "/" + "long" * 200),
]


@pytest.mark.parametrize("root", ["root", "a b:c;#${HOME}$ncpus\n[x]\\" + "y" * 200])
def test_no_path_leaves_the_root_and_nothing_there_changes(replay, tmp_path, root):
    replay.root = tmp_path / root
    replay.root.mkdir()
    (tmp_path / "outside").write_text("mine")
    (replay.root / "a_b").write_text("mine")
    (replay.root / "x").symlink_to(tmp_path)
    files = [*AWKWARD_FILES, str(tmp_path / "outside"), "/x/outside"]
    records = calls(*(call(file, 0, 9) for file in files for call in (pread, pwrite)))
    for record in records:
        record["args"]["hostname"] = "h\n[job]\nfilename=outside"
    replay.record(records)
    replay.write()
    before = set(replay.folder.iterdir())

    (made,) = replay.traced()
    assert Counter(action for action, *_ in made) == {"read": len(files), "write": len(files)}
    (data,) = replay.root.glob("pfw-replay-*")
    assert [path.stat().st_size for path in data.iterdir()] == [9] * len(files)
    assert {path.name for path in replay.root.iterdir()} == {"a_b", "x", data.name}
    assert {path.name for path in tmp_path.iterdir()} == {root, "outside", "run", "job", "strace"}
    assert set(replay.folder.iterdir()) == before
    assert (tmp_path / "outside").read_text() == (replay.root / "a_b").read_text() == "mine"

    replay.write()
    assert data.name not in (replay.folder / "job.fio").read_text()


def test_fio_stops_where_the_link_to_the_root_is_missing(replay, tmp_path):
    replay.root = tmp_path / "a b"
    replay.record(calls(pread("/a")))
    assert f"first make {replay.root}" in replay.write(status=2).stderr
    replay.root.mkdir()
    replay.write()
    (replay.folder / "pfw-replay-root").unlink()
    before = contents(replay.folder)
    with pytest.raises(subprocess.CalledProcessError):
        replay.fio()
    assert contents(replay.folder) == before


def test_more_files_and_sizes_than_fio_has_descriptors_and_jobs(replay):
    sizes = [1000 + 7 * at for at in range(100)]
    writes = [pwrite(f"/w{at}", turn) for turn in range(2) for at in range(600)]
    replay.record(calls(*(pread(f"/r{size}", size - 1) for size in sizes), *writes))
    replay.write()
    group = replay.fio(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (550, 550)))
    assert (group["read"]["total_ios"], group["write"]["total_ios"]) == (100, 1200)
    for size in sizes:
        (made,) = replay.root.glob(f"*/*-r{size}")
        assert size <= made.stat().st_size < size + 16


def test_only_an_earlier_replay_is_replaced(replay):
    replay.record([*calls(pread("/a")), *calls(pread("/b"), pid=2)])
    replay.write()
    first = contents(replay.folder)
    replay.write("-j", "1", "--no-index")
    assert contents(replay.folder) == first

    (replay.folder / "notes.txt").write_text("mine")
    replay.write("--pid", "2")
    assert set(contents(replay.folder)) == {"job.fio", "files.tsv", "process-1.iolog", "notes.txt"}

    for name in ("process-2.iolog", "job.fio"):
        with (replay.folder / name).open("a") as file:
            file.write("; mine\n")
        before = contents(replay.folder)
        assert f"did not write {replay.folder / name}" in replay.write("--force", status=2).stderr
        assert contents(replay.folder) == before


def test_a_failure_leaves_the_folder_as_it_was(replay):
    replay.record([*calls(pread("/a")), *calls(*[pread("/b")] * 200, pid=2)])
    tools.index("build", replay.run)
    tools.query(replay.run, "--fields", "offset")
    small = {"limits": {resource.RLIMIT_FSIZE: 4096}, "restore_signals": False, "status": 1}
    assert "process-2.iolog" in replay.write(**small).stderr
    assert not replay.folder.exists()

    replay.write("--pid", "1")
    before = contents(replay.folder)
    replay.write(**small)
    assert contents(replay.folder) == before and not replay.root.exists()


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([event("compute", cat="compute")], "nothing to replay: no POSIX or STDIO call"),
        ([event("read")], "unknown file (1); record with DFTRACER_INC_METADATA=1"),
        ([aggregated("read", 5)], "aggregated (5); record with DFTRACER_ENABLE_AGGREGATION=0"),
        ([calls(pread("/a"), pid=pid)[0] for pid in range(1, 4002)], "4,000 processes, and 4,001"),
    ],
)
def test_what_cannot_be_replayed_is_refused(replay, records, message):
    replay.record(records)
    assert message in replay.write(status=1).stderr
    assert not replay.folder.exists()


def test_usage(replay, tmp_path):
    replay.record(calls(pread("/a")))
    for arguments, message in [
        (["replay", "-o", "job"], "replay needs"),
        (["replay", "--root", "root"], "replay needs"),
        (["io", "--root", "root"], "--root is for replay"),
        (["replay", "--root", "run/a.pfw", "-o", "job"], "is not a folder"),
        (["replay", "--root", "absent/../root", "-o", "job"], "does not exist"),
        (["replay", "--root", "root", "-o", "job", "--table", "left-out"], "left_out"),
    ]:
        assert message in report(*arguments, "run", status=2, cwd=tmp_path).stderr
        assert not replay.folder.exists()
    report("replay", "run", "--root", "root/", "-o", "job/", cwd=tmp_path)
    assert Path(replay.iolog()[0][1]).parent.parent == replay.root


def test_a_recording_with_threads_streams_and_awkward_names(replay, recording):
    replay.run = recording("threads-stdio-2.2")
    replay.write()
    wanted = ["--where", "size > 0 or name == fsync", "--sort", "ts", "--format", "tsv"]
    lines = tools.query(replay.run, *wanted, "--fields", "op,file,offset,size").stdout.splitlines()
    rows = [line.split("\t") for line in lines[1:]]
    assert replay.traced() == [[(op, file, int(at or 0), int(n or 0)) for op, file, at, n in rows]]


def test_a_job_of_48_ranks_without_ai_logging(replay, sample):
    replay.run = sample("dftracer/cm1-1.0.5")
    found = replay.tables()
    assert len(list(replay.folder.glob("*.iolog"))) == 48
    every = sum(row["calls"] for row in found["repeated"] + found["left_out"])
    assert every == tools.count(replay.run, "--where", "has(op)")

    group = replay.fio()
    shutil.rmtree(replay.root)
    done = [(op, group[op]["total_ios"], group[op]["io_bytes"]) for op in ("read", "write")]
    assert done == pick(found["repeated"][:2], "action", "calls", "bytes")
    assert [count for _, count, _ in done] == [386, 107409]
