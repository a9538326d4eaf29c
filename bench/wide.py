"""Twenty more questions on big, and all thirty on a second recording, beside DuckDB."""

from functools import partial

from bench.lib import runs
from bench.lib.harness import Bench, seconds
from bench.lib.peers import Duck, pfw_command
from bench.lib.questions import TEN, TWENTY
from bench.lib.results import Figure


def measure(bench: Bench) -> None:
    for run, questions in ((runs.big(bench), TWENTY), (runs.second(bench), TEN + TWENTY)):
        duck, place = Duck(bench, run), bench.indexed(run)
        for question in duck.fill(questions):
            duck.check(question, place)
            ours = seconds(pfw_command(bench, question, place), budget=0.3, least=1)
            theirs = seconds(partial(duck.answer, question.sql), budget=0.3, least=1)
            bench.record(Figure(f"{run.name}: {question.name}", ours, "s", "DuckDB", theirs))
