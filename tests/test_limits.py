"""Up to a limit the answer is right, and past it the refusal is clear; both under caps.

The caps on processor time are many times what is needed: they catch work that grows too fast.
"""

import gzip
import json
import resource

import pytest

from support import tools
from support.traces import ORIGIN, event, line_of, metadata, text_of, write_trace

MIB = 1 << 20
LINE_BYTES = 64 * MIB
NESTING = 128
WHERE_DEPTH = 64
TESTS = 10_000

pytestmark = pytest.mark.unsanitized


def capped(memory_mib=1024, seconds=10):
    return {"limits": {resource.RLIMIT_AS: memory_mib * MIB, resource.RLIMIT_CPU: seconds}}


def test_the_longest_line_is_read(tmp_path):
    padding = LINE_BYTES - len(line_of(event("long", note=""))) - 1
    text = text_of([event("before"), event("long", note="x" * padding), event("after")])
    (tmp_path / "a.pfw.gz").write_bytes(gzip.compress(text, 1))

    assert tools.query("-j2", "--strict", tmp_path, text=False, **capped()).stdout == text


def test_an_endless_line_is_refused_in_bounded_memory(tmp_path):
    endless = gzip.compress(b"x" * (16 * MIB), 1) * 64
    start = text_of([event("before")]) + b'{"name":"'
    (tmp_path / "a.pfw.gz").write_bytes(gzip.compress(start) + endless)

    result = tools.query("-j2", "--count", tmp_path, status=1, **capped(512))
    assert result.stdout == "1\n"
    assert "a.pfw.gz" in result.stderr
    assert "64 MiB" in result.stderr


def nested(name, depth):
    """An event whose brackets, its own and those of its arguments included, go that deep."""
    return line_of(event(name, deep="*")).replace(b'"*"', b"[" * (depth - 2) + b"]" * (depth - 2))


def test_a_line_nested_too_deeply_is_skipped(tmp_path):
    lines = [nested("deepest", NESTING), nested("past", NESTING + 1), nested("far", 2_000_000)]
    write_trace(tmp_path / "a.pfw", [*lines, event("after")])

    result = tools.query("-j2", "--fields=name", tmp_path, **capped())
    assert result.stdout.split() == ["name", "deepest", "after"]
    assert "2 " in result.stderr


