"""The fields offset and access, on calls whose right values are written beside them."""

import os
import shutil

from support import tools
from support.traces import aggregated, event, text_of, write_trace

RDWR, CREAT, APPEND = os.O_RDWR, 0x40, 0x400
ACCESS = {"s": "sequential", "f": "forward", "b": "backward", "": None}


def call(name, wanted=None, **args):
    """wanted is the offset and a letter for the access, such as "40 f". "" is neither."""
    return name, wanted, args


def opening(flags=0, **args):
    return call("open64", flags=flags, **args)


def read(size, wanted, **args):
    return call("read", wanted, ret=size, **args)


def seek(result, **args):
    return call("lseek", ret=result, **args)


def stream(name, wanted=None, **args):
    return call(name, wanted, cat="STDIO", **args)


def fread(items, wanted, size=1, count=None):
    return stream("fread", wanted, size=size, count=count or items, ret=items)


CLOSE = call("close", ret=0)
CASES = {
    "seeks": [
        *(opening(), read(10, "0 s"), seek(50), read(5, "50 f"), seek(-1), read(5, "55 s")),
        *(seek(3), read(-1, "3"), read(0, "3 b"), CLOSE, opening(), read(1, "0 s")),
    ],
    "own offsets": [
        *(opening(), call("pread", "70 f", offset=70, ret=9), read(4, "0 b")),
        *(call("__pread64_chk", "4 s", offset=4, ret=1), read(4, "4 b")),
    ],
    "append": [
        *(opening(RDWR | APPEND), read(4, "0 s"), call("write", "", ret=3), read(1, "")),
        *(call("pwrite", "", offset=0, ret=1), seek(2), read(1, "2"), read(1, "3 s")),
    ],
    "descriptors": [
        *(opening(ret=3), opening(ret=4), opening(ret=-1), read(5, "0 s", fd=3)),
        *(read(7, "0 s", fd=4), call("close", fd=3), read(1, "7 s", fd=4), read(1, "", fd=3)),
    ],
    "open twice": [
        *(opening(), read(5, "0 s"), opening(), read(5, ""), seek(9), read(5, "")),
        *(call("pread", "8", offset=8, ret=1), CLOSE, read(1, ""), seek(9), read(1, "9")),
    ],
    "created at the second try": [opening(RDWR), opening(RDWR | CREAT), read(1, "0 s")],
    "dup": [opening(), call("dup"), seek(4), read(1, ""), CLOSE, opening(), read(1, "0 s")],
    "fcntl": [opening(), call("fcntl", cmd=6), read(1, "0 s"), call("fcntl", cmd=0), read(1, "")],
    "fork": [opening(), call("fork"), read(1, ""), seek(4), read(1, "4"), read(1, "")],
    "inherited": [read(1, ""), seek(4), read(1, "4"), read(1, "")],
    "exec": [opening(), call("start", cat="dftracer"), opening(), read(1, "0 s")],
    "copy": [
        *(opening(), call("sendfile", "", ret=9, fname="/other"), read(1, "")),
        *(seek(9), read(1, "9"), read(1, "10 s")),
    ],
    "threads": [
        *(opening(), read(1, "0 s", tid=2), read(1, "", dur=10), read(1, "", tid=2), read(1, "")),
        *(seek(7, tid=2), read(1, "7", dur=10), read(1, "8 s")),
    ],
    "streams": [
        *(stream("fopen", mode="r"), fread(2, "0 s", size=4), stream("fgetc", "8 s", ret=65)),
        *(stream("fseek", offset=-4, whence=1, ret=0), fread(1, "5 b", size=4, count=2)),
        *(
            fread(1, ""),
            stream("rewind"),
            fread(1, "0"),
            stream("fseek", offset=0, whence=2, ret=0),
        ),
        *(fread(1, ""), stream("ftell", ret=30), fread(1, "30"), stream("ungetc"), fread(1, "")),
    ],
    "appending stream": [stream("fopen", mode="ab"), stream("fputs", "", str_len=3, ret=1)],
    "fdopen": [
        *(opening(), read(6, "0 s"), stream("fdopen", fd=3, mode="r"), fread(2, "6 f")),
        *(read(1, ""), fread(1, "")),
    ],
    "no file": [read(1, "", fname=None), call("pread", "5", offset=5, ret=1, fname=None)],
    "many files": [
        *(opening(fname=f"/{n}") for n in range(60)),
        *(read(n, "0 s", fname=f"/{n}") for n in range(60)),
        *(call("close", fname=f"/{n}") for n in range(0, 60, 2)),
        *(read(1, f"{n} s" if n % 2 else "", fname=f"/{n}") for n in range(60)),
    ],
}


def values_of(wanted):
    offset, _, access = (wanted or "").partition(" ")
    return {"offset": int(offset) if offset else None, "access": ACCESS[access]}


def offsets(*words):
    return tools.rows("--fields=offset,access", *words)


def test_the_rules(tmp_path):
    records, wanted = [], []
    for pid, (case, calls) in enumerate(CASES.items()):
        for at, (name, right, args) in enumerate(calls):
            given = {key: one for key, one in ({"fname": "/f"} | args).items() if one is not None}
            records.append(event(name, 10 * at, pid=pid, **given))
            wanted.append((case, at, values_of(right)))
    (tmp_path / "a.pfw").write_bytes(text_of(records))

    for chunk_size in ("200B", "1MiB"):
        tools.index("build", "--force", "--chunk-size", chunk_size, tmp_path)
        found = offsets(tmp_path)
        assert [(case, at, row) for (case, at, _), row in zip(wanted, found)] == wanted


def test_after_an_aggregated_row_only_arguments_are_known(tmp_path):
    records = [
        event("open", 0, fname="/f", flags=0),
        event("read", 10, fname="/f", ret=4),
        event("read", 110, fname="/f", ret=4),
        event("pread", 120, fname="/f", ret=4, offset=8),
        aggregated("read", 5, start=100),
    ]
    (tmp_path / "a.pfw").write_bytes(text_of(records))
    assert offsets("--where=kind == call", tmp_path) == list(map(values_of, ["", "0 s", "", "8"]))


def test_a_recording(tmp_path):
    run = shutil.copytree(tools.ROOT / "tests/recordings/fgets", tmp_path / "run")
    lines = tools.rows("--name=fgets", "--fields=offset,size", run)
    ends = [row["offset"] + row["size"] for row in lines[:-1]]
    assert [row["offset"] for row in lines] == [0, *ends] and ends[-1] == 2000


def test_descriptors_past_the_limit_on_one_file_are_not_followed(tmp_path):
    opens = [event("open", fd, 0, fname="/a", ret=fd, flags=0) for fd in range(3, 1103)]
    reads = [event("read", 2000 + fd, 0, fname="/a", fd=fd, ret=5) for fd in range(3, 1103)]
    write_trace(tmp_path / "0.pfw", opens + reads)
    found = tools.rows(tmp_path, "--op", "read", "--group-by", "offset", "--agg", "count")
    assert found == [{"offset": 0, "count": 1023}, {"offset": None, "count": 77}]
