"""pfw-report gpu, and what the other reports say of GPUs and of PyTorch's profiles."""

import json
import math
import random
import subprocess

import pytest

from support import tools
from support.reports import notes, pick, report, table, tables
from support.traces import ORIGIN, aggregated, event, metadata, write_trace

GEMM = "void at::native::(anonymous namespace)::gemm<4, f<float> >(int, float (*)[2])"
NCCL = "ncclDevKernel_AllReduce(ncclDevComm*)"
COPY = "Memcpy HtoD (Pinned -> Device)"
LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"


def on_cpu(name, start, dur, cat="cpu_op", pid=100, **args):
    return event(name, start, dur, cat, pid, pid, **args)


def step(number, start, dur, **place):
    return on_cpu(f"ProfilerStep#{number}", start, dur, "user_annotation", **place)


def launch(correlation, start, dur=5, **place):
    return on_cpu("cudaLaunchKernel", start, dur, "cuda_runtime", correlation=correlation, **place)


def work(name, start, dur, correlation=0, stream=7, device=0, **args):
    cat = "gpu_memcpy" if name == COPY else "kernel"
    return event(name, start, dur, cat, device, stream, correlation=correlation, **args)


def profile(path, events, rank=0, start=0):
    """With the span and the instant that the profiler adds, which outlast the job."""
    own = [
        event("PyTorch Profiler (0)", start - 5000, 10**7, "Trace", "Spans", "PyTorch Profiler"),
        {"name": "Iteration Start", "ph": "i", "pid": "Traces", "tid": "T"},
    ]
    own[1]["ts"] = own[0]["ts"]
    head = {} if rank is None else {"distributedInfo": {"rank": rank}}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(head | {"traceEvents": events + own}))
    return path.parent


def told(*arguments):
    return " ".join(text for _, text in notes(*arguments))


@pytest.fixture
def two_ranks(tmp_path):
    for rank, gemm, nccl in ((0, 300, 300), (1, 600, 600)):
        cpu = [step(1, 0, 1000), on_cpu("aten::mm", 0, 8), launch(1, 1), launch(2, 10)]
        gpu = [work(GEMM, 100, gemm, 1), work(NCCL, nccl, 900 - nccl, 2, stream=20)]
        profile(tmp_path / "run" / f"r{rank}.json", cpu + gpu, rank)
    return tmp_path / "run"


def test_the_figures_of_holistic_trace_analysis(sample):
    found = tables("gpu", *(sample(f"chrome/kineto-rank-{rank}.json.gz") for rank in (0, 1)))
    for name in ("gpus", "launches", "gaps"):
        found[name].sort(key=lambda row: row["rank"])  # and not by the folders of the copies
    assert pick(found["gpus"], "span", "idle", "compute", "non_compute") == [
        (1222847, 675191, 210320, 337336),
        (1231186, 651136, 271973, 308077),
    ]
    assert [f"{row['overlap_percent']:.2f}" for row in found["gpus"]] == ["14.95", "19.93"]
    assert pick(found["launches"], "count", "sum", "max", "deepest_queue") == [
        (1204, 20539698, 111018, 80),
        (1154, 20270258, 120824, 91),
    ]
    gaps = [row for row in found["gaps"] if row["stream"] == 7]
    assert pick(gaps, "host_wait", "kernel_wait", "other") == [
        (397917, 3765, 598335),
        (407794, 3475, 524657),
    ]


def test_a_profile_of_2021_has_work_in_each_step(sample):
    run = sample("chrome/kineto-2021-resnet50.json.gz")
    found = tables("gpu", run)
    assert pick(found["gaps"], "stream") == [(7,)] and found["launches"][0]["count"] == 9258
    assert pick(table("steps", run), "step", "gpu_events") == [(n, 1543) for n in range(5, 11)]


def random_work(count):
    """Pairs of a launch or None, and its work. Some launches are of graphs."""
    chance = random.Random(1)
    pairs, free, now = [], {7: 0, 20: 0, 21: 0}, 0
    for correlation in range(1, count):
        now += chance.choice((6, 20, 40, 5000 if correlation % 500 == 0 else 90))
        call = launch(correlation, now) if chance.random() < 0.9 else None
        stream = chance.choice((7, 7, 20, 21))
        for _ in range(chance.choice((1, 1, 1, 3))):
            start = max(now + 2, free[stream]) + chance.choice((0, 1, 29, 30, 45))
            free[stream] = start + chance.randrange(1, 70)
            name = {7: GEMM, 20: NCCL, 21: COPY}[stream]
            pairs.append((call, work(name, start, free[stream] - start, correlation, stream)))
    return pairs


