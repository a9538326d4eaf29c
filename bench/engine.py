"""Questions beside DuckDB and ClickHouse.

Each question should be 2 times faster than the faster peer, or else take at most twice as long as
`pfw-query --count`, which is nearly all the program's start.

The mean is over the questions that need events. It leaves out those that the whole run's totals
for each name, category and thread answer. The question's words decide which those are, whatever
the index holds.
"""

import re
import sys
from dataclasses import replace

from bench.lib.comparison import Comparison, comparisons, mean_of_questions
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

    measured: dict[Question, Figure] = {}
    for question in chosen:
        try:
            measured[question] = comparison.measure(question)
            bench.record(measured[question])
        except BenchError as error:
            print(f"  FAILED: {error}", file=sys.stderr)
    if len(measured) == len(questions):
        table = measured[questions[0]].table
        bench.record(replace(mean_of_questions(measured), table=table, peers={}))
    return len(chosen) - len(measured)


def measure(bench: Bench) -> None:
    failed = sum(measure_run(bench, comparison) for comparison in comparisons(bench))
    if failed:
        raise BenchError(f"{failed} questions have no right answer")
