"""Prints HolisticTraceAnalysis's counterpart of `pfw-report gpu` as JSON: FOLDER BACKEND."""

import gc
import json
import sys
from typing import Any

from hta.configs.parser_config import ParserBackend, ParserConfig
from hta.trace_analysis import TraceAnalysis

KERNEL_WAIT_US = 30


def analyse(folder: str) -> dict[int, dict[str, Any]]:
    """The figures of each rank, under the names of our columns."""
    trace = TraceAnalysis(trace_dir=folder, include_last_profiler_step=True)
    ranks = sorted(trace.t.traces)
    times = trace.get_temporal_breakdown(visualize=False).set_index("rank")
    overlaps = trace.get_comm_comp_overlap(visualize=False).set_index("rank")
    launches = trace.get_cuda_kernel_launch_stats(ranks, visualize=False)
    queues = trace.get_queue_length_time_series(ranks)
    gaps = trace.get_idle_time_breakdown(
        ranks, visualize=False, consecutive_kernel_delay=KERNEL_WAIT_US
    )[0]
    trace.get_gpu_kernel_breakdown(visualize=False)

    found = {}
    for rank in ranks:
        delays = launches[rank]["launch_delay"]
        found[rank] = {
            "span": times.at[rank, "kernel_time(us)"],
            "idle": times.at[rank, "idle_time(us)"],
            "compute": times.at[rank, "compute_time(us)"],
            "non_compute": times.at[rank, "non_compute_time(us)"],
            "overlap_percent": overlaps.at[rank, "comp_comm_overlap_pctg"],
            "count": len(delays),
            "sum": delays.sum(),
            "max": delays.max(),
            "deepest_queue": queues[rank]["queue_length"].max(),
        }
    for gap in gaps.itertuples():
        found[gap.rank][f"{gap.stream} {gap.idle_category}"] = gap.idle_time
    return found


def set_up(backend: str) -> None:
    """It then parses only the arguments that it needs, and never looks for garbage."""
    config = ParserConfig(ParserConfig.get_minimum_args())
    config.set_parser_backend(ParserBackend(backend))
    ParserConfig.set_default_cfg(config)
    gc.disable()


if __name__ == "__main__":
    set_up(sys.argv[2])
    print(json.dumps(analyse(sys.argv[1]), default=float))
