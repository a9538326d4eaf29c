"""An export that is saved among the traces that it was made from does not count them again."""

import pytest

from support import tools
from support.following import Follower, append, begin, end, reads
from support.traces import event, metadata, write_trace

START = event("start", cat="dftracer")


def write(path, events, pid=1, name="read"):
    return write_trace(path, [event(name, number, pid=pid) for number in range(events)])


def export(path, *arguments):
    """As a redirection saves it, since -o refuses a path inside the run."""
    path.write_text(tools.query(*arguments, "--format=pfw").stdout)


def counted(*arguments):
    result = tools.query("--count", *arguments)
    return int(result.stdout), result.stderr


def test_a_cut_and_a_merge_are_left_out_for_as_long_as_their_sources_are_there(tmp_path):
    sources = [write(tmp_path / "a.pfw", 5), write(tmp_path / "b.pfw.gz", 3, pid=2)]
    rows = tools.rows(tmp_path, "--fields=trace,pid,ts")
    export(tmp_path / "0-cut.pfw", tmp_path, "--pid=2", "--limit=2")
    export(tmp_path / "merged.pfw", tmp_path)

    for way in ([], [], ["--no-refresh"], ["--no-index"]):
        count, said = counted(tmp_path, "--strict", *way)
        assert count == 8
        assert said.count("\n") == 1
        assert f"{tmp_path}/0-cut.pfw is left out: it is an export" in said
        assert f"{sources[1]} (and so for 1 more)" in said
    assert tools.rows(tmp_path, "--fields=trace,pid,ts") == rows
    assert counted(tmp_path / "0-cut.pfw") == (2, "")

    for path in [*sources, tmp_path / "0-cut.pfw"]:
        path.unlink()
    assert counted(tmp_path) == (8, "")


@pytest.mark.parametrize(
    ("left", "count"),
    [
        ([event("read", at) for at in (0, 2)], 5),
        ([event("read", at) for at in (0, 1, 1)], 6),
        ([event("write", at) for at in (0, 1, 2)], 6),
    ],
    ids=["fewer events", "less time", "other names"],
)
def test_an_export_that_may_hold_more_is_read_and_named(left, count, tmp_path):
    write(tmp_path / "a.pfw", 3)
    export(tmp_path / "all.pfw", tmp_path)
    write_trace(tmp_path / "a.pfw", left)

    found, said = counted(tmp_path)
    assert found == count
    assert f"warning: {tmp_path}/all.pfw is an export that overlaps {tmp_path}/a.pfw" in said


def test_an_export_that_is_named_is_read(tmp_path):
    source = write(tmp_path / "a.pfw", 3)
    export(tmp_path / "all.pfw", source)

    count, said = counted(source, tmp_path / "all.pfw")
    assert count == 6
    assert "all.pfw is an export that overlaps" in said


def test_without_dates_only_whole_processes_are_known_again(tmp_path):
    write_trace(tmp_path / "a.pfw", [event("read") | {"ts": ts} for ts in (5, 6, 7)])
    export(tmp_path / "all.pfw", tmp_path)
    export(tmp_path / "cut.pfw", tmp_path, "--limit=1")

    count, said = counted(tmp_path)
    assert count == 4
    assert "all.pfw is left out" in said
    assert "cut.pfw is an export that overlaps" in said


def test_a_shifted_export_is_named_as_the_second_job(tmp_path):
    write_trace(
        tmp_path / "a.pfw", [metadata("HH", "node", "1f"), START | {"args": {"hhash": "1f"}}]
    )
    export(tmp_path / "later.pfw", tmp_path, "--shift=node=1h")

    assert (
        "or the export later.pfw repeats one" in tools.run("pfw-report", "budget", tmp_path).stderr
    )


def test_exports_overlap_each_other_only_if_both_have_a_start(tmp_path):
    source = write_trace(tmp_path / "a.pfw", [START, event("read"), event("write")])
    cuts = tmp_path / "cuts"
    cuts.mkdir()
    export(cuts / "read.pfw", source, "--name=start,read")
    export(cuts / "write.pfw", source, "--name=write")
    assert counted(cuts) == (3, "")

    export(cuts / "whole.pfw", source)
    assert f"whole.pfw is an export that overlaps {cuts}/read.pfw" in counted(cuts)[1]


def test_a_follower_leaves_out_the_export_that_it_found(tmp_path):
    append(tmp_path / "b.pfw", begin() + reads(range(2)))
    export(tmp_path / "a.pfw", tmp_path)
    with Follower("--name=read", tmp_path) as follower:
        assert "a.pfw is left out" in follower.err.take(1)[0]
        assert follower.numbers(2) == [0, 1]
        append(tmp_path / "b.pfw", reads([2]) + end(900))
        assert follower.numbers(1) == [2]
        assert follower.finish() == ([], "")
