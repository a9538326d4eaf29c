"""pfw-report diagnose, and the sentences of the summary."""

import json
import os
import random
import re
import subprocess

import pytest

from support import tools
from support.reports import pick, rank_events, report, table
from support.simulated_jobs import MIB, Program, Training
from support.traces import event, write_trace

KIB = 1024


def document(*arguments, **options):
    return json.loads(report(*arguments, "--format", "json", **options).stdout)


def evidence(finding, **options):
    """The rows that a finding's command prints in a shell."""
    shell = subprocess.run(
        ["sh", "-c", finding["command"] + " --format json"],
        env=os.environ | {"PATH": f"{tools.BIN}:{os.environ['PATH']}"},
        capture_output=True,
        check=True,
        **options,
    )
    return [json.loads(line) for line in shell.stdout.splitlines()]


def check_evidence(finding, **options):
    """The command shows the finding's place, and at least its time."""
    rows = evidence(finding, **options)
    kind, first = finding["kind"], rows[0]
    if kind == "incomplete":
        assert all(row["trace"] != finding["file"] or row["count"] for row in rows)
        return
    if kind == "clock-skew":
        assert finding["host"] in [row["host"] for row in rows]
        return
    for column in ("rank", "host", "name", "epoch", "step"):
        if finding[column] is not None and column in first and kind != "input-bound":
            assert finding[column] in [row[column] for row in rows[:4]]
    if kind == "input-bound" and "only_loading" in first:
        assert first["only_loading"] == pytest.approx(finding["time"], rel=0.01)
        assert f'name == "{finding["name"]}"' in finding["command"]
        return
    if kind == "input-bound":
        assert finding["name"] in [row["part"].split(",")[0] for row in rows[:3]]
    elif finding["file"]:
        places = [value for value in first.values() if isinstance(value, str)]
        assert any(place.startswith(finding["file"]) for place in places)
    times = ("time", "busy", "self", "most_on_a_thread")
    shown = [row[key] for row in rows for key in times if row.get(key)]
    assert kind in ("straggler", "slow-host") or sum(shown) >= 0.99 * finding["time"]


def diagnose(*arguments, **options):
    findings = document("diagnose", *arguments, **options)["findings"]
    for finding in findings:
        check_evidence(finding, **options)
    return findings


def kinds(*arguments):
    return pick(diagnose(*arguments), "kind", "rank")


def sentences(*arguments):
    return report(*arguments).stdout.split("\n\nRun")[0].split("\n\nFindings")[0].splitlines()


W = "/scratch/job/w"
RECORDED = {
    "killed-rank": {"kind": "incomplete", "rank": 1, "time": None},
    "skew": {"kind": "clock-skew", "host": "node02"},
    "slow-host": {"kind": "slow-host", "host": "node02", "rank": None, "name": "compute"},
    "stall": {"kind": "stall", "rank": 3, "name": "read", "epoch": 2, "step": 7}
    | {"file": "/scratch/job/data/cold.npz", "time": 1507792 - 47},
    "rank0-checkpoint": {"kind": "checkpoint", "rank": 0, "time": 2433676},
    "metadata-rank": {"kind": "metadata", "rank": 1, "name": "rmdir", "file": W},
    "metadata-storm": {"kind": "metadata", "name": "open", "file": W, "time": 354286},
    "small-writes": {"kind": "small-io", "file": f"{W}/log.bin", "time": 119509},
    "random-reads": {"kind": "random-io", "file": f"{W}/big.bin"},
    "sequential-reads": {"kind": "small-io", "file": f"{W}/big.bin", "time": 3011},
    "rereads": {"kind": "reread", "file": f"{W}/big.bin"},
}


@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_problem_gives_one_finding(recording, name):
    [finding] = diagnose(recording(name))
    expected = RECORDED[name]
    if expected.get("time"):
        expected = expected | {"time": pytest.approx(expected["time"], rel=1e-4)}
    assert {column: finding[column] for column in expected} == expected


@pytest.mark.parametrize("name", ["baseline", "cp", "fgets", "own-names", "pipeline"])
def test_a_healthy_job_is_told_what_was_checked(recording, name):
    run = recording(name)
    assert diagnose(run) == []
    screen = report("diagnose", run).stdout
    assert screen.startswith("Nothing stands out in ") and "stalls, metadata calls" in screen
    assert ("stragglers" in screen) == (name == "baseline")
    assert ("--phase" in screen) == (name == "own-names")


