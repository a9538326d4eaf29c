"""The profiles that a repeating schedule writes are one job, and those of a rerun are not."""

import json

import pytest

from support import tools
from support.reports import pick, table


def write_cycles(folder, *cycles):
    """A profile for each (pid, step), a minute apart."""
    for number, (pid, step) in enumerate(cycles):
        spans = [
            ("PyTorch Profiler (0)", "Trace", "Spans"),
            (f"ProfilerStep#{step}", "user_annotation", pid),
            ("gemm", "kernel", 0),
        ]
        start = 1_759_300_000_000_000 + number * 60_000_000
        events = [
            {"ph": "X", "name": name, "cat": cat, "pid": on, "tid": 1, "ts": start + at, "dur": 90}
            for at, (name, cat, on) in enumerate(spans)
        ]
        profile = {"distributedInfo": {"rank": 0}, "traceEvents": events}
        (folder / f"{number}.json").write_text(json.dumps(profile))
    return folder


@pytest.mark.parametrize("flags", [[], ["--no-index"]])
def test_cycles_are_one_job(tmp_path, flags):
    run = write_cycles(tmp_path, (100, 3), (100, 8), (100, 13))
    assert tools.run("pfw-report", "budget", run, *flags).stderr == ""
    assert pick(table("steps", run, *flags), "step") == [(3,), (8,), (13,)]


@pytest.mark.parametrize("second", [(100, 3), (200, 8)], ids=["same steps", "another pid"])
def test_a_rerun_is_another_job(tmp_path, second):
    run = write_cycles(tmp_path, (100, 3), second)
    assert "ran 2 separate times" in tools.run("pfw-report", "budget", run).stderr
