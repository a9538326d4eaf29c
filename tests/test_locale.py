"""The library gives the tools' answers, whatever locale the program that loads it has set."""

import json
import os
import subprocess
import sys

import pytest

from support import tools
from support.traces import event, line_of, write_trace

pytestmark = pytest.mark.unsanitized

LOCALES = ["de_DE.UTF-8", "tr_TR.UTF-8"]
ASK = """
import json, locale, sys
locale.setlocale(locale.LC_ALL, sys.argv[1])
assert sys.argv[1] == "C" or locale.localeconv()["decimal_point"] == ","
import pfw
run = pfw.open(sys.argv[2])
print(json.dumps(eval(sys.argv[3])))
"""


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    for name in LOCALES:
        language, charset = name.split(".")
        subprocess.run(["localedef", "-i", language, "-f", charset, folder / name], check=True)
    return folder


@pytest.fixture(params=LOCALES)
def ask(request, locales):
    """ask(folder, code) gives the value of Python code about `run`, under a foreign locale."""

    def under(folder, code, name=request.param):
        environment = {"LOCPATH": str(locales), "PYTHONPATH": str(tools.BUILD / "python")}
        command = [sys.executable, "-c", ASK, name, folder, code]
        return json.loads(subprocess.check_output(command, env=os.environ | environment))

    return under


def test_real_numbers_keep_their_decimals(ask, tmp_path):
    write_trace(tmp_path / "a.pfw", [event("a", 0, 1500, x=57.1234), event("a", 1, 1500, x=0.5)])
    figures = "run.query(agg='max:args.x,mean:args.x,stddev:args.x,sum:dur').collect()"
    rows, shown = ask(tmp_path, f"[{figures}.to_arrow().to_pylist(), repr({figures})]")

    assert [float(value) for value in rows[0].values()] == pytest.approx(
        [57.1234, 28.8117, 40.03879, 3000]
    )
    assert shown == ask(tmp_path, f"repr({figures})", "C")


def test_matches_are_those_of_the_tools(ask, tmp_path):
    write_trace(tmp_path / "a.pfw", [event(name) for name in ("é", "e", "I", "ı", "B", "b")])
    questions = [
        ("name", "?", 4),
        ("name", "??", 2),
        ("name", "[[:alpha:]]", 4),
        ("name", "[a-c]", 1),
        ("where", "name ~ '^.$'", 4),
        ("where", "name ~ '^[a-z]+$'", 2),
        ("where", "name IN (I, b)", 2),
    ]
    wanted = [count for _, _, count in questions]

    assert [tools.count(f"--{flag}", value, tmp_path) for flag, value, _ in questions] == wanted
    assert ask(tmp_path, f"[run.count(**{{f: v}}) for f, v, _ in {questions!a}]") == wanted


def test_a_bare_infinity_is_read_in_any_letter_case(ask, tmp_path):
    write_trace(tmp_path / "a.pfw", [line_of(event("a", x="X")).replace(b'"X"}', b"INF}")])

    assert ask(tmp_path, "run.count(where='has(args.x)')") == 1


def test_a_view_file_is_read_with_a_decimal_point(ask, tmp_path):
    write_trace(tmp_path / "a.pfw", [event("a", pid=15), event("a", pid=1)])
    (tmp_path / "view.json").write_text('{"any": [{"pid": 1.5e1}]}')

    assert ask(tmp_path, f"run.count(view='{tmp_path}/view.json')") == 1


def test_reports_and_workloads_are_those_of_the_c_locale(ask, indexed_train):
    code = "[[repr(r := run.report(name)), r.workload] for name in ('summary', 'fit', 'dlio')]"
    reports = ask(indexed_train, code)

    assert "." in reports[2][1]
    assert reports == ask(indexed_train, code, "C")