def test_a_path_that_cannot_be_read_is_told_in_a_sentence(recording, tmp_path):
    screen = report("diagnose", recording("baseline"), tmp_path / "absent", status=1).stdout
    assert f"Data is missing from {tmp_path}/absent: No such file" in screen


def test_findings_give_their_figures(recording):
    assert "--shift node02=-800ms" in diagnose(recording("skew"))[0]["advice"]
    [reread] = diagnose(recording("rereads"))
    assert "20 times" in reread["what"] and evidence(reread)[0]["times"] == 20
    assert [row["kind"] for row in diagnose(recording("long-write"))] == ["incomplete", "stall"]


LONG = 600_000
SIMULATED = {
    "noisy": (Training(noise=0.35, ranks=8), []),
    "one rank": (Training(ranks=1), []),
    "hidden loading": (Training(workers=True, loading=12_000), []),
    "hidden stall": (
        Training(workers=True, compute=150_000, steps=5, stalls={("read", 1, 0, 3): 140_000}),
        [],
    ),
    "straggler": (Training(slow={2: 1.3}), [("straggler", 2)]),
    "of two": (Training(ranks=2, slow={0: 1.5}), [("straggler", 0)]),
    "of many": (Training(ranks=100, epochs=1, steps=10, slow={71: 2}), [("straggler", 71)]),
    "at an untraced barrier": (Training(barrier="untraced", slow={1: 1.5}), [("straggler", 1)]),
    "with no barrier": (Training(barrier="none", slow={1: 1.5}), [("straggler", 1)]),
    "two stragglers": (Training(slow={0: 1.5, 3: 2}), [("straggler", 3), ("straggler", 0)]),
    "slow host": (Training(ranks=6, slow={2: 1.5, 3: 1.5}), [("slow-host", None)]),
    "two of three": (Training(ranks=3, slow={0: 1.5, 2: 2}), [("straggler", 2), ("straggler", 0)]),
    "two of three at an untraced barrier": (
        Training(ranks=3, barrier="untraced", slow={0: 1.5, 2: 2}),
        [("straggler", 2), ("straggler", 0)],
    ),
    "three of four on a slow host": (
        Training(ranks_per_host=3, slow={0: 1.5, 1: 1.5, 2: 1.5}),
        [("slow-host", None)],
    ),
    "one of four has less to do": (Training(slow={1: 0.5}), []),
    "rank 0 takes half a share": (Training(ranks=3, slow={0: 0.5}), []),
    "a server on its own host": (Training(ranks=9, ranks_per_host=8, epochs=1, slow={8: 0.5}), []),
    "one uneven step": (Training(ranks=16, epochs=1, steps=1, seed=3), []),
    "one step": (Training(ranks=16, epochs=1, steps=1, seed=3, slow={5: 3}), [("straggler", 5)]),
    "a coordinator": (Training(ranks=3, slow={0: 0.1}), []),
    "three steps": (Training(epochs=1, steps=3, noise=0.05, slow={1: 2}), [("straggler", 1)]),
    "slow workers": (Training(workers=True, slow_loading={1: 150}), [("straggler", 1)]),
    "input-bound": (Training(workers=True, loading=50_000, noise=0.03), [("input-bound", None)]),
    "own loading": (Training(loading=8_000), [("input-bound", None)]),
    "stalled worker": (Training(workers=True, stalls={("read", 2, 1, 4): LONG}), [("stall", 2)]),
    "stall at an untraced barrier": (
        Training(barrier="untraced", stalls={("compute", 3, 0, 9): LONG}),
        [("stall", 3)],
    ),
    "checkpoints": (Training(checkpoint=150_000), [("checkpoint", None)]),
    "one writer at an untraced barrier": (
        Training(barrier="untraced", epochs=3, checkpoint=300_000, writers=1),
        [("checkpoint", 0)],
    ),
    "metadata on a rank": (Training(stats={1: 60}, epochs=1), [("metadata", 1)]),
    "metadata on a straggler": (
        Training(stats={1: 40}, slow={1: 1.8}, epochs=1),
        [("straggler", 1), ("metadata", 1)],
    ),
    "a first batch": (Training(workers=True, steps=4, loading=18_000, noise=0), []),
    "a stall takes a step from the comparison": (
        Training(
            ranks=2,
            epochs=1,
            steps=6,
            compute=200_000,
            noise=0,
            stalls={("compute", 1, 0, 2): 2 * LONG},
        ),
        [("stall", 1)],
    ),
    "stall of a straggler": (
        Training(slow={1: 1.4}, stalls={("compute", 1, 1, 5): LONG}),
        [("stall", 1), ("straggler", 1)],
    ),
    "writer and straggler": (
        Training(ranks=2, slow={1: 1.4}, checkpoint=400_000, writers=1),
        [("checkpoint", 0), ("straggler", 1)],
    ),
    "skew and stall": (
        Training(skew={"node1": 30_000_000}, stalls={("read", 3, 0, 2): LONG}),
        [("clock-skew", None), ("stall", 3)],
    ),
}