def moments(pieces, window):
    return {at for e in pieces for at in range(e["ts"], e["ts"] + e["dur"]) if at in window}


def gaps_of(pairs, window):
    gaps = {"host_wait": 0, "kernel_wait": 0, "other": 0}
    for (_, last), (call, piece) in zip(pairs, pairs[1:], strict=False):
        end = last["ts"] + last["dur"]
        short = "kernel_wait" if piece["ts"] - end < 30 else "other"
        inside = min(piece["ts"], window.stop) - max(end, window.start)
        gaps["host_wait" if call and call["ts"] > end else short] += max(inside, 0)
    return gaps


@pytest.mark.parametrize("window", [(0, 10**6), (20_011, 60_007)])
def test_random_work_in_slices_agrees_with_counting_microseconds(tmp_path, window):
    pairs = random_work(2500)
    calls = {call["ts"]: call for call, _ in pairs if call}
    run = profile(tmp_path / "run" / "t.json", [*calls.values(), *(piece for _, piece in pairs)])
    window = range(ORIGIN + window[0], ORIGIN + window[1])
    found = tables("gpu", run, "--memory", "1KiB", "--during", f"{window.start}..{window.stop}")

    by_stream = {s: [pair for pair in pairs if pair[1]["tid"] == s] for s in (7, 20, 21)}
    compute, sent, copied = (moments([e for _, e in own], window) for own in by_stream.values())
    busy = compute | sent | copied
    ends = [end for _, e in pairs for end in (e["ts"], e["ts"] + e["dur"])]
    span = min(max(ends), window.stop) - max(min(ends), window.start)
    assert pick(found["gpus"], "span", "idle", "compute", "non_compute", "communication") == [
        (span, span - len(busy), len(compute), len(busy - compute), len(sent))
    ]
    overlap = float(found["gpus"][0]["overlap_percent"])
    assert overlap == pytest.approx(100 * len(sent & compute) / len(sent))
    assert found["gaps"] == [
        {"rank": 0, "stream": stream} | gaps_of(own, window) for stream, own in by_stream.items()
    ]
    assert dict(pick(found["kernels"], "type", "time")) == {
        "compute": len(compute),
        "communication": len(sent),
        "memory": len(copied),
    }

    pairs = [(c, e) for c, e in pairs if moments([e], window)]
    delays = sorted(max(e["ts"] - call["ts"] - call["dur"], 0) for call, e in pairs if call)
    p50, p99 = (delays[math.ceil(len(delays) * percent / 100) - 1] for percent in (50, 99))
    assert pick(found["launches"], "count", "sum", "p50", "p99", "max") == [
        (len(delays), sum(delays), p50, p99, delays[-1])
    ]


def test_operators_and_copies_are_clipped_to_a_window(tmp_path):
    cpu = [on_cpu("aten::to", 0, 40), on_cpu("aten::copy_", 10, 20), launch(1, 12), launch(2, 50)]
    gpu = [work(COPY, 20, 100, 1, bytes=1000), work(GEMM, 120, 7, 2)]
    fill = event("Memset (Device)", 130, 1, "gpu_memset", 0, 7, bytes=5)
    run = profile(tmp_path / "run" / "t.json", [*cpu, *gpu, fill])
    found = tables("gpu", run)
    assert pick(found["operators"], "name", "count", "cpu_self", "gpu_time") == [
        ("aten::copy_", 1, 15, 100),
        (None, None, None, 8),
    ]
    assert found["copies"] == [
        {"rank": 0, "direction": "HtoD", "count": 1, "bytes": 1000, "time": 100, "bandwidth": 10**7}
    ]
    cut = tables("gpu", run, "--during", f"{ORIGIN}..{ORIGIN + 25}")
    assert pick(cut["operators"], "cpu_self", "gpu_time") == [(10, 5)]
    assert pick(cut["copies"], "bytes", "time") == [(50, 5)]


def test_people_get_short_names_and_programs_whole_ones(two_ranks):
    assert GEMM in [row["name"] for row in tables("gpu", two_ranks)["kernels"]]
    assert GEMM in report("gpu", two_ranks, "--format", "csv").stdout
    for name in ("gpu", "summary"):
        screen = report(name, two_ranks).stdout
        assert "\nat::native::gemm " in screen or " at::native::gemm " in screen
        assert "float" not in screen
    page = report(two_ranks, "--format", "html").stdout
    assert '<section id="gpu">' in page and '<section id="steps">' in page
    assert "DFTracer" not in page


