"""x.pfw beside x.pfw.gz: the one that holds the other is read."""

import gzip
import mmap
import time

import pytest

from support import indexes, tools
from support.indexes import append, calls
from support.traces import event, text_of

SETTLING_SECONDS = 2.1
LINES = text_of([event("read", start) for start in range(9000)]).splitlines(keepends=True)
WHOLE = b"".join(LINES)
LONG = text_of([event("long", note="x" * 3_000_000)])

PARTS = {
    "empty": b"",
    "head": b"".join(LINES[:100]),
    "cut line": WHOLE[:-9],
    "tail": b"".join(LINES[-100:]),
    "every other line": b"".join(LINES[::2]),
}


def write_twins(folder, plain, packed):
    folder.mkdir(exist_ok=True)
    (folder / "x.pfw").write_bytes(plain)
    (folder / "x.pfw.gz").write_bytes(gzip.compress(packed, 1))
    return folder


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("short", ["x.pfw", "x.pfw.gz"])
def test_the_twin_that_holds_the_other_is_read(short, part, tmp_path):
    write_twins(tmp_path, *((PARTS[part], WHOLE) if short == "x.pfw" else (WHOLE, PARTS[part])))
    for way in ([tmp_path], ["--no-index", tmp_path / "x.pfw", tmp_path / "x.pfw.gz"]):
        result = tools.query("--count", "--strict", *way)
        assert int(result.stdout) == len(LINES)
        assert f"{short} is left out: the .pfw" in result.stderr


def test_long_lines_are_compared_to_their_ends(tmp_path):
    assert tools.count(write_twins(tmp_path / "a", LONG, WHOLE + LONG)) == len(LINES) + 1
    tools.count(write_twins(tmp_path / "b", LONG.replace(b'x"', b'y"'), WHOLE + LONG), status=1)


def test_twins_that_differ_are_a_failure(tmp_path):
    write_twins(tmp_path, b"".join(LINES[:-1]), b"".join(LINES[1:]))
    for way in ([], [], ["--no-refresh"]):
        result = tools.query("--count", *way, tmp_path, status=1)
        assert int(result.stdout) == len(LINES) - 1
        assert "x.pfw.gz: is left out: neither it nor the .pfw" in result.stderr


def test_a_damaged_twin_is_not_said_to_be_held(tmp_path):
    write_twins(tmp_path, WHOLE, b"")
    (tmp_path / "x.pfw.gz").write_bytes(gzip.compress(b"")[:10] + b"\xff" * 99)
    assert tools.count(tmp_path, status=1) == len(LINES)


@pytest.mark.parametrize("locked", ["x.pfw", "x.pfw.gz"])
def test_an_unreadable_twin_is_named_and_hides_nothing(locked, tmp_path):
    (write_twins(tmp_path, WHOLE, WHOLE) / locked).chmod(0)
    result = tools.query("--count", tmp_path, status=1, under=tools.UNPRIVILEGED)
    assert int(result.stdout) == len(LINES)
    assert f"{locked}: Permission denied" in result.stderr


@pytest.mark.threads
def test_the_choice_follows_the_files(tmp_path):
    for number in range(4):
        write_twins(tmp_path / str(number), PARTS["head"], WHOLE)
    assert tools.count(tmp_path) == 4 * len(LINES)
    (tmp_path / "2/x.pfw").write_bytes(WHOLE + calls(5))
    assert tools.count(tmp_path) == 4 * len(LINES) + 5


def test_twins_are_compared_once(tmp_path):
    """A write to a mapped page that is already dirty changes no stamp: only a reader sees it."""
    write_twins(tmp_path, PARTS["head"], WHOLE)
    with (tmp_path / "x.pfw").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        at = mapped.find(b"read")
        mapped[at : at + 4] = b"read"
        tools.index("build", tmp_path)
        time.sleep(SETTLING_SECONDS)
        tools.index("build", tmp_path)
        saved, before = indexes.save(tmp_path), (tmp_path / "x.pfw").stat()
        mapped[at : at + 4] = b"seek"
    if (tmp_path / "x.pfw").stat().st_ctime_ns != before.st_ctime_ns:
        pytest.skip("the page was written back meanwhile")

    assert tools.count(tmp_path) == len(LINES) and indexes.save(tmp_path) == saved
    assert "neither it nor" in tools.index("verify", tmp_path, status=1).stdout
    append(tmp_path / "x.pfw", calls(1))
    assert tools.count(tmp_path, status=1) == 101