@pytest.mark.parametrize("name", SIMULATED)
def test_each_cause_gives_one_finding(tmp_path, name):
    job, expected = SIMULATED[name]
    assert kinds(job.write(tmp_path)) == expected

    named = {rank for _, rank in expected if rank is not None}
    if ("slow-host", None) in expected:
        named = set(job.slow)
    assert {row["rank"] for row in table("ranks", tmp_path) if row["straggler"]} == named


def test_a_straggler_that_costs_little_is_told_but_is_no_finding(tmp_path):
    for rank, compute in enumerate((100, 100, 140)):
        write_trace(tmp_path / f"{rank}.pfw", rank_events(rank, compute=compute))
    assert kinds(tmp_path) == []
    assert "of its own: rank 2 falls behind by 800 us (4%" in sentences(tmp_path)[0]


def test_ranks_that_wait_inside_compute_for_a_late_one_are_not_accused(tmp_path):
    write_trace(tmp_path / "0.pfw", rank_events(0, compute=500, start=400))
    for rank in (1, 2):
        write_trace(tmp_path / f"{rank}.pfw", rank_events(rank, compute=900))
    assert kinds(tmp_path) == []
    for name in ("diagnose", "ranks"):
        assert "Either it has less to do, or most of the others" in sentences(name, tmp_path)[0]


def test_folders_with_no_rank_in_common_are_one_job(tmp_path):
    for rank, compute in enumerate((400, 800, 400)):
        write_trace(tmp_path / str(rank) / "t.pfw", rank_events(rank, compute=compute))
    assert ("straggler", 1) in kinds(*(tmp_path / str(rank) for rank in range(3)))


def test_the_time_is_that_of_the_job_and_not_of_its_ranks(tmp_path):
    job = Training(ranks=8, noise=0, workers=True, loading=40_000).write(tmp_path)
    [finding] = diagnose(job)
    assert finding["name"] == "preprocess" and 49 < finding["percent"] < 53


def test_a_stall_on_every_rank_counts_once(tmp_path):
    stalls = {("read", rank, 0, 5): LONG for rank in range(40)}
    job = Training(ranks=40, epochs=1, steps=10, workers=True, stalls=stalls).write(tmp_path)
    [finding] = diagnose(job)
    assert finding["kind"] == "stall" and 0.9 * LONG < finding["time"] < 1.1 * LONG


@pytest.mark.parametrize(("slow", "named"), [([2], [2]), ([0, 2], [0, 2]), ([1, 2], [])])
def test_a_straggler_in_untraced_work_is_found_by_its_collectives(tmp_path, slow, named):
    """Where rank 0 alone waits, it may be there to hand out the work."""
    for rank in range(3):
        wait = 50 if rank in slow else 4000
        ends = range(10_000, 300_000, 10_000)
        calls = [event("MPI_Barrier", end - wait, wait, "MPI", rank, rank) for end in ends]
        write_trace(tmp_path / f"trace-{rank}-of-3.pfw", calls)
    assert kinds(tmp_path) == [("straggler", rank) for rank in named]


def scattered(count, size):
    return [size * block for block in random.Random(1).sample(range(count), count)]


def test_patterns_on_different_files_are_different_causes(tmp_path):
    program = Program().transfer("pread", "/d/table", 4 * KIB, scattered(200, 4 * KIB), 100)
    program.transfer("pwrite", "/d/log", 10, range(0, 1000, 10), 100).write(tmp_path)
    found = pick(diagnose(tmp_path), "kind", "file")
    assert found == [("random-io", "/d/table"), ("small-io", "/d/log")]


