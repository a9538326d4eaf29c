"""What pfw-report's files carry beside their tables, and what its page draws."""

import json
import re
from xml.etree import ElementTree

import yaml

from support.reports import notes, rank_events, report, table
from support.traces import event, write_trace


def write_ranks(folder, count, slow=None, **options):
    folder.mkdir(exist_ok=True)
    for rank in range(count):
        times = {"compute": 900} if rank == slow else {}
        records = rank_events(rank, **{"host": f"h{rank // 2}"} | options | times)
        write_trace(folder / f"{rank}.pfw", records)
    return folder


def section(page, name):
    return page.split(f'<section id="{name}">')[1].split("</section>")[0]


def test_json_has_the_first_sentence_and_every_warning(tmp_path):
    run = write_ranks(tmp_path, 3, slow=1)
    (run / "lost.pfw").write_text("not a trace\n")
    screen = report("ranks", run, status=1)
    found = notes("ranks", run, status=1)

    assert found[0] == ("finding", screen.stdout.splitlines()[0])
    printed = re.sub(r"(?m)^pfw-report: (warning: )?", "", screen.stderr).splitlines()
    assert sorted(text for kind, text in found if kind == "warning") == sorted(printed)
    assert "lost.pfw" in report("ranks", run, "--format=html", status=1).stdout


def test_notes_can_be_had_alone_and_stay_out_of_another_table(tmp_path):
    run = write_ranks(tmp_path, 3, slow=1)
    assert list(json.loads(report("ranks", run, "--format=json", "--table=ranks").stdout)) == [
        "ranks"
    ]
    lines = report("ranks", run, "--format=tsv", "--table=notes").stdout.splitlines()
    assert lines[0] == "kind\ttext" and lines[1].startswith("finding\tStraggler: rank 1")


def test_a_file_says_why_nothing_matched(tmp_path):
    found = notes("io", write_ranks(tmp_path, 1), "--name=wrote")
    [warning] = [text for kind, text in found if kind == "warning"]
    assert "wrote" in warning and "write" in warning


def test_a_workload_holds_its_warnings_as_comments(tmp_path):
    records = rank_events(0) + [
        event("item", 1000 * step, 4, "data", pid=100, tid=100) for step in range(20)
    ]
    write_trace(tmp_path / "0.pfw", records)
    (tmp_path / "\uffff\u2028x: 1\ny: 2.pfw").write_text("not a trace\n")
    text = report("dlio", tmp_path, "--force", status=1).stdout
    assert r"\xef\xbf\xbf\u2028x: 1\ny: 2.pfw" in text
    assert not {"x", "y"} & set(yaml.safe_load(text))


def test_the_page_opens_with_the_budget_and_has_dates_and_the_slowest_calls(tmp_path):
    run = write_ranks(tmp_path, 4, slow=3)
    write_trace(run / "more.pfw", [event("fsync", 10, 777, pid=9, fname="/late")])
    page = report(run, "--format=html").stdout

    order = re.findall(r'<section id="(\w+)"', page)
    assert order[: order.index("summary")] in (["diagnose", "budget"], ["budget"])
    labels = re.findall("<li>(.*)</li>", section(page, "budget"))
    assert labels[0] == "rank 3, h1" and labels[-2:] == ["h1", "h0"]
    assert "<title>rank 3: compute 18 ms</title>" in page

    summary = section(page, "summary")
    assert re.search(r">20\d\d-\d\d-\d\d \d\d:\d\d:\d\d UTC<", summary)
    assert re.search("fsync.*/late.*777 us", summary.split("The slowest")[1].splitlines()[3])


def test_many_ranks_make_the_page_no_larger(tmp_path):
    pages = [
        report(write_ranks(tmp_path / str(count), count, 77, steps=2), "--format=html").stdout
        for count in (220, 440)
    ]
    assert len(pages[1]) < 1.05 * len(pages[0])
    heat_map = pages[1].split('aria-label="Heat map"')[1].split("</svg>")[0]
    rows = re.findall(r">(rank \d+|\d+ others)<", heat_map)
    assert (rows[0], rows[-1]) == ("rank 77", "425 others")


def test_scaling_takes_a_run_from_each_path(tmp_path):
    runs = [write_ranks(tmp_path / f"n{count}", count) for count in (1, 2, 4)]
    assert [row["ranks"] for row in table("scaling", *runs)] == [1, 2, 4]
    assert "<title>ranks 4: speedup 1</title>" in report("scaling", *runs, "--format=html").stdout
    assert "two runs or more" in report("scaling", runs[0], status=2).stderr


def test_a_page_says_how_its_clocks_were_shifted(tmp_path):
    page = report(write_ranks(tmp_path, 4), "--shift=h1=-3ms", "--format=html").stdout
    assert "--shift h1=-3ms" in page.split("<section")[0]


def test_programs_are_drawn_with_their_cycles_and_as_text(tmp_path):
    programs = ["<b>first", "second", "third", "third", *(f"p{n}" for n in range(30))]
    edges = [(0, 1), (1, 2), (0, 2), (2, 0), (2, 3), *((n, n + 1) for n in range(3, 33))]
    records = [
        event("start", 0, 0, "dftracer", pid=pid + 1, exec=program)
        for pid, program in enumerate(programs)
    ]
    for at, ends in enumerate(edges):
        records += [
            event(name, 10 * at + 5 * end, 1, pid=ends[end] + 1, fname=f"/{at}", ret=100 + at)
            for end, name in enumerate(("write", "read"))
        ]
    page = report("dataflow", write_trace(tmp_path / "a.pfw", records), "--format=html").stdout

    [graph] = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page, re.DOTALL)]
    texts = [text.text for text in graph.iter("text")]
    assert texts[:19] == [f"{100 + at} B" for at in range(19)]
    assert texts[19:22] == programs[:3]
    assert "Only the first 19 rows are drawn." in page
