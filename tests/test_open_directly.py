"""Every tool takes the formats that pfw-import reads, and converts them beside the index."""

import gzip
import json
import os
import shutil
import signal
import stat
import subprocess
import time

import pytest

from bench.lib import foreign
from support import tools
from support.imports import convert, events_of

CPUS = [list(foreign.random_switches(20, seed)) for seed in (1, 2)]
PARAVER = "#Paraver (01/01/2020 at 10:00):100_ns:1(1):1:1(1:1)\n1:1:1:1:1:0:70:1\n"


def profile(path, count, rank=None):
    events = [
        {"ph": "X", "name": f"op{at}", "pid": 7, "tid": 7, "ts": at, "dur": 1}
        for at in range(count)
    ]
    document = {} if rank is None else {"distributedInfo": {"rank": rank}}
    text = json.dumps(document | {"traceEvents": events}).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


@pytest.fixture
def ranks(tmp_path):
    for rank in (0, 1):
        profile(tmp_path / "ranks" / f"{rank}.json.gz", 2 + rank, rank)
    return tmp_path / "ranks"


def by(field, *run, **options):
    rows = tools.rows(*run, "--group-by", field, "--agg", "count", **options)
    return {row.get(field): row["count"] for row in rows}


def traces_in(folder):
    return {(path.name, path.stat().st_ino) for path in folder.rglob("*.pfw.gz")}


def test_each_format_gives_the_events_of_its_import(tmp_path):
    (tmp_path / "a.prv").write_text(PARAVER)
    inputs = [
        profile(tmp_path / "a.json", 3),
        tmp_path / "a.prv",
        foreign.write_trace_dat(tmp_path / "trace.dat", CPUS),
        foreign.write_ctf(tmp_path / "session" / "kernel", CPUS),
    ]
    for number, source in enumerate(inputs):
        convert(source, into=tmp_path / f"run{number}")
        assert events_of(source) == events_of(tmp_path / f"run{number}")
    assert by("trace", tmp_path / "session") == {"kernel": 40}
    assert tools.count(*(tmp_path / "session" / "kernel").glob("[!.]*")) == 40

    (tmp_path / "a.pcf").write_text("STATES\n1 Busy\n")
    assert by("name", *tmp_path.glob("a.p*")) == {"Busy": 1}


def test_one_event_a_line_is_chrome_json_unless_it_is_dftracers(tmp_path, train):
    pair = [{"ph": phase, "name": "a", "pid": 1, "ts": ts} for phase, ts in (("B", 1), ("E", 4))]
    (tmp_path / "t.jsonl").write_text("".join(json.dumps(each) + "\n" for each in pair))
    assert by("dur", tmp_path / "t.jsonl") == {3: 1}

    (train / "lines.json").write_text(tools.query(train, "--cat", "POSIX", "--limit", 9).stdout)
    assert tools.count(train / "lines.json") == 9
    assert not (train / ".pfw-index" / ".converted").exists()


def test_only_what_has_changed_is_converted_again(ranks):
    assert by("trace", ranks) == {"0.json.gz": 2, "1.json.gz": 3}
    first = traces_in(ranks)
    assert by("rank", ranks / "1.json.gz") == {1: 3}
    assert by("rank", ranks, ranks / "1.json.gz") == {0: 2, 1: 3}
    assert traces_in(ranks) == first

    profile(ranks / "1.json.gz", 5, 1)
    profile(ranks / "more" / "2.json", 1, 2)
    status = tools.index("status", ranks).stdout
    assert "1.json.gz: changed" in status
    assert "more/2.json: not indexed" in status
    assert traces_in(ranks) == first
    assert by("rank", ranks) == {0: 2, 1: 5, 2: 1}
    assert len(traces_in(ranks) & first) == 1

    (ranks / "more" / "2.json").unlink()
    assert by("rank", ranks) == {0: 2, 1: 5}
    assert len(traces_in(ranks)) == 2
    tools.index("verify", ranks)
    tools.index("clean", ranks)
    assert not (ranks / ".pfw-index").exists()


