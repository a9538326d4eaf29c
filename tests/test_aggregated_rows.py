"""A row of several calls records only the sum and the extremes of each argument."""

import pytest

from support import tools
from support.traces import aggregated, event, write_trace


def spread(key, *values):
    return {f"{key}_{end.__name__}": end(values) for end in (sum, min, max)}


@pytest.fixture(params=[0, 0.5], ids=["integers", "with-a-real"])
def reads(request, tmp_path):
    """Calls come in powers of two, so a count tells which rows it holds."""
    records = [
        event("read", ret=-1),
        aggregated("read", 2, **spread("ret", -1, -1)),
        aggregated("read", 4, **spread("ret", -1, 8, 8, 8)),
        aggregated("read", 8, **spread("ret", *[4, 8] * 4)),
        aggregated("read", 16, **spread("ret", *[8] * 16)),
        aggregated("other", 32, **spread("ret", *[100 + request.param] * 32)),
        aggregated("read", 64),
    ]
    return write_trace(tmp_path / "a.pfw", records)


@pytest.mark.parametrize(
    ("test", "count", "left_out"),
    [
        ("args.ret < 0", 1 + 2, 4),
        ("not args.ret < 0", 8 + 16 + 32 + 64, 4),
        ("args.ret >= 4", 8 + 16 + 32, 4),
        ("args.ret == 8", 16, 4 + 8),
        ("args.ret == 6", 0, 4 + 8),
        ("args.ret != 6", 1 + 2 + 16 + 32, 4 + 8),
        ("args.ret > 200", 0, 0),
        ("args.ret != word", 63, 0),
        ("args.ret ~ '^8$'", 16, 4 + 8),
        ("has(args.ret)", 63, 0),
        ("args.ret_min < 0", 2 + 4, 0),
        ("size < 100", 8 + 16, 4),
    ],
)
def test_a_test_is_decided_by_the_extremes_or_warned_of(reads, test, count, left_out):
    result = tools.query("--count", "--where", test, reads)
    assert int(result.stdout) == count
    assert ("left out" in result.stderr) == bool(left_out)
    assert not left_out or f" {left_out} calls" in result.stderr


def test_such_calls_do_not_join_the_group_that_lacks_the_argument(reads):
    result = tools.query("--group-by=args.ret", "--count", reads)
    assert result.stdout == "args.ret\tcount\n\t64\n-1\t1\n"
    assert "62 calls" in result.stderr


def test_bytes_that_a_row_does_not_fix_are_warned_of(reads):
    assert "4 calls" in tools.query("--agg=sum:size", reads).stderr


def test_one_count_of_items_of_several_sizes_is_exact(tmp_path):
    row = aggregated("fread", 3, cat="STDIO", **spread("ret", 2, 2, 2), **spread("size", 1, 1, 8))
    result = tools.query("--agg=sum:size,min:size,max:size", write_trace(tmp_path / "a.pfw", [row]))
    assert (result.stdout.split()[3:], result.stderr) == (["20", "2", "16"], "")
