"""A kernel's place under the operator, module and step that launched it."""

import json

import pytest

from support import tools
from support.imports import convert
from support.reports import pick, report, tables
from support.traces import event, write_trace

ENGINE = "autograd::engine::evaluate_function: MmBackward0"


def values(run, fields, *flags):
    return [tuple(row.values()) for row in tools.rows(run, "--fields", fields, *flags)]


def profile(main_tid, backward):
    def main(name, start, dur, cat, **args):
        return event(name, start, dur, cat, pid=5, tid=main_tid, **args)

    def autograd(name, start, dur, cat="cpu_op", **args):
        return event(name, start, dur, cat, pid=5, tid=6, **args)

    def gpu(name, start, cat="kernel", **args):
        return event(name, start, 50, cat, pid=0, tid=7, **args)

    outer = {"External id": 1}
    return [
        main("ProfilerStep#1", 0, 100, "user_annotation"),
        main("aten::mm", 1, 8, "cpu_op"),
        main("cudaLaunchKernel", 2, 3, "cuda_runtime", correlation=1),
        main("backward", 10, 80, "user_annotation", **outer),
        autograd(backward, 20, 30),
        autograd("aten::mm", 21, 20),
        autograd("cudaLaunchKernel", 22, 3, "cuda_runtime", correlation=2),
        autograd("aten::add", 60, 10),
        event("aten::pin", 30, 5, "cpu_op", pid=5, tid=8),
        main("ProfilerStep#2", 100, 200, "user_annotation"),
        gpu("forward_gemm", 60, correlation=1),
        gpu("backward_gemm", 120, correlation=2),
        gpu("backward", 120, "gpu_user_annotation", **outer),
    ]


@pytest.mark.parametrize(("main_tid", "backward"), [(5, ENGINE), (9, "AddBackward1")])
def test_the_autograd_thread_is_under_the_span_that_waits(tmp_path, main_tid, backward):
    write_trace(tmp_path / "0.pfw", profile(main_tid, backward))
    below = f"ProfilerStep#1;backward;{backward};aten::mm;cudaLaunchKernel"
    assert values(tmp_path, "stack,depth,operator,step", "--pid", "0") == [
        ("ProfilerStep#1;aten::mm;cudaLaunchKernel;forward_gemm", 3, "aten::mm", 1),
        (f"{below};backward_gemm", 5, "aten::mm", 1),
        ("backward [GPU]", 0, None, 1),
    ]
    named = ("--pid", "5", "--name", "backward,aten::add,aten::pin")
    assert values(tmp_path, "name,parent,self,operator", *named) == [
        ("backward", "ProfilerStep#1", 40, None),
        ("aten::add", "backward", 10, "aten::add"),
        ("aten::pin", None, 5, "aten::pin"),
    ]


def test_the_step_of_a_parent_on_the_gpu_is_that_of_its_annotation(tmp_path):
    inner = event("inner", 130, 5, "gpu_user_annotation", pid=0, tid=7)
    write_trace(tmp_path / "0.pfw", [*profile(5, ENGINE), inner])
    assert values(tmp_path, "parent,parent.step", "--name", "inner") == [("backward", 1)]


def test_a_window_does_not_hide_which_thread_is_autograd(tmp_path):
    second = 1_000_000
    events = [
        event("train", 0, 9 * second, "user_annotation", pid=5, tid=5),
        event(ENGINE, 1, 1, "cpu_op", pid=5, tid=6),
        event("aten::add", 8 * second, 1, "cpu_op", pid=5, tid=6),
    ]
    write_trace(tmp_path / "0.pfw", events)
    assert values(tmp_path, "parent.dur", "--ts", "7s..") == [(9 * second,)]


def test_a_run_without_operators_has_none(tmp_path):
    write_trace(tmp_path / "0.pfw", [event("read", 1, 2), event("load", 0, 5, "app")])
    assert values(tmp_path, "operator,depth") == [(None, 1), (None, 0)]


