"""Runs that change: the next answer is right, and costs about what changed."""

import gzip
import mmap
import os
import random
import shutil
import threading
import time

import pytest

import pfw_index_reader as reader
from support import indexes, tools
from support.indexes import append, assert_right, calls

SETTLING_SECONDS = 2.1
ENDINGS = [".pfw", ".pfw.gz"]


@pytest.fixture
def run(tmp_path):
    append(tmp_path / "run/a.pfw", calls(50, 1, "read"))
    append(tmp_path / "run/b.pfw.gz", calls(60, 2))
    append(tmp_path / "run/sub/c.pfw", calls(50, 1, "open"))
    tools.index("build", tmp_path / "run")
    return tmp_path / "run"


def build(*arguments, **options):
    return tools.index("build", *arguments, **options).stdout


def extents_of(run):
    """Of its first trace."""
    trace = reader.read_index(indexes.folder_of(run))[0]
    return [
        (extent.outline["stretch_end"], extent.outline["head_hash"]) for extent in trace.extents
    ]


def rewrite_keeping_mtime(run):
    before = (run / "a.pfw").stat()
    (run / "a.pfw").write_bytes(calls(50, 1, "seek"))
    os.utime(run / "a.pfw", ns=(before.st_atime_ns, before.st_mtime_ns))


def swap(run):
    (run / "a.pfw").rename(run / "t")
    (run / "sub/c.pfw").rename(run / "a.pfw")
    (run / "t").rename(run / "sub/c.pfw")


