"""Refining queries, Parquet files, notebooks and findings."""

import base64
import html
import json
import os
import re
import resource
import signal
import sys
from xml.etree import ElementTree

import pyarrow
import pyarrow.parquet
import pytest

from support import tools
from support.traces import event, write_trace

pytestmark = pytest.mark.unsanitized

if not tools.SANITIZER:
    sys.path.insert(0, str(tools.BUILD / "python"))
    import pfw

MARKUP = '<script>alert("$x$")</script>'


@pytest.fixture
def run(indexed_train):
    return pfw.open(indexed_train)


REFINED = {
    "--name read --where size>600 --group-by rank --bucket 10s --agg p50:dur": lambda events: (
        (events.where(name="read,write").where("size>600", name="read").agg("p50:dur"))
        .group_by("rank")
        .bucket("10s")
    ),
    "--name capture --sort -dur --limit 1 --per rank --fields file": lambda events: (
        events.fields("file").sort("-dur").where("name == capture").limit(1, per="rank")
    ),
    "--sort -dur --limit 9 --then --where rank==1": lambda events: (
        events.sort("-dur").limit(9).where("rank==1")
    ),
    "--limit 9 --then --sort -dur --limit 3 --then --limit 5": lambda events: (
        events.limit(9).sort("-dur").limit(3).limit(5)
    ),
    "--group-by name --having max:dur>1s --then --where count>4": lambda events: (
        events.group_by("name").having("max:dur>1s").where("count>4")
    ),
    "--group-by name,rank --agg count --then --group-by rank --agg max(count)": lambda events: (
        events.group_by("name", "rank").agg("count").group_by("rank").agg("max(count)")
    ),
    "--name capture --fields dur=size,t=dur --then --where t>9ms": lambda events: (
        events.where(name="capture").fields("dur=size", "t=dur").where("t>9ms")
    ),
    "--name capture --sort dur --then --fields dur=pid": lambda events: (
        events.where(name="capture").sort("dur").fields("dur=pid")
    ),
}


@pytest.mark.parametrize("flags", REFINED)
def test_each_refinement_works_on_the_result_so_far(run, indexed_train, flags):
    printed = tools.query(indexed_train, "--format", "json", *flags.split()).stdout
    events = run.query()
    assert REFINED[flags](events).to_pylist() == list(map(json.loads, printed.splitlines())) != []
    assert events.agg("count").to_pylist() == [{"count": 62_368}]


def test_a_refinement_is_checked_at_once(run):
    with pytest.raises(pfw.UsageError, match="nmae"):
        run.query().where("nmae == read")
    with pytest.raises(pfw.UsageError, match="empty"):
        run.query().group_by()


@pytest.mark.parametrize(
    "keywords",
    [
        {"times": "arrow", "fields": "ts,dur,name,file,size"},
        {"fields": "args.ret,twice=dur*2", "name": "capture,write"},
        {"group_by": "name", "agg": "count,sum:ts,bandwidth", "times": "ns"},
        {"name": "absent"},
    ],
)
def test_parquet_holds_the_answer(run, tmp_path, keywords, monkeypatch):
    monkeypatch.setattr(pfw._parquet, "ROW_GROUP_ROWS", 20_000)
    query = run.query(**keywords)
    expected = query.to_arrow()
    monkeypatch.delattr(pfw._native, "collect")
    query.to_parquet(tmp_path / "a.parquet")
    file = pyarrow.parquet.ParquetFile(tmp_path / "a.parquet")
    assert file.read() == expected.cast(file.schema_arrow)
    assert file.num_row_groups > 1 or len(expected) < 20_000


