"""Grouping, aggregates and sorting on traces small enough to work out by eye."""

import resource
from decimal import Decimal

import pytest

from support import tools
from support.traces import ORIGIN, aggregated, event, line_of, write_trace


@pytest.fixture
def ask(tmp_path):
    """ask(records)(words...) gives the values of each row."""

    def over(records):
        write_trace(tmp_path / "a.pfw", records)
        return lambda *words: [list(row.values()) for row in tools.rows(*words, tmp_path)]

    return over


def with_values(*values):
    """Events whose args.x is each of these JSON texts."""
    return [line_of(event("a", x="X")).replace(b'"X"}', f"{text}}}".encode()) for text in values]


def test_nothing_selected_is_one_row_without_keys_and_none_with(ask):
    rows = ask([event("a")])
    everything = "--agg=count,sum:dur,min:ts,mean:dur,stddev:dur,p50:dur,distinct:name,busy"
    assert rows("--name=b", everything) == [[0, None, None, None, None, None, 0, 0]]
    assert rows("--name=b", "--group-by=name") == []


def test_each_aggregate(ask):
    rows = ask([event("a", 0, 10), event("a", 5, 10), event("a", 20, 1), event("b", 21, 2)])
    figures = "count,sum:dur,min:dur,max:end,mean:dur,stddev:dur,p0:dur,p34:dur,distinct:dur,busy"
    assert rows("--group-by=name", f"--agg={figures}") == [
        ["a", 3, 21, 1, ORIGIN + 21, 7, Decimal("5.196"), 1, 10, 2, 16],
        ["b", 1, 2, 2, ORIGIN + 23, 2, None, 2, 2, 1, 2],
    ]
    assert rows("--agg=min:name,max:name,busy,median:dur") == [["a", "b", 18, 2]]


def test_sums_pass_64_bits_and_still_sort(ask):
    long = 4 * 10**15
    records = [event("a", dur=long)] * 5 + [event("b", dur=long)] * 30 + [event("c")]
    assert ask(records)("--group-by=name") == [
        ["b", 30, 30 * long],
        ["a", 5, 5 * long],
        ["c", 1, 1],
    ]


def test_arguments_are_exact_decimals(ask):
    rows = ask(with_values("0.1", '"0.2"', "18446744073709551617", "-3", '"text"', "1e-1", "null"))
    assert rows("--agg=sum:args.x,min:args.x,max:args.x,p50:args.x,distinct:args.x") == [
        [Decimal("18446744073709551614.4"), -3, "text", Decimal("0.1"), 5]
    ]
    ascending = [-3, Decimal("0.1"), Decimal("0.1"), Decimal("0.2"), 2**64 + 1, "text"]
    for sort, wanted in (("args.x", ascending), ("-args.x", ascending[::-1])):
        listed = [[value] for value in [*wanted, None]]
        assert rows("--fields=args.x", f"--sort={sort}") == listed
        assert rows("--fields=args.x", f"--sort={sort}", "--limit=3") == listed[:3]


def test_a_deviation_of_close_large_arguments_does_not_cancel(ask):
    rows = ask(with_values(*(f"1000000000000000000000.{tenths}" for tenths in (1, 3, 5))))
    assert float(rows("--agg=stddev:args.x")[0][0]) == pytest.approx(0.2)


def test_groups_order_by_time_then_first_aggregate_then_key(ask):
    rows = ask([event("c", 0, 9), event("b", 1), event("b", 2), event("a", 3), event("a", 12, 5)])
    assert rows("--group-by=name", "--fields=name") == [["c"], ["a"], ["b"]]
    assert rows("--group-by=name", "--agg=count") == [["a", 2], ["b", 2], ["c", 1]]
    assert rows("--group-by=name", "--agg=count", "--sort=-max_dur", "--limit=1") == [["c", 1]]
    assert rows("--group-by=name", "--agg=count", "--bucket=10us") == [
        [0, "b", 2],
        [0, "a", 1],
        [0, "c", 1],
        [10, "a", 1],
    ]