def test_every_report_finds_the_rank_whose_gpu_computes_longer(two_ranks):
    parts = ("rank", "span", "compute", "communication", "other")
    assert pick(table("budget", two_ranks), *parts) == [
        (1, 1000, 600, 200, 200),
        (0, 1000, 300, 500, 200),
    ]
    assert pick(table("ranks", two_ranks), "rank", "straggler") == [(1, True), (0, False)]
    exposed = ("rank", "communication", "communication_exposed")
    assert pick(table("overlap", two_ranks), *exposed) == [(0, 600, 500), (1, 300, 200)]
    assert pick(table("steps", two_ranks), "waited_for", "gpu_events", "gpu_time") == [(1, 4, 800)]

    summary = tables(two_ranks)
    assert pick(summary["findings"], "kind", "rank", "name", "time") == [
        ("straggler", 1, GEMM, 300),
        ("exposed-communication", 0, NCCL, 200),
    ]
    assert pick(summary["run"], "processes", "threads", "ranks") == [(2, 2, 2)]


def test_a_selection_of_kernels_keeps_their_launches_and_is_not_called_idle(two_ranks):
    only = (two_ranks, "--name", "nccl*")
    assert pick(tables("gpu", *only)["launches"], "max") == [(285,), (585,)]
    assert pick(table("budget", *only), "rank", "span", "communication") == [
        (0, 1000, 600),
        (1, 1000, 300),
    ]
    assert "cannot be compared" in told("ranks", *only)
    assert "Not checked for idle GPUs" in told("diagnose", *only)


def loop(tmp_path, pause, cat="user_annotation"):
    """Each step pauses for 600 of its 1,000 ms, and then waits for its kernel."""
    events = []
    for number in range(6):
        now = 10**6 * number
        events += [
            step(number, now, 10**6),
            on_cpu(pause, now, 600_000, cat),
            launch(number, now + 600_000),
            on_cpu("cudaDeviceSynchronize", now + 600_010, 399_990, "cuda_runtime"),
            work(GEMM, now + 600_010, 399_990, number),
        ]
    return profile(tmp_path / "run" / "t.json", events)


def test_an_idle_gpu_is_traced_to_what_the_cpu_does(tmp_path):
    [finding] = tables("diagnose", loop(tmp_path, "tokenize"))["findings"]
    assert pick([finding], "kind", "rank", "name", "time") == [
        ("gpu-idle", 0, "host_wait", 3000050)
    ]
    assert "the CPU spends most of it in tokenize, inside ProfilerStep#1." in finding["what"]
    assert evidence(finding)["idle"] == finding["time"]


def test_steps_that_are_left_out_are_not_idle_time(tmp_path):
    run = loop(tmp_path, "tokenize")
    assert "is idle for 43%" in told("gpu", run, "--step", "1-2")
    assert "runs no selected work for 82%" in told("gpu", run, "--step", "1,5")
    assert "none of their work is selected" in told("diagnose", run, "--cat", "user_annotation")


def evidence(finding):
    command = finding["command"].replace("pfw-query", str(tools.BIN / "pfw-query"), 1)
    return json.loads(subprocess.check_output(f"{command} --format json", shell=True))


def test_gaps_count_up_to_the_edges_of_a_window(tmp_path):
    run = loop(tmp_path, "tokenize")
    for start, end, idle in ((1_100_000, 2_300_000, 800_010), (1_100_000, 1_200_000, 100_000)):
        window = ("--during", f"{ORIGIN + start}..{ORIGIN + end}")
        found = tables("gpu", run, *window)
        assert pick(found["gpus"], "span", "idle") == [(end - start, idle)]
        assert pick(found["gaps"], "host_wait") == [(idle,)]
        [finding] = tables("diagnose", run, *window)["findings"]
        assert pick([finding], "kind", "time") == [("gpu-idle", idle)]
        assert idle == end - start or evidence(finding)["idle"] == idle


def test_a_gap_before_work_without_a_launch_has_no_known_reason(tmp_path):
    events = [launch(1, 0), work(GEMM, 10, 10, 1), work(GEMM, 500, 10, 2)]
    assert "100% is before work whose" in told("gpu", profile(tmp_path / "run" / "t.json", events))


