"""Other formats.

Each peer is what people use to read the format once, and only parses or prints it. Our times
include the index.
"""

import gzip
import json
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from bench.lib import foreign
from bench.lib.harness import Bench, Command, expect_same, output, peak_bytes, seconds
from bench.lib.results import Figure, beside_peer

OPERATORS = 400_000
SWITCHES_A_CPU = 1_000_000
CPUS = 4
REAL_SAMPLE = "chrome/kineto-ns-resolution.json.gz"
REAL_COPIES = 20
LOAD = "import json, sys; json.load(open(sys.argv[1]))"
COUNT = (
    "import json, sys; events = json.load(open(sys.argv[1]))['traceEvents'];"
    "print(sum(event['ph'] != 'M' for event in events))"
)


def switches(bench: Bench) -> list[Iterable[foreign.Switch]]:
    return [foreign.random_switches(bench.scaled(SWITCHES_A_CPU), cpu) for cpu in range(CPUS)]


def repeat_events(sample: Path, copies: int, path: Path) -> None:
    text = gzip.decompress(sample.read_bytes()).decode()
    start = text.index("[", text.index('"traceEvents"'))
    end = json.JSONDecoder().raw_decode(text, start)[1]
    events = ",".join([text[start + 1 : end - 1]] * copies)
    path.write_text(text[: start + 1] + events + text[end - 1 :])


def compare(
    bench: Bench, name: str, trace: Path, peer: tuple[str, Command], events: int, speedup: float
) -> None:
    run = bench.scratch("imported") / "run"
    ours = bench.tool("pfw-import", trace, "-o", run)

    def forget() -> None:
        shutil.rmtree(run, ignore_errors=True)

    memory = peak_bytes(ours)
    expect_same(name, int(output(bench.tool("pfw-query", "--count", run))), events)
    taken, theirs = seconds(ours, prepare=forget), seconds(peer[1], least=1)
    most = 256 << 20 if trace.suffix == ".json" else None
    imported = beside_peer(f"{name}: `pfw-import`", taken, peer[0], theirs, goal=1 / speedup)
    bench.record(replace(imported, memory=memory, most_memory=most))
    forget()

    direct = bench.tool("pfw-query", "--count", trace, "--index-dir", run)
    first = seconds(direct, prepare=forget)
    bench.record(Figure(f"{name}: a first query", first, peer[0], theirs, goal=1 / speedup))
    expect_same(name, int(output(direct)), events)
    bench.record(Figure(f"{name}: the next query", seconds(direct), "the first", first))
    forget()


def measure_chrome(bench: Bench, name: str, write: Callable[[Path], object]) -> None:
    trace = bench.dataset(f"chrome-{name}", lambda out: write(out / "trace.json")) / "trace.json"
    events = int(output([sys.executable, "-c", COUNT, trace]))
    peer = ("json.load", [sys.executable, "-c", LOAD, str(trace)])
    compare(bench, f"{name} Chrome JSON", trace, peer, events, 3)


def measure_printed(bench: Bench, name: str, trace: Path, printer: list[str]) -> None:
    if not shutil.which(printer[0]):
        bench.skip(f"{name} needs {printer[0]}")
        return
    count = ["sh", "-c", '"$@" | grep -c sched_switch', "sh", *printer, str(trace)]
    compare(bench, name, trace, (" ".join(printer), [*printer, trace]), int(output(count)), 1)


def measure(bench: Bench) -> None:
    measure_chrome(bench, "made-up", lambda to: foreign.write_profile(to, bench.scaled(OPERATORS)))
    sample = bench.samples / REAL_SAMPLE
    if sample.exists():
        copies = bench.scaled(REAL_COPIES)
        measure_chrome(bench, "real", lambda to: repeat_events(sample, copies, to))
    else:
        bench.skip(f"a real profile needs {sample}")

    ctf = bench.dataset("ctf", lambda out: foreign.write_ctf(out, switches(bench)))
    measure_printed(bench, "CTF", ctf, ["babeltrace2"])
    ftrace = bench.dataset(
        "ftrace", lambda out: foreign.write_trace_dat(out / "trace.dat", switches(bench))
    )
    measure_printed(bench, "trace.dat", ftrace / "trace.dat", ["trace-cmd", "report"])