def test_seeks_belong_to_the_transfers_after_them(tmp_path):
    program = Program().call("open", 5, fname="/d/table", ret=3)
    for offset in scattered(100, KIB):
        program.call("lseek", 50, fname="/d/table", ret=offset)
        program.call("read", 50, fname="/d/table", ret=KIB)
    assert kinds(program.write(tmp_path)) == [("random-io", None)]


def test_many_small_files_are_one_cause_under_their_common_folder(tmp_path):
    program = Program()
    for number in range(60):
        program.transfer("pwrite", f"/out/parts/{number % 6}/{number}", 100, [0], 4)
    assert pick(diagnose(program.write(tmp_path)), "kind", "file") == [("metadata", "/out/parts")]


def test_opening_a_file_is_part_of_reading_it_again(tmp_path):
    program = Program()
    for _ in range(40):
        program.transfer("pread", "/etc/settings", 300, [0], 3)
    assert kinds(program.write(tmp_path)) == [("reread", None)]


def test_large_strided_and_rewritten_transfers_are_no_finding(tmp_path):
    program = Program().transfer("pwrite", "/d/shared", MIB, range(0, 80 * MIB, 2 * MIB), 2000)
    for name in ["pwrite", "pread"] * 3:
        program.transfer(name, "/d/scratch", 400 * MIB, [0], 300_000)
    assert kinds(program.write(tmp_path)) == []


@pytest.mark.parametrize(("together", "expected"), [(False, [("metadata", None)]), (True, [])])
def test_processes_in_turn_add_up_and_parallel_ones_do_not(tmp_path, together, expected):
    for number in range(30):
        program = Program(number + 1, 0 if together else 1000 * number)
        program.compute(1000 * number * together).call("stat", 500, fname=f"/d/{number}")
        program.compute(30_000 - 1000 * number if together else 400).write(tmp_path)
    assert kinds(tmp_path) == expected


NAMES = ['it\'s "$(touch made)" `a` \\ or *,b\\', "a\x1b[2J\n\u202e%s'\\0101"]


@pytest.mark.parametrize("name", NAMES)
def test_trace_text_stays_text_in_a_command(tmp_path, name):
    Training(ranks=2, slow={1: 2}).write(tmp_path / "-my run")
    for path in (tmp_path / "-my run").iterdir():
        text = path.read_text().replace('"name":"compute"', f'"name":{json.dumps(name)}')
        path.write_text(text)
    arguments = ["./-my run", "--where", "dur > 0", "--rank", "0-1"]
    [finding] = diagnose(*arguments, cwd=tmp_path)
    assert finding["name"] == name and finding["command"].isascii()
    assert f"    {finding['command']}\n" in report(*arguments, cwd=tmp_path).stdout
    assert not (tmp_path / "made").exists()


def test_a_command_keeps_the_selection_and_the_phases(tmp_path):
    program = Program()
    for _ in range(6):
        program.call("timestep", 10_000, "solver").call("dump", 5_000, "solver")
    run = program.write(tmp_path)
    assert kinds(run) == []
    phases = ["--phase", "step=timestep,checkpoint=dump"]
    wheres = ["--where", "name == timestep", "--where", "start < 40ms"]
    [finding] = diagnose(run, *phases, *wheres)
    assert (finding["kind"], finding["time"]) == ("checkpoint", 10_000)
    assert evidence(finding)[0]["busy"] == 10_000 and "--phase step=" in finding["command"]


def test_a_corrected_clock_is_no_finding_and_stays_in_the_command(tmp_path):
    job = Training(skew={"node1": 3_000_000}, slow={1: 2}).write(tmp_path)
    [finding] = diagnose(job, "--shift", "node1=-3s")
    assert finding["kind"] == "straggler" and "--shift node1=-3s" in finding["command"]


def test_a_verdict_is_about_the_window(recording):
    run = recording("stall")
    assert diagnose(run, "--during", "0s..1.5s") == []
    [stall] = diagnose(run, "--during", "2s..2.5s")
    assert (stall["kind"], stall["time"], stall["percent"]) == ("stall", 500_000, 100)
    assert "I/O: 500 ms in calls" in sentences(run, "--during", "2s..2.5s")[-2]


@pytest.mark.parametrize("flag", ["--during", "--ts"])
def test_shares_hold_in_a_window(recording, flag):
    [training] = [
        line for line in sentences(recording("baseline"), flag, "1s..1.5s") if "Train" in line
    ]
    assert 80 <= int(training.removeprefix("Training time: ")[:2]) <= 85


