"""The command pfw: what its first word means, its help, and its completion."""

import json
import re
import shutil
import subprocess

import pytest

from support import tools
from support.installed import write_profile
from support.traces import event, write_trace


def pfw(*arguments, **options):
    return tools.run("pfw", *arguments, **options)


@pytest.fixture
def run(tmp_path):
    write_trace(tmp_path / "run/a.pfw", [event("read", 0, 10), event("write", 20, 5)])
    return tmp_path / "run"


@pytest.fixture
def stand_ins(tmp_path):
    """A copy of pfw beside two tools that print their arguments and exit with 7."""
    folder = tmp_path / "own bin"
    folder.mkdir()
    for name in "query", "report":
        (folder / f"pfw-{name}").write_text(f'#!/bin/sh\nprintf "%s|" {name} "$@"; exit 7\n')
        (folder / f"pfw-{name}").chmod(0o755)
    return shutil.copy(tools.BIN / "pfw", folder)


@pytest.mark.parametrize(
    ("words", "passed"),
    [
        (["query", "run", "--name", "a b", ""], "query|run|--name|a b||"),
        (["report", "diagnose", "run"], "report|diagnose|run|"),
        (["diagnose", "run"], "report|diagnose|run|"),
        (["run", "--format", "json"], "report|summary|run|--format|json|"),
        (["absent/"], "report|summary|absent/|"),
        (["--format", "json", "run"], "report|--format|json|run|"),
        (["run", "diagnose"], "report|diagnose|run|"),
        (["-j4", "query", "run", "--count"], "query|-j4|run|--count|"),
        (["--index-dir", "io", "query", "run"], "query|--index-dir|io|run|"),
        (["run", "--table", "ranks"], "report|summary|run|--table|ranks|"),
        (["run", "--", "-x-", "io"], "report|summary|run|--|-x-|io|"),
        (["help", "query"], "query|--help|"),
        (["--help", "tree"], "report|tree|--help|"),
        (["--help-all", "query"], "query|--help-all|"),
    ],
)
def test_the_first_word_chooses_the_tool(stand_ins, run, words, passed):
    result = tools.run(stand_ins, *words, cwd=run.parent, status=7)
    assert (result.stdout, result.stderr) == (passed, "")


def test_a_command_wins_over_a_folder_of_its_name(stand_ins, run):
    (run.parent / "gpu").mkdir()

    def outcome(*words):
        result = tools.run(stand_ins, *words, cwd=run.parent, status=7)
        return result.stdout, "for the folder, write gpu/" in result.stderr

    assert outcome("gpu") == ("report|gpu|", True)
    assert outcome("gpu", "run") == ("report|gpu|run|", False)
    assert outcome("run", "gpu") == ("report|summary|run|gpu|", False)
    assert outcome("gpu/") == ("report|summary|gpu/|", False)


def test_a_tool_that_was_left_out_is_named_with_what_it_needs(stand_ins):
    elsewhere = {"PATH": tools.BIN}
    result = tools.run(stand_ins, "view", status=1, env=elsewhere)
    assert re.search("pfw-view is not installed: .*libmicrohttpd-dev", result.stderr)
    listing = tools.run(stand_ins, env=elsewhere).stdout
    assert re.search(r"^  view .*\(not installed\)$", listing, re.M)
    assert not re.search(r"^  query .*not installed", listing, re.M)


def test_a_link_on_the_path_finds_the_tools(run, tmp_path):
    (tmp_path / "pfw").symlink_to(tools.BIN / "pfw")
    command = ["pfw", "query", "--count", run]
    assert subprocess.check_output(command, env={"PATH": str(tmp_path)}) == b"2\n"


def test_a_path_alone_gives_the_summary(run, tmp_path):
    for path in run, write_profile(tmp_path):
        summary = pfw(path, "--format", "json").stdout
        assert json.loads(summary)
        assert summary == tools.run("pfw-report", "summary", path, "--format", "json").stdout


def test_the_list_has_every_tool_and_report():
    listing = pfw().stdout
    assert listing == pfw("--help").stdout == pfw("help").stdout
    listed = [re.findall(r"^  (\w+) ", part, re.M) for part in listing.split("\n\n")[-3:-1]]
    assert {f"pfw-{name}" for name in listed[0]} == {
        page.stem for page in tools.ROOT.glob("man/pfw-*.1")
    }
    assert listed[1] == tools.run("pfw-report", "--complete", "").stdout.split()[1:]
    assert pfw("--version").stdout.split() == ["pfw", tools.query("--version").stdout.split()[1]]


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["qeury", "run/"], "'qeury' is neither a command nor a path; did you mean query?"),
        (["help", "dignose"], "did you mean diagnose?"),
        (["\x1b[2J"], "'\\x1b[2J' is neither a command nor a path; `pfw help` lists the commands"),
    ],
)
def test_an_unknown_command_gets_a_hint(words, hint):
    assert hint in pfw(*words, status=2).stderr


@pytest.mark.parametrize("flag", ["--count", "--group-by=name"])
def test_a_flag_of_queries_is_sent_there(run, flag):
    assert "it belongs to `pfw query`" in pfw(run, flag, status=2).stderr


def test_a_file_that_is_no_trace_gets_no_summary(tmp_path):
    (tmp_path / "notes.txt").write_text("Dear reader,\nthis is no trace.\n")
    result = pfw(tmp_path / "notes.txt", status=1)
    assert "is not a DFTracer trace" in result.stderr and not result.stdout


def test_a_failed_write_is_an_error():
    with open("/dev/full", "w") as full:
        assert "No space" in pfw(stdout=full, status=1).stderr


@pytest.mark.unsanitized
def test_it_loads_only_the_c_library():
    headers = subprocess.check_output(["objdump", "-p", tools.BIN / "pfw"], text=True)
    assert set(re.findall(r"NEEDED +lib(\w+)", headers)) == {"c"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("d^", "files diagnose dataflow dlio"),
        ("help vi^", "words view"),
        ("index ver^", "files verify"),
        ("query --name re^ --view io run", "words read"),
        ("tree run --cal^", "words --callers"),
        ("run tree --cal^", "words --callers"),
        ("run --cal^", "words"),
        ("run di^", "files"),
    ],
)
def test_completion_at_the_caret(run, line, expected):
    after = {"PFW_WORDS_AFTER_CURSOR": len(line.partition("^")[2].split())}
    result = pfw("--complete", *line.replace("^", "").split(), env=after, cwd=run.parent)
    assert result.stdout.split() == expected.split()
