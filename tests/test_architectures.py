"""An index built on one architecture opens on the other. `make check-arm` runs this."""

import os
import random
import shlex
import subprocess

import pytest

from support import tools
from support.random_runs import write_random_run

pytestmark = pytest.mark.skipif("PFW_ARM_RUN" not in os.environ, reason="needs make check-arm")

QUESTIONS = [
    [],
    ["--fields", "ts,dur,name,file,host,rank,size"],
    ["--group-by", "name", "--agg", "count,sum:dur,p99:dur", "--approx"],
    ["--where", "args.image_idx == 7 or args.step > 3"],
]


def native(tool, *arguments):
    return tools.run(tool, *arguments)


def arm(tool, *arguments):
    program = f"{os.environ['PFW_ARM_BUILD']}/bin/{tool}"
    words = [*shlex.split(os.environ["PFW_ARM_RUN"]), program, *map(str, arguments)]
    return subprocess.run(
        words, check=True, capture_output=True, encoding="utf-8", errors="surrogateescape"
    )


def index_files(run):
    return {path.name: path.read_bytes() for path in (run / ".pfw-index").iterdir()}


@pytest.mark.parametrize("builder, reader", [(native, arm), (arm, native)])
@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_the_other_architecture_reads_the_index_as_it_is(builder, reader, seed, train):
    run = train if seed is None else train.parent / "random"
    if seed is not None:
        write_random_run(random.Random(seed), run)
    builder("pfw-index", "build", "--chunk-size", "4KiB", run)
    before = index_files(run)

    for words in QUESTIONS:
        expected = native("pfw-query", "--no-index", *words, run).stdout
        assert reader("pfw-query", "--no-refresh", *words, run).stdout == expected
    assert index_files(run) == before
