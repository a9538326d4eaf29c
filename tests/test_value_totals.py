"""Sums and maxima by one column come from an extent's totals, and equal those of the rows."""

import pytest

from support import tools
from support.traces import event, metadata, write_drawn_run

FILES = 80


def make_event(chance, pid, number):
    """Few durations take over 32 bits of nanoseconds, and a close has no size."""
    if number < FILES:
        return metadata("FH", f"/data/{number}", f"{number + 1:016x}", pid)
    dur = chance.randrange(5_000_000 if chance.random() < 0.02 else 50)
    args = {"fhash": f"{chance.randrange(FILES) + 1:016x}", "shard": chance.randrange(100)}
    args |= {"tier": chance.choice(["ssd", "tape"])} | ({"retry": 1} if number % 3 else {})
    if chance.random() < 0.4:
        return event("close", number, dur, pid=pid, ret=0, **args)
    return event("read", number, dur, pid=pid, ret=chance.choice([1, 512, 4096]), **args)


@pytest.fixture(scope="module", name="run")
def indexed_run(tmp_path_factory):
    run = tmp_path_factory.mktemp("totals")
    write_drawn_run(run, make_event, 2000)
    tools.index("build", "--chunk-size", "64KiB", run)
    return run


@pytest.mark.parametrize(
    ("words", "reads_rows"),
    [
        (["--group-by", "file"], False),
        (["--group-by", "name,args.shard"], False),
        (["--group-by", "args.tier"], False),
        (["--group-by", "size", "--size", "2.."], False),
        (["--group-by", "name", "--file", "*1"], False),
        (["--where", "args.shard < 7"], False),
        (["--group-by", "args.retry"], True),
        (["--group-by", "file,size"], True),
        (["--group-by", "file", "--dur", "9us.."], True),
    ],
)
def test_totals_equal_those_of_the_rows(run, words, reads_rows):
    question = [run, *words, "--agg", "count,sum:dur,mean:dur,max:dur,sum:size"]
    answer = tools.query(*question, "--explain")
    assert ("decoded   0 chunks" not in answer.stderr) == reads_rows

    # A trace is one chunk at the usual size, and so has no totals.
    assert answer.stdout == tools.query(*question, "--no-index").stdout
