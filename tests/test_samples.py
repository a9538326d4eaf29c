"""Real recordings of every generation, against figures from an independent reader."""

from decimal import Decimal
from itertools import cycle

import pytest

from support import tools

# Calls, sum of dur, sum of size, distinct files, processes and ranks. None is a missing value.
EXPECTED = {
    "aggregated-2.2": (4_226, 18_384_963, 28_080_128, 0, 4, 2),
    "killed-2.2": (15_266, 9_655_906, 83_096_064, 256, 4, 2),
    "nanoseconds-2.2": (4_208, 18_352_392, 28_046_336, 188, 4, 2),
    "no-args-2.2": (4_208, 18_330_086, None, 0, 4, 2),
    "part-aggregated-2.2dev": (4_564, 18_286_066, 28_080_128, 4, 4, 2),
    "threads-stdio-2.2": (1_736, 69_902, 6_488_352, 7, 1, 0),
    "train-slower-2.2": (12_532, 303_799_898, 70_993_920, 68, 8, 4),
    "dftracer/cm1-1.0.5": (284_041, 33_180_001, 724_580_482, ..., 48, 48),
    "dftracer/dlio-1.0.8": (18_039, 2_093_702_616, 117_265_580_220, 166, 8, 8),
    "dftracer/killed-0.0.x": (106_109, 3_968_114_414, 115_227_119_359, 1_764, 1, 0),
    "dftracer/posix-0.0.x": (1_012, 931_087, 134_348_800, 2, 1, 0),
    "dftracer/prerelease": (704, 9_331_388, None, 0, 1, 1),
    "dftracer/unet3d-0.0.x": (89_054, 902_585_708, 21_455_286_649, 102, 1, 0),
}
EXAMPLE_TOTALS = (62_368, 1_142_370_539, 339_646_464, 268, 8, 4)
TOTALS = "--agg=count,sum:dur,sum:size,distinct:file,distinct:process,distinct:rank"
BOTH_WAYS = pytest.mark.parametrize("way", [[], ["--no-index"]], ids=["indexed", "scanned"])


def totals(*arguments, **options):
    (row,) = tools.rows(TOTALS, *arguments, **options)
    return tuple(row.values())


@BOTH_WAYS
@pytest.mark.parametrize("name", EXPECTED)
def test_totals(name, way, recording_or_sample):
    run = recording_or_sample(name)
    # The hashes of cm1 collide, so its files have no one right number.
    pairs = [pair for pair in zip(totals(run, *way), EXPECTED[name]) if pair[1] is not ...]
    assert [got for got, _ in pairs] == [wanted for _, wanted in pairs]
    assert tools.count(run, *way) == EXPECTED[name][0]


@pytest.mark.parametrize(
    ("name", "rows"), [("aggregated-2.2", 271), ("part-aggregated-2.2dev", 2_617)]
)
def test_an_aggregated_row_is_one_line(name, rows, recording):
    assert len(tools.json_lines(tools.query(recording(name)).stdout)) == rows


# A parser gets the same text from either inflater, so they need not meet in every pair.
@pytest.mark.threads
@pytest.mark.parametrize(("parser", "inflater"), list(zip(tools.PARSERS, cycle(tools.INFLATERS))))
def test_every_parser_and_inflater(parser, inflater, train):
    env = {"PFW_PARSER": parser, "PFW_INFLATE": inflater}
    tools.index("build", "--chunk-size=64KiB", "-j4", train, env=env)
    assert totals(train, env=env) == EXAMPLE_TOTALS


@BOTH_WAYS
def test_the_totals_of_the_example(indexed_train, way):
    assert totals(indexed_train, *way) == EXAMPLE_TOTALS
    assert tools.count(indexed_train, *way) == EXAMPLE_TOTALS[0]


@BOTH_WAYS
def test_a_window_of_the_example(indexed_train, way):
    compute = ["--name", "compute", indexed_train, *way]
    events = tools.json_lines(tools.query(*compute, "--ts", "10s..20s").stdout)
    assert len(events) == 540
    assert sum(event["dur"] for event in events) == 24_254_317
    assert tools.count(*compute, "--during", "10s..20s") == 544


@BOTH_WAYS
def test_the_origin_of_the_example(indexed_train, way):
    first = tools.rows("--agg=min:ts,min:start", indexed_train, *way)
    assert first == [{"min_ts": 1798844683254589, "min_start": 0}]


@BOTH_WAYS
def test_percentiles_of_the_example(indexed_train, way):
    question = ["--name=fetch.iter", "--agg=count,p50:dur,p99:dur", indexed_train, *way]
    exact = {"count": 2_400, "p50_dur": 32, "p99_dur": 116_930}
    assert tools.rows(*question) == [exact]
    (rough,) = tools.rows(*question, "--approx")
    assert all(abs(rough[key] - exact[key]) <= exact[key] * Decimal("0.01") for key in exact)
