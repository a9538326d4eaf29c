"""Kills, races, full disks and failing calls: then the answer is right, and nothing is left."""

import itertools
import os
import random
import resource
import shutil
import signal
import string
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import indexes, tools
from support.indexes import append, assert_right, calls

# The usual run fails every thirteenth allocation.
ALLOCATION_STEP = 1 if indexes.THOROUGH else 13


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "failing_calls.so"
    source = tools.ROOT / "tests/support/failing_calls.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture(params=["first build", "refresh"])
def run(request, tmp_path):
    run = tmp_path / "run"
    append(run / "a.pfw.gz", calls(150, 1))
    append(run / "b.pfw", calls(600, 2))
    if request.param == "refresh":
        tools.index("build", "--chunk-size=8KiB", run)
        append(run / "b.pfw", calls(5, 3))
        append(run / "sub/c.pfw", calls(5, 4))
    return run


def each_fault(shim, fault, run, step=1):
    """Yields the environment for each call in turn, with the index as it was at the start."""
    saved = indexes.save(run) if indexes.folder_of(run).exists() else {}
    mark = run.parent / "reached"
    for number in itertools.count(1, step):
        indexes.restore(run, saved)
        settings = {"PFW_FAULT": fault, "PFW_FAULT_AT": number, "PFW_FAULT_MARK": mark}
        yield settings | {"LD_PRELOAD": shim}
        if not mark.exists():
            assert number > 3
            print(f"{fault}: {(number - 1) // step} faults")
            return
        mark.rmdir()


def assert_recovers(run, lines):
    got = tools.query(run)
    assert (got.stdout, got.stderr) == (lines, "")
    tools.index("build", run)
    indexes.assert_tidy(run)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "question",
    [
        ["--where=args.step > 3 and file ~ data"],
        ["--group-by=name,file,rank", "--agg=count,p50:dur,busy,distinct:args.ret"],
        ["--sort=-dur", "--format=chrome"],
    ][: None if indexes.THOROUGH else 1],
)
def test_each_allocation_fails_in_turn(question, shim, run):
    wanted = tools.query(*question, "--no-index", run).stdout
    for env in each_fault(shim, "allocation", run, ALLOCATION_STEP):
        got = tools.query(*question, "-j1", run, env=env, status=(0, 1))
        if got.returncode:
            assert "memory" in got.stderr, env
        assert got.stdout == (wanted[: len(got.stdout)] if got.returncode else wanted), env
        again = tools.query(*question, run)
        assert (again.stdout, again.stderr) == (wanted, ""), env


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ["status", "verify", "clean"])
def test_each_allocation_of_an_inspection_fails_in_turn(command, shim, run):
    wanted = tools.index(command, run).stdout if command != "clean" else None
    for env in each_fault(shim, "allocation", run, ALLOCATION_STEP if wanted else 1):
        got = tools.index(command, "-j1", run, env=env, status=(0, 1))
        if got.returncode:
            assert "memory" in got.stdout + got.stderr, env
        else:
            assert got.stdout == wanted if wanted else not indexes.folder_of(run).exists(), env


@pytest.mark.unsanitized
def test_each_write_fails_in_turn(shim, run):
    lines = tools.query("--no-index", run).stdout
    for env in each_fault(shim, "write", run):
        built = tools.index("build", run, env=env, status=(0, 1))
        assert bool(built.returncode) == env["PFW_FAULT_MARK"].exists()
        if built.returncode:
            assert "No space left on device" in built.stderr
            got = tools.query(run, env=env)
            assert got.stdout == lines
            assert got.stderr.count("\n") == 1 and "without storing" in got.stderr
        assert_recovers(run, lines)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("fault", "sent"), [("kill", signal.SIGKILL), ("interrupt", signal.SIGINT)]
)
def test_a_signal_before_any_step_of_a_build_or_an_export(fault, sent, shim, run, tmp_path):
    lines = tools.query("--no-index", run).stdout
    output = tmp_path / "out/cut.pfw"
    for env in each_fault(shim, fault, run):
        output.parent.mkdir()
        tools.query("-o", output, run, env=env, status=(0, -sent, 128 + sent))
        assert os.listdir(output.parent) in ([], [output.name])
        if output.exists():
            assert tools.query("--no-index", output).stdout == lines
        shutil.rmtree(output.parent)
        assert_recovers(run, lines)


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["write", "kill"])
def test_a_fault_at_any_step_of_keeping_a_derived_set(fault, shim, tmp_path):
    run = append(tmp_path / "run/a.pfw", calls(150, 1)).parent
    question = ["--fields=self,offset", run]
    wanted = tools.query("--no-index", *question).stdout
    tools.index("build", run)
    for env in each_fault(shim, fault, run):
        got = tools.query(*question, env=env, status=(0, -signal.SIGKILL))
        assert got.returncode or got.stdout == wanted, env
        again = tools.query(*question)
        assert (again.stdout, again.stderr) == (wanted, ""), env
        indexes.assert_tidy(run)


