"""Following 1,000 growing traces.

Each trace gains a gzip member of 20 events a second, and `pfw-query --follow` selects them by
`--op` and `--file`. A delay runs from the write to the printed line.
"""

import gzip
import json
import os
import signal
import statistics
import subprocess
import threading
import time
from pathlib import Path
from typing import IO

from bench.lib.harness import SAME, Bench, expect_same
from bench.lib.results import Figure, beside_limit

TRACES = 1000
EVENTS_A_FLUSH = 20  # about what a buffer of 4 KiB holds
FLUSH_SECONDS = 1.0  # of each trace
GROWING_SECONDS = 90
IDLE_SECONDS = 20
MOST_DELAY_SECONDS = 1
MOST_IDLE_SHARE = 0.05
SETTLING_SECONDS = 2.5  # a tail is read once more, two seconds after its last change


def flush(trace: Path, pid: int) -> None:
    """Appends a gzip member, as the tracer does. Its events have the time of the write."""
    head = f'{{"name":"read","cat":"POSIX","pid":{pid},"tid":{pid},"ts":{time.time_ns() // 1000}'
    lines = (
        f'{head},"dur":{number},"ph":1,"args":{{"ret":4096,"fname":"/data/{pid}"}}}}\n'
        for number in range(EVENTS_A_FLUSH)
    )
    with trace.open("ab") as file:
        file.write(gzip.compress("".join(lines).encode(), 1))


def note_delays(lines: IO[bytes], delays: list[float]) -> None:
    """One for each flush."""
    for line in lines:
        if b'"dur":0,' in line:
            delays.append(time.time() - json.loads(line)["ts"] / 1e6)


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def grow(traces: list[Path], rounds: int, follower: int) -> list[int]:
    """Flushes each trace once a round, evenly in time. Gives the follower's memory after each."""
    began = time.monotonic()
    memory = []
    for number in range(rounds):
        for pid, trace in enumerate(traces):
            due = began + (number + pid / len(traces)) * FLUSH_SECONDS
            time.sleep(max(0, due - time.monotonic()))
            flush(trace, pid)
        memory.append(resident_bytes(follower))
    return memory


def measure(bench: Bench) -> None:
    run = bench.scratch("follow")
    traces = [run / f"{pid}.pfw.gz" for pid in range(TRACES)]
    rounds = bench.scaled(GROWING_SECONDS)
    delays: list[float] = []
    for trace in traces:
        trace.touch()

    command = bench.tool("pfw-query", "--follow", "--op=read", "--file=/data/*", run)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        reader = threading.Thread(target=note_delays, args=(follower.stdout, delays))
        reader.start()
        memory = grow(traces, rounds, follower.pid)
        growing = processor_seconds(follower.pid) / (rounds * FLUSH_SECONDS)

        time.sleep(SETTLING_SECONDS)
        before = processor_seconds(follower.pid)
        time.sleep(bench.scaled(IDLE_SECONDS))
        idle = (processor_seconds(follower.pid) - before) / bench.scaled(IDLE_SECONDS)
        follower.send_signal(signal.SIGTERM)
        reader.join()

    expect_same(
        "exit status, and flushes", (follower.returncode, len(delays)), (0, rounds * TRACES)
    )
    third = rounds // 3
    before, after = max(memory[third : 2 * third]), max(memory[2 * third :])
    for figure in (
        beside_limit("the median delay", statistics.median(delays), MOST_DELAY_SECONDS),
        beside_limit("the longest delay", max(delays), MOST_DELAY_SECONDS),
        Figure("processor use while they grow", growing, "one core", 1, unit="cores"),
        Figure("and when nothing changes", idle, "one core", 1, MOST_IDLE_SHARE, "cores"),
        Figure("memory in the last third", after, "the third before", before, SAME, "B"),
    ):
        bench.record(figure)
