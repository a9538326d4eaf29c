"""The build and ten questions on big, beside dftracer-utils. Both print events as lines."""

from bench.lib import runs, tables
from bench.lib.builds import Build
from bench.lib.harness import Bench, seconds
from bench.lib.peers import Utils, pfw_command
from bench.lib.questions import TEN
from bench.lib.results import Figure


def measure(bench: Bench) -> None:
    run = runs.big(bench)
    built, utils = Build(bench, run).seconds(), Utils(bench, run)
    bench.record(Figure("build", built, "s", "dftracer-utils", utils.build_seconds))

    place, values = bench.place(run), tables.values(bench, run)
    for question in (question.filled(values) for question in TEN):
        ours, theirs = seconds(pfw_command(bench, question, place)), utils.seconds(question, place)
        peer = "dftracer-utils" + ("" if theirs else " fails")
        bench.record(Figure(question.name, ours, "s", peer, theirs, least_speedup=20))