@pytest.mark.parametrize("limit", [8192, 10_000, 100_000])
def test_a_disk_that_fills_in_the_middle_of_a_write(limit, train):
    limits = {resource.RLIMIT_FSIZE: limit}
    assert "File too large" in tools.index("build", train, status=1, limits=limits).stderr
    assert tools.count(train, limits=limits) == tools.count("--no-index", train)
    assert indexes.files_of(train) == []


def test_only_leftovers_whose_builder_is_gone_are_removed(run):
    tools.index("build", run)
    machine = indexes.segments_of(run)[0][:8]
    living = f"{machine}-{os.getpid():08x}-{0:016x}.mdb"
    remote, old = (f"{int(machine, 16) ^ 1:08x}-7fffffff-{number:016x}.tmp" for number in (1, 2))
    dead = f"{machine}-7fffffff-{3:016x}.mdb"
    for name in (living, remote, old, dead, dead.replace(".mdb", ".seg"), "notes.mdb"):
        (indexes.folder_of(run) / name).touch()
    os.utime(indexes.folder_of(run) / old, (0, 0))

    tools.index("build", run)
    left = set(indexes.files_of(run)) - set(indexes.live_files_of(run))
    assert left == {living, remote, "notes.mdb"}


@pytest.mark.threads
def test_several_builders_and_readers_at_once(tmp_path):
    append(tmp_path / "fixed.pfw.gz", calls(1000, 1, "fixed"))
    lines = tools.query("--no-index", tmp_path).stdout
    rounds = 300 if indexes.THOROUGH else 4 if tools.SANITIZER else 15

    # A trace that one worker had only just made would be empty, and another would warn of it.
    for worker in range(6):
        append(tmp_path / f"{worker}.pfw", calls(1, worker))

    def work(worker):
        trace = tmp_path / f"{worker}.pfw"
        for number in range(1, rounds + 1):
            append(trace, calls(3, worker, f"own{worker}"))
            assert tools.index("build", *["--force"] * (worker == 0), tmp_path).stderr == ""
            assert (
                tools.count(f"--name=own{worker}", trace if worker % 2 else tmp_path) == 3 * number
            )
            got = tools.query("--name=fixed", *["--no-refresh"] * (worker == 1), tmp_path)
            assert (got.stdout, got.stderr) == (lines, "")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert_right(tmp_path)
    tools.index("build", tmp_path)
    indexes.assert_tidy(tmp_path)


def test_hundreds_of_files_and_folders_need_few_descriptors(tmp_path):
    for number in range(300):
        append(tmp_path / f"{number}/a.pfw", calls(1, number))
    limits = {resource.RLIMIT_NOFILE: 64}

    for paths in ([tmp_path], sorted(tmp_path.iterdir())[: 80 if tools.SANITIZER else 300]):
        for _ in ("build", "read"):
            got = tools.query("-j8", *paths, limits=limits)
            assert (got.stdout, got.stderr) == (tools.query("--no-index", *paths).stdout, "")
    assert len(indexes.segments_of(tmp_path)) == 1
    indexes.assert_tidy(tmp_path)


@pytest.mark.unsanitized
def test_an_index_larger_than_the_address_space(tmp_path, cache_home):
    letters = (string.ascii_letters * 5)[:256].encode()
    for number in range(64):
        name = random.Random(number).randbytes(1 << 20).translate(letters)
        append(
            tmp_path / f"{number}.pfw",
            b'{"name":"FH","ph":"M","args":{"name":"%s"}}\n' % name + calls(1),
        )
    tools.index("build", tmp_path)
    limit = sum(path.stat().st_size for path in indexes.folder_of(tmp_path).iterdir())

    for force, summary in (([], "up to date"), (["--force"], "indexed 64 files")):
        built = tools.index("build", *force, "-j1", tmp_path, limits={resource.RLIMIT_AS: limit})
        assert built.stdout.startswith(summary)
    assert tools.count("-j1", tmp_path, limits={resource.RLIMIT_AS: limit}) == 64
    assert not os.listdir(cache_home)


@pytest.mark.unsanitized
def test_an_index_is_written_and_read_without_proc(run):
    hidden = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /proc && exec "$0" "$@"']
    if subprocess.run([*hidden, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace")
    assert tools.index("build", run, under=hidden).stdout.startswith("indexed")
    assert tools.index("build", run, under=hidden).stdout.startswith("up to date")
    assert_right(run, under=hidden)