def test_aggregated_rows_count_as_their_calls(ask, tmp_path):
    spread = {"dur_sum": 40, "dur_min": 1, "dur_max": 30, "n_sum": 8, "n_min": -1, "n_max": 5}
    rows = ask([aggregated("a", 4, **spread), event("a", 0, 20, n=2)])
    assert rows("--agg=count,sum:dur,min:dur,max:dur,mean:dur,p50:dur,busy") == [
        [5, 60, 1, 30, 12, 10, 60]
    ]
    assert rows("--agg=sum:args.n,min:args.n,max:args.n,mean:args.n,sum:args.dft_cnt") == [
        [10, -1, 5, 2, 4]
    ]
    assert rows("--sort=-dur", "--fields=dur") == [[20]]

    for words in (
        "--agg=p50:dur",
        "--agg=busy",
        "--agg=p50:args.n",
        "--sort=dur",
        "--group-by=file",
    ):
        assert "4 calls" in tools.query(words, tmp_path).stderr, words
    assert tools.query("--agg=sum:dur,max:args.n", tmp_path).stderr == ""


@pytest.mark.threads
@pytest.mark.parametrize("sort", ["-dur", "dur", "name,-size", "-file,rank", "end", "args.ret"])
def test_a_limit_gives_the_head_of_the_full_sort(indexed_train, sort):
    words = [f"--sort={sort}", "--fields=ts,pid,name", "-j4", indexed_train]
    everything = tools.query(*words).stdout.splitlines()
    for limit in (0, 1, 300):
        assert (
            tools.query(f"--limit={limit}", *words).stdout.splitlines() == everything[: limit + 1]
        )


def test_sketches_and_rows_give_the_same_approximation(indexed_train):
    words = ["--approx", "--group-by=name", "--sort=name", indexed_train]
    from_sketches = tools.rows("--agg=p50:dur,p99:dur", *words)
    assert from_sketches == tools.rows(
        "--agg=p50:dur,p99:dur,busy", "--fields=name,p50_dur,p99_dur", *words
    )


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["--agg=sum"], "sum:dur"),
        (["--agg=meen:dur"], "mean"),
        (["--agg=p101:dur"], "p99.9:dur"),
        (["--agg=sum:name"], "distinct:name"),
        (["--agg=count:dur"], "has(FIELD)"),
        (["--agg=sum:durr"], "dur"),
        (["--group-by=name,"], "empty item"),
        (["--group-by=name,name"], "twice"),
        (["--group-by=name", "--sort=dur"], "sum_dur"),
        (["--sort=-"], "-dur"),
        (["--sort=-count"], "--group-by"),
    ],
)
def test_usage_errors_show_a_right_form_before_indexing(train, words, hint):
    assert hint in tools.query(*words, train, status=2).stderr
    assert not (train / ".pfw-index").exists()


@pytest.mark.unsanitized
def test_a_sort_that_cannot_fit_spills(tmp_path):
    write_trace(tmp_path / "a.pfw.gz", [line_of(event("a", text="x" * 1000))] * 100_000)
    tools.index("build", tmp_path)
    words, limits = ["-j1", "--sort=dur", tmp_path], {resource.RLIMIT_AS: 80 << 20}
    assert tools.query(*words, limits=limits).stdout.count("\n") == 100_000
    assert tools.query("--limit=5", *words, limits=limits).stdout.count("\n") == 5


def test_a_change_restarts_an_answer_only_if_no_row_is_out(tmp_path):
    for name in "ab":
        write_trace(tmp_path / f"{name}.pfw", [event(name, step=1)])
    tools.index("build", tmp_path)
    write_trace(tmp_path / "b.pfw", [event("b", step=2)])
    stopped = tools.query("--no-refresh", tmp_path, status=1)
    assert "b.pfw" in stopped.stderr and "run the query again" in stopped.stderr
    assert '"b"' not in stopped.stdout

    restarted = tools.query("--no-refresh", "--sort=name", tmp_path).stdout
    assert tools.json_lines(restarted) == [event("a", step=1), event("b", step=2)]
