"""Beside dftracer-utils, on the training job.

The questions are the first ten of `engine`, but both tools print events as whole lines.
A question on which `dftracer_view` fails is left out.
"""

from dataclasses import replace

from bench.lib import runs, tables
from bench.lib.comparison import mean_figure
from bench.lib.harness import Bench, seconds
from bench.lib.peers import Utils, pfw_command
from bench.lib.questions import TEN
from bench.lib.results import Figure, beside_peer

LEAST_SPEEDUP = 20


def measure(bench: Bench) -> None:
    run = runs.big(bench)
    place, values, utils = bench.indexed(run), tables.values(bench, run), Utils(bench, run)

    figures = []
    for question in (question.filled(values) for question in TEN):
        ours, theirs = seconds(pfw_command(bench, question, place)), utils.seconds(question, place)
        if theirs:
            figures.append(beside_peer(question.name, ours, utils.name, theirs))

    closest = max(figures, key=Figure.ratio)
    bench.record(mean_figure(f"geometric mean of {len(figures)} questions", figures, utils.name))
    bench.record(replace(closest, name=f"the closest: {closest.name}", goal=1 / LEAST_SPEEDUP))
