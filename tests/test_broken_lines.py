"""The broken lines that DFTracer really writes: repaired, or else skipped and located."""

import re

import pytest

from support import tools
from support.traces import ORIGIN, event, line_of, metadata, write_trace

BEFORE, AFTER = event("before", 0), event("after", 20)


def call(arguments):
    head = b'{"id":7,"name":"odd","cat":"POSIX","pid":1,"tid":1,"ts":%d,"dur":5,"ph":"X","args":'
    return head % (ORIGIN + 10) + arguments + b"}"


WHOLE = call(b'{"fname":"/a/b","ret":3}')

# The arguments as recorded, and as they are printed.
REPAIRABLE = {
    "trailing comma": (b'{"step":1,}', {"step": 1}),
    "control bytes": (b'{"fname":"/a\tb\x01\x1b[2J"}', {"fname": "/a\tb\x01\x1b[2J"}),
    "not UTF-8": (b'{"fname":"/caf\xe9/\xff"}', {"fname": "/caf\ufffd/\ufffd"}),
    "unknown escape": (b'{"fname":"C:\\data\\x"}', {"fname": "C:\\data\\x"}),
    "nan": (b'{"loss":nan,"step":2}', {"loss": "nan", "step": 2}),
    "negative nan": (b'{"loss":-nan}', {"loss": "-nan"}),
    "inf": (b'{"loss":inf,"gain":-inf}', {"loss": "inf", "gain": "-inf"}),
}

# What stands between the two good records, the newline before the second included.
SKIPPED = {
    "raw newline in a path": call(b'{"fname":"/a\nb"}') + b"\n",
    "raw quote in a path": call(b'{"fname":"/a"b"}') + b"\n",
    "cut at 4 KiB, next one glued": call(b'{"fname":"%s"}' % (b"x" * 5000))[:4096],
    "cut at 16 KiB, next one glued": call(b'{"fname":"%s"}' % (b"x" * 20000))[:16384],
    "NUL bytes on a line": b"\0" * 300 + b"\n",
    "NUL bytes in a record": WHOLE[:40] + b"\0" * 30 + WHOLE[70:] + b"\n",
    "NUL bytes before the next one": WHOLE[:50] + b"\0" * 100,
    "interleaved writes": WHOLE[:30] + WHOLE[:45] + WHOLE[30:] + b"\n" + WHOLE[45:] + b"\n",
    "clock not ready": line_of(event("odd") | {"ts": 2**64 - 1}) + b"\n",
    "duration not ready": line_of(event("odd", dur=2**64 - 1)) + b"\n",
    "no time": b'{"name":"odd","ph":"X","dur":1}\n',
    "no name": b'{"ts":%d,"ph":"X","dur":1}\n' % ORIGIN,
    "other output": b"Segmentation fault (core dumped)\n",
}

EVERY_PARSER = pytest.mark.parametrize("parser", tools.PARSERS)


@EVERY_PARSER
@pytest.mark.parametrize("fault", REPAIRABLE)
def test_a_repairable_line_stays_an_event_and_prints_as_json(fault, parser, tmp_path, monkeypatch):
    monkeypatch.setenv("PFW_PARSER", parser)
    recorded, printed = REPAIRABLE[fault]
    # Twice, since a shape that was seen before takes the fast path.
    write_trace(tmp_path / "a.pfw", [BEFORE, WHOLE, call(recorded), call(recorded), AFTER])

    result = tools.query("--strict", tmp_path, errors="strict")
    events = tools.json_lines(result.stdout)
    assert [each["name"] for each in events] == ["before", "odd", "odd", "odd", "after"]
    assert events[2]["args"] == events[3]["args"] == printed
    assert tools.query("--no-index", tmp_path).stdout == result.stdout


@pytest.mark.parametrize("fault", SKIPPED)
def test_a_broken_line_is_skipped_counted_and_located(fault, tmp_path):
    text = line_of(BEFORE) + b"\n" + SKIPPED[fault] + line_of(AFTER) + b"\n"
    (tmp_path / "a.pfw").write_bytes(text)

    for way in ([], [], ["--no-index"]):
        result = tools.query(tmp_path, *way)
        assert tools.json_lines(result.stdout) == [BEFORE, AFTER]
        (warning,) = result.stderr.splitlines()
        assert "skipped" in warning
        assert tools.query("--strict", tmp_path, *way, status=1).stdout == result.stdout

    verified = tools.index("verify", tmp_path, status=1)
    assert re.search(r"a\.pfw(:|,? line )2\b", verified.stdout + verified.stderr)


@EVERY_PARSER
def test_a_line_cut_anywhere_does_not_lose_the_record_glued_to_it(parser, tmp_path):
    glued = [WHOLE[:length] + line_of(event("glued", length)) for length in range(1, len(WHOLE))]
    write_trace(tmp_path / "a.pfw", [WHOLE, WHOLE, *glued])

    rows = tools.rows("--fields=name,ts", tmp_path, env={"PFW_PARSER": parser})
    assert rows[2:] == [{"name": "glued", "ts": ORIGIN + length} for length in range(1, len(WHOLE))]


def test_brackets_may_stand_anywhere(tmp_path):
    line = line_of(BEFORE)
    write_trace(
        tmp_path / "a.pfw", [b"[", line, b"][", line, b"]  " + line, b"[" + line, line + b"]"]
    )

    assert tools.query("--strict", tmp_path).stdout.encode() == (line + b"\n") * 5


def test_numbers_past_a_double_stay_exact(tmp_path):
    unit = {"name": "CM", "pid": 1, "ph": 4, "args": {"name": "time_metric", "value": "NS"}}
    calls = [event("a", big=2**64 - odd) | {"ts": 1798844683276606000 + odd} for odd in (1, 2)]
    write_trace(tmp_path / "a.pfw", [unit, *calls])

    printed = tools.query("--fields=ts,args.big", f"--where=args.big == {2**64 - 1}", tmp_path)
    assert printed.stdout.splitlines()[1:] == [f"1798844683276606.001\t{2**64 - 1}"]


def test_whole_numbers_may_have_a_point(tmp_path):
    """As after a trip through pandas."""
    name = metadata("HH", "node", "ff") | {"ph": 4.0, "pid": 1.0}
    row = event("read", dft_cnt=3.0, dur_sum=6.0) | {"ph": 3.0, "pid": 1.0}
    write_trace(tmp_path / "a.pfw", [name, row, row, event("cpu") | {"ph": 2.0}])

    rows = tools.rows("--strict", "--fields=host,calls,dur", tmp_path)
    assert rows == [{"host": "node", "calls": 3, "dur": 2}] * 2


def test_a_hash_declared_as_null_has_no_name(tmp_path):
    write_trace(tmp_path / "a.pfw", [metadata("FH", None, "ff"), event("read", fhash="ff")])

    assert tools.rows("--fields=file", tmp_path) == [{"file": "#ff"}]