@pytest.mark.parametrize(
    "unit", [b'{"name":', b'{"id":1,"name":"a","args":', b'{"name":"a', b"{", b'"', b"\\", b"[]"]
)
def test_a_long_broken_line_costs_only_its_length(unit, tmp_path):
    write_trace(
        tmp_path / "a.pfw", [event("before"), unit * (4 * MIB // len(unit)), event("after")]
    )

    assert tools.count("-j2", tmp_path, **capped()) == 2


def test_very_many_names_files_and_processes(tmp_path):
    many = 100_000
    declaration = line_of(metadata("FH", "/data/@", "f@")).replace(b"@", b"%d")
    call = (
        b'{"name":"n%d","cat":"c","pid":%d,"ts":%d,"dur":1,"ph":1,"args":{"fhash":"f%d","k%d":1}}'
    )
    lines = [(declaration % (n, n), call % (n, n, ORIGIN + n, n, n)) for n in range(many)]
    write_trace(tmp_path / "a.pfw", [line for pair in lines for line in pair])

    question = "--agg=distinct:name,distinct:file,distinct:process"
    (row,) = tools.rows("-j2", question, tmp_path, **capped())
    assert list(row.values()) == [many] * 3
    found = tools.rows("-j2", "--where=has(args.k777)", "--fields=name,file", tmp_path, **capped())
    assert found == [{"name": "n777", "file": "/data/777"}]


def test_very_many_arguments_in_one_event(tmp_path):
    arguments = {f"key{number}": number for number in range(200_000)}
    write_trace(tmp_path / "a.pfw", [event("wide", **arguments)] * 2)

    assert tools.count("-j2", "--where=args.key199999 == 199999", tmp_path, **capped()) == 2


def test_the_largest_expressions_are_answered(indexed_train):
    deepest = "(" * (WHERE_DEPTH - 1) + "name == capture" + ")" * (WHERE_DEPTH - 1)
    longest = f"name == capture and tid in ({','.join(map(str, range(TESTS - 1)))})"
    for where in (deepest, longest):
        assert tools.count("-j2", "--where", where, indexed_train, **capped()) == 12


@pytest.mark.parametrize(
    "where",
    [
        "(" * 50_000 + "pid == 1" + ")" * 50_000,
        "not " * 30_000 + "pid == 1",
        f"pid in ({','.join(map(str, range(2 * TESTS)))})",
        " or ".join(f"name ~ a{number}" for number in range(1000)),
        "name ~ '((a{200}){200}){200}'",
        "name ~ '" + "(" * 5000 + "a" + ")" * 5000 + "'",
    ],
    ids=["parentheses", "negations", "tests", "regexes", "repeats", "groups"],
)
def test_a_larger_expression_is_a_usage_error(where, indexed_train):
    result = tools.query("-j2", "--where", where, indexed_train, status=2, **capped(256, 2))
    assert result.stdout == ""
    assert 0 < len(result.stderr) < 1000


@pytest.mark.parametrize(
    "view",
    ["[" * 500_000, json.dumps({"any": [{"name": "a"}] * 200_000}), " " * (64 * MIB)],
    ids=["deep", "long", "huge"],
)
def test_a_larger_view_is_a_usage_error(view, indexed_train, tmp_path):
    (tmp_path / "view.json").write_text(view)

    arguments = ["-j2", "--view", tmp_path / "view.json", indexed_train]
    assert "view.json" in tools.query(*arguments, status=2, **capped(256, 2)).stderr


@pytest.mark.parametrize("field", ["name", "host", "file", "args.text"])
def test_a_regex_that_gives_up_is_an_error_and_never_no_match(field, tmp_path):
    text = "a" * 100 + "!"
    write_trace(tmp_path / "a.pfw", [event(text, hostname=text, fname=text, text=text)])

    result = tools.query("--count", f"--where={field} ~ '^(a|aa)+$'", tmp_path, status=2)
    assert "too many steps" in result.stderr
    assert result.stdout == ""


def test_a_glob_of_many_stars_does_not_backtrack(tmp_path):
    write_trace(tmp_path / "a.pfw", [event("a" * 3000)])

    assert tools.count("-j2", "--name", "*a" * 40 + "b", tmp_path, **capped()) == 0


@pytest.mark.parametrize("threads", ["-j2", "-j32"])
def test_a_login_node_with_few_descriptors_and_little_address_space(threads, train):
    for number in range(600):
        write_trace(train / f"{number % 300}" / f"{number}.pfw.gz", [event("small", pid=number)])
    limits = {"limits": {resource.RLIMIT_NOFILE: 256, resource.RLIMIT_AS: 1024 * MIB}}

    tools.index("build", threads, train, **limits)
    for way in ([], ["--no-index"]):
        assert tools.query(threads, train, *way, **limits).stdout.count("\n") == 62_368 + 600
        assert len(tools.rows(threads, "--group-by=pid", train, *way, **limits)) == 8 + 600
    tools.index("verify", threads, train, **limits)


def test_too_little_memory_is_a_clear_failure(train):
    """Under each cap the answer is right, or there is a message; the smallest cannot start."""
    outcomes = set()
    for memory_mib in (12, 16, 20, 24, 32, 48, 64, 96, 128, 256, 512):
        arguments = ["-j2", "--no-index", "--group-by=ts,tid,name", "--agg=count", train]
        result = tools.query(*arguments, status=(0, 1, 127), **capped(memory_mib))
        outcomes.add(result.returncode)
        if result.returncode == 0:
            assert sum(int(row.split()[-1]) for row in result.stdout.splitlines()[1:]) == 62_368
        elif result.returncode == 1:
            assert "memory" in result.stderr
    assert 0 in outcomes
