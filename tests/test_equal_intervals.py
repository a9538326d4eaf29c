"""Of two equal intervals, the outer is the one that their producer writes as the outer."""

import json

import pytest

from support import tools

THREAD = {"pid": 1, "tid": 1}
WHOLE = [{"ph": "X", "name": name, "ts": 10, "dur": 3, **THREAD} for name in "abc"]
RIGHT = ["a", "a;b", "a;b;c"]


def halves(text):
    """From words such as B:a:10 and E::13."""
    words = (word.split(":") for word in text.split())
    return [{"ph": ph, "name": name, "ts": int(ts), **THREAD} for ph, name, ts in words]


def imported(source, *options):
    run = source.with_name(source.name + ".run")
    tools.run("pfw-import", source, "-o", run, *options)
    return run


def chrome(folder, events, **members):
    (folder / "in.json").write_text(json.dumps({"traceEvents": events, **members}))
    return imported(folder / "in.json")


def stacks(run, *words):
    return sorted(row["stack"] for row in tools.rows("--fields=stack", *words, run))


def assert_exports_have(wanted, run, folder):
    assert stacks(run) == wanted
    tools.query("--format=pfw", "-o", folder / "cut.pfw", run)
    assert stacks(folder / "cut.pfw") == wanted
    (folder / "split").mkdir()
    tools.query("--split-size=1KiB", "-o", folder / "split" / "x.pfw", run)
    assert stacks(folder / "split") == wanted


@pytest.mark.parametrize("members", [{}, {"distributedInfo": {"rank": 0}, "host_name": "n1"}])
def test_chrome_has_the_outer_first(members, tmp_path):
    run = chrome(tmp_path, WHOLE, **members)
    assert_exports_have(RIGHT, run, tmp_path)
    tools.query("--format=chrome", "-o", tmp_path / "again.json", run)
    assert stacks(imported(tmp_path / "again.json")) == RIGHT


@pytest.mark.parametrize(
    "text, wanted",
    [
        ("B:a:10 B:b:10 B:c:10 E::13 E::13 E::13", RIGHT),
        ("B:a:10 B:b:10 B:c:10 E::13 E::13 E::14", RIGHT),
        ("B:a:10 B:b:10 B:c:10 E::13 B:z:13 E::13 E::13 E::13", [*RIGHT, "z"]),
        ("B:z:20 E::21 B:a:10 B:b:10 B:c:10 E::13 E::13 E::13", [*RIGHT, "z"]),
        ("B:z:10 B:a:10 B:b:10 E::13 E::13", ["a", "a;b", "a;b;z"]),
    ],
    ids=["equal", "partly", "instant between", "out of order", "unclosed"],
)
def test_the_pair_that_began_first_is_the_outer(text, wanted, tmp_path):
    assert stacks(chrome(tmp_path, halves(text))) == wanted


def test_the_tracer_has_the_outer_last_in_nanoseconds_too(tmp_path):
    common = {"cat": "dftracer", "type": 1, **THREAD}
    host = {"hhash": "70c8aac0b3f2da76"}
    records = [
        {"name": "HH", **common, "ph": 4, "args": host | {"name": "n1", "value": host["hhash"]}},
        {"name": "CM", **common, "ph": 4, "args": host | {"name": "time_metric", "value": "NS"}},
        *(event | {"cat": "app", "args": host} for event in reversed(WHOLE)),
    ]
    run = tmp_path / "a.pfw"
    run.write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in records))

    assert_exports_have(RIGHT, run, tmp_path)
    tools.query("--format=chrome", "-o", tmp_path / "out.json", run)
    assert stacks(imported(tmp_path / "out.json")) == RIGHT


def test_a_paraver_region_that_was_entered_first_is_the_outer(tmp_path):
    (tmp_path / "in.prv").write_text(
        "#Paraver (01/01/2020 at 00:00):20_ns:1(1):1:1(1:1)\n"
        + "".join(f"2:1:1:1:1:{ts}:60000019:{to}\n" for ts, to in [(5, 1), (5, 2), (9, 0), (9, 0)])
    )
    (tmp_path / "in.pcf").write_text("EVENT_TYPE\n0 60000019 f\nVALUES\n0 End\n1 a\n2 b\n")
    assert_exports_have(["a", "a;b"], imported(tmp_path / "in.prv"), tmp_path)
