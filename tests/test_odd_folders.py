"""A run is exactly what is named, no event counts twice, and a trace is never changed."""

import gzip
import os
import shutil

import pytest

from support import tools
from support.traces import event, write_trace


def write(path, events):
    return write_trace(path, [event("read", number) for number in range(events)])


def count(*arguments, **options):
    """The count, which is the same when it builds the index, uses it, and does without."""
    counts = {tools.count(*arguments, *way, **options) for way in ([], [], ["--no-index"])}
    assert len(counts) == 1
    return counts.pop()


def test_symlink_loops_end(tmp_path):
    write(tmp_path / "deep" / "a.pfw", 3)
    (tmp_path / "deep" / "up").symlink_to("..")
    (tmp_path / "self").symlink_to(".")
    assert count(tmp_path) == 3


def test_a_file_reached_by_two_paths_is_read_once(tmp_path):
    run = tmp_path / "run"
    trace = write(run / "a.pfw", 3)
    (run / "soft.pfw").symlink_to(trace)
    os.link(trace, run / "hard.pfw")
    (tmp_path / "alias").symlink_to(run)

    assert count(run) == 3
    assert count(run, run, trace, tmp_path / "alias", run / ".." / "run" / "a.pfw") == 3
    assert count(trace, run) == 3


def test_a_plain_trace_wins_over_its_partial_gzip(tmp_path):
    packed = write(tmp_path / "x.pfw.gz", 500)
    packed.write_bytes(packed.read_bytes()[:-300])
    assert 0 < count(tmp_path) < 500

    write(tmp_path / "x.pfw", 500)
    assert count("--strict", tmp_path) == 500
    assert "x.pfw.gz" in tools.query("--count", tmp_path).stderr


def test_names_may_hold_anything(tmp_path):
    names = ["a b/c d.pfw", "v1.2.3/x.y.z.pfw.gz", "-j.pfw", "new\nline.pfw", "é*,'\".pfw"]
    names += ["folder.pfw/inner.pfw", "/".join(["long" * 50] * 5) + ".pfw"]
    for name in names:
        write(tmp_path / name, 1)

    assert count(tmp_path) == len(names)
    assert [row["trace"] for row in tools.rows("--fields=trace", tmp_path)] == sorted(names)


def test_hidden_folders_and_the_copies_of_dftracer_utils_are_skipped(tmp_path):
    for name in ("a.pfw", ".snapshot/a.pfw", "split/a.pfw.gz", "a.pfw.bak"):
        write(tmp_path / name, 3)
    assert count(tmp_path) == 6

    (tmp_path / ".dftindex").mkdir()
    assert count(tmp_path) == 3


def test_two_runs_side_by_side(tmp_path):
    write(tmp_path / "first" / "a.pfw", 3)
    write(tmp_path / "second" / "a.pfw", 5)

    assert count(tmp_path / "first") == 3
    assert count(cwd=tmp_path) == 3
    assert count(tmp_path / "second") == 5
    assert count(tmp_path / "first", tmp_path / "second") == 8
    refusal = tools.query("--count", cwd=tmp_path, status=2).stderr
    assert "first" in refusal
    assert "second" in refusal


@pytest.mark.parametrize("order", [1, -1], ids=["outer first", "inner first"])
def test_a_run_inside_a_run(order, tmp_path):
    write(tmp_path / "a.pfw", 3)
    write(tmp_path / "inner" / "a.pfw", 5)
    runs = {tmp_path: 8, tmp_path / "inner": 5}

    for run in list(runs)[::order]:
        assert count(run) == runs[run]
    assert count(*list(runs)[::order]) == 8
    assert count(tmp_path / "a.pfw") == 3
    assert count(tmp_path) == 8


@pytest.mark.parametrize("locked", ["locked/b.pfw", "locked"])
@pytest.mark.parametrize("indexed_first", [False, True])
def test_what_cannot_be_read_is_named_and_the_rest_answered(locked, indexed_first, tmp_path):
    write(tmp_path / "a.pfw", 3)
    write(tmp_path / "locked" / "b.pfw", 5)
    if indexed_first:
        tools.index("build", tmp_path)

    (tmp_path / locked).chmod(0)
    for way in ([], [], ["--no-index"]):
        result = tools.query("--count", tmp_path, *way, under=tools.UNPRIVILEGED, status=1)
        assert result.stdout == "3\n"
        assert locked in result.stderr
        assert "Permission denied" in result.stderr

    (tmp_path / locked).chmod(0o700)
    assert count(tmp_path, under=tools.UNPRIVILEGED) == 8