def test_a_collective_is_blamed_only_if_every_selected_rank_is_long_in_it(recording):
    run = recording("stall")
    assert pick(diagnose(run, "--rank", "0,1"), "kind", "name") == [("stall", "all_reduce")]
    assert diagnose(run, "--name", "all_reduce") == []


@pytest.mark.parametrize("start", [-1_700_000_000_000_000, -3_600_000_000, 3_600_000_000, 10**13])
def test_one_stray_timestamp_changes_no_verdict(tmp_path, start):
    run = Training(slow={1: 1.5}).write(tmp_path)
    before = pick(diagnose(run), "kind", "rank", "time", "percent")
    with (run / "0-1.pfw").open("a") as trace:
        print(json.dumps(event("close", start, 2, pid=102, tid=102, hostname="node0")), file=trace)
    assert pick(diagnose(run), "kind", "rank", "time", "percent") == before != []


def test_several_jobs_get_a_verdict_each(tmp_path):
    Training(slow={0: 2}).write(tmp_path / "a")
    Training(slow={3: 1.5}, start=60_000_000).write(tmp_path / "b")
    Training(start=90_000_000).write(tmp_path / "c")
    for paths in ([tmp_path], [tmp_path / name for name in "abc"]):
        assert kinds(*paths) == [("straggler", 0), ("straggler", 3)]
        told = sentences(*paths)
        assert sum("Nothing stands out" in line for line in told) == 1
        assert sum(line.startswith("[") and "Training time" in line for line in told) == 3


def test_jobs_that_ran_at_once_get_no_verdict(tmp_path):
    Training(slow={0: 2}).write(tmp_path / "a")
    Training(ranks_per_host=1).write(tmp_path / "b")
    assert diagnose(tmp_path) == []
    assert "no verdict" in sentences(tmp_path)[0]
    assert kinds(tmp_path, "--trace", "a/*") == [("straggler", 0)]


def test_the_summary_opens_with_three_findings(tmp_path):
    stalls = {("read", 0, 0, 3): LONG}
    job = Training(slow={3: 2}, stalls=stalls, checkpoint=500_000, loading=8_000).write(tmp_path)
    findings = diagnose(job)
    assert len(findings) == 4 and document(job)["findings"] == findings[:3]
    assert sentences(job)[0].startswith(findings[0]["what"])


def test_a_filter_that_removes_all_io_is_no_reason_to_record_again(recording):
    run = recording("baseline")
    for name in ("summary", "diagnose"):
        result = report(name, run, "--name", "compute")
        assert "DFTRACER" not in result.stdout + result.stderr and "I/O" not in result.stdout


def test_the_samples_are_told_what_they_hold(sample):
    cm1 = sentences(sample("dftracer/cm1-1.0.5"))
    assert cm1[0].startswith("Nothing stands out in 145 s")
    assert cm1[1] == "I/O: 33.2 s in calls over all threads, 2.72 MiB read, 688 MiB written."
    dlio = sample("dftracer/dlio-1.0.8")
    assert pick(diagnose(dlio), "kind", "name") == [("input-bound", "pread")]
    assert "up to 20.2 s" in sentences(dlio)[0]
    [training] = [line for line in sentences(dlio) if line.startswith("Training time")]
    assert training.startswith("Training time: 60% compute, 34% waiting for data and 6% other")
    loading, start = diagnose(sample("dftracer/unet3d-0.0.x"))
    assert loading["kind"] == "input-bound" and start["what"].startswith("Slow start-up")


def test_the_summary_has_the_shares_of_the_budget(tmp_path):
    run = Training(steps=5, checkpoint=60_000, writers=1).write(tmp_path)
    whole, in_steps = (
        line.split(" is ")[1].split(";")[0].rstrip(".")
        for line in report("budget", run).stdout.splitlines()[:2]
    )
    assert "checkpoints" in whole
    assert (
        f"Training time: {in_steps} within steps; with the time outside them, {whole}, "
        "for the average rank."
    ) in sentences(run)


def test_a_loop_waits_while_it_loads_outside_any_wait(tmp_path):
    events = [event("fetch.iter", 100_000 * at, 50_000, "dataloader", 1, 1) for at in range(9)]
    for at in range(10):
        events.append(event("item", 100_000 * at + 1, 49_998, "data", 1, 1))
        events.append(event("compute", 100_000 * at + 50_000, 50_000, "compute", 1, 1))
    write_trace(tmp_path / "1.pfw", events)
    [finding] = diagnose(tmp_path)
    [budget] = document("budget", tmp_path)["budget"]
    assert finding["time"] == budget["waiting"] == evidence(finding)[0]["most_on_a_rank"] == 499_998


