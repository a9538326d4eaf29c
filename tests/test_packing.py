"""The same events give the same answer however they are packed, and damage never passes."""

import json
import random
import subprocess
import zlib

import pytest

from support import packing, tools
from support.packing import cut_member, header, member, members
from support.traces import event, metadata, text_of


def make_records():
    rng = random.Random(1)
    names = [metadata("FH", f"/data/é {number}", f"{number + 1:016x}") for number in range(20)]
    calls = [
        event(
            rng.choice(["read", "write", "close"]),
            number * 10,
            rng.randrange(1000),
            ret=rng.randrange(1 << 20),
            fhash=f"{rng.randrange(20) + 1:016x}",
        )
        for number in range(2500)
    ]
    return [metadata("HH", "node", "ff"), metadata("PR", "rank", "3"), *names], calls


NAMES, CALLS = make_records()
TEXT = text_of(NAMES + CALLS)
HALF = TEXT.index(b"\n", len(TEXT) // 2) + 1
FIELDS = "--fields=start,dur,name,host,rank,file,size,args.ret"
ROWS = [
    {
        "start": call["ts"] - CALLS[0]["ts"],
        "dur": call["dur"],
        "name": call["name"],
        "host": "node",
        "rank": 3,
        "file": f"/data/é {int(call['args']['fhash'], 16) - 1}",
        "size": None if call["name"] == "close" else call["args"]["ret"],
        "args.ret": call["args"]["ret"],
    }
    for call in CALLS
]


def through(*command):
    return lambda: subprocess.run(command, input=TEXT, capture_output=True, check=True).stdout


def by_python(**options):
    return lambda: text_of(json.dumps(record, **options) for record in NAMES + CALLS)


SPELLINGS = {
    "plain": lambda: TEXT,
    "CRLF": lambda: TEXT.replace(b"\n", b"\r\n"),
    "byte order mark": lambda: b"\xef\xbb\xbf" + TEXT,
    "no last newline": lambda: TEXT[:-1],
    "blank lines": lambda: b"\n\n" + TEXT.replace(b"\n", b"\n \t\n\n"),
    "sorted by jq": through("jq", "-cS", "."),
    "spaced and escaped by Python": by_python(),
    "sorted by Python": by_python(sort_keys=True, separators=(" , ", " : ")),
}
PACKINGS = {
    "byte order mark and CRLF": lambda: member(b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n")),
    "no last newline": lambda: member(TEXT[:-1]),
    # The levels between differ only in how long gzip looks for a match.
    **{f"gzip -{level}": through("gzip", f"-{level}") for level in (1, 6, 9)},
    "pigz": through("pigz", "--blocksize", "32"),
    "pigz, independent blocks": through("pigz", "--blocksize", "32", "--independent"),
    "bgzip": through("bgzip"),
    "igzip -0": through("igzip", "-0"),
    "igzip -3": through("igzip", "-3"),
    "stored blocks": lambda: member(TEXT, level=0),
    "fixed codes": lambda: member(TEXT, strategy=zlib.Z_FIXED, block=5000),
    "tiny blocks": lambda: member(TEXT, block=50),
    "flushes": lambda: member(TEXT, block=3000, flush=zlib.Z_SYNC_FLUSH),
    "tiny members": lambda: members(TEXT, 37),
    "empty members": lambda: (
        member(b"") + members(TEXT, 9000, between=member(b"") * 2) + member(b"")
    ),
    "header fields": lambda: members(
        TEXT, 9000, head=header(b"AB\2\0xy", b"a.pfw", b"hi", crc=True)
    ),
    "long header": lambda: members(TEXT, 90_000, head=header(b"x" * 65535, b"n" * 70_000)),
    "holes": lambda: members(TEXT, 9000, between=bytes(5000)),
    "padding": lambda: member(TEXT) + bytes(100_000),
}


@pytest.fixture(params=tools.INFLATERS)
def inflater(request, monkeypatch):
    monkeypatch.setenv("PFW_INFLATE", request.param)


def build(run, **options):
    return tools.index("build", "--chunk-size=16KiB", run, **options)


def assert_whole(trace, data):
    trace.write_bytes(data)
    run = trace.parent
    build(run)

    assert tools.rows(FIELDS, "--strict", run) == ROWS
    late = tools.query("--ts=20ms..", "--strict", run).stdout
    assert tools.json_lines(late) == CALLS[2000:]
    assert tools.query("--ts=20ms..", "--no-index", run).stdout == late


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_events(name, tmp_path):
    assert_whole(tmp_path / "a.pfw", SPELLINGS[name]())


@pytest.mark.parametrize("name", PACKINGS)
def test_every_packing_gives_the_same_events(name, inflater, tmp_path):
    assert_whole(tmp_path / "a.pfw.gz", PACKINGS[name]())


@pytest.mark.parametrize("name", ["A.PFW", "a.Pfw.GZ", "plain inside.pfw.gz", "gzip inside.pfw"])
def test_the_ending_finds_a_trace_and_its_bytes_say_how_to_read_it(name, tmp_path):
    is_gzip = name.endswith("GZ") or name.startswith("gzip")
    (tmp_path / name).write_bytes(member(TEXT) if is_gzip else TEXT)

    assert tools.count("--strict", tmp_path) == len(CALLS)


@pytest.mark.parametrize("data", [b"", member(b""), b"[\n", b"\n"], ids=repr)
def test_an_empty_trace_fails_strict_unless_a_fork_left_it(data, tmp_path):
    (tmp_path / "t-fork.pfw.gz").write_bytes(data)
    (tmp_path / "full.pfw").write_bytes(TEXT)
    assert tools.count("--strict", tmp_path) == len(CALLS)

    (tmp_path / "t-app.pfw.gz").write_bytes(data)
    assert tools.count(tmp_path) == tools.count("--strict", tmp_path, status=1) == len(CALLS)


def test_a_header_or_trailer_may_be_split_between_two_reads(inflater, tmp_path):
    """Whichever power of two a read takes, each byte between two members falls on its edge."""
    lines = text_of(CALLS[:16]).splitlines(keepends=True)
    head = header(b"AB\0\0", b"n", b"c", crc=True)
    shifts = range(-len(head), 10)
    for shift in shifts:
        with open(tmp_path / f"{shift}.pfw.gz", "wb") as file:
            for power, line in zip(range(12, 23), lines):
                packed = member(line, head=head)
                file.seek((1 << power) + shift - len(packed))
                file.write(packed * 2)
            file.seek(0)
            file.write(member(b""))

    assert tools.count("--strict", tmp_path) == len(shifts) * 22


def assert_cut(run, calls):
    for way in ([], [], ["--no-index"]):
        result = tools.query(run, *way)
        assert tools.json_lines(result.stdout) == calls
        assert len(result.stderr.splitlines()) == 1
    tools.query("--strict", "--count", run, status=1)


def test_a_killed_run_keeps_its_complete_lines(inflater, tmp_path):
    (tmp_path / "a.pfw.gz").write_bytes(member(TEXT[:HALF]) + cut_member(TEXT[HALF:-20]))
    assert_cut(tmp_path, CALLS[:-1])


def test_a_good_member_is_read_after_a_cut_one(inflater, tmp_path):
    (tmp_path / "a.pfw.gz").write_bytes(cut_member(TEXT[: HALF + 20]) + member(TEXT[HALF:]))
    assert_cut(tmp_path, CALLS)


def test_a_rerun_after_a_member_cut_at_any_byte_invents_nothing(inflater, tmp_path):
    first, rerun = member(text_of(CALLS[:200])), member(text_of(CALLS[200:400]))
    for length in random.Random(1).sample(range(1, len(first)), 15) + [2, 10, len(first) - 3]:
        trace = tmp_path / f"{length}.pfw.gz"
        trace.write_bytes(first[:length] + rerun)
        whole_lines = zlib.decompressobj(wbits=31).decompress(first[:length]).count(b"\n")
        printed = tools.query(trace).stdout
        assert tools.json_lines(printed) == CALLS[:whole_lines] + CALLS[200:400], length


def test_a_file_cut_at_any_byte_keeps_its_complete_lines(inflater, tmp_path):
    parts = [member(text_of(CALLS[start : start + 2])) for start in (0, 2)]
    wanted = {}
    for length in range(1, len(parts[1])):
        (tmp_path / f"{length}.pfw.gz").write_bytes(parts[0] + parts[1][:length])
        text = zlib.decompressobj(wbits=31).decompress(parts[1][:length])
        wanted[f"{length}.pfw.gz"] = 2 + text.count(b"}}")

    rows = tools.rows("--group-by=trace", "--agg=count", tmp_path)
    assert {row["trace"]: row["count"] for row in rows} == wanted


def test_a_small_member_cut_before_its_trailer_is_no_damage(inflater, tmp_path):
    """Its last four bytes read as a length of 2,054."""
    text = (
        b'":{"hhash":"79cbbd4dd179728e","ret_len":12,"fhash":"8ff34785799e5cbd"}}\n'
        b'{"name":"fclose","cat":"STDIO","type":1,"pid":110,"tid":110,"ts":1700000000000'
    )
    cut = zlib.compress(text, 1, wbits=31)[:-8]
    assert cut.endswith(b"\x06\x08\x00\x00")
    (tmp_path / "a.pfw.gz").write_bytes(member(TEXT) + cut)
    assert_cut(tmp_path, CALLS)


def flipped(data, bit):
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]


@pytest.mark.threads
@pytest.mark.parametrize("indexed_first", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_a_flipped_bit_fails_every_query(seed, indexed_first, inflater, tmp_path):
    rng = random.Random(seed)
    parts = [member(part, block=8000) for part in packing.pieces(TEXT, rng.choice([10**5, 10**6]))]
    (tmp_path / "good.pfw").write_bytes(text_of([event("good")]))
    if indexed_first:
        (tmp_path / "bad.pfw.gz").write_bytes(b"".join(parts))
        build(tmp_path)
    hit = rng.randrange(len(parts))
    parts[hit] = flipped(parts[hit], rng.randrange(8 * len(header()), 8 * len(parts[hit])))
    (tmp_path / "bad.pfw.gz").write_bytes(b"".join(parts))

    # The first finds the damage, and the next two must find it in the index.
    first, second = rng.sample(["-j1", "-j4"], 2)
    for way in ([first], [second], ["--no-refresh"], ["--no-index", second]):
        result = tools.query("--count", "--name=good", tmp_path, *way, status=1)
        assert result.stdout == "1\n"
        assert "bad.pfw.gz" in result.stderr
    build(tmp_path, status=1)
    tools.index("verify", tmp_path, status=1)


@pytest.mark.parametrize(("wanted", "name"), [("", "ISA-L"), ("isal", "ISA-L"), ("zlib", "zlib")])
def test_the_version_names_the_inflater_in_use(wanted, name):
    printed = tools.query("--version", env={"PFW_INFLATE": wanted}).stdout
    assert printed.splitlines()[1:] == [f"inflater: {name}"]


@pytest.mark.threads
@pytest.mark.parametrize("member_bytes", [100, 5000])
def test_many_members_are_indexed_on_all_threads_and_resumed(member_bytes, tmp_path):
    """Lines cross the members, and each few KiB of the file is a range of its own."""
    parts = [member(TEXT[at : at + member_bytes]) for at in range(0, len(TEXT), member_bytes)]
    trace = tmp_path / "a.pfw.gz"
    for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :]):
        with trace.open("ab") as file:
            file.write(b"".join(half))
        tools.index("build", "-j8", "--chunk-size=256", tmp_path)

    assert tools.rows(FIELDS, "--no-refresh", tmp_path) == ROWS
    assert tools.query("--no-refresh", tmp_path).stdout == tools.query("--no-index", trace).stdout
    assert "no damage" in tools.index("verify", tmp_path).stdout
