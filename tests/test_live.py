"""Querying a job while the real DFTracer is still writing it."""

import os
import subprocess
import sys

import pytest

from support import tools

# Records 500 steps for each line of its input.
JOB = """
import sys
from dftracer.python import dftracer

log = dftracer.initialize_log(logfile=None, data_dir=None, process_id=-1)
step = 0
for _ in sys.stdin:
    for _ in range(500):
        log.enter_event()
        arguments = {"step": (0, str(step))}
        log.log_event("step", "job", log.get_time(), step % 97, string_args=arguments)
        log.exit_event()
        step += 1
    print(step, flush=True)
log.finalize()
"""
ROUNDS = 12


def steps_of(run):
    """How many steps are there. They must be the first ones, each once, in order."""
    printed = tools.query("--name=step", "--fields=args.step,dur", run).stdout.splitlines()[1:]
    assert printed == [f"{step}\t{step % 97}" for step in range(len(printed))]
    return len(printed)


@pytest.mark.parametrize("compression", ["1", "0"], ids=["gzip", "plain"])
def test_a_recording_in_progress(compression, tmp_path):
    pytest.importorskip("dftracer", reason="DFTracer has no wheel for this machine")
    env = {
        "DFTRACER_ENABLE": "1",
        "DFTRACER_INC_METADATA": "1",
        "DFTRACER_LOG_FILE": str(tmp_path / "job"),
        "DFTRACER_TRACE_COMPRESSION": compression,
        "DFTRACER_WRITE_BUFFER_SIZE": "16384",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    seen = []
    command = [sys.executable, "-c", JOB]
    with subprocess.Popen(command, env=os.environ | env, cwd=tmp_path, **pipes) as job:
        job.stdin.write(b"\n")
        for _ in range(ROUNDS):
            assert job.stdout.readline()
            job.stdin.write(b"\n")
            seen.append(steps_of(tmp_path))
        job.communicate()

    assert seen == sorted(seen)
    assert len(set(seen)) > ROUNDS // 3
    assert (
        steps_of(tmp_path) == tools.count("--name=step", "--strict", tmp_path) == 500 * (ROUNDS + 1)
    )
    tools.index("verify", tmp_path)