def test_a_late_value_decides_the_type_in_parquet(tmp_path):
    write_trace(tmp_path / "a.pfw", [event("a", n=1, x=1, word=1.5, id=1)] * 3000)
    write_trace(tmp_path / "b.pfw", [event("b", n=2, x=0.1, word="two", id=2**64 - 1)])
    query = pfw.open(tmp_path).query(fields="args.*")
    query.to_parquet(tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet") == query.to_arrow()


def test_parquet_replaces_only_parquet(tmp_path):
    trace = write_trace(tmp_path / "a.pfw", [event("a")])
    tools.query(trace, "-o", tmp_path / "cut.chrome.json")
    (tmp_path / "link.parquet").symlink_to(trace)
    os.link(trace, tmp_path / "same.parquet")
    (tmp_path / "empty.prv").touch()
    query = pfw.open(trace, no_index=True).query()
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    for path in [*before, tmp_path / "new.pfw.gz"]:
        with pytest.raises(pfw.UsageError):
            query.to_parquet(path)
    assert {path: path.read_bytes() for path in tmp_path.glob("[!.]*")} == before

    for rows in (1, 0):
        query.limit(rows).collect().to_parquet(tmp_path / "a.parquet")
        assert pyarrow.parquet.read_table(tmp_path / "a.parquet").num_rows == rows


def test_a_failed_parquet_file_leaves_the_old_one(run, tmp_path):
    run.query(limit=1).to_parquet(tmp_path / "a.parquet")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(pfw.Error, match="too large"):
            run.query(name="item").to_parquet(tmp_path / "a.parquet")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir(tmp_path) == ["a.parquet"]
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").num_rows == 1


def picture_in(shown):
    found = re.search(r'base64,([^"]*)"', shown)
    return found and ElementTree.fromstring(base64.b64decode(found[1]))


def test_a_query_shows_its_first_rows_and_its_plot(run, monkeypatch):
    shown = run.query()._repr_html_()
    assert (shown.count("<tr>"), picture_in(shown)) == (51, None)
    assert "first 50 rows" in shown
    assert "first 50 of 2,400 rows" in run.query(name="compute").collect()._repr_html_()
    assert str(run.query(agg="count")).startswith("<pfw.Query")

    reads = run.query(op="read").bucket("1s").group_by("rank").agg("bandwidth")
    for answer in (reads, reads.collect()):
        assert "bandwidth by rank" in "".join(picture_in(answer._repr_html_()).itertext())
    assert picture_in(reads.limit(5)._repr_html_()) is None
    monkeypatch.setattr(pfw._query, "MOST_PLOTTED_ROWS", 60)
    assert "wider buckets" in reads._repr_html_()


def test_trace_text_stays_text_in_a_notebook(tmp_path):
    run = pfw.open(write_trace(tmp_path / "<i>.pfw", [event(MARKUP, **{"<u>": 1})]))
    by_name = run.query(bucket="1s", group_by="name")._repr_html_()
    for shown in (run.query(fields="name,args.*")._repr_html_(), by_name):
        assert MARKUP in html.unescape(shown)
        assert not re.search("<script|<u>", shown)
    assert not list(picture_in(by_name).iter("{http://www.w3.org/2000/svg}script"))

    frame = re.fullmatch(
        '<iframe [^<>]* sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>',
        run.report(name=MARKUP)._repr_html_(),
    )
    page = html.unescape(frame[1])
    assert MARKUP in html.unescape(page)
    assert not re.search("<script|<i>", page)


def test_a_report_shows_its_plots(run):
    assert "<svg" in run.report("budget").to_html()
    assert "only some events are selected: rank=0" in run.report("io", rank=0).to_html()


def test_findings_are_data(run):
    for name in ("summary", "diagnose"):
        straggler, waits = run.report(name).findings
        assert (straggler.kind, straggler.rank, straggler.time) == ("straggler", 1, 7_887_916)
        assert (waits.kind, waits.name, waits.rank) == ("input-bound", "preprocess", None)
        assert waits.command.startswith("pfw-query ")
    (sentence,) = run.report("ranks").findings
    assert sentence.what.startswith("Straggler: rank 1")
