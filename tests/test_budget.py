"""The reports budget, steps, ranks and scaling, and --phase."""

import random
from collections import Counter

import pytest

from support import tools
from support.reports import pick, rank_events, report, table, tables
from support.traces import ORIGIN, aggregated, event, metadata, write_trace

PARTS = ("compute", "communication", "waiting", "checkpoint", "io", "other")
OWN_NAMES = ("--phase", "step=timestep,compute=time*", "--phase", "checkpoint=save,dump")

# In the order in which they claim a moment.
LAYERS = [
    ("checkpoint", [("checkpoint", "capture"), ("x", "PyTorchCheckpointing.checkpoint")]),
    ("communication", [("comm", "all_reduce"), ("collective", "MPI_Bcast"), ("MPI", "MPI_Wait")]),
    ("waiting", [("dataloader", "fetch"), ("dataloader", "fetch.iter"), ("x", "loop.iter")]),
    ("compute", [("compute", "forward"), ("compute", "step"), ("x", "TFFramework.compute")]),
    ("waiting", [("data", "item")]),
    ("io", [("POSIX", "mkdir"), ("STDIO", "fread")]),
    ("other", [("POSIX", "mmap"), ("comm", "MPI_Comm_rank"), ("generator", "loop.iter")]),
]


def write_job(folder, *ranks):
    for rank, records in enumerate(ranks):
        write_trace(folder / f"{rank}.pfw", records)
    return folder


def first_sentence(*arguments):
    return report(*arguments).stdout.splitlines()[0]


@pytest.mark.parametrize("window", [range(10**6), range(4_000, 390_000)])
def test_each_moment_of_a_main_thread_counts_once(tmp_path, window):
    """Most events lie close together, so with little memory the scans must be cut and halved."""
    rng = random.Random(1)
    records, claims = [event("ai_root", 0, 400_000, "ai_root", tid=2)], {}
    for _ in range(9000):
        layer, tid = rng.randrange(len(LAYERS)), rng.choice((1, 2, 2))
        cat, name = rng.choice(LAYERS[layer][1])
        start, dur = rng.randrange(rng.choice((390_000, *[30_000] * 9))), rng.choice((0, 1, 3, 20))
        records.append(event(name, start, dur, cat, tid=tid))
        for moment in range(start, start + dur if tid == 2 else 0):
            claims[moment] = min(layer, claims.get(moment, layer))

    counted = range(window.start, min(window.stop, 400_000))
    expected = Counter(LAYERS[layer][0] for moment, layer in claims.items() if moment in counted)
    expected["other"] += len(counted) - sum(expected.values())
    flags = ["--during", f"{ORIGIN + window.start}..{ORIGIN + window.stop}"]
    run = write_job(tmp_path, records)
    for memory in [], ["--memory", "32KiB"]:
        [row] = table("budget", run, *flags, *memory)
        assert {part: row[part] for part in PARTS} == expected
        assert row["span"] == len(counted)
    assert table("overlap", run, *flags, "--memory", "32KiB") == table("overlap", run, *flags)


def test_shares_hold_in_a_window_and_in_some_steps(recording):
    run = recording("baseline")
    assert "Within steps it is 82% compute" in report("budget", run).stdout
    assert "Within steps it is 84% compute" in report("budget", run, "--during", "1s..1.5s").stdout
    assert "Within steps it is 84% compute" in report("budget", run, "--ts", "1s..1.5s").stdout
    assert {row["span"] for row in table("budget", run, "--during", "1s..1.5s")} == {500_000}
    assert table("phases", run, "--during", "1s..1.5s")[0]["max_sum_dur"] == 500_000
    assert "113 ms of the average rank is 78% compute" in first_sentence("budget", run, "--step", 3)

    whole = {row["rank"]: row for row in table("budget", run)}
    for row in table("budget", run, "--name", "compute"):
        assert pick([row], "span", "compute") == pick([whole[row["rank"]]], "span", "compute")
        assert row["other"] == row["span"] - row["compute"]


