"""--align finds the skew of clocks from collectives, and says where it cannot."""

import random
import re

import pytest

from support import tools
from support.traces import aggregated, event, metadata, write_trace

JOBS = tools.ROOT / "tests" / "recordings"
UNITS_US = {"us": 1, "ms": 1000, "s": 10**6}
STEP_US = 20_000


def align(*words):
    """The shifts in microseconds, and all that was said."""
    said = tools.query("--count", "--no-index", "--align", *words).stderr
    listed = re.findall(r"(\w+)=(-?\d+)(us|ms|s)\b", said)
    return {host: int(amount) * UNITS_US[unit] for host, amount, unit in listed}, said


def meet(rng, ranks, steps=60, jitter=0.3, slow=None, start=0, name="all_reduce", **args):
    """Each rank's collectives, which all leave within 60 us once the last has entered."""
    calls = {rank: [] for rank in ranks}
    cat = "collective" if name.startswith("MPI_") else "comm"
    for _ in range(steps):
        work = {
            rank: STEP_US * (1 + jitter * rng.random()) * (1 + 3 * (rank == slow)) for rank in ranks
        }
        end = start + int(max(work.values())) + 50
        for rank in ranks:
            entry = start + int(work[rank])
            dur = end + rng.randrange(60) - entry
            calls[rank].append(event(name, entry, dur, cat, **args))
        start = end + 60
    return calls


def write_job(folder, calls, skews_us, ranks_a_host=1):
    for rank, records in calls.items():
        host = f"n{rank // ranks_a_host}"
        own = {"pid": 100 + rank, "tid": 100 + rank}
        moved = [record | {"ts": record["ts"] + skews_us.get(host, 0)} for record in records]
        write_trace(
            folder / f"{rank}.pfw",
            [
                record | own | {"args": record.get("args", {}) | {"hostname": host}}
                for record in [metadata("PR", "rank", str(rank)), *moved]
            ],
        )
    return folder


def assert_found(folder, skews_us):
    shifts, said = align(folder)
    assert shifts == {host: pytest.approx(-skew, abs=60) for host, skew in skews_us.items()}, said
    assert "not aligned" not in said


def test_the_recorded_skew_is_said_as_a_shift():
    shifts, said = align(JOBS / "skew")
    assert shifts == {"node02": -800_000}
    assert "--shift node02=-800ms" in said


@pytest.mark.parametrize(
    "run", [JOBS / "baseline", JOBS / "slow-host", JOBS / "stall", tools.EXAMPLE]
)
def test_recordings_on_one_clock_are_left_alone(run):
    shifts, said = align(run)
    assert not shifts
    assert "clocks agree" in said


def test_align_adds_to_a_shift_that_was_given():
    assert align("--shift=node02=-0.3s", JOBS / "skew")[0] == {"node02": -800_000}


def straggler(rng):
    return meet(rng, range(4), slow=3)


def even_steps(rng):
    return meet(rng, range(4), jitter=0)


def killed_host(rng):
    calls = meet(rng, range(4))
    return calls | {rank: calls[rank][:25] for rank in (2, 3)}


def killed_early(rng):
    calls = meet(rng, range(4), steps=10)
    return calls | {rank: calls[rank][:7] for rank in (2, 3)}


def late_tracer(rng):
    calls = meet(rng, range(4))
    return calls | {rank: calls[rank][7:] for rank in (2, 3)}


def extra_calls_in_each_step(rng):
    calls = meet(rng, range(4))
    for rank in 2, 3:
        calls[rank] += [call | {"ts": call["ts"] - 9000, "dur": 20} for call in calls[rank]]
    return calls


def stray_timestamp(rng):
    calls = meet(rng, range(4))
    for rank in 2, 3:
        calls[rank][5]["ts"] -= 3600 * 10**6
        calls[rank][30]["ts"] += 400 * 86400 * 10**6
    return calls


def communicator_on_each_host(rng):
    calls = meet(rng, range(4), steps=20, name="MPI_Allreduce", comm=1)
    for ranks in (0, 1), (2, 3):
        for rank, own in meet(rng, ranks, start=10**6, name="MPI_Allreduce", comm=2).items():
            calls[rank] += own
    return calls


def groups_in_step_with_a_lag(rng):
    calls = meet(rng, range(4), steps=6, name="barrier")
    return {
        rank: own + meet(rng, [rank], jitter=0, start=10**6 + rank // 2 * 5000)[rank]
        for rank, own in calls.items()
    }


@pytest.mark.parametrize("skew_us", [0, 700, -3 * STEP_US, 45_000_000])
@pytest.mark.parametrize(
    "job",
    [
        straggler,
        even_steps,
        killed_host,
        killed_early,
        late_tracer,
        extra_calls_in_each_step,
        stray_timestamp,
        communicator_on_each_host,
    ],
)
def test_skew_is_found(job, skew_us, tmp_path):
    skews = {"n1": skew_us} if skew_us else {}
    assert_found(write_job(tmp_path, job(random.Random(skew_us)), skews, 2), skews)


def test_a_lag_between_groups_is_no_skew(tmp_path):
    assert_found(write_job(tmp_path, groups_in_step_with_a_lag(random.Random(1)), {}, 2), {})


def test_the_majority_is_right(tmp_path):
    skews = {"n0": 500_000, "n3": -9000}
    assert_found(write_job(tmp_path, meet(random.Random(1), range(5)), skews), skews)


def test_the_shifts_of_many_hosts_are_all_said(tmp_path):
    skews = {f"n{host}": (host - 150) * 100_009 for host in range(301) if host != 150}
    assert_found(write_job(tmp_path, meet(random.Random(1), range(301), steps=8), skews), skews)


def test_a_host_that_shares_no_collective_is_named(tmp_path):
    rng = random.Random(1)
    calls = meet(rng, range(2)) | meet(rng, [2]) | {3: [event("read")]}
    shifts, said = align(write_job(tmp_path, calls, {"n1": 10**6}))
    assert shifts == {"n1": pytest.approx(-(10**6), abs=60)}
    assert "n2, n3 are not aligned" in said


@pytest.mark.parametrize(
    "calls, reason",
    [
        (meet(random.Random(1), [0]) | meet(random.Random(2), [1]), "cannot be paired"),
        (meet(random.Random(1), range(2), steps=2), "too few"),
        (meet(random.Random(1), range(2), name="MPI_Bcast"), "no two hosts"),
        ({rank: [aggregated("all_reduce", 9, cat="comm")] for rank in range(2)}, "no two hosts"),
    ],
)
def test_it_says_where_it_cannot_tell(calls, reason, tmp_path):
    shifts, said = align(write_job(tmp_path, calls, {"n1": 300_000}))
    assert not shifts
    assert "not aligned" in said and reason in said


def test_several_jobs_are_not_compared():
    shifts, said = align(JOBS / "skew", JOBS / "stall")
    assert not shifts
    assert "several jobs" in said


def test_one_host_has_nothing_to_align(tmp_path):
    assert align(write_job(tmp_path, meet(random.Random(1), range(2)), {}, 2)) == ({}, "")