def test_the_gap_that_is_told_has_the_main_reason(tmp_path):
    events = [launch(1, 0), launch(2, 6), work(GEMM, 10, 10, 1), work(GEMM, 520, 10, 2)]
    events += [launch(3, 900), work(GEMM, 930, 10, 3), launch(4, 1200), work(GEMM, 1240, 10, 4)]
    events += [launch(5, 1260), work(GEMM, 1700, 10, 5)]
    assert "for a launch is 370 us" in told("gpu", profile(tmp_path / "run" / "t.json", events))


def test_a_gap_names_the_synchronisation_before_it(tmp_path):
    events = []
    for number, now in enumerate((0, 1000)):
        events += [launch(number, now), work(GEMM, now + 10, 500, number)]
        events += [on_cpu("aten::item", now + 20, 500), on_cpu("aten::inner", now + 21, 498)]
        events.append(on_cpu("cudaStreamSynchronize", now + 22, 490, "cuda_runtime"))
    run = profile(tmp_path / "run" / "t.json", events)
    assert "a wait for the GPU in cudaStreamSynchronize, inside aten::item." in told("gpu", run)


@pytest.mark.parametrize(("more", "is_late"), [(40, False), (60, True)])
def test_ranks_and_diagnose_agree_on_a_slow_gpu(tmp_path, more, is_late):
    for rank in (0, 1):
        cpu = [step(0, 0, 1000), on_cpu(LOADER, 0, 700, "user_annotation")]
        gpu = [work(GEMM, 700, 200 + rank * more)]
        run = profile(tmp_path / "run" / f"{rank}.json", cpu + gpu, rank)
    assert ("Straggler: rank 1" in told("ranks", run)) == is_late
    assert ("Straggler: rank 1" in told("diagnose", run)) == is_late


def test_two_slow_gpus_of_three_are_found(tmp_path):
    for rank, gemm in enumerate((900, 500, 800)):
        events = [step(0, 0, 999), work(GEMM, 0, gemm)]
        run = profile(tmp_path / "run" / f"{rank}.json", events, rank)
    findings = tables("diagnose", run)["findings"]
    assert pick(findings, "rank", "name", "time") == [(0, GEMM, 400), (2, GEMM, 300)]


def test_the_cycles_of_a_profiler_have_one_wall_time_without_their_pause(tmp_path):
    for rank in (0, 1):
        for cycle, now in enumerate((0, 20_000_000)):
            events = [step(cycle, now, 1000), work(GEMM, now, 500 + 400 * rank)]
            run = profile(tmp_path / "run" / f"{rank}-{cycle}.json", events, rank, now)
    findings = tables("diagnose", run)["findings"]
    assert pick(findings, "kind", "rank", "time") == [("straggler", 1, 800)]
    assert "the wall time went from 2 ms to 2 ms" in told("compare", run, run)


@pytest.mark.parametrize("pids", [(100, 100), (200, 100)])
def test_profiles_that_repeat_a_correlation_keep_their_launches(tmp_path, pids):
    for number, pid in enumerate(pids):
        now = number * 1000
        cpu = [step(number, now, 100, pid=pid), launch(1, now, pid=pid)]
        graph = [work(GEMM, now + 10, 5, 1), work(GEMM, now + 20, 5, 1)]
        run = profile(tmp_path / "run" / f"{number}.json", cpu + graph)
    assert sum(row["sum"] for row in tables("gpu", run)["launches"]) == 40
    kernels = tools.rows(run, "--cat", "kernel", "--fields", "step")
    assert [row["step"] for row in kernels] == [0, 0, 1, 1]
    assert pick(table("steps", run, "--trace", "*1.*"), "step") == [(1,)]


def test_a_gpu_that_waits_for_its_data_loader_is_input_bound(tmp_path):
    findings = tables("diagnose", loop(tmp_path, LOADER))["findings"]
    assert pick(findings, "kind", "time") == [("input-bound", 3600000)]


def test_a_long_kernel_is_a_stall_and_the_wait_for_it_is_none(tmp_path):
    events, now = [], 0
    for number, dur in enumerate([50_000] * 8 + [900_000]):
        events += [
            step(number, now, dur + 10),
            launch(number, now),
            work(GEMM, now + 10, dur, number),
        ]
        events.append(on_cpu("cudaDeviceSynchronize", now + 10, dur, "cuda_runtime"))
        now += dur + 10
    findings = tables("diagnose", profile(tmp_path / "run" / "t.json", events))["findings"]
    assert pick(findings, "kind", "name", "step") == [("stall", GEMM, 8)]