def test_inputs_without_a_host_are_told_apart_only_beside_others(tmp_path):
    one, two = profile(tmp_path / "a.json", 1), profile(tmp_path / "b.json", 2)
    for _ in range(2):
        assert by("host", one) == {None: 1}
        assert by("host", one, two) == {"a.json": 1, "b.json": 2}
    tools.index("clean", one, two)
    assert not (tmp_path / ".pfw-index").exists()


def test_inputs_without_a_host_stay_apart_in_separate_folders(tmp_path):
    one, two = profile(tmp_path / "a" / "p.json", 1), profile(tmp_path / "b" / "p.json", 2)
    assert by("host", one, two) == {str(one): 1, str(two): 2}
    for path in (one, two):
        tools.run("pfw-import", path, "-o", tmp_path / "run" / path.parent.name)
    processes = by("process", tmp_path / "run")
    assert sorted(processes.values()) == [1, 2]
    tools.query(tmp_path / "run", "-o", tmp_path / "cut.pfw.gz")
    assert by("process", tmp_path / "cut.pfw.gz") == processes


def test_no_event_counts_twice(ranks):
    (ranks / "0.json").write_bytes(gzip.decompress((ranks / "0.json.gz").read_bytes()))
    tools.query(ranks, "--format", "chrome", "-o", ranks.parent / "cut.json")
    (ranks.parent / "cut.json").rename(ranks / "cut.json")
    result = tools.query(ranks, "--count")
    assert result.stdout == "5\n"
    assert "0.json.gz is left out: it holds the same events" in result.stderr
    assert "cut.json is left out" in result.stderr
    assert tools.count(ranks, profile(ranks.parent / "copy" / "1.json", 3, 1)) == 5


def test_a_folder_of_traces_ignores_other_formats_unless_they_are_named(train):
    events = tools.count(train)
    stray = profile(train / "stray.json", 3)
    assert tools.count(train) == events
    assert tools.count(train, stray) == events + 3


def test_a_broken_input_is_named_and_the_others_answer(ranks):
    (ranks / "bad.prv").write_text("#Paraver (nonsense\n")
    for _ in range(2):
        result = tools.query(ranks, "--count", status=1)
        assert result.stdout == "5\n"
        assert f"{ranks}/bad.prv: line 1: bad header" in result.stderr
        assert ".pfw" not in result.stderr


def test_a_search_names_what_is_broken_from_its_start_and_passes_other_json(ranks):
    broken = {
        "2.pt.trace.json": b'{"schemaVersion": 1,',
        "3.json.gz": gzip.compress(b"{}")[:10],
        "4.prv": b"",
        "ctf/metadata": b"/* CTF 1.8 */ nonsense {",
    }
    (ranks / "ctf").mkdir()
    for name, data in (broken | {"out.json": b"", "soil.json": b'{"ph": "7"}'}).items():
        (ranks / name).write_bytes(data)
    result = tools.query(ranks, "--count", status=1)
    assert result.stdout == "5\n"
    assert all(name.replace("/", ": ") in result.stderr for name in broken)
    assert "out.json" not in result.stderr
    assert "soil.json" not in result.stderr


def test_what_cannot_be_read_costs_only_itself(ranks):
    (ranks / "secret.log").touch(mode=0)
    assert tools.count(ranks, under=tools.UNPRIVILEGED) == 5
    (ranks / "closed").mkdir(mode=0)
    (ranks / "1.json.gz").chmod(0)
    result = tools.query(ranks, "--count", under=tools.UNPRIVILEGED, status=1)
    assert result.stdout == "2\n"
    assert f"{ranks}/closed: cannot read" in result.stderr
    assert f"{ranks}/1.json.gz: " in result.stderr


