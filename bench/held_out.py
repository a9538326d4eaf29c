"""The held-out questions. Only totals are shown, so that running this teaches nothing to tune."""

from bench.lib.comparison import comparisons, mean_speedup
from bench.lib.harness import Bench, BenchError
from bench.lib.held_out import GENERAL, TEXTS_AND_REALS
from bench.lib.results import Figure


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

        bench.record(mean_speedup(run, measured))
        missed = sum(figure.missed() for figure in measured.values())
        name = f"of {len(questions)} questions, short of the goal"
        bench.record(Figure(name, missed, "", most=0, table=run.name))
