"""The command lines of the tools: help, errors, advice and terminals."""

import json
import re
import shlex
import subprocess

import pytest

from support import tools
from support.terminal import screen_of
from support.traces import event, metadata, text_of, write_trace

PLAIN = {"NO_COLOR": "1"}


@pytest.fixture
def run(tmp_path):
    reads = [event("read", start, 10, fhash="1f", ret=4096) for start in range(0, 6000, 100)]
    step = event("TorchFramework.compute", 500, 2000, cat="ai_framework", pid=2, step=1)
    write_trace(tmp_path / "run/parent.pfw", [metadata("FH", "/data/a.npz", "1f", pid=2), step])
    write_trace(tmp_path / "run/child.pfw.gz", reads)
    return tmp_path / "run"


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text.replace("\\-", "-")))


def help_of(command, flag="--help"):
    tool, *words = f"pfw-{command}".split()
    if not (tools.BIN / tool).exists():
        pytest.skip(f"{tool} is not built")
    return tools.run(tool, *words, flag).stdout


@pytest.mark.parametrize(
    ("command", "other_pages"),
    [
        *((command, []) for command in ["index", "query", "import"]),
        *((f"prv {word}", []) for word in ["unify", "split", "count", "sync", "check", "cut"]),
        ("report", ["pfw-query"]),
        ("view", ["pfw-query"]),
        ("mpi", ["pfw-query", "pfw-index"]),
    ],
)
def test_a_help_is_short_and_the_man_page_has_every_option(command, other_pages):
    short, full = help_of(command), help_of(command, "--help-all")
    assert len(short.splitlines()) <= 48
    assert max(map(len, (short + full).splitlines())) <= 80
    assert options_in(short) == options_in(full)

    pages = ["pfw", f"pfw-{command.split()[0]}", *other_pages]
    manual = "".join((tools.ROOT / "man" / f"{page}.1").read_text() for page in pages)
    assert options_in(full) - options_in(manual) == set()


@pytest.mark.unsanitized
def test_the_help_of_a_report_has_its_own_options():
    general = options_in(help_of("report"))
    own = {}
    for report in tools.run("pfw-report", "--complete", "").stdout.split()[1:]:
        text = help_of(f"report {report}")
        assert max(map(len, text.splitlines())) <= 80
        own[report] = options_in(text) - general
    assert own["tree"] == {"--callers"}
    assert own["fit"] == own["histogram"] == {"--field"}
    assert own["diagnose"] == set()
    assert set().union(*own.values()) <= options_in((tools.ROOT / "man/pfw-report.1").read_text())


def test_the_version_names_the_inflater():
    version = tools.query("--version").stdout
    assert re.fullmatch(r"pfw-query \d+\.\d+\.\d+\ninflater: (ISA-L|zlib)\n", version)


def test_the_examples_in_the_help_run(run):
    examples = re.findall(r"^  pfw-query (.*?)(?: \|.*)?$", tools.query("--help").stdout, re.M)
    assert len(examples) >= 5
    for example in examples:
        tools.query(*shlex.split(example), cwd=run.parent)


def test_options_and_paths_mix(run):
    assert tools.count("--name=read", run, "-j2", "--ts", "1ms..2ms") == 10
    assert tools.count("--name", "read", "--name", "Torch*", "--", run) == 61
    assert tools.index(run, "build", status=2).stderr.startswith("pfw-index: unknown command")
    assert "61 events" in tools.index("-j", "1", "build", run, "--force").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--nmae x", "unknown option '--nmae'; did you mean --name?"),
        ("-name x", "did you mean --name?"),
        ("--name --count", "--name needs a value: --name LIST"),
        ("--count=3", "--count takes no value"),
        ("--ts 10x..20s", "--ts: '10x' is not a time, such as 10s"),
        ("--limit -1", "--limit: '-1' must be a whole number, 0 or more"),
        ("--bucket 0s", "--bucket: '0s'"),
        ("-j 0", "-j: '0'"),
        ("-j 5000", "1 to 1024"),
        ("--fields name --fields dur", "given twice; give one LIST, with commas"),
        ("--count --agg sum:dur", "--agg count,sum:dur"),
        ("--count --sort dur", "--sort has nothing to act on"),
        ("--group-by nmae", "did you mean name?"),
        ("--format jsno", "json"),
        ("--where 'durr > 5'", "\n    durr > 5\n    ^^^^\n"),
        ("--view nowhere.json", "unknown view 'nowhere.json'"),
    ],
)
def test_a_usage_error_comes_before_any_indexing(run, arguments, message):
    result = tools.query(run, *shlex.split(arguments), status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert not (run / ".pfw-index").exists()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--name compute", "did you mean TorchFramework.compute?"),
        ("--where 'cat == posix'", "did you mean POSIX?"),
        ("--name zzz", "the run has TorchFramework.compute, read"),
        ("--file a.npz", "did you mean /data/a.npz?"),
        ("--ts 10s..20s", "the run spans 0"),
        ("--ts 10..20", "a bare number is an absolute timestamp"),
        ("--pid 9", "the run has 1, 2"),
        ("--dur 1s..", "dur goes from 10 us to 2 ms"),
        ("--where 'args.stpe == 1'", "did you mean args.step?"),
        ("--counters", "no counter samples"),
    ],
)
def test_an_empty_answer_says_why(run, arguments, reason):
    for form, output in ([], ""), (["--count"], "0\n"):
        result = tools.query(run, *shlex.split(arguments), *form)
        assert result.stdout == output
        assert reason in result.stderr


def test_a_chunk_size_past_the_limit_is_refused(run):
    assert "at most 256MiB" in tools.index("build", run, "--chunk-size=1GiB", status=2).stderr


