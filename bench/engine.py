"""The build and the ten questions on big, beside igzip, dftracer-utils and DuckDB."""

from functools import partial

from bench.lib import runs
from bench.lib.builds import MOST_MEMORY, Build
from bench.lib.harness import Bench, folder_bytes, seconds
from bench.lib.peers import Duck, Utils, inflate_seconds, pfw_command
from bench.lib.questions import TEN
from bench.lib.results import Figure


def measure(bench: Bench) -> None:
    run = runs.big(bench)
    build = Build(bench, run)
    bench.record(Figure("build, memory", build.peak_bytes(), "B", most=MOST_MEMORY))
    size = folder_bytes(build.index)
    bench.record(Figure("index size", size, "B", "the gzip", folder_bytes(run), most_ratio=0.25))

    built = build.seconds(least=5)
    bench.record(Figure("build", built, "s", "igzip -t", inflate_seconds(bench, run), most_ratio=3))
    utils, duck = Utils(bench, run), Duck(bench, run)
    bench.record(Figure("build", built, "s", "dftracer-utils", utils.build_seconds))
    bench.record(Figure("build", built, "s", "DuckDB", duck.load_seconds))

    place = bench.indexed(run)
    for question in duck.fill(TEN):
        duck.check(question, place)
        figure = partial(Figure, question.name, seconds(pfw_command(bench, question, place)), "s")
        bench.record(figure("DuckDB", seconds(partial(duck.answer, question.sql)), least_speedup=2))
        theirs = utils.seconds(question, place)
        bench.record(
            figure("dftracer-utils" + ("" if theirs else " fails"), theirs, least_speedup=20)
        )