@pytest.mark.parametrize(
    ("job", "stragglers", "cause", "sentence"),
    [
        ("rank0-checkpoint", [0], "checkpoint", "Straggler: rank 0 spends 2.43 s on checkpoints"),
        ("metadata-rank", [1], "io", "Straggler: rank 1 spends 779 ms on I/O"),
        ("slow-host", [3, 2], "compute", "Slow host: the stragglers are the 2 ranks of node02"),
        ("skew", [], None, "No rank is a straggler"),
        ("pipeline", [], None, "There are no ranks to compare"),
    ],
)
def test_the_right_ranks_are_named_and_come_first(recording, job, stragglers, cause, sentence):
    run = recording(job)
    rows = table("ranks", run)
    assert [row["rank"] for row in rows if row["straggler"]] == stragglers
    assert pick(rows, "rank", "cause")[: len(stragglers)] == [(rank, cause) for rank in stragglers]
    assert first_sentence("ranks", run).startswith(sentence)
    assert all(sum(row[part] for part in PARTS) == row["span"] for row in table("budget", run))


def test_waiting_for_a_checkpoint_is_not_blamed_on_the_network(recording):
    run = recording("rank0-checkpoint")
    assert "communication is waiting for a straggler: rank 0" in first_sentence("budget", run)
    assert pick(table("budget", run), "rank", "checkpoint", "io")[0] == (0, 2433676, 0)
    assert [row["waited_for"] for row in tables("steps", run)["epochs"][1:]] == [0, 0, 0]


def test_ranks_that_wait_inside_compute_are_not_accused(tmp_path):
    run = write_job(tmp_path, rank_events(0, compute=500), rank_events(1, waiting=405))
    assert pick(table("ranks", run), "rank", "cause") == [(1, "waiting"), (0, None)]


def test_steps_add_up_and_name_the_rank_that_held_one_up(recording):
    run = recording("stall")
    found = tables("steps", run)
    sizes = [20 << 20, 20 << 20, 20_709_378, 20 << 20]  # one sample of epoch 2 has 2 bytes
    assert pick(found["steps"], "epoch", "step") == [(e, s) for e in range(4) for s in range(20)]
    assert pick(found["epochs"], "ranks", "bytes") == [(4, size) for size in sizes]
    assert sum(row["bytes"] for row in found["steps"]) == sum(sizes)
    for row in found["epochs"] + found["steps"]:
        assert sum(row[part] for part in PARTS) == row["span"]
    assert "step 7 of epoch 2, takes 1.54 s: rank 3 is behind" in report("steps", run).stdout


