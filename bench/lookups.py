"""A few events among millions of paths, and among 200,000 traces, beside start-up on big."""

from bench.lib import generated, runs
from bench.lib.comparison import startup_seconds
from bench.lib.harness import Bench, BenchError, expect_same, output, warm_seconds
from bench.lib.results import Figure

MOST_STARTUPS = 5


def record(bench: Bench, name: str, command: list[str]) -> None:
    """Start-up is taken on big, since a count over a large catalog could itself be slow."""
    taken, startup = warm_seconds(command), startup_seconds(bench, runs.big(bench))
    bench.record(Figure(name, taken, "s", "start-up", startup, most_ratio=MOST_STARTUPS))


def measure_paths(bench: Bench) -> None:
    files = bench.scaled(runs.GENERATED_EVENTS) // 2
    path = generated.path_of(files // 3)
    command = bench.tool("pfw-query", "--file", path, *bench.indexed(runs.paths(bench)))
    rows = output([*command, "--fields", "name,file"]).splitlines()[1:]
    expect_same("one file's calls", rows, [f"open64\t{path}", f"read\t{path}"])
    record(bench, f"one file's calls among {files:,} paths", command)


def measure_traces(bench: Bench) -> None:
    run = runs.most(bench)
    place, traces = bench.indexed(run), sorted(run.iterdir())
    middle = len(traces) // 2
    selections = {
        "a process": (["--pid", str(runs.FIRST_PID + middle)], [run / runs.many_name(middle)]),
        "a minute": (["--ts", "..1m"], [run / runs.many_name(n) for n in range(runs.WAVE)]),
    }
    for name, (selection, matching) in selections.items():
        reads = bench.tool("pfw-query", "--name", "read")
        command = [*reads, *selection, "--no-refresh", *place]
        expected = output([*reads, "--no-index", *matching])
        if not expected:
            raise BenchError(f"{name}: there is no answer to compare")
        expect_same(name, output(command), expected)
        record(bench, f"{name} among {len(traces):,} traces, `--no-refresh`", command)


def measure(bench: Bench) -> None:
    bench.indexed(runs.big(bench))
    measure_paths(bench)
    measure_traces(bench)
