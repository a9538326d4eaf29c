"""Querying a job while the real DFTracer is still writing it."""

import os
import subprocess
import sys

import pytest

from support import tools
from support.following import Follower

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


def start_job(folder, **settings):
    """settings are DFTRACER_ variables, without that prefix."""
    pytest.importorskip("dftracer", reason="DFTracer has no wheel for this machine")
    settings |= {"ENABLE": "1", "INC_METADATA": "1", "LOG_FILE": str(folder / "job")}
    env = os.environ | {f"DFTRACER_{name}": value for name, value in settings.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    return subprocess.Popen([sys.executable, "-c", JOB], env=env, cwd=folder, **pipes)


@pytest.mark.parametrize("compression", ["1", "0"], ids=["gzip", "plain"])
def test_a_recording_in_progress(compression, tmp_path):
    seen = []
    with start_job(tmp_path, TRACE_COMPRESSION=compression, WRITE_BUFFER_SIZE="16384") as job:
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


def test_following_a_job_with_a_small_buffer_and_one_with_the_default(tmp_path):
    small = {"WRITE_BUFFER_SIZE": "4096"}
    question = ["--name=step", "--fields=pid,args.step", tmp_path]
    with (
        start_job(tmp_path, TRACE_COMPRESSION="1", **small) as gzip,
        start_job(tmp_path, TRACE_COMPRESSION="0", **small) as plain,
        start_job(tmp_path) as buffered,
        Follower(*question) as follower,
    ):
        jobs = (gzip, plain, buffered)
        lines = follower.out.take(1)
        for _ in range(3):
            for job in jobs:
                job.stdin.write(b"\n")
                assert job.stdout.readline()
            lines += follower.out.take(600)  # of 1,000: the tracer keeps the last to itself
        while "DFTRACER_WRITE_BUFFER_SIZE" not in follower.err.take(1)[0]:
            pass
        for job in jobs:
            job.communicate()
        rest, messages = follower.finish()

    assert messages == ""
    for job in jobs:
        own = [line for line in lines + rest if line.startswith(f"{job.pid}\t")]
        assert own == [f"{job.pid}\t{step}" for step in range(1500)]
