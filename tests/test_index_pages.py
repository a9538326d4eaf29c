"""A catalog of several pages: the same answers, from only the pages that a question needs."""

import os
import random
import shutil

import pytest

import pfw_index_reader as reader
from support import indexes, tools
from support.indexes import append
from support.traces import event, metadata, text_of

TRACES = 2 * reader.PAGE_TRACES + 300
PARENT_PID = 7
# Each is answered by the last page alone, and the last shows what the parent declared.
SELECTIVE = [
    [f"--pid={1000 + TRACES - 1}"],
    ["--name=late"],
    [f"--ts={TRACES - 5}ms..", "--group-by=trace"],
    ["--dur=900us..", "--count"],
    [f"--pid={1000 + TRACES - 1}", "--fields=rank,host,name"],
]
BROAD = [
    ["--group-by=rank,host,file,name"],
    ["--where=not pid == 1500", "--count"],
    ["--where=trace == w1500.pfw"],
    ["--where=args.step > 2000", "--count"],
    ["--name=lat", "--count"],
    [f"--pid={1000 + TRACES - 1}", "--fields=file"],
]


def worker(number):
    """Its rank, its host's name and its file's are in its parent's trace."""
    own = {"pid": 1000 + number, "hhash": "h"}
    name, dur = ("late", 900) if number == TRACES - 1 else ("read", 5)
    start = event("start", 1000 * number, 0, cat="dftracer", ppid=PARENT_PID, **own)
    return text_of([start, event(name, 1000 * number + 1, dur, fhash="f" * 16, step=number, **own)])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    run = tmp_path_factory.mktemp("pages") / "run"
    declared = [("HH", "node", "h"), ("PR", "rank", 0), ("FH", "/data", "f" * 16)]
    parent = [metadata(*fields, pid=PARENT_PID) for fields in declared]
    for record in parent:
        record["args"]["hhash"] = "h"
    append(run / "a.pfw", text_of([*parent, event("fork", 0, 1, pid=PARENT_PID, hhash="h")]))
    for number in range(TRACES):
        append(run / f"w{number:04}.pfw", worker(number))
    tools.index("build", run)
    return run


@pytest.fixture
def run(original, tmp_path):
    """Its traces are links to the original's, so none may be changed."""
    run = shutil.copytree(original, tmp_path / "run", copy_function=os.link)
    indexes.restore(run, indexes.save(original))
    return run


def damage_page(run, number):
    path = indexes.folder_of(run) / indexes.catalog_of(run)
    name = b"w%04d.pfw" % (number * reader.PAGE_TRACES + 5)
    data = path.read_bytes()
    assert data.count(name) == 1
    path.write_bytes(data.replace(name, name.upper()))


@pytest.mark.threads
@pytest.mark.parametrize("question", SELECTIVE + BROAD)
def test_pages_change_no_answer(question, original):
    """A sanitizer would see the same build in each --no-index. A refresh too skips no page."""
    every_page = [] if tools.SANITIZER and question != BROAD[0] else ["--no-index"]
    paged, plain = (
        tools.query(*question, *way, original, status=(0, 2))
        for way in (["--no-refresh"], every_page)
    )
    assert (paged.returncode, paged.stdout, paged.stderr) == (
        plain.returncode,
        plain.stdout,
        plain.stderr,
    )


def test_a_selective_question_reads_no_other_page(run):
    answers = [tools.query(*question, run).stdout for question in SELECTIVE]
    assert answers[-1].splitlines()[-1].split() == ["0", "node", "late"]
    damage_page(run, 0)
    damage_page(run, 1)
    for question, answer in zip(SELECTIVE, answers):
        got = tools.query(*question, "--no-refresh", run)
        assert (got.stdout, got.stderr) == (answer, "")


def test_a_file_that_the_parent_declared_needs_only_its_page_too(run):
    damage_page(run, 1)
    got = tools.query("--name=late", "--fields=file", "--no-refresh", run)
    assert (got.stdout.split(), got.stderr) == (["file", "/data"], "")


@pytest.mark.parametrize("way", [[], ["--no-refresh"]])
@pytest.mark.parametrize("question", [BROAD[0], BROAD[3]])
def test_a_damaged_page_is_rebuilt_with_one_line(question, way, run):
    answer = tools.query(*question, run).stdout
    damage_page(run, 1)
    got = tools.query(*question, *way, run)
    assert got.stdout == answer
    assert got.stderr.count("\n") == 1 and "rebuilding the index" in got.stderr
    indexes.assert_tidy(run)


def test_seeded_flips_in_a_paged_catalog(run):
    answers = [tools.query(*question, run).stdout for question in BROAD[:2]]
    saved, name, rng = indexes.save(run), indexes.catalog_of(run), random.Random(0)
    for _ in range(200 if indexes.THOROUGH else 10):
        data, number = bytearray(saved[name]), rng.randrange(2)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        indexes.restore(run, saved | {name: data})
        assert tools.query(*BROAD[number], "--no-refresh", run).stdout == answers[number]


def test_problems_of_pages_that_are_ruled_out_are_still_told(run):
    append(run / "w1100x.pfw", worker(1100) + b"broken\n")
    tools.index("build", run)
    paged, listed = (tools.query(*SELECTIVE[0], *way, run) for way in (["--no-refresh"], []))
    assert (paged.stdout, paged.stderr) == (listed.stdout, listed.stderr)
    assert "w1100x.pfw" in paged.stderr


def test_the_root_sums_up_each_page(original):
    root, traces = reader.read_catalog(indexes.folder_of(original))
    assert [page["files"] for page in root["pages"]] == [1024, 1024, 301]
    assert root["overview"]["origin"] == traces[0].extents[0].outline["least_time"]
    assert root["overview"]["problems"] == []
    assert traces[-1].parent == 0
    assert [(one["host"], one["rank"]) for one in traces[-1].identities] == [(b"=node", 0)]

    for number, page in enumerate(root["pages"]):
        own = traces[number * reader.PAGE_TRACES :][: reader.PAGE_TRACES]
        outlines = [extent.outline for trace in own for extent in trace.extents]
        assert page["events"] == sum(outline["events"] for outline in outlines)
        assert set(page["names"]) == {text for outline in outlines for text in outline["names"]}
        for outline in outlines:
            assert any(
                all(
                    zone[f"least_{field}"]
                    <= outline[f"least_{field}"]
                    <= outline[f"most_{field}"]
                    <= zone[f"most_{field}"]
                    for field in ("pid", "time")
                )
                for zone in page["zones"]
            )
    # The parent's pid lies far from its workers'.
    assert [page["zone_count"] for page in root["pages"]] == [2, 1, 1]
