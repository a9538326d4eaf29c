"""pfw-mpi on real MPI: the same index and the same bytes as the other tools, and no hang."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import tools
from support.traces import event, line_of, metadata, text_of, write_trace

pytestmark = pytest.mark.skipif(
    not (tools.BIN / "pfw-mpi").exists() or not shutil.which("mpirun"), reason="needs MPI"
)

# Open MPI's settings for one small machine. Other kinds ignore them.
LAUNCHER_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^openib,ofi,uct,tcp",
    # Looking for devices and fast networks takes two thirds of a start.
    "HWLOC_COMPONENTS": "-x86,-linuxio",
    "HWLOC_PLUGINS_PATH": os.devnull,
    "OMPI_MCA_mtl": "^ofi,psm,psm2",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}

EVERY_AGGREGATE = "count,sum:dur,min:name,max:end,mean:size,stddev:dur,p99:dur,distinct:file,busy"
QUESTIONS = [
    ["--name=compute", "--ts=10s..20s"],
    ["--group-by=name,host", f"--agg={EVERY_AGGREGATE},p50:args.ret,sum:args.ret"],
    ["--sort=name,-dur", "--fields=start,file,rank", "--format=csv"],
    ["--cat=POSIX", "--sort=-size", "--limit=20"],
    ["--limit=30000", "--fields=trace,ts"],
    ["--bucket=5s", "--agg=p90:dur", "--approx", "--format=table"],
    ["--during=10s..11s", "--format=chrome"],
    ["--name=absent", "--count"],
    ["--where=name ~ '^re' and args.ret > 0", "--fields=ts,file,args.ret", "--format=json"],
    ["--where=size / dur > 1.5GiB/s and match(dir, '([a-z]+)$') != x", "--group-by=rank"],
    ["--sort=-dur", "--memory=1MiB"],
    ["--group-by=ts,file", "--agg=p50:dur", "--memory=1MiB"],
    ["--counters", "--count"],
    ["--sort=-dur", "--limit=2", "--per=dir,rank", "--then", "--where=size / dur > 1MiB/s"],
]


def start(ranks, *words):
    # Launchers that share a folder race to make and remove it. This one is the test's own.
    folder = {"OMPI_MCA_orte_tmpdir_base": os.environ["XDG_CACHE_HOME"]}
    environment = os.environ | LAUNCHER_SETTINGS | folder
    environment["ASAN_OPTIONS"] += ":detect_leaks=0"  # MPI's own
    return subprocess.Popen(
        ["mpirun", "-n", str(ranks), *tools.command("pfw-mpi", *words)],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def finish(job):
    try:
        stdout, stderr = job.communicate(timeout=tools.HANG_SECONDS)
    finally:
        job.terminate()
    return stdout, stderr.decode()


def mpi(ranks, *words, status=0):
    job = start(ranks, *words)
    stdout, stderr = finish(job)
    assert job.returncode == status, stderr
    return stdout, stderr


def plain(*words, **options):
    return tools.query(*words, text=False, **options).stdout


def segments(run):
    return list((run / ".pfw-index").glob("*.seg"))


@pytest.fixture
def few(tmp_path):
    """Three traces, of which only the first names the file that all use."""
    for pid in range(3):
        names = [metadata("FH", "/data/a", "1f")] * (pid == 0)
        events = [event("read", step, step % 7, pid=pid, fhash="1f") for step in range(500)]
        write_trace(tmp_path / "few" / f"{pid}.pfw.gz", names + events)
    return tmp_path / "few"


@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
def test_ranks_build_an_ordinary_index(train, indexed_train, ranks):
    summary, _ = mpi(ranks, "build", train)
    assert summary.startswith(b"indexed") and summary.count(b"\n") == 1
    assert len(segments(train)) == min(ranks, len(list(train.glob("*.pfw*"))))
    assert tools.index("build", train).stdout.startswith("up to date")
    tools.index("verify", train)
    assert plain(train) == plain(indexed_train)


def test_every_rank_knows_the_phases(recording):
    words = [recording("baseline"), "--phase", "step=all_reduce", "--step", "15-99", "--count"]
    tools.index("build", words[0])
    assert int(mpi(2, "query", *words)[0]) == 4 * 4 * 5  # ranks, epochs and steps


@pytest.mark.parametrize("share", [[], ["--share"]])
def test_ranks_give_an_index_the_modes_that_one_process_does(share, few):
    def modes():
        folder = few / ".pfw-index"
        return {path.stat().st_mode for path in (folder, *folder.iterdir())}

    tools.index("build", *share, few)
    expected = modes()
    tools.index("clean", few)
    mpi(3, "build", *share, few)
    assert modes() == expected


@pytest.mark.parametrize(
    ("ranks", "words"),
    [(3, words) for words in QUESTIONS]
    + [(8, QUESTIONS[1]), (1, QUESTIONS[2])]
    # Under a sanitizer, where a rank is slow to start, those two stand for other numbers.
    + [
        pytest.param(ranks, QUESTIONS[at], marks=pytest.mark.unsanitized)
        for ranks, at in [(1, 1), (2, 1), (2, 2), (8, 2)]
    ],
)
def test_the_answer_is_that_of_pfw_query(indexed_train, ranks, words):
    stdout, stderr = mpi(ranks, "query", "-j2", *words, indexed_train)
    assert stdout == plain(*words, indexed_train)
    assert "alone" not in stderr


@pytest.mark.skipif(not (tools.BIN / "pfw-report").exists(), reason="needs reports")
@pytest.mark.parametrize("words", [["--format=html"], ["io", "--rank=1"], ["tree"]])
def test_a_report_is_that_of_pfw_report(indexed_train, words):
    stdout, stderr = mpi(3, "report", *words, indexed_train)
    assert stdout == tools.run("pfw-report", *words, indexed_train, text=False).stdout
    assert "alone" not in stderr


@pytest.mark.skipif(not (tools.BIN / "pfw-report").exists(), reason="needs reports")
def test_two_runs_are_compared(indexed_train, few):
    words = ["compare", "--format=json", indexed_train, few]
    assert mpi(3, "report", *words)[0] == tools.run("pfw-report", *words, text=False).stdout


def test_split_and_compressed_files_are_the_same_too(indexed_train, tmp_path):
    written = []
    for name, query in (("a", plain), ("b", lambda *words: mpi(3, "query", *words))):
        (tmp_path / name).mkdir()
        query("--split-size=4MiB", "-o", tmp_path / name / "cut.pfw.gz", indexed_train)
        written.append({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()})
    assert len(written[0]) > 1 and written[0] == written[1]


def test_more_ranks_than_files_and_names_from_another_ranks_trace(few):
    words = ["--group-by=pid,file", few]
    stdout, _ = mpi(5, "query", *words)
    assert stdout == plain("--no-index", *words) and stdout.count(b"/data/a") == 3


def test_events_come_in_order_through_many_pieces_and_stop_at_a_limit(tmp_path):
    run, printed = tmp_path / "run", tmp_path / "printed.jsonl"
    for pid in range(3):
        lines = [line_of(event("a", step, pid=pid, text="x" * 20_000)) for step in range(1000)]
        write_trace(run / f"{pid}.pfw", lines)
    mpi(3, "query", "--limit=1950", "--format=lines", "-o", printed, run)
    assert printed.read_bytes() == plain("--limit=1950", run)


def test_grown_traces_are_resumed(few):
    for trace in sorted(few.iterdir()):
        write_trace(trace.with_suffix(""), [event("old", step) for step in range(200)])
        trace.unlink()
    tools.index("build", "--chunk-size=1KiB", few)
    for trace in few.glob("*.pfw"):
        with trace.open("ab") as file:
            file.write(text_of([event("new")]))
    assert mpi(3, "query", few)[0] == plain("--no-index", few)
    tools.index("verify", few)


def test_an_unreadable_file_is_named_and_the_rest_is_answered(few):
    (few / "gone.pfw.gz").symlink_to("nowhere")
    whole = (few / "1.pfw.gz").read_bytes()
    (few / "1.pfw.gz").write_bytes(whole[:10] + b"\xff" * 100 + whole[110:])
    assert "1.pfw.gz" in mpi(3, "build", few, status=1)[1]
    stdout, stderr = mpi(3, "query", "--group-by=pid", few, status=1)
    assert stdout == plain("--group-by=pid", few, status=1)
    assert stderr.count("gone.pfw.gz") == stderr.count("1.pfw.gz") == 1


def test_damage_that_one_rank_meets_is_mended_and_no_row_comes_twice(train, indexed_train):
    tools.index("build", train)
    (segment,) = segments(train)
    damaged = bytearray(segment.read_bytes())
    for place in range(len(damaged) // 2, len(damaged) * 3 // 4, 50):
        damaged[place] ^= 0xFF
    segment.write_bytes(damaged)
    stdout, stderr = mpi(3, "query", "--fields=ts,dur,file", train)
    assert stdout == plain("--fields=ts,dur,file", indexed_train)
    assert stderr.count("rebuilding") == 1


def test_without_a_stored_index_one_rank_answers(few):
    stdout, stderr = mpi(2, "query", "--no-index", "--count", few)
    assert stdout == b"1500\n" and stderr.count("rank 0 answers alone") == 1
    assert not (few / ".pfw-index").exists()


def test_a_usage_error_is_told_once(few):
    assert mpi(3, "query", "--agg=meen:dur", few, status=2)[1].count("'meen'") == 1
    assert "option of query" in mpi(1, "build", "--name=read", few, status=2)[1]


def reader_of(process, trace):
    """The process, or the descendant of it, that has the trace open; or None."""
    try:
        if any(link.readlink() == trace for link in Path(f"/proc/{process}/fd").iterdir()):
            return process
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return None
    readers = (reader_of(int(child), trace) for child in " ".join(lists).split())
    return next(filter(None, readers), None)


def test_a_killed_rank_ends_the_job_and_publishes_nothing(few):
    tools.index("build", few)
    before = {path: path.read_bytes() for path in (few / ".pfw-index").glob("manifest*")}
    member = write_trace(few / "long.pfw.gz", [line_of(event("a"))] * 50_000).read_bytes()
    (few / "long.pfw.gz").write_bytes(member * 1000)
    # Rank 0 takes the larger file. It is sparse, so it takes no time to write.
    (few / "larger.pfw").write_bytes(text_of([event("a")]))
    os.truncate(few / "larger.pfw", 2 * 1000 * len(member))

    job = start(2, "build", "-j1", few)
    while job.poll() is None and not (rank := reader_of(job.pid, few / "long.pfw.gz")):
        time.sleep(0.005)
    os.kill(rank, signal.SIGKILL)
    stdout, _ = finish(job)

    assert job.returncode != 0 and b"indexed" not in stdout
    assert before and all(path.read_bytes() == text for path, text in before.items())
    (few / "long.pfw.gz").unlink()
    (few / "larger.pfw").unlink()
    assert tools.count(few) == 1500


def test_ranks_have_the_shifts_that_rank_0_estimated(tmp_path):
    jobs = tools.ROOT / "tests" / "recordings"
    words = ["--ts=0.5s..0.6s", "--index-dir", tmp_path]
    stdout, stderr = mpi(3, "query", *words, "--align", jobs / "skew")
    assert stdout == plain(*words, "--shift=node02=-0.8s", jobs / "skew") != b""
    assert stderr.count("--shift node02=-800ms") == 1