# Each change, and how the next build's summary starts.
CHANGES = {
    "append": (lambda run: append(run / "a.pfw", calls(5, 3)), "indexed 1 of 3"),
    "new member": (lambda run: append(run / "b.pfw.gz", calls(5, 3)), "indexed 1 of 3"),
    "new file": (lambda run: append(run / "aa.pfw", calls(5, 3)), "indexed 1 of 4"),
    "removal": (lambda run: (run / "a.pfw").unlink(), "up to date: 2"),
    "rename": (lambda run: (run / "a.pfw").rename(run / "sub/z.pfw"), "up to date: 3"),
    "rename over": (lambda run: (run / "b.pfw.gz").rename(run / "a.pfw"), "up to date: 2"),
    "renamed folder": (lambda run: (run / "sub").rename(run / "0"), "up to date: 3"),
    "swap": (swap, "indexed 2 of 3"),
    "truncation": (lambda run: (run / "a.pfw").write_bytes(calls(9, 1, "read")), "indexed 1 of 3"),
    "emptying": (lambda run: os.truncate(run / "b.pfw.gz", 0), "indexed 1 of 3"),
    "rewrite": (rewrite_keeping_mtime, "indexed 1 of 3"),
    "longer rewrite": (lambda run: (run / "a.pfw").write_bytes(calls(99, 4)), "indexed 1 of 3"),
    "touch": (lambda run: os.utime(run / "a.pfw", (0, 2**32)), "up to date: 3"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_next_answer_is_right_and_only_what_changed_is_read(change, run):
    make, summary = CHANGES[change]
    saved = indexes.save(run)
    make(run)
    assert_right(run)

    indexes.restore(run, saved)
    assert build(run).startswith(summary)
    assert_right(run, "--no-refresh")
    indexes.assert_tidy(run)


def test_status_names_what_is_stale_and_writes_nothing(run):
    append(run / "a.pfw", calls(1))
    append(run / "new.pfw", calls(1))
    (run / "b.pfw.gz").unlink()
    saved = indexes.save(run)

    printed = tools.index("status", run).stdout
    for line in ("a.pfw: changed", "new.pfw: not indexed", "b.pfw.gz: gone", "events    50\n"):
        assert line in printed
    tools.index("verify", run)
    assert indexes.save(run) == saved


@pytest.mark.parametrize("indexed", [False, True])
def test_status_names_an_unreadable_trace_as_failed(indexed, run):
    trace = run / "a.pfw" if indexed else append(run / "new.pfw", calls(1))
    trace.chmod(0)
    printed = tools.index("status", run, status=1, under=tools.UNPRIVILEGED).stdout
    assert f"failed    1 file\n          {trace}: Permission denied\n" in printed
    assert "stale" not in printed


def test_stamps_are_believed_only_once_they_have_settled(run, tmp_path, cache_home):
    """A write to a mapped page that is already dirty changes no timestamp."""
    copy = shutil.copytree(run, tmp_path / "copy")
    locked = shutil.copytree(run, tmp_path / "locked")
    indexes.folder_of(locked).chmod(0o555)

    with (run / "a.pfw").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        at = mapped.find(b"read")
        mapped[at : at + 4] = b"aaaa"
        assert tools.count("--name=aaaa", run) == 1
        mapped[at : at + 4] = b"bbbb"
        assert tools.count("--name=bbbb", run) == 1

        time.sleep(SETTLING_SECONDS)
        assert build(run).startswith("up to date")
        mapped[at : at + 4] = b"cccc"
    if (run / "a.pfw").stat().st_ctime < time.time() - 2:
        assert "a.pfw: its bytes have changed" in tools.index("verify", run, status=1).stdout
    assert_right(run)

    assert build(copy).startswith("up to date")
    for trace in reader.read_index(indexes.folder_of(copy)):
        assert trace.row["inode"] == (copy / trace.name.decode()).stat().st_ino
        assert trace.row["flags"] & 2
    saved = indexes.save(copy)
    assert_right(copy)
    assert indexes.save(copy) == saved

    assert build(locked, under=tools.UNPRIVILEGED).startswith("up to date")
    (cache,) = (cache_home / "pfw").iterdir()
    manifest = reader.read_manifest(cache)
    assert [label["borrowed"] for label in manifest["segments"]] == [True]
    assert not manifest["tables"]["catalog"]["borrowed"]


@pytest.mark.parametrize("transfer", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_run_keeps_its_index(transfer, run, tmp_path):
    transfer(run, tmp_path / "elsewhere")
    assert build(tmp_path / "elsewhere").startswith("up to date")
    assert_right(tmp_path / "elsewhere")


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_append_costs_only_its_new_bytes(ending, tmp_path):
    trace = append(tmp_path / f"a{ending}", calls(6000))
    build(tmp_path)
    (first,) = extents_of(tmp_path)

    for seed in range(1, 6):
        append(trace, calls(10, seed))
        build(tmp_path)
        assert extents_of(tmp_path)[:-1] == [first]
    assert_right(tmp_path)


def overwrite(trace, offset, data):
    with trace.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def test_a_large_trace_that_has_grown_is_checked_throughout(tmp_path):
    text = calls(1000, name="read") * 150
    trace = append(tmp_path / "a.pfw", text)
    build(tmp_path)
    (first,) = extents_of(tmp_path)
    append(trace, calls(1))
    assert (tools.count(tmp_path), extents_of(tmp_path)[0]) == (150_001, first)

    places = [text.find(b"read"), text.find(b"read", len(text) // 2), text.rfind(b"read")]
    for changed, place in enumerate(places, 1):
        overwrite(trace, place, b"seek")
        append(trace, calls(1))
        assert tools.count("--name=seek", tmp_path) == changed


@pytest.mark.parametrize("grows", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_hole_that_is_filled_later_is_read(ending, grows, tmp_path):
    piece = calls(1000) if ending == ".pfw" else gzip.compress(calls(1000), 0)
    trace = tmp_path / f"a{ending}"
    trace.write_bytes(piece * 75 + bytes(len(piece)) + piece * 75)
    assert tools.count(tmp_path) == 150_000

    overwrite(trace, 75 * len(piece), piece)
    append(trace, calls(grows))
    assert tools.count("--strict", tmp_path) == 151_000 + grows


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_trace_may_grow_by_any_number_of_bytes(ending, tmp_path):
    rng = random.Random(0)
    data = calls(12000 if ending == ".pfw.gz" else 2000)
    data = gzip.compress(data, 1) if ending == ".pfw.gz" else data
    ends = [*sorted(rng.sample(range(len(data)), 8)), len(data) - 1, len(data)]

    for begin, end in zip([0, *ends], ends):
        with (tmp_path / f"a{ending}").open("ab") as file:
            file.write(data[begin:end])
        build("--chunk-size=16KiB", tmp_path)
        indexed, scanned = tools.query(tmp_path), tools.query("--no-index", tmp_path)
        assert (indexed.stdout, indexed.stderr) == (scanned.stdout, scanned.stderr)


def test_hundreds_of_refreshes_leave_a_handful_of_segments(tmp_path):
    refreshes = 30 if tools.SANITIZER else 200
    texts = [gzip.compress(calls(500, seed), 1) for seed in range(4)]
    for number in range(refreshes):
        with (tmp_path / f"{number % 2 and number}.pfw.gz").open("ab") as file:
            file.write(texts[number % 4])
        assert tools.count(tmp_path) == 500 * (number + 1)
        assert len(indexes.segments_of(tmp_path)) <= 4
        indexes.assert_tidy(tmp_path)

    indexes.assert_tidy(tmp_path)
    assert tools.index("verify", tmp_path).stdout.endswith("no damage\n")
    grown = sum(map(len, indexes.save(tmp_path).values()))
    build("--force", tmp_path)
    assert grown < 2 * sum(map(len, indexes.save(tmp_path).values()))


def test_named_files_leave_the_other_entries_alone(run):
    append(run / "a.pfw", calls(1))
    append(run / "b.pfw.gz", calls(1))
    assert tools.count(run / "a.pfw") == 51
    assert build(run).startswith("indexed 1 of 3")

    append(run / "notes.txt", calls(7))
    assert tools.count(run / "notes.txt") == 7
    assert_right(run, "--no-refresh")


def test_no_refresh_trusts_only_an_index_of_the_whole_run(run):
    append(run / "a.pfw", calls(1))
    assert tools.count("--no-refresh", run) == 160

    tools.index("clean", run)
    build(run / "a.pfw")
    assert tools.count("--no-refresh", run) == 161


def test_a_trace_that_could_not_be_read_is_tried_again(run):
    (run / "a.pfw").chmod(0)
    for way in ([], ["--no-refresh"]):
        assert tools.count(*way, run, status=1, under=tools.UNPRIVILEGED) == 110
    (run / "a.pfw").chmod(0o644)
    assert tools.count("--no-refresh", run, under=tools.UNPRIVILEGED) == 160


def test_a_failure_that_lies_in_the_bytes_is_stored(run):
    append(run / "text.pfw", b"not a trace\n")
    tools.index("build", run, status=1)
    again = tools.index("build", run, status=1)
    assert again.stdout.startswith("up to date")
    assert "text.pfw: is not a DFTracer trace" in again.stderr


@pytest.mark.threads
def test_a_trace_that_is_rewritten_while_it_is_read_does_no_harm(tmp_path):
    texts = [calls(3000, 1, name) for name in ("read", "seek")]
    trace = append(tmp_path / "a.pfw", texts[0])
    lines = set(b"".join(texts).splitlines())
    done = threading.Event()

    def rewrite():
        while not done.wait(0.004):
            texts.reverse()
            with trace.open("r+b") as file:
                file.truncate(random.randrange(len(texts[0])))
                file.write(texts[0])

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for _ in range(20):
            tools.index("build", "--chunk-size=8KiB", tmp_path, status=(0, 1))
            printed = tools.query(tmp_path, status=(0, 1), text=False).stdout.splitlines()
            assert len(set(printed)) == len(printed)
            # A read that overlaps a write can see half of each name.
            assert len(set(printed) - lines) <= 2
    finally:
        done.set()
        writer.join()
    assert_right(tmp_path)