def test_conversions_go_where_the_index_goes(ranks, tmp_path, cache_home):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    assert tools.count(ranks, "--no-index", env={"TMPDIR": scratch}) == 5
    assert not list(scratch.iterdir())
    assert tools.count(ranks, "--index-dir", tmp_path / "ix") == 5
    assert len(traces_in(tmp_path / "ix")) == 2
    assert by("trace", tmp_path, "--no-index") == {"ranks/0.json.gz": 2, "ranks/1.json.gz": 3}

    ranks.chmod(0o555)
    assert tools.count(ranks, under=tools.UNPRIVILEGED) == 5
    assert len(traces_in(cache_home)) == 2
    assert not (ranks / ".pfw-index").exists()
    ranks.chmod(0o755)
    tools.index("clean", ranks)
    assert not traces_in(cache_home)


def test_conversions_that_cannot_be_stored_still_answer(ranks):
    tools.count(ranks)
    (ranks / ".pfw-index" / ".converted").chmod(0o500)
    profile(ranks / "2.json", 1, 2)
    result = tools.query(ranks, "--count", under=tools.UNPRIVILEGED)
    assert result.stdout == "6\n"
    assert "converted for this answer only" in result.stderr
    tools.index("build", ranks, under=tools.UNPRIVILEGED, status=1)


def test_clean_leaves_what_pfw_did_not_write(ranks):
    tools.count(ranks)
    notes = ranks / ".pfw-index" / ".converted" / "notes.txt"
    notes.touch()
    tools.index("clean", ranks)
    assert list(notes.parent.iterdir()) == [notes]


def test_no_copy_stays_open_after_its_input_is_closed(tmp_path):
    one = profile(tmp_path / "a.json", 1)
    tools.index("build", "--share", one)
    one.chmod(0o600)
    profile(tmp_path / "b.json", 2).chmod(0o600)
    assert tools.count(tmp_path) == 3
    files = [path for path in (tmp_path / ".pfw-index").rglob("*") if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_conversions_are_as_private_as_their_inputs(ranks):
    (ranks / "0.json.gz").chmod(0o600)
    tools.index("build", "--share", ranks / "0.json.gz")
    files = [path for path in (ranks / ".pfw-index").rglob("*") if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_first_uses_at_once_all_answer(ranks):
    command = tools.command("pfw-query", ranks, "--count")
    users = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert [user.communicate()[0] for user in users] == [b"5\n"] * 4
    assert len(traces_in(ranks)) == 2


def test_a_lost_trace_is_converted_again(ranks):
    tools.count(ranks)
    next(ranks.rglob("*.pfw.gz")).write_bytes(b"")
    assert len(events_of(ranks)) == 5


def test_a_missing_importer_is_named(ranks, tmp_path):
    alone = shutil.copy(tools.BIN / "pfw-query", tmp_path)
    result = tools.run(alone, ranks, env={"PATH": ""}, status=1)
    assert "pfw-import cannot be run" in result.stderr
    assert not (ranks / ".pfw-index").exists()


@pytest.mark.parametrize("tool", ["pfw-query", "pfw-import"])
def test_an_interrupted_conversion_leaves_nothing(tmp_path, tool):
    event = b'{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":1},\n'
    source = tmp_path / "endless.json.gz"
    source.write_bytes(gzip.compress(b"[") + gzip.compress(event * 100_000) * 1000)
    output = ["-o", tmp_path / "run"] * (tool == "pfw-import")
    process = subprocess.Popen(tools.command(tool, source, "-j1", *output))
    while process.poll() is None and not (
        any(tmp_path.glob("run/.pfw-importing")) or any(tmp_path.glob("*/.converted/staging-*"))
    ):
        time.sleep(0.005)
    process.terminate()
    assert process.wait(tools.HANG_SECONDS) == -signal.SIGTERM
    assert os.listdir(tmp_path) == [source.name]
