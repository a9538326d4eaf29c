"""--memory changes no answer, and streaming takes the same memory however many values go by."""

import resource
import subprocess
import sys

import pytest

from support import tools
from support.traces import ORIGIN

MIB = 1 << 20
LINE = (
    b'{"name":"step","cat":"app","pid":1,"tid":1,"ts":%d,"dur":%d,"ph":"X",'
    b'"args":{"loss":0.%07d1,"tag":"sample-%040d"}}\n'
)


def write_run(folder, events):
    """Every event has a real and a text of its own."""
    with open(folder / "t.pfw", "wb") as file:
        file.writelines(LINE % (ORIGIN + at, at * 7919 % 100_003, at, at) for at in range(events))
    tools.index("build", folder)
    return folder


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("small"), 100_000)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("large"), 1_000_000)


def peak_mib(*words):
    """A child starts with its parent's peak, so a small parent starts the tool."""
    script = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-Sc", script, *tools.command("pfw-query", "-j2", *words)]
    return int(subprocess.check_output(command, timeout=tools.HANG_SECONDS)) / 1024


LARGE_ANSWERS = [
    ["--sort=-dur", "--fields=ts,dur,args.tag"],
    ["--group-by=args.tag", "--agg=count,p50:args.loss"],
]


@pytest.mark.unsanitized
@pytest.mark.parametrize("form", ["csv", "json", "table"])
def test_streaming_is_flat(small, large, form):
    words = ["--fields=args.loss,args.tag", f"--format={form}"]
    assert peak_mib(*words, large) < peak_mib(*words, small) + 16


@pytest.mark.parametrize("words", LARGE_ANSWERS)
def test_an_answer_is_the_same_in_little_memory(small, words):
    assert tools.query(*words, "--memory=2MiB", small).stdout == tools.query(*words, small).stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize("words", LARGE_ANSWERS)
def test_the_process_stays_within_the_size(large, words):
    assert peak_mib(*words, "--memory=64MiB", large) < 64


@pytest.mark.unsanitized
@pytest.mark.parametrize("words", LARGE_ANSWERS)
def test_the_default_follows_ulimit(large, words):
    limits = {resource.RLIMIT_DATA: 96 * MIB}
    assert (
        tools.query("-j2", *words, large, limits=limits, text=False).stdout.count(b"\n")
        == 1_000_001
    )


def test_a_size_must_be_one(small):
    assert "--memory" in tools.query("--memory=0", small, status=2).stderr
