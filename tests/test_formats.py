"""Rows in each format, tables on a terminal, and files that appear whole or not at all."""

import csv
import gzip
import io
import os
import re
import resource
import signal
import subprocess
import threading
import time
import unicodedata
from decimal import Decimal

import pytest

from support import tools
from support.terminal import screen_of
from support.tools import query, rows
from support.traces import event, metadata, write_trace

AWKWARD = [
    "plain",
    'a,b "c"',
    "line\nbreak\ttab\r",
    "back\\slash",
    "\x1b[31mred\x07\x7f\x9b",
    "turn\u202eed",
    "=SUM(A1)",
    " +1+cmd",
    "-x;@y",
    "日本語のとても長い名前" * 4,
]
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def awkward(tmp_path):
    records = [event(name, at, fname=f"/d/{name}") for at, name in enumerate(AWKWARD)]
    return write_trace(tmp_path / "run" / "a.pfw", records)


def columns(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


def test_json_gives_texts_back(awkward):
    assert [row["name"] for row in rows(awkward, "--fields", "name")] == AWKWARD


def test_csv_gives_texts_back_and_disarms_formulas(awkward):
    printed = query(awkward, "--fields", "name", "--format", "csv", text=False).stdout.decode()
    names = [row[0] for row in csv.reader(io.StringIO(printed, newline=""))]
    assert names == ["name", *("'" * (name.lstrip()[0] in "=+-") + name for name in AWKWARD)]


def test_tsv_has_one_line_a_row(awkward):
    lines = query(awkward, "--fields", "name,dur").stdout.split("\n")
    assert lines[3:7] == [
        "line\\nbreak\\ttab\\r\t1",
        "back\\\\slash\t1",
        "\\x1b[31mred\\x07\\x7f\\u009b\t1",
        "turn\\u202eed\t1",
    ]


def test_tsv_disarms_formulas_and_quotes_but_not_numbers(tmp_path):
    names = ["=SUM(A1)", " +1+cmd", "-x", "@y", '"=1"', "-1.5", "a=b"]
    run = write_trace(tmp_path / "a.pfw", [event(name, at) for at, name in enumerate(names)])
    lines = query(run, "--fields", "name").stdout.splitlines()[1:]
    assert [line[0] for line in lines] == [*"\\" * 5, "-", "a"]
    assert [line.encode().decode("unicode_escape") for line in lines] == names


def test_arguments_keep_their_types_and_missing_ones_stay_rows(tmp_path):
    values = [-5, "-5", -1.5, "text", None]
    trace = write_trace(tmp_path / "a.pfw", [event("-1.5", x=value) for value in values])
    found = rows(trace, "--fields", "name,args.x")
    assert [row["args.x"] for row in found] == [-5, -5, Decimal("-1.5"), "text", None]
    assert {row["name"] for row in found} == {"-1.5"}
    printed = query(trace, "--fields", "args.x", "--format", "csv").stdout
    assert printed == 'args.x\n-5\n-5\n-1.5\ntext\n""\n'


def test_times_are_exact_microseconds(tmp_path):
    durations = [0, 1, 10, 1500, 2000, 4 * 10**18, 4 * 10**18, 4 * 10**18]
    records = [event("a", dur=dur) | {"ts": 7} for dur in durations]
    trace = write_trace(tmp_path / "a.pfw", [metadata("CM", "time_metric", "NS"), *records])
    assert query(trace, "--fields", "dur").stdout.split()[1:6] == ["0", "0.001", "0.01", "1.5", "2"]
    assert query(trace, "--agg", "sum:dur").stdout == "sum_dur\n12000000000000003.511\n"


@pytest.mark.parametrize("form", ["table", "lines", "json", "csv", "tsv", "chrome", "pfw"])
def test_no_control_character_reaches_a_terminal(awkward, form):
    shown = screen_of("pfw-query", awkward, "--format", form, env={"NO_COLOR": "1"})
    assert "red" in shown
    separators = 8 * (len(AWKWARD) + 1) if form == "tsv" else 0
    assert CONTROL.findall(shown) == ["\t"] * separators
    if form in ("lines", "json"):
        assert [row["name"] for row in tools.json_lines(shown)] == AWKWARD


@pytest.mark.parametrize("width", [60, 61, 80, 120])
def test_a_table_fits_the_terminal(awkward, width):
    shown = screen_of("pfw-query", awkward, columns=width, env={"NO_COLOR": "1"}).splitlines()
    assert max(map(columns, shown)) <= width
    assert "…" in shown[len(AWKWARD)]
    assert len({columns(line[: line.index("POSIX")]) for line in shown if "POSIX" in line}) == 1


def test_a_table_has_units_aligned_numbers_and_bars(tmp_path):
    records = [
        event("read", 0, 5, ret=512),
        event("read", 1_000_000, 12_345, ret=2048),
        event("read", 2_000_000, 2_500_000, ret=4096),
    ]
    trace = write_trace(tmp_path / "a.pfw", records)
    printed = query(trace, "--bucket", "1s", "--agg", "sum:dur,sum:size", "--format", "table")
    assert printed.stdout.splitlines() == [
        "start  sum_dur  sum_size",
        "  0 s     5 us   512 B    " + "█" * 5,
        "  1 s  12.3 ms     2 KiB  " + "█" * 20,
        "  2 s  2.50 s      4 KiB  " + "█" * 40,
    ]


def test_a_table_marks_approximate_figures(indexed_train):
    question = [indexed_train, "--name", "read", "--agg", "count,p50:dur", "--format", "table"]
    assert "~" not in query(*question).stdout
    assert query(*question, "--approx").stdout.count("~") == 1


@pytest.mark.threads
@pytest.mark.parametrize("ending", ["txt", "lines", "json", "csv", "pfw", "chrome.json"])
def test_threads_and_compression_change_nothing(indexed_train, tmp_path, ending):
    plain, packed = tmp_path / f"a.{ending}", tmp_path / f"b.{ending}.gz"
    query(indexed_train, "--rank", "0", "-j", "1", "-o", plain)
    query(indexed_train, "--rank", "0", "-j", "4", "-o", packed)
    assert plain.read_bytes().count(b"\n") >= tools.count(indexed_train, "--rank", "0") > 10_000
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()


def test_an_empty_answer_is_still_gzip(awkward, tmp_path):
    query(awkward, "--dur", "1h..", "-o", tmp_path / "none.lines.gz")
    subprocess.run(["gzip", "-t", tmp_path / "none.lines.gz"], check=True)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--format", "xml"], "chrome or pfw"),
        (["--format", "pfw", "--group-by", "name"], "cannot show aggregates"),
        (["--format", "chrome", "--fields", "name"], "cannot show chosen fields"),
        (["--split-size", "1MiB", "-o", "a.csv"], "pfw or chrome"),
        (["--split-size", "1MiB", "--format", "pfw"], "such as part.pfw.gz"),
    ],
)
def test_usage_errors(awkward, tmp_path, arguments, advice):
    assert advice in query(awkward, *arguments, status=2, cwd=tmp_path).stderr


