"""The tuning questions on big, second and wordy, beside DuckDB and ClickHouse at their best."""

import re
import sys

from bench.lib.comparison import Comparison, comparisons, mean_speedup
from bench.lib.harness import Bench, BenchError
from bench.lib.question import Question
from bench.lib.questions import TEN, TEXTS_AND_REALS, TWENTY
from bench.lib.results import Figure


def measure_run(bench: Bench, comparison: Comparison) -> int:
    """Returns how many questions failed."""
    run = comparison.run
    questions = TEN + TWENTY + (TEXTS_AND_REALS if run.name == "wordy" else [])
    chosen = [question for question in questions if re.search(bench.only_questions, question.name)]
    print(f"  {' '.join(bench.place(run))}", flush=True)
    bench.record(Figure("start-up", comparison.startup, "s", table=run.name, flags="--count"))

    measured: dict[Question, Figure] = {}
    for question in chosen:
        try:
            measured[question] = comparison.measure(question)
            bench.record(measured[question])
        except BenchError as error:
            print(f"  FAILED: {error}", file=sys.stderr)
    if len(measured) == len(questions):
        bench.record(mean_speedup(run, measured))
    return len(chosen) - len(measured)


def measure(bench: Bench) -> None:
    failed = sum(measure_run(bench, comparison) for comparison in comparisons(bench))
    if failed:
        raise BenchError(f"{failed} questions have no right answer")
