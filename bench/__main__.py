"""Runs benchmark suites, prints their figures, and keeps them as Markdown, JSON and SVG."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from bench.lib import results
from bench.lib.harness import Bench, BenchError

SUITES = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"all by default: {' '.join(SUITES)}")
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    parser.add_argument("--bin", type=Path, default="build/bin", help="where the tools are")
    parser.add_argument("--data", type=Path, default="build/bench", help="keeps traces and results")
    options = parser.parse_args()
    for suite in set(options.suites) - set(SUITES):
        parser.error(f"no suite is named {suite}; choose from {' '.join(SUITES)}")
    return options


def main() -> int:
    options = parse_options()
    bench = Bench(
        bin=options.bin.resolve(),
        data=(options.data / "quick" if options.quick else options.data).resolve(),
        samples=Path(os.environ.get("PFW_SAMPLES", "../shared/samples")).resolve(),
        quick=options.quick,
    )
    failed = False
    for suite in options.suites or SUITES:
        print(f"\n{suite}", flush=True)
        bench.figures.clear()
        try:
            importlib.import_module(f"bench.{suite}").measure(bench)
        except BenchError as error:
            print(f"{suite} failed: {error}", file=sys.stderr)
            failed = True
        results.save(bench.data / "results", suite, bench.figures, bench.threads)
    print(f"\nTables, JSON and plots are in {bench.data / 'results'}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