def test_a_failed_write_keeps_the_old_file(indexed_train, tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    shell = ["sh", "-c", 'trap "" XFSZ; exec "$@"', "-"]
    result = subprocess.run(
        shell + tools.command("pfw-query", indexed_train, "-o", target),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "cannot write" in result.stderr) == (1, True)
    assert (os.listdir(tmp_path), target.read_text()) == (["out.csv"], "old")
    assert (
        "No space left"
        in query(indexed_train, "-o", "/dev/full", "--format", "csv", status=1).stderr
    )


def test_a_killed_export_is_whole_or_absent(indexed_train, tmp_path):
    whole, target = tmp_path / "whole.pfw", tmp_path / "cut.pfw"
    started = time.monotonic()
    query(indexed_train, "-o", whole)
    took = time.monotonic() - started
    for tenths in range(1, 10, 2):
        with subprocess.Popen(tools.command("pfw-query", indexed_train, "-o", target)) as process:
            time.sleep(took * tenths / 10)
            process.send_signal(signal.SIGKILL)
        assert not target.exists() or target.read_bytes() == whole.read_bytes()


def test_a_replaced_file_keeps_its_mode_and_links(awkward, tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    query(awkward, "--agg", "count", "-o", link)
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("count\n10\n", 0o600)


def test_standard_output_and_a_fifo_are_written_directly(awkward, tmp_path):
    question = [awkward, "--agg", "count", "--format", "csv", "-o"]
    log, fifo, got = tmp_path / "log", tmp_path / "fifo", []
    log.write_text("before\n")
    with log.open("a") as appended:
        query(*question, "/dev/stdout", stdout=appended)
    assert log.read_text() == "before\ncount\n10\n"

    os.mkfifo(fifo)
    reader = threading.Thread(target=lambda: got.append(fifo.read_text()), daemon=True)
    reader.start()
    query(*question, fifo)
    reader.join(tools.HANG_SECONDS)
    assert got == ["count\n10\n"]