def test_without_a_gpu_operators_are_compute(tmp_path):
    events = [step(0, 0, 100), on_cpu(LOADER, 0, 30, "user_annotation"), on_cpu("aten::mm", 40, 50)]
    run = profile(tmp_path / "run" / "t.json", [*events, on_cpu("aten::stack", 5, 10)], None)
    assert pick(table("budget", run), "compute", "waiting", "other") == [(50, 30, 20)]
    assert pick(tables(run)["run"], "processes", "threads") == [(1, 1)]
    assert "ProfilerActivity.CUDA" in told("gpu", run)
    assert "DFTracer" not in report(run, "--format", "html").stdout


def test_traces_without_ranks_or_hosts_keep_their_own_devices(tmp_path):
    for pid, dur in ((100, 10), (200, 30)):
        cpu = [step(0, 0, 100, pid=pid), launch(1, pid // 100, pid=pid)]
        gpu = [work(GEMM, 20, dur, 1), work(GEMM, 60, 5, device=1)]
        run = write_trace(tmp_path / "run" / f"{pid}.pfw", cpu + gpu).parent
    found = tables("gpu", run)
    assert pick(found["gpus"], "process", "compute") == [("100", 15), ("200", 35)]
    assert pick(found["launches"], "max") == [(14,), (13,)]
    assert pick(found["gaps"], "device") == [(0,), (1,), (0,), (1,)]
    assert "Device 1 alone is idle for 89%." in told("gpu", run)
    assert pick(table("budget", run), "process", "compute") == [("200", 35), ("100", 15)]


def test_the_time_between_two_profiles_of_a_rank_is_not_idle(tmp_path):
    for number, now in enumerate((0, 10**5)):
        gpu = [work(GEMM, now + 10, 20, number), work(GEMM, now + 33, 7, number)]
        run = profile(tmp_path / "run" / f"{number}.json", [launch(number, now), *gpu])
    assert pick(tables("gpu", run)["gpus"], "span", "idle") == [(60, 6)]
    assert pick(table("budget", run), "span", "compute") == [(80, 54)]
    assert pick(tables("diagnose", run)["findings"], "kind", "time") == [("gpu-idle", 6)]


def test_a_kernel_stamped_zero_stretches_no_span(tmp_path):
    records = [work(GEMM, 10, 20), work(GEMM, -ORIGIN, 0)]
    run = write_trace(tmp_path / "t.pfw", records)
    assert pick(tables(run)["threads"], "count", "span") == [(2, 20)]
    assert pick(tables("gpu", run)["gpus"], "span", "idle") == [(20, 0)]


def test_dftracers_own_cuda_events(tmp_path):
    def traced(name, cat, start, dur, number, **args):
        return event(name, start, dur, cat, tid=2, correlation_id=number, **args)

    records = [
        metadata("PR", "rank", "3"),
        event("read", 0, 100, ret=1),
        traced("cudaLaunchKernel_v7000", "CUDA_RUNTIME_API", 5, 5, 1),
        traced("_Z4gemmPf", "CUDA_KERNEL", 20, 30, 1, stream_id=7),
        traced("_Z23ncclDevKernel_AllReduce", "CUDA_KERNEL", 40, 20, 2, stream_id=9),
        traced("MemcpyDtoH", "CUDA_MEMCPY", 55, 10, 3, stream_id=7, bytes=64),
        traced("StreamSynchronize", "CUDA_SYNC", 11, 80, 4, stream_id=7),
    ]
    run = write_trace(tmp_path / "t.pfw", records)
    found = tables("gpu", run)
    assert pick(found["gpus"], "rank", "span", "compute", "communication") == [(3, 45, 30, 20)]
    assert pick(found["launches"], "count", "max") == [(1, 10)]
    assert pick(found["gaps"], "stream", "kernel_wait") == [(7, 5), (9, 0)]
    assert pick(found["copies"], "direction", "bytes") == [("DtoH", 64)]
    assert pick(table("budget", run), "compute", "communication", "io") == [(30, 10, 60)]

    write_trace(run, [*records, aggregated("_Z4tinyPf", 9, cat="CUDA_KERNEL", dur_sum=18)])
    assert "idle or runs aggregated work" in told("gpu", run)
    assert "aggregated GPU work has no times" in told("diagnose", run)


def test_dftracers_hip_events_have_no_launches(tmp_path):
    records = [
        event("hipLaunchKernel", 0, 5, "HIP_RUNTIME_API", extern_cid=0),
        event("12_Z4gemmPf", 10, 10, "KERNEL_DISPATCH", correlation_id=0),
        event("7_Z23ncclDevKern", 60, 10, "KERNEL_DISPATCH", correlation_id=0),
        event("MEMORY_COPY_HOST_TO_DEVICE", 70, 10, "MEMORY_COPY"),
    ]
    found = tables("gpu", write_trace(tmp_path / "t.pfw", records))
    assert {row["type"] for row in found["kernels"]} == {"compute", "communication", "memory"}
    assert pick(found["gaps"], "stream", "host_wait", "other") == [(None, None, 40)]
    assert pick(found["copies"], "direction", "bytes") == [("HtoD", None)]


def test_mtia_copies_by_name(tmp_path):
    events = [event(name, 10, 5, "mtia_ccp_events", 0, 1) for name in ("dma_request", "pe_exec")]
    found = tables("gpu", profile(tmp_path / "run" / "t.json", events))
    assert pick(found["kernels"], "name", "type") == [
        ("dma_request", "memory"),
        ("pe_exec", "compute"),
    ]


def test_instants_of_the_category_kernel_are_no_gpu_work(tmp_path):
    instant = {"name": "irq_entry", "cat": "kernel", "ph": "i", "pid": 1, "tid": 1, "ts": ORIGIN}
    run = write_trace(tmp_path / "t.pfw", [instant, event("read", 0, 5)])
    assert not any(tables("gpu", run).values()) and "no GPU work" in told("gpu", run)
    assert "GPU" not in report(run, "--format", "html").stdout


@pytest.mark.parametrize(
    ("cat", "call", "copies", "collective"),
    [
        ("cuda_runtime", "hipLaunchKernel", ("CopyHostToDevice", "CopyDeviceToHost"), "rcclKernel"),
        ("xpu_runtime", "urEnqueueKernelLaunch", ("Memcpy M2D", "Memcpy D2H"), None),
    ],
)
def test_the_spellings_of_rocm_and_xpu(tmp_path, cat, call, copies, collective):
    events = [on_cpu("aten::mm", 0, 9), on_cpu(call, 1, 5, cat, correlation=1)]
    events += [work(GEMM, 10, 20, 1), work(collective or GEMM, 30, 5)]
    events += [event(name, 40, 2 - at, "gpu_memcpy", 0, 7) for at, name in enumerate(copies)]
    found = tables("gpu", profile(tmp_path / "run" / "t.json", events))
    assert pick(found["gpus"], "communication") == [(5 if collective else 0,)]
    assert pick(found["operators"], "name", "gpu_time")[0] == ("aten::mm", 20)
    assert pick(found["launches"], "max") == [(4,)]
    assert pick(found["copies"], "direction") == [("HtoD",), ("DtoH",)]


def test_a_jobs_own_category_kernel_is_no_gpu_work(tmp_path):
    records = [event("stencil<3>", 100 * at, 10, "kernel") for at in range(9)]
    run = write_trace(tmp_path / "t.pfw", [*records, event("setup", 20, 5, "runtime")])
    assert not any(tables("gpu", run).values())
    assert "GPU" not in report(run, "--format", "html").stdout
    assert "stencil<3>" in report(run).stdout
    assert pick(table("budget", run, "--phase", "waiting=stencil*"), "waiting") == [(90,)]

    records = [event("void stencil<3>(int)", 100 * at, 10, "kernel") for at in range(9)]
    slower = [one | {"dur": 90} for one in records]
    runs = write_trace(tmp_path / "a.pfw", records), write_trace(tmp_path / "b.pfw", slower)
    assert "increase is in void stencil<3>(int), with" in told("compare", *runs)


def test_compare_lists_a_collective_before_the_wait_for_it(tmp_path):
    for side, dur in (("a", 100), ("b", 300)):
        events = []
        for now in range(0, 10 * 2 * dur, 2 * dur):
            events += [
                work(NCCL, now, dur),
                on_cpu("cudaDeviceSynchronize", now, 2 * dur, "cuda_runtime"),
            ]
        profile(tmp_path / side / "t.json", events)
    rows = table("compare", tmp_path / "a", tmp_path / "b")
    assert "from 2 ms to 6 ms" in told("compare", tmp_path / "a", tmp_path / "b")
    assert [row["name"] for row in rows[:2]] == [NCCL, "cudaDeviceSynchronize"]
