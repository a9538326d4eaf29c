"""Held-out questions.

These are other questions, which nobody who works on the engine reads, so they show what to expect
of your own. Each row is the geometric mean over one run.
"""

from dataclasses import replace

from bench.lib import runs
from bench.lib.comparison import comparisons, mean_of_questions
from bench.lib.harness import Bench, BenchError
from bench.lib.held_out import GENERAL, TEXTS_AND_REALS


def measure(bench: Bench) -> None:
    for comparison in comparisons(bench):
        run = comparison.run
        questions = GENERAL + (TEXTS_AND_REALS if run.name == "wordy" else [])
        try:
            measured = {question: comparison.measure(question) for question in questions}
        except BenchError as error:
            details = bench.scratch("held-out") / "failure"
            details.write_text(f"{error}\n")
            raise BenchError(f"a question on {run.name} failed; {details} names it") from None

        met = sum(not figure.missed() for figure in measured.values())
        name = f"{runs.TITLES[run.name]}: {met} of {len(questions)} questions meet their own goal"
        bench.record(replace(mean_of_questions(measured), name=name))
