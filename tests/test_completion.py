"""Completion, from the tools' own candidates to a real shell on a terminal."""

import os
import re
import shutil

import pytest

from support import terminal, tools
from support.traces import event, write_trace

AWKWARD_NAME = "odd $(touch ran) `touch ran` 'name'; *"
SCRIPTS = tools.ROOT / "completions"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source {SCRIPTS}/pfw.bash"),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=({SCRIPTS} $fpath); bindkey -e; autoload compinit; compinit -uD",
    ),
}


@pytest.fixture
def run(tmp_path):
    names = ["read", "readdir", AWKWARD_NAME, "bell\x07", "std::sort"]
    write_trace(tmp_path / "run/a.pfw", [event(name, image_idx=1, fname="a.npz") for name in names])
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--gr"], ["words", "--group-by"]),
        (["--name", "re"], ["words", "read", "readdir"]),
        (["--name", "b"], ["words"]),
        (["--cat=a,P"], ["words", "--cat=a,POSIX"]),
        (["--sort", "name,-du"], ["words", "name,-dur"]),
        (["--agg", "count,sum:si"], ["words", "count,sum:size"]),
        (["--where", "dur > 5 and args.im"], ["words", "dur > 5 and args.image_idx"]),
        (["--where", "dur > 5 and op == r"], ["words", "dur > 5 and op == read"]),
        (["--where", "(name!=readd"], ["words", "(name!=readdir"]),
        (["--where", "ext == np"], ["words", "ext == npz"]),
        (["--where", "dur == se"], ["words", "dur == self"]),
        (["--format", "t"], ["words", "table", "tsv"]),
        (["--view", "d"], ["files", "dlio"]),
    ],
)
def test_candidates(run, words, expected):
    assert tools.query("--complete", run, *words).stdout.splitlines() == expected
    assert not (run / ".pfw-index").exists()


def test_steps_are_offered(tmp_path):
    write_trace(tmp_path / "a.pfw", [event(f"ProfilerStep#{n}", n, cat="cpu") for n in (7, 12)])
    assert tools.query("--complete", tmp_path, "--step", "1").stdout == "words\n12\n"


def test_commands_are_offered_until_there_is_one():
    assert tools.index("--complete", "ver").stdout == "files\nverify\n"
    assert tools.index("--complete", "build", "ver").stdout == "files\n"


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_inserts_trace_text_as_text(run, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    tools.index("build", run)
    command, setup = SHELLS[shell]
    env = {"PATH": f"{tools.BIN}:{os.environ['PATH']}", "HOME": str(run.parent)}
    process, master = terminal.start(command, env=env, cwd=run.parent, start_new_session=True)

    # Ctrl-B moves the cursor back, so the last name is completed from a run that is named later.
    keys = "pfw-query ru\t --name=od\t --name std::\t --cou\t > answer; "
    keys += "pfw que\t --count --name readd run" + "\x02" * len(" run") + "\t\x05 >> answer"
    os.write(master, f"{setup}; PS1=ready$((6 * 7))\n".encode())
    screen = b""
    while not re.search(rb"ready42", screen):
        screen += terminal.read_some(master)
    os.write(master, f"{keys}; exit\n".encode())
    screen += b"".join(iter(lambda: terminal.read_some(master), b""))
    os.close(master)

    assert process.wait() == 0, screen
    assert (run.parent / "answer").read_text() == "2\n1\n", screen
    assert not (run.parent / "ran").exists()
