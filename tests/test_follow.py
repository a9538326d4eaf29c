"""pfw-query --follow on traces that the tests write. Each step waits for what it must print."""

import gzip
import json
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import terminal, tools
from support.following import (
    FOLLOW,
    ORIGIN,
    SECOND,
    Follower,
    append,
    begin,
    declare,
    end,
    event,
    packed,
    reads,
)

BOTH_PACKINGS = pytest.mark.parametrize("name", ["a.pfw", "a.pfw.gz"])
FOR_EVER = "--wait=1h"
BUCKETS = ["--name=read", "--bucket=1s", "--count"]
HASH = "00c0ffee00c0ffee"


def reads_at(*seconds, pid=1):
    return "".join(event(int(second * SECOND), pid=pid) for second in seconds)


@BOTH_PACKINGS
def test_each_event_comes_once_and_it_ends_with_the_last_process(name, tmp_path):
    with Follower("--name=read", tmp_path) as follower:
        assert "no traces yet" in follower.err.take(1)[0]
        append(tmp_path / name, begin() + reads(range(3)))
        assert follower.numbers(3) == [0, 1, 2]

        (tmp_path / "later").mkdir()
        append(tmp_path / "later" / name, begin(2) + reads([7], pid=2))
        append(tmp_path / name, reads([3]) + end(900))
        assert sorted(follower.numbers(2)) == [3, 7]

        append(tmp_path / "later" / name, reads([8], pid=2) + end(900, pid=2))
        assert follower.numbers(1) == [8]
        assert follower.finish() == ([], "")


