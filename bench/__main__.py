"""Runs benchmark suites, prints their figures, and writes docs/performance.md from them."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from bench.lib import page, results, runs
from bench.lib.harness import Bench, BenchError

# In the order of the page.
SUITES = (
    *("engine", "held_out", "context", "utils", "indexing", "shapes", "memory", "reports", "gpu"),
    *("view", "follow", "python", "imports", "prv", "mpi", "costs", "growth"),
)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"all by default: {' '.join(SUITES)}")
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    parser.add_argument("--bin", type=Path, default="build/bin", help="where the tools are")
    data = os.environ.get("BENCH_DATA", "build/bench")
    parser.add_argument("--data", type=Path, default=data, help="keeps traces, tables and results")
    parser.add_argument("--update-page", action="store_true", help="only write the page")

    part = parser.add_argument_group("for tuning, with no results kept")
    part.add_argument(
        "--run",
        action="append",
        choices=runs.NAMED,
        help="only this run, in engine, held_out and indexing",
    )
    part.add_argument("--question", default="", metavar="REGEX", help="only these, in engine")
    part.add_argument("--reuse-peers", action="store_true", help="take the peers' last times")
    options = parser.parse_args()
    for suite in set(options.suites) - set(SUITES):
        parser.error(f"no suite is named {suite}; choose from {' '.join(SUITES)}")
    return options


def run_suite(bench: Bench, suite: str) -> bool:
    """Returns whether every command ran and every answer was right."""
    print(f"\n{suite}", flush=True)
    bench.figures.clear()
    try:
        importlib.import_module(f"bench.{suite}").measure(bench)
    except BenchError as error:
        print(f"{suite} failed: {error}", file=sys.stderr)
        return False

    if bench.figures and not (bench.only_runs or bench.only_questions or bench.reuse_peers):
        measured = results.Results(results.machine(bench.threads), bench.figures)
        results.save(measured, bench.data / "results" / f"{suite}.json")
    return True


def main() -> int:
    options = parse_options()
    if options.update_page:
        page.update(options.data / "results", SUITES)
        return 0

    bench = Bench(
        bin=options.bin.resolve(),
        data=(options.data / "quick" if options.quick else options.data).resolve(),
        samples=Path(os.environ.get("PFW_SAMPLES", "../shared/samples")).resolve(),
        quick=options.quick,
        only_runs=options.run or (),
        only_questions=options.question,
        reuse_peers=options.reuse_peers,
    )
    failed = missed = 0
    for suite in options.suites or SUITES:
        failed += not run_suite(bench, suite)
        missed += sum(figure.missed() for figure in bench.figures)
    print(f"\nGoals missed: {missed}. Suites failed: {failed}.")
    print(f"Whole suites keep their figures in {bench.data / 'results'}")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