def test_a_fifo_is_never_waited_for(tmp_path):
    good = write(tmp_path / "a.pfw", 3)
    os.mkfifo(tmp_path / "pipe.pfw")

    # In a folder it holds no data to lose. Named outright, it was expected to.
    for paths, status in (([tmp_path], 0), ([good, tmp_path / "pipe.pfw"], 1)):
        result = tools.query("--count", *paths, status=status)
        assert result.stdout == "3\n"
        assert "pipe.pfw" in result.stderr


ODD_FILES = {
    "dangling link": lambda path: path.symlink_to("gone"),
    "link to itself": lambda path: path.symlink_to(path.name),
    "prose": lambda path: path.write_text("Dear reader,\nthis is no trace.\n"),
    "program": lambda path: shutil.copy("/bin/true", path),
}


@pytest.mark.parametrize("kind", ODD_FILES)
def test_a_file_that_is_no_trace_is_named_and_the_rest_answered(kind, tmp_path):
    good = write(tmp_path / "a.pfw", 3)
    ODD_FILES[kind](tmp_path / "odd.pfw")

    for paths in ([tmp_path], [tmp_path], [good, tmp_path / "odd.pfw"], [tmp_path, "--no-index"]):
        result = tools.query("--count", *paths, status=1)
        assert result.stdout == "3\n"
        assert "odd.pfw" in result.stderr


@pytest.mark.parametrize(("name", "encoding"), [("a.pfw", "utf-16-le"), ("a.pfw.gz", "utf-16-be")])
def test_a_trace_in_utf_16_is_told_so(tmp_path, name, encoding):
    text = ("\ufeff" + write(tmp_path / "clean.pfw", 3).read_text()).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)

    for path in tmp_path, tmp_path / name:
        assert f"{name}: seems to be UTF-16; save it as UTF-8" in tools.query(path, status=1).stderr


def test_exports_beside_a_run_do_not_join_the_default_run(tmp_path):
    write(tmp_path / "run/a.pfw", 3)
    tools.query("run", "--limit=2", "-o", "cut.pfw", cwd=tmp_path)
    assert tools.count("cut.pfw", cwd=tmp_path) == 2
    assert tools.count(cwd=tmp_path) == 3

    write(tmp_path / "recorded.pfw", 10)
    assert tools.count(cwd=tmp_path) == 13

    shutil.rmtree(tmp_path / "run")
    (tmp_path / "recorded.pfw").unlink()
    assert tools.count(cwd=tmp_path) == 2


def test_a_read_only_run_is_indexed_in_the_cache(tmp_path, cache_home):
    write(tmp_path / "a.pfw", 3).chmod(0o444)
    tmp_path.chmod(0o555)

    assert count(tmp_path, under=tools.UNPRIVILEGED) == 3
    assert os.listdir(tmp_path) == ["a.pfw"]
    assert os.listdir(cache_home / "pfw")
    assert (cache_home / "pfw").stat().st_mode & 0o777 == 0o700


def test_a_run_is_answered_where_nothing_can_be_written(tmp_path, cache_home):
    write(tmp_path / "a.pfw", 3)
    tmp_path.chmod(0o555)
    cache_home.chmod(0o555)

    assert count(tmp_path, under=tools.UNPRIVILEGED) == 3
    tools.index("build", tmp_path, under=tools.UNPRIVILEGED, status=1)


def test_no_command_changes_a_trace(train):
    def state():
        return {path: (path.read_bytes(), path.stat().st_ctime_ns) for path in train.iterdir()}

    before = state()
    for action in ("build", "status", "verify"):
        tools.index(action, train)
    tools.query("--name=capture", train)
    tools.query("-o", min(before), train, status=(1, 2))
    tools.index("clean", train)
    tools.query("--no-index", "--count", train)
    assert state() == before


def test_a_piped_trace_is_refused_with_no_answer():
    result = tools.query("--count", "/dev/stdin", input="", status=1)
    assert result.stdout == ""
    assert "/dev/stdin: is not a regular file" in result.stderr


def test_a_redirected_trace_is_indexed_in_its_own_folder(tmp_path):
    with write_trace(tmp_path / "a.pfw", [event("a")]).open() as trace:
        number = trace.fileno()
        assert tools.count(f"/dev/fd/{number}", pass_fds=[number]) == 1
    assert (tmp_path / ".pfw-index").is_dir()