@pytest.mark.parametrize(("loop", "cat"), [("loop", "x"), ("<module>", "dlio_benchmark")])
def test_the_last_step_of_an_epoch_needs_no_loop_spans(tmp_path, loop, cat):
    records = [event("DLIOBenchmark._train", at, 290, "x") for at in (0, 300)]
    for at in range(0, 600, 100):
        records += [
            event("TorchDataset.__getitem__", at, 20, "x"),
            event("TorchFramework.compute", at + 20, 70, "x"),
        ]
        if at % 300 < 200:
            records += [
                event(f"{loop}.iter", at, 20, cat),
                event(f"{loop}.yield", at + 20, 80, cat),
            ]
    rows = table("steps", write_job(tmp_path, records))
    assert pick(rows, "epoch", "step", "waiting", "compute") == [
        (step // 3, step, 20, 70) for step in range(6)
    ]


def test_aggregated_rows_count_once_and_fit_the_span(tmp_path):
    def row(cat, name, time):
        return aggregated(name, 10, cat=cat, dur_sum=time, dur_min=1, dur_max=time)

    rows = [row("compute", "compute", 600), row("compute", "forward", 200)]
    rows += [row("x", "TFFramework.compute", 590), row("checkpoint", "capture", 100)]
    run = write_job(
        tmp_path, [event("ai_root", 0, 1000, "ai_root"), *rows, row("POSIX", "write", 130)]
    )
    assert pick(table("budget", run), *PARTS) == [(600, 0, 0, 100, 30, 270)]
    assert "~600 us" in report("budget", run).stdout
    assert "cannot be told apart" in first_sentence("steps", run)


def test_a_span_that_starts_in_the_selected_time_counts_whole_for_its_rank(tmp_path):
    run = write_job(tmp_path, [event("compute", 0, 100, "compute"), event("read", 60, 1)])
    assert pick(table("ranks", run, "--ts", "0us..50us"), "compute") == [(100,)]
    assert pick(table("budget", run, "--ts", "0us..50us"), "span") == [(60,)]


def test_a_stray_timestamp_changes_no_budget(tmp_path):
    stray = event("compute", 400 * 86_400 * 10**6, 5, "compute", 100, 100, hostname="a")
    clean = write_job(tmp_path / "clean", *(rank_events(rank, 400) for rank in range(2)))
    other = write_job(tmp_path / "stray", [*rank_events(0, 400), stray], rank_events(1, 400))
    assert table("budget", other) == table("budget", clean)


def test_jobs_are_not_added_up(tmp_path):
    def job(name, slow, start):
        ranks = (rank_events(r, compute=200 if r == slow else 100, start=start) for r in range(3))
        moved = (
            [one | {"pid": one["pid"] + start // 10**6} for one in records] for records in ranks
        )
        return write_job(tmp_path / name, *moved)

    runs = job("a", 0, 0), job("b", 2, 10**9)
    rows = table("ranks", *runs)
    assert len(rows) == 6
    assert pick(rows[:2], "run_dir", "rank", "cause") == [
        (str(runs[0]), 0, "compute"),
        (str(runs[1]), 2, "compute"),
    ]
    assert "several jobs" in first_sentence("budget", tmp_path)
    assert {row["straggler"] for row in table("ranks", tmp_path)} == {None}
    assert first_sentence("ranks", tmp_path, "--trace", "b/*").startswith("Straggler: rank 2")


def test_ranks_says_which_jobs_it_did_not_compare(tmp_path):
    runs = [write_job(tmp_path / str(at), rank_events(0, 2), rank_events(1, 2)) for at in range(17)]
    assert "only the first 16 of 17 jobs" in report("ranks", *runs, "--no-index").stderr


def test_a_worker_is_no_main_thread(tmp_path):
    worker = [
        event("start", -50, 0, "dftracer", 7, 7, ppid=100, hostname="a"),
        event("read", -50, 30_000, pid=7, tid=7, hostname="a"),
    ]
    run = write_job(tmp_path, rank_events(0), worker)
    assert pick(table("budget", run), "rank", "compute", "io") == [(0, 2000, 40)]
    assert pick(table("budget", run, "--cat", "POSIX"), "io") == [(40,)]
    assert "1 row is of a worker" in report("budget", run, "--name", "read").stderr


def test_a_job_with_its_own_names(recording):
    run = recording("own-names")
    assert "(timestep, load_mesh, dump)" in report("budget", run).stdout
    assert pick(table("budget", run, *OWN_NAMES), "compute", "checkpoint") == [(60365, 2927)]
    assert [row["step"] for row in table("steps", run, *OWN_NAMES)] == [0, 1, 2, 3, 4]
    assert tools.count(run, "--step", "1-2", *OWN_NAMES) == 2
    assert tools.count(run, "--epoch", 4, "--name", "write", "--phase", "epoch=dump") == 1
    assert tools.count(run, "--step", "1-2") == 0
    assert "did you mean timestep" in report("budget", run, "--phase", "compute=timstep").stderr
    assert report("steps", run, "--phase", "step=time*").stderr == ""


def test_ranks_are_not_cleared_where_nothing_is_measured(tmp_path):
    ranks = ([metadata("PR", "rank", str(r), r), event("solve", 0, 9, "x", r)] for r in range(2))
    assert "No selected span" in first_sentence("ranks", write_job(tmp_path, *ranks))


@pytest.mark.parametrize(
    ("phase", "message"), [("steps=a", "did you mean step"), ("a", "ROLE=NAMES"), ("step=", "ROLE")]
)
def test_a_mistake_in_a_phase(tmp_path, phase, message):
    assert message in tools.query(tmp_path, "--phase", phase, status=2).stderr


@pytest.mark.parametrize(
    ("work", "kind", "speedup", "efficiency"), [(300, "strong", 2, 0.5), (1000, "weak", 0.8, 0.8)]
)
def test_scaling(tmp_path, work, kind, speedup, efficiency):
    def job(ranks, compute, span):
        def records(rank):
            return [
                metadata("PR", "rank", str(rank), rank),
                event("compute", 0, compute, "compute", rank),
                event("all_reduce", compute, span - compute, "comm", rank),
            ]

        return write_job(tmp_path / str(ranks), *map(records, range(ranks)))

    runs = job(1, 1000, 1000), job(4, work, round(1000 / speedup))
    rows = table("scaling", *runs)
    assert pick(rows, "run", "ranks", "compute") == [
        (str(runs[0]), 1, 1000),
        (str(runs[1]), 4, work),
    ]
    assert [float(rows[1][name]) for name in ("speedup", "efficiency")] == [speedup, efficiency]
    text = report("scaling", *runs).stdout
    assert f"{kind} scaling" in text and "in communication" in text