def test_a_trace_without_arguments_is_told(tmp_path):
    trace = write_trace(tmp_path / "bare.pfw", [event("read")])
    for flag, value in ("--file", "*"), ("--size", "1.."), ("--where", "args.ret < 0"):
        assert "recorded without arguments" in tools.query(trace, flag, value).stderr


def test_names_declared_elsewhere_suggest_trace(run):
    alone = tools.query(run / "child.pfw.gz", "--group-by", "file")
    assert "#1f" in alone.stdout
    assert "--trace" in alone.stderr

    narrowed = tools.query(run, "--trace", "child*", "--group-by", "file")
    assert "/data/a.npz" in narrowed.stdout
    assert narrowed.stderr == tools.query(run / "child.pfw.gz", "--count").stderr == ""


def test_a_saved_view_selects_the_same(run, tmp_path):
    inner, outer = tmp_path / "inner.json", tmp_path / "outer.json"
    inner.write_text(json.dumps({"any": [{"ts": "..1ms"}, {"ts": "500us..2ms"}, {"pid": 2}]}))
    flags = ["--view", inner, "--name", "read", "--name", 'a"b', "--where", "start != 0"]

    lines = tools.query(run, *flags, "--save-view", outer).stdout
    inner.unlink()
    assert lines.count("\n") == 19
    assert json.loads(outer.read_text())["name"] == "outer"
    assert tools.query(run, "--view", outer).stdout == lines


def test_neither_a_view_nor_a_count_replaces_a_trace(tmp_path):
    trace = write_trace(tmp_path / "trace.txt", [event("read")])
    before = trace.read_bytes()
    tools.query(trace, "--save-view", trace, status=2)
    tools.query(trace, "--count", "-o", trace, status=2)
    assert trace.read_bytes() == before


def test_a_view_can_be_saved_where_there_is_no_run(tmp_path):
    tools.query("--cat", "POSIX", "--save-view", "mine.json", cwd=tmp_path)
    assert json.loads((tmp_path / "mine.json").read_text())["any"] == [{"cat": "POSIX"}]


def test_flaws_are_one_warning_and_fail_only_when_strict(run):
    (run / "broken.pfw").write_bytes(text_of([event("a"), "{oops", "{again", event("b")]))
    result = tools.query(run, "--count")
    assert result.stdout == "63\n"
    assert re.fullmatch(r"pfw-query: warning: 2 lines skipped .*broken.pfw:2.*\n", result.stderr)

    assert tools.count(run, "--strict", status=1) == 63
    assert "2 lines in 1 file" in tools.index("status", run).stdout
    places = tools.index("verify", run, status=1).stdout
    assert re.findall(r"broken.pfw:(\d+)", places) == ["2", "3"]


def test_the_plan_goes_beside_the_answer(run):
    result = tools.query(run, "--name", "Torch*", "--explain")
    assert result.stdout == tools.query(run, "--name", "Torch*").stdout
    assert "2 in all: 1 skipped by summaries" in result.stderr
    assert "inflated  1 chunk" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["--count"], ["--help"]])
def test_a_closed_pipe_is_quiet_and_a_failed_write_is_not(run, arguments):
    with subprocess.Popen(["true"], stdin=subprocess.PIPE) as reader:
        reader.wait()
        assert tools.query(run, *arguments, stdout=reader.stdin).stderr == ""
    with open("/dev/full", "w") as full:
        assert "No space" in tools.query(run, *arguments, stdout=full, status=1).stderr


def test_a_terminal_gets_fifty_rows_then_the_total(run):
    lines = screen_of("pfw-query", run, "--name", "read", env=PLAIN).splitlines()
    assert sum("read" in line for line in lines) == 50
    assert lines[-1].startswith("50 rows shown, of 60 events")

    assert screen_of("pfw-query", run, "--name", "read", "--limit", 55).count("read") == 55
    assert screen_of("pfw-query", run, "--group-by", "name").endswith("\n2 groups\n")
    assert screen_of("pfw-query", run, "--count") == "61\n"


def test_trace_text_never_controls_a_terminal(tmp_path):
    write_trace(tmp_path / "a\x1b[2J.pfw", [event("read\x1b]0;title\x07"), "{oops", event("b")])
    screens = [
        screen_of("pfw-query", tmp_path, env=PLAIN),
        screen_of("pfw-query", tmp_path, "--name", "read", env=PLAIN),
        screen_of("pfw-index", "status", tmp_path),
        screen_of("pfw-index", "verify", tmp_path, status=1),
    ]
    for screen in screens:
        assert "\\x1b" in screen
        assert not re.search("\x07|\x1b(?!\\[K)", screen)


@pytest.mark.parametrize("words", [["--name=read,open"], ["--name=open", "--name=read"]])
def test_a_near_miss_is_told_also_when_other_names_match(indexed_train, words):
    result = tools.query("--count", *words, indexed_train)
    assert int(result.stdout) == tools.count("--name=read", indexed_train)
    assert "no event has the name 'open'; did you mean open64" in result.stderr


@pytest.mark.parametrize("flag", ["--group-by=", "--fields=name,", "--agg=max:", "--sort="])
def test_an_argument_that_the_run_lacks_is_told(indexed_train, flag):
    result = tools.query(f"{flag}args.stpe", "--limit=1", indexed_train)
    assert "no event has the field args.stpe; did you mean args.step?" in result.stderr
    assert tools.query(f"{flag}args.step", "--limit=1", indexed_train).stderr == ""


@pytest.mark.parametrize("word", ["--name=read,unheard-of", "--name=read,ope*", "--view=io"])
def test_a_list_written_for_any_run_is_quiet(indexed_train, word):
    assert tools.query("--count", word, indexed_train).stderr == ""
