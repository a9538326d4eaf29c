"""Editing Paraver traces, beside pertalde 0.1.5.

The trace is generated as Extrae would record it, and has 300 MB. Each row also has pertalde's name
for the command.
"""

import hashlib
import random
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.lib.harness import Bench, execute, expect_same, output, peak_bytes, seconds
from bench.lib.results import beside_peer

TASKS = 16
ROUNDS = 40_000  # about 7.5 kB each
ROUND_NS = 1_000_000
CALLERS = 500
COUNTERS = [42000050, 42000059, 42000000, 42000002, 42000008, 42000055, 42000046, 42001047]
MOST_MEMORY = 64 << 20
OUR_NAMES = {
    "unir": "unify",
    "separar": "split",
    "comptar": "count",
    "sincronitzar": "sync",
    "comprovar": "check",
    "tallar": "cut",
}

LABELS = """DEFAULT_OPTIONS

LEVEL               THREAD
UNITS               NANOSEC
LOOK_BACK           100
SPEED               1
FLAG_ICONS          ENABLED
NUM_OF_STATE_COLORS 1000
YMAX_SCALE          37


DEFAULT_SEMANTIC

THREAD_FUNC          State As Is


STATES
1    Running
4    Blocking Send


STATES_COLOR
1    {0,0,255}
4    {255,0,174}


EVENT_TYPE
0    70000001    Caller at level 1
VALUES
0   End
"""


def round_of_calls(number: int, chance: random.Random) -> Iterator[tuple[int, str]]:
    """Each task sends to the next and computes, as Extrae records it. The first call is Init."""

    def counters() -> str:
        return "".join(f":{kind}:{chance.getrandbits(chance.randint(6, 28))}" for kind in COUNTERS)

    kind, call = (50000001, 1) if number else (50000003, 31)
    for task in range(1, TASKS + 1):
        me, peer = f"{task}:1:{task}:1", f"{task % TASKS + 1}:1:{task % TASKS + 1}:1"
        enter = number * ROUND_NS + chance.randrange(ROUND_NS // 4)
        leave = enter + chance.randrange(1, ROUND_NS // 4)
        caller = chance.randrange(1, CALLERS) * 3
        yield enter, f"1:{me}:{enter}:{leave}:4\n"
        yield enter, f"2:{me}:{enter}:{kind}:{call}{counters()}:70000001:{caller}\n"
        yield enter, f"3:{me}:{enter}:{enter}:{peer}:{leave}:{leave + 900}:41360:0\n"
        yield leave, f"1:{me}:{leave}:{leave + chance.randrange(ROUND_NS // 2)}:1\n"
        yield leave, f"2:{me}:{leave}:{kind}:0{counters()}\n"


def make_trace(folder: Path, rounds: int) -> None:
    chance = random.Random(1)
    tasks = ",".join(["1:1"] * TASKS)
    with open(folder / "app.prv", "w") as trace:
        end = rounds * ROUND_NS
        trace.write(f"#Paraver (01/01/2024 at 12:00):{end}_ns:1({TASKS}):1:{TASKS}({tasks}),0\n")
        for number in range(rounds):
            records = sorted(round_of_calls(number, chance), key=lambda record: record[0])
            trace.writelines(line for _, line in records)
    callers = "".join(f"{value * 3} function_{value}\n" for value in range(1, CALLERS))
    (folder / "app.pcf").write_text(LABELS + callers + "\n")
    (folder / "app.row").write_text("LEVEL NODE SIZE 1\nnode\n")


def digest(trace: Path) -> int:
    """Of the records in any order, with each caller's label in place of its value."""
    lines = trace.with_suffix(".pcf").read_bytes().splitlines()
    labels = dict(line.split() for line in lines if b" function_" in line)
    total = 0
    with open(trace, "rb") as records:
        records.readline()
        for record in records:
            head, _, caller = record.rstrip().partition(b":70000001:")
            total += int.from_bytes(hashlib.sha1(head + labels.get(caller, caller)).digest())
    return total


def measure_command(bench: Bench, trace: Path, command: str, options: list[str]) -> None:
    """Both tools take pertalde's words, each in its own folder: pertalde writes where it runs."""
    folder = bench.scratch("prv")
    peer = str(Path(sys.executable).parent / "ptd")
    times, results = [], []
    for name, tool in {"ours": bench.tool("pfw-prv"), "theirs": [peer]}.items():

        def prepare(place: Path = folder / name) -> None:
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir()
            for file in trace.parent.iterdir():
                (place / file.name).hardlink_to(file)

        words = ["env", "-C", str(folder / name), *tool, command, *options, trace.name]
        times.append(seconds(words, least=3 if name == "ours" else 1, prepare=prepare))
        made = [path for path in (folder / name).rglob("*.prv") if path.name != trace.name]
        results.append({path.name: digest(path) for path in made})
        if name == "ours":
            prepare()
            memory = peak_bytes(words)
    shutil.rmtree(folder)

    expect_same(command, results[0], results[1])
    name, limit = f"`{OUR_NAMES[command]}` (`{command}`)", MOST_MEMORY * bench.threads // 2
    figure = beside_peer(name, times[0], "pertalde", times[1], goal=1 / 4)
    bench.record(replace(figure, memory=memory, most_memory=limit))


def measure(bench: Bench) -> None:
    rounds = bench.scaled(ROUNDS)
    trace = bench.dataset("paraver", lambda folder: make_trace(folder, rounds)) / "app.prv"
    execute(bench.tool("pfw-prv", "check", trace))
    rows = [row.split("\t") for row in output(bench.tool("pfw-prv", "count", trace)).splitlines()]
    expect_same(
        "count", [row[3] for row in rows if row[0] == "communication"], [str(rounds * TASKS)]
    )

    window = ["-s", str(rounds // 4 * ROUND_NS), "-e", str(rounds * 3 // 4 * ROUND_NS)]
    for command, options in {
        "unir": ["-t", "70000001", "--sufix", "unir"],
        "separar": ["-u", "100", "-p", "mpi,counters", "--keep-others"],
        "comptar": [],
        "sincronitzar": [],
        "comprovar": [],
        "tallar": window,
    }.items():
        measure_command(bench, trace, command, options)
