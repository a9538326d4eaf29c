"""run.follow, on traces that the test appends to."""

import os
import signal
import sys
import threading

import pytest

from support import tools
from support.following import INTERVAL, append, begin, end, reads

pytestmark = pytest.mark.unsanitized

if not tools.SANITIZER:
    sys.path.insert(0, str(tools.BUILD / "python"))
    import pfw


@pytest.fixture
def trace(tmp_path):
    append(tmp_path / "a.pfw", begin() + reads(range(3)))
    return tmp_path / "a.pfw"


def test_each_event_comes_once_until_the_job_ends(tmp_path):
    tables = pfw.open(tmp_path, may_be_empty=True).follow(
        interval=INTERVAL, name="read", fields="name,start"
    )
    append(tmp_path / "a.pfw", begin() + reads(range(3)))
    first = next(tables)
    append(tmp_path / "a.pfw", reads([3]) + end(900))
    assert ([len(table) for table in tables], tables.is_whole) == ([1], False)
    assert first.to_arrow()["name"].to_pylist() == ["read"] * 3


def test_groups_come_whole_and_the_run_stays_usable(trace):
    run = pfw.open(trace)
    with run.query(name="read").agg("count").follow(interval=INTERVAL) as tables:
        assert (next(tables).to_pylist(), tables.is_whole) == ([{"count": 3}], True)
        append(trace, reads([3]))
        assert run.count(name="read") == 4
        assert next(tables).to_pylist() == [{"count": 4}]
    assert list(tables) == []


def test_a_removed_trace_is_a_warning(trace):
    tables = pfw.open(trace.parent).follow(interval=INTERVAL, name="read")
    next(tables)
    trace.unlink()
    append(trace.with_name("b.pfw"), begin(2) + reads([7], pid=2))
    with pytest.warns(pfw.TraceWarning, match="a.pfw"):
        assert len(next(tables)) == 1


def test_a_folder_of_profiles_is_a_warning(tmp_path):
    (tmp_path / "profile.json").write_text('{"traceEvents": [{"name": "a", "ph": "i", "ts": 1}]}')
    with pytest.warns(pfw.TraceWarning, match="not followed"):
        next(pfw.open(tmp_path, may_be_empty=True).follow(agg="count"))


def test_ctrl_c_and_close_end_a_wait(trace):
    run = pfw.open(trace)
    descriptors = len(os.listdir("/proc/self/fd"))
    interrupted, closed = run.follow(name="absent"), run.follow(name="absent")
    threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        next(interrupted)

    threading.Timer(0.02, closed.close).start()
    assert list(closed) == list(interrupted) == []
    assert len(os.listdir("/proc/self/fd")) <= descriptors


def test_what_cannot_be_followed_is_refused_at_once(trace):
    with pytest.raises(pfw.UsageError, match="parent"):
        pfw.open(trace).follow(fields="parent")
    with pytest.raises(pfw.UsageError, match="no_refresh"):
        pfw.open(trace, no_refresh=True).follow()