@pytest.mark.threads
def test_traces_that_grow_by_any_bytes_give_the_lines_of_the_whole(tmp_path):
    """Enough polls for extents to be merged, with lines and members cut anywhere."""
    chance = random.Random(1)
    paths = [tmp_path / f"{pid}.pfw{'.gz' * (pid % 2)}" for pid in range(1, 9)]
    rounds = 10
    data = {
        path: b"".join(
            packed(path, reads(range(at, at + 5), pid)) for at in range(0, 5 * rounds, 5)
        )
        for pid, path in enumerate(paths, 1)
    }
    append(tmp_path / "z.pfw", begin(99))
    lines = []
    with Follower(tmp_path) as follower:
        for number in range(rounds):
            for path in paths:
                step = chance.randrange(2 * len(data[path]) // (rounds - number))
                step = len(data[path]) if number == rounds - 1 else step
                append(path, data[path][:step])
                data[path] = data[path][step:]
            append(tmp_path / "z.pfw", event(number, "round", 99))
            while sum('"round"' in line for line in lines) <= number:
                lines += follower.out.take(1)
        rest, messages = follower.interrupt()
    assert messages == ""
    assert sorted(lines + rest) == sorted(tools.query(tmp_path).stdout.splitlines())


def test_a_line_counts_once_whether_or_not_its_newline_has_come(tmp_path):
    trace = tmp_path / "a.pfw"
    append(trace, reads([0, 1])[:-1])
    with Follower(tmp_path) as follower:
        assert follower.numbers(2) == [0, 1]
        append(trace, "\n" + reads([1, 2]))
        assert follower.numbers(2) == [1, 2]
        assert follower.interrupt() == ([], "")


@BOTH_PACKINGS
def test_a_hole_is_read_when_it_is_filled(name, tmp_path):
    trace = tmp_path / name
    before, hidden = packed(trace, reads([0])), packed(trace, reads([1, 2]))
    append(trace, before + bytes(len(hidden)) + packed(trace, reads([3])))
    with Follower(tmp_path) as follower:
        assert follower.numbers(2) == [0, 3]
        append(trace, reads([4]))
        assert follower.numbers(1) == [4]
        with open(trace, "r+b") as file:
            file.seek(len(before))
            file.write(hidden)
        assert follower.numbers(2) == [1, 2]
        assert follower.interrupt() == ([], "")


def test_an_old_byte_that_changes_behind_an_append_is_found_in_the_background(tmp_path):
    trace = tmp_path / "a.pfw"
    append(trace, reads([1]))
    with Follower(tmp_path) as follower:
        for number in (1, 2, 3):
            assert follower.numbers(1) == [number]
            append(trace, reads([number + 1]))
        assert follower.numbers(1) == [4]

        follower.send_signal(signal.SIGSTOP)
        trace.write_text(reads([9, 2, 3, 4, 5]))
        follower.send_signal(signal.SIGCONT)
        assert sorted(follower.numbers(2)) == [5, 9]
        rest, messages = follower.interrupt()
    assert rest == []
    assert "a.pfw was rewritten" in messages


def test_no_event_counts_twice_whatever_becomes_of_its_trace(tmp_path):
    trace = tmp_path / "a.pfw"
    append(trace, reads(range(4)))
    with Follower(tmp_path) as follower:
        assert follower.numbers(4) == [0, 1, 2, 3]
        trace.write_text(reads([0, 1]))
        assert "a.pfw was rewritten" in follower.err.take(1)[0]
        append(trace, reads([2, 3, 4]))
        assert follower.numbers(1) == [4]

        trace.rename(tmp_path / "kept")
        assert "a.pfw was removed" in follower.err.take(1)[0]
        (tmp_path / "b.pfw.gz").write_bytes(gzip.compress(reads(range(6)).encode()))
        assert follower.numbers(1) == [5]
        assert follower.interrupt() == ([], "")


def test_the_origin_stays_and_the_header_comes_once(tmp_path):
    append(tmp_path / "b.pfw", event(500))
    with Follower("--fields=start,name", tmp_path) as follower:
        assert follower.out.take(2) == ["start\tname", "0\tread"]
        append(tmp_path / "a.pfw", event(100, "earlier", pid=2))
        assert follower.out.take(1) == ["-400\tearlier"]
        assert follower.interrupt() == ([], "")


def test_a_table_gets_a_new_header_when_it_widens(tmp_path):
    append(tmp_path / "a.pfw", event(1))
    with Follower("--fields=name,pid", "--format=table", tmp_path) as follower:
        assert follower.out.take(2) == ["name  pid", "read    1"]
        append(tmp_path / "a.pfw", event(2, "open"))
        assert follower.out.take(1) == ["open    1"]
        append(tmp_path / "a.pfw", event(3, "unlink"))
        assert follower.out.take(2) == ["name    pid", "unlink    1"]


def test_a_folder_of_profiles_is_not_taken_for_a_job(tmp_path):
    (tmp_path / "profile.json").write_text('{"traceEvents": [{"name": "a", "ph": "i", "ts": 1}]}')
    with Follower(tmp_path) as follower:
        assert "queried but not followed" in follower.err.take(1)[0]
    named = tools.query(*FOLLOW, tmp_path / "profile.json", status=2)
    assert "only DFTracer traces can be followed" in named.stderr


def test_a_limit_ends_it(tmp_path):
    append(tmp_path / "a.pfw", reads([0]))
    with Follower("--limit=3", tmp_path) as follower:
        assert follower.numbers(1) == [0]
        append(tmp_path / "a.pfw", reads(range(1, 9)))
        assert follower.numbers(2) == [1, 2]
        assert follower.finish() == ([], "")


def test_it_ends_when_its_reader_does(tmp_path):
    append(tmp_path / "a.pfw", reads([0]))
    with Follower(tmp_path) as follower:
        assert follower.numbers(1) == [0]
        follower.stdout.close()
        assert follower.wait(tools.HANG_SECONDS) == 0


def test_a_bucket_waits_for_every_process_and_late_events_get_a_row_of_their_own(tmp_path):
    fast, slow = tmp_path / "a.pfw", tmp_path / "b.pfw"
    append(fast, begin() + reads_at(0.1, 1.1, 2.1, 3.1))
    append(slow, begin(2) + reads_at(0.2, 1.2, pid=2))
    with Follower(*BUCKETS, FOR_EVER, tmp_path) as follower:
        assert follower.out.take(2) == ["start\tcount", "0\t2"]
        append(slow, reads_at(1.3, 2.2, pid=2))
        assert follower.out.take(1) == ["1000000\t3"]

        append(fast, reads_at(0.5))
        assert follower.out.take(1) == ["0\t1"]
        assert "late events alone" in follower.err.take(1)[0]

        append(slow, end(3 * SECOND, pid=2))
        assert follower.out.take(1) == ["2000000\t2"]
        assert follower.interrupt() == (["3000000\t1"], "")


def test_events_that_were_away_when_their_bucket_was_printed_count_when_they_return(tmp_path):
    away, other = tmp_path / "a.pfw", tmp_path / "b.pfw"
    append(away, begin() + reads_at(0.1, 1.1))
    append(other, begin(2) + reads_at(1.2, 2.2, pid=2))
    with Follower(*BUCKETS, FOR_EVER, tmp_path) as follower:
        assert follower.out.take(2) == ["start\tcount", "0\t1"]
        away.rename(tmp_path / "kept")
        assert follower.out.take(1) == ["1000000\t1"]
        (tmp_path / "kept").rename(away)
        assert follower.interrupt()[0] == ["1000000\t1", "2000000\t1"]


def test_a_silent_process_is_not_waited_for_for_ever(tmp_path):
    append(tmp_path / "a.pfw", begin() + reads_at(0.1, 2.1))
    append(tmp_path / "killed.pfw", begin(2))
    with Follower(*BUCKETS, "--wait=1ms", tmp_path) as follower:
        assert follower.out.take(2) == ["start\tcount", "0\t1"]


def test_buckets_over_time_are_those_of_the_whole_run(tmp_path):
    question = ["--op=read", "--bucket=1s", "--group-by=file", "--agg=count,busy,bandwidth,p50:dur"]
    trace = tmp_path / "a.pfw"
    append(trace, begin() + declare("FH", "/data/x", HASH))
    lines = []
    with Follower(*question, FOR_EVER, tmp_path) as follower:
        for step in range(4):
            starts = (2 * step * SECOND + at * 600_000 for at in range(3))
            append(trace, "".join(event(at, dur=550_000, ret=1100, fhash=HASH) for at in starts))
            lines += follower.out.take(2)
        append(trace, end(9 * SECOND))
        rest, messages = follower.finish()
    assert (lines + rest, messages) == (tools.query(*question, tmp_path).stdout.splitlines(), "")


def test_events_wait_for_their_rank_and_for_a_name_in_their_parent(tmp_path):
    parent, child, other = (tmp_path / f"{name}.pfw" for name in "abc")
    append(parent, begin() + event(1, fname="/a"))
    append(child, begin(2, ppid=1) + event(2, pid=2, fhash=HASH))
    append(other, declare("PR", "rank", "1", 3) + event(3, pid=3, fname="/c"))
    with Follower("--name=read", "--fields=rank,file", FOR_EVER, tmp_path) as follower:
        assert follower.out.take(2) == ["rank\tfile", "1\t/c"]
        append(parent, declare("PR", "rank", "0"))
        assert follower.out.take(1) == ["0\t/a"]
        append(parent, declare("FH", "/b", HASH))
        assert follower.out.take(1) == ["0\t/b"]

        append(tmp_path / "d.pfw", event(4, pid=4, fname="/held"))
        assert follower.interrupt() == (["\t/held"], "")


def test_a_name_that_never_comes_is_said(tmp_path):
    append(tmp_path / "a.pfw", event(1, fhash=HASH))
    with Follower("--fields=file", "--wait=1ms", tmp_path) as follower:
        assert follower.out.take(2) == ["file", f"#{HASH}"]
        assert "still lack the name of their file" in follower.err.take(1)[0]


def test_a_host_that_is_named_late_does_not_keep_it_from_ending(tmp_path):
    trace = tmp_path / "a.pfw"
    append(trace, begin(hhash=HASH) + event(1, n=0, hhash=HASH))
    with Follower("--name=read", tmp_path) as follower:
        assert follower.numbers(1) == [0]
        append(trace, declare("HH", "node", HASH) + end(5, hhash=HASH))
        assert follower.finish() == ([], "")


def skip_unless_local(folder):
    kind = subprocess.check_output(["stat", "-f", "-c%T", folder], text=True).strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs", "tmpfs", "overlayfs"):
        pytest.skip("this file system does not tell whether a file is being written")


@pytest.mark.parametrize("buffer", [4096, 16 << 20])
def test_workers_without_an_end_and_the_traces_of_execs_do_not_keep_it_from_ending(
    buffer, tmp_path
):
    if buffer > 4096:
        skip_unless_local(tmp_path)
    append(tmp_path / "a.pfw", begin() + end(9, cfg={"write_buffer_size": buffer}))
    append(tmp_path / "b.pfw", begin(2, ppid=1))
    append(tmp_path / "c.pfw", begin(3, ppid=2) + reads([0], pid=3))
    (tmp_path / "env-preload.pfw").touch()
    result = tools.query(*FOLLOW, "--wait=1ms", "--name=read", tmp_path)
    assert json.loads(result.stdout)["args"] == {"n": 0}
    assert "3 of its processes recorded no end" in result.stderr


@pytest.mark.parametrize("buffer", [4096, 16 << 20])
def test_an_empty_trace_that_is_open_is_waited_for(buffer, tmp_path):
    skip_unless_local(tmp_path)
    append(tmp_path / "a.pfw", begin() + end(9, cfg={"write_buffer_size": buffer}))
    (tmp_path / "removed.pfw").touch()
    with open(tmp_path / "b.pfw", "w"), Follower("--wait=1ms", "--name=read", tmp_path) as follower:
        assert "2 traces are still empty" in follower.err.take(1)[0]
        (tmp_path / "removed.pfw").unlink()
        append(tmp_path / "b.pfw", begin(2) + reads([0], pid=2) + end(9, pid=2))
        assert follower.numbers(1) == [0]
        assert follower.finish() == ([], "")


def test_a_fork_that_has_yet_to_write_holds_back_its_buckets_and_the_end(tmp_path):
    skip_unless_local(tmp_path)
    fork = tmp_path / "b-fork.pfw"
    with open(fork, "w") as writer:
        at = fork.stat().st_mtime - ORIGIN / SECOND - 1.5
        append(tmp_path / "a.pfw", reads_at(at, at + 1.2) + end(int((at + 9) * SECOND)))
        with Follower(*BUCKETS, FOR_EVER, tmp_path) as follower:
            assert follower.out.take(2) == ["start\tcount", "0\t1"]
            append(tmp_path / "a.pfw", reads_at(at + 0.5))
            assert follower.out.take(1) == ["0\t1"]
            writer.write(reads_at(at + 1.7, pid=2) + end(int((at + 9) * SECOND), pid=2))
            writer.close()
            assert follower.finish()[0] == ["1000000\t2"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_an_empty_trace_of_a_large_buffer_is_waited_for_if_its_writers_are_unknown(tmp_path):
    append(tmp_path / "a.pfw", begin() + end(9, cfg={"write_buffer_size": 16 << 20}))
    (tmp_path / "b.pfw").touch()
    os.chown(tmp_path / "b.pfw", 1, 1)
    under = ["setpriv", "--bounding-set=-lease"]
    with Follower("--wait=1ms", "--name=read", tmp_path, under=under) as follower:
        while "may be of one that still runs" not in follower.err.take(1)[0]:
            pass
        append(tmp_path / "b.pfw", begin(2) + reads([0], pid=2) + end(9, pid=2))
        assert follower.numbers(1) == [0]
        follower.finish()


def test_two_signals_together_as_from_timeout_lose_nothing(tmp_path):
    append(tmp_path / "a.pfw", event(1, text="x" * 1000) * 3000)
    with Follower(tmp_path, interval="1h") as follower:
        # It cannot end before the second, since its output is more than a pipe holds.
        follower.out.take(1)
        follower.terminate()
        while re.search(r"ShdPnd:\s*0*[1-9]", Path(f"/proc/{follower.pid}/status").read_text()):
            pass
        follower.terminate()
        assert len(follower.finish()[0]) == 2999


def test_ctrl_c_does_not_wait_for_the_next_poll_and_takes_what_has_come(tmp_path):
    append(tmp_path / "a.pfw", reads([0]))
    with Follower(tmp_path, interval="1h") as follower:
        assert follower.numbers(1) == [0]
        append(tmp_path / "a.pfw", reads([1]))
        assert len(follower.interrupt()[0]) == 1


def test_a_unit_that_another_trace_declares_later_gives_no_event_twice(tmp_path):
    def call(number):
        return json.dumps({"name": "read", "pid": 1, "ts": number, "args": {"n": number}}) + "\n"

    append(tmp_path / "b.pfw", call(1))
    with Follower("--fields=args.n,ts", tmp_path) as follower:
        assert follower.out.take(2)[1] == "1\t1"
        append(tmp_path / "a.pfw", declare("CM", "time_metric", "MS"))
        append(tmp_path / "b.pfw", call(2))
        assert follower.out.take(1) == ["2\t2000"]
        assert follower.interrupt() == ([], "")


def test_a_damaged_index_is_rebuilt_before_anything_is_given(tmp_path):
    append(tmp_path / "a.pfw", begin() + reads(range(500)) + end(SECOND))
    whole = tools.query(tmp_path).stdout
    segment = next((tmp_path / ".pfw-index").glob("*.seg"))
    segment.write_bytes(bytes(64) + segment.read_bytes()[64:])
    result = tools.query(*FOLLOW, tmp_path)
    assert (result.stdout, "rebuilding" in result.stderr) == (whole, True)


def test_other_answers_come_at_the_end_with_their_context(tmp_path):
    trace = tmp_path / "a.pfw"
    append(trace, begin() + reads([1, 2]))
    with Follower("--name=read", "--group-by=parent", "--count", tmp_path) as follower:
        assert "when the job ends" in follower.err.take(1)[0]
        append(trace, event(50, "step", dur=500, cat="job") + reads([9]))
        assert follower.interrupt() == (["parent\tcount", "step\t2", "\t1"], "")


@pytest.mark.parametrize(
    "question",
    [
        [],
        ["--format=csv", "--fields=start,rank,file,program"],
        ["--bucket=5s", "--group-by=rank", "--agg=busy,peak,iops", "--having=peak > 1"],
        ["--bucket=5s", "--group-by=name", "--during=7s..22s", "--agg=count,busy"],
        ["--bucket=5s", "--group-by=name", "--sort=start,-count", "--limit=1", "--per=start"],
        ["--bucket=1s", "--count", "--then", "--agg=max:count"],
        ["--sort=-dur", "--limit=3"],
        ["--count"],
    ],
    ids=" ".join,
)
def test_a_finished_run_has_its_usual_answer(question, tmp_path):
    arguments = ["--op=read", *question, "--index-dir", tmp_path, tools.EXAMPLE]
    assert tools.query(*FOLLOW, *arguments).stdout == tools.query(*arguments).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--follow", "--fields=self"], "self cannot be followed"),
        (["--follow", "--inside=step"], "--inside cannot be followed"),
        (["--follow", "--bucket=1s", "--epoch=1"], "epoch cannot be followed"),
        (["--follow", "--fields=args.*"], "name the arguments"),
        (["--follow", "--no-refresh"], "leave --no-refresh out"),
        (["--follow", "--wait=30"], "give a unit"),
        (["--wait=1s"], "--wait needs --follow"),
        (["--interval=1s"], "--interval needs --follow"),
    ],
)
def test_what_cannot_be_followed_is_refused(flags, message, tmp_path):
    assert message in tools.query(*flags, tmp_path, status=2).stderr


def test_a_terminal_has_its_table_drawn_in_place(tmp_path):
    def read_until(text):
        shown = b""
        while text not in shown:
            more = terminal.read_some(master)
            assert more, shown
            shown += more
        return shown

    trace = tmp_path / "a.pfw"
    append(trace, begin() + reads_at(*range(60)))
    command = tools.command("pfw-query", *FOLLOW, *BUCKETS, tmp_path)
    process, master = terminal.start(command, env={"NO_COLOR": "1"})
    with process:
        first = read_until(b"1 running")
        assert (b" 59 s" in first, b" 5 s" in first, first.count(b"\n") <= 49) == (
            True,
            False,
            True,
        )
        append(trace, reads_at(60))
        assert b"\x1b[49A" in read_until(b" 60 s")
        append(trace, end(61 * SECOND))
        read_until(b" 5 s")
    os.close(master)
    assert process.returncode == 0