def test_stragglers_are_not_called_checked_where_waits_have_no_role(tmp_path):
    for path in Training(ranks=3, slow={1: 1.5}).write(tmp_path).iterdir():
        text = re.sub('"cat":"(?!POSIX|dftracer)[a-z]*"', '"cat":"solver"', path.read_text())
        path.write_text(text.replace("all_reduce", "halo").replace('"compute"', '"solve"'))
    for phases in ([], ["--phase", "compute=solve"]):
        checked, unchecked = sentences("diagnose", tmp_path, *phases)[0].split("Not checked for ")
        assert "Checked for" in checked and "stragglers" not in checked
        assert unchecked.startswith("stragglers") and "communication=NAME" in unchecked
    assert kinds(tmp_path, "--phase", "communication=halo") == [("straggler", 1)]


def test_a_workers_stall_names_the_step_that_it_held_up(tmp_path):
    job = Training(ranks=2, epochs=1, workers=True, stalls={("read", 1, 0, 9): LONG})
    [finding] = diagnose(job.write(tmp_path))
    assert finding["step"] < 9 and "the loop waited for it in epoch 0, step 9" in finding["what"]
    wait = evidence(finding)[1]
    assert wait["step"] == 9 and wait["self"] == pytest.approx(finding["time"], rel=0.01)


@pytest.mark.parametrize(("before", "opening"), [(0, "Slow start-up"), (500_000, "Stall")])
def test_a_long_call_is_start_up_only_at_the_start(tmp_path, before, opening):
    program = Program().compute(before).call("open", LONG, fname="/d/a").compute(LONG)
    [finding] = diagnose(program.write(tmp_path))
    assert finding["what"].startswith(opening)
    assert diagnose(tmp_path, "--ts", "1us..")[0]["what"].startswith(opening)


def test_a_checkpoint_that_others_wait_for_counts_from_five_percent(tmp_path):
    job = Training(ranks=2, noise=0, checkpoint=35_000)
    [verdict, *_] = sentences("diagnose", job.write(tmp_path / "all"))
    assert verdict.startswith("Nothing stands out") and "(8% of" in verdict
    assert "so they count only from 10%" in verdict
    job.writers = 1
    assert kinds(job.write(tmp_path / "one")) == [("checkpoint", 0)]


def test_the_command_shows_the_cost_of_processes_that_overlap(tmp_path):
    for number in range(3):
        program = Program(number + 1, 2000 * number)
        for _ in range(20):
            program.call("stat", 100, fname="/d/a").compute(400)
        program.write(tmp_path)
    [finding] = diagnose(tmp_path)
    [row] = evidence(finding)
    assert row["time"] == pytest.approx(finding["time"], rel=1e-3) and "mean_size" not in row


def test_the_command_shows_how_long_a_workers_calls_make_the_loop_wait(tmp_path):
    for path in Training(ranks=2, workers=True, loading=40_000).write(tmp_path).iterdir():
        text = path.read_text().replace('"preprocess"', '"stat"')
        path.write_text(re.sub('("name":"stat".*?"cat":)"data"', r'\1"POSIX"', text))
    [finding] = diagnose(tmp_path)
    times = {row["name"]: row["most_on_a_thread"] for row in evidence(finding)}
    assert (finding["kind"], finding["time"]) == ("metadata", times["fetch.iter"])


def test_the_command_shows_the_skew(recording):
    [finding] = diagnose(recording("skew"))
    first, second = evidence(finding)
    assert second["mean_end"] - first["mean_end"] == pytest.approx(800_000, abs=1000)


def test_the_words_fit_the_call_and_the_job(tmp_path):
    Program().compute(LONG).call("fsync", 3 * LONG, fname="/d/log").write(tmp_path / "sync")
    [stall] = diagnose(tmp_path / "sync")
    assert "flush" in stall["advice"] and "prefetch" not in stall["advice"]
    job = Training(ranks=2, slow={1: 1.4}, checkpoint=400_000, writers=1)
    straggler = diagnose(job.write(tmp_path / "two"))[1]
    assert "for the other rank" in straggler["what"] and straggler["command"].count("stack ~") == 1