def test_flow_ids_never_pair_across_ranks(tmp_path):
    def flow(phase, ts):
        return {"ph": phase, "id": 1, "cat": "ac2g", "name": "ac2g", "pid": 1, "tid": 1, "ts": ts}

    for rank, (start, end) in enumerate([(0, 1000), (100, 110)]):
        document = {"host_name": "node1", "distributedInfo": {"rank": rank}}
        document["traceEvents"] = [flow("s", start), flow("f", end)]
        (tmp_path / f"{rank}.json").write_text(json.dumps(document))
    convert(tmp_path / "0.json", tmp_path / "1.json", into=tmp_path / "run")
    ends = ("--from", "ac2g", "--from-where", "args.ph == s")
    ends += ("--to", "ac2g", "--to-where", "args.ph == f")
    found = tables("latency", tmp_path / "run", *ends, "--key", "id")
    assert pick(found["latency"], "pairs", "min", "max") == [(2, 10, 1000)]
    assert list(found["slowest"][0]) == ["id", "start", "latency"]


def test_dftracers_kernels_have_launches(tmp_path):
    events = [
        event("gemm", 50, 9, "CUDA_KERNEL", correlation_id=3),
        event("cudaLaunchKernel", 1, 2, "CUDA_RUNTIME_API", correlation_id=3),
        event("forward", 0, 5, "app"),
    ]
    write_trace(tmp_path / "0.pfw", events)
    assert values(tmp_path, "stack", "--name", "gemm") == [("forward;cudaLaunchKernel;gemm",)]


def synchronous_steps(folder, kernel_us):
    """The profiler's own span is far longer than the steps."""
    events = [event("PyTorch Profiler (0)", 0, 100_000, "Trace", pid=9)]
    for step in range(4):
        now = 50_000 + step * (kernel_us + 20)
        events += [
            event("cudaLaunchKernel", now + 1, 4, "cuda_runtime", correlation=step),
            event("cudaDeviceSynchronize", now + 6, kernel_us * 101 // 100, "cuda_runtime"),
            event(f"ProfilerStep#{step}", now, kernel_us + 20, "user_annotation"),
            event(
                "void gemm<half>(int)", now + 6, kernel_us, pid=0, cat="kernel", correlation=step
            ),
        ]
    return write_trace(folder / "0.pfw", events).parent


def test_gpu_time_has_a_tree_of_its_own(tmp_path):
    run = synchronous_steps(tmp_path, 100)
    found = tables("tree", run)
    assert pick(found["tree"], "path", "count", "total") == [
        ("ProfilerStep#N", 4, 480),
        ("ProfilerStep#N;cudaDeviceSynchronize", 4, 404),
        ("ProfilerStep#N;cudaLaunchKernel", 4, 16),
    ]
    assert pick(found["gpu_tree"], "path", "count", "total") == [
        ("ProfilerStep#N", 0, 400),
        ("ProfilerStep#N;cudaLaunchKernel", 0, 400),
        ("ProfilerStep#N;cudaLaunchKernel;void gemm<half>(int)", 4, 400),
    ]
    assert tables("tree", run, "--cat", "kernel")["tree"] == found["gpu_tree"]
    assert report("tree", run, "--format", "tsv").stdout.startswith("path\t")
    folded = report("tree", run, "--format", "folded", "--table", "gpu_tree").stdout
    assert folded == "ProfilerStep#N;cudaLaunchKernel;void gemm<half>(int) 400\n"
    assert "    gemm  " in report("tree", run).stdout


def test_a_slower_kernel_is_the_cause_and_the_wait_for_it_is_not(tmp_path):
    runs = [synchronous_steps(tmp_path / name, us) for name, us in (("a", 100), ("b", 400))]
    first, second = report("compare", *runs).stdout.splitlines()[:2]
    assert first.startswith("B's steps are 250% slower than A's: a step went from 120 us to 420 us")
    assert second.startswith("The largest increase is in gemm, with 1.20 ms more")
    assert tables("compare", *runs)["compare"][0]["cat"] == "kernel"
