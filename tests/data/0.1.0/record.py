"""Makes the archives and answers.json from a built checkout of the release. See README.md."""

import gzip
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from bench.lib import foreign
from support import released, tools
from support.traces import event

PRV = """#Paraver (01/01/2024 at 10:00):900000_ns:1(2):1:2(1:1,1:1),1
c:1:1:2:1:2
1:1:1:1:1:0:400000:1
1:2:1:2:1:0:50000:1
2:2:1:2:1:50000:50000001:2:42000050:900
2:1:1:1:1:400000:50000001:1:42000050:7000
3:1:1:1:1:400000:400100:2:1:2:1:50000:450000:4096:7
2:1:1:1:1:420000:50000001:0
2:2:1:2:1:450000:50000001:0
1:2:1:2:1:450000:900000:1
"""
PCF = """STATES
1 Running

EVENT_TYPE
9 50000001 MPI Point-to-point
VALUES
0 Outside MPI
1 MPI_Send
2 MPI_Recv

EVENT_TYPE
7 42000050 PAPI_TOT_INS
"""


def profile(rank):
    events = []
    for step in range(3):
        now, flow = 1000 * step, {"name": "ac2g", "cat": "ac2g", "id": step}
        launch = event("cudaLaunchKernel", now + 5, 4, "cuda_runtime", correlation=step)
        kernel = event("gemm", now + 20, 300 + rank, "kernel", 0, 7, correlation=step, stream=7)
        events += [
            {"name": "aten::mm", "ph": "B", "pid": 1, "tid": 1, "ts": launch["ts"] - 2.5},
            launch,
            flow | {"ph": "s", "pid": 1, "tid": 1, "ts": launch["ts"]},
            {"name": "aten::mm", "ph": "E", "pid": 1, "tid": 1, "ts": launch["ts"] + 8},
            kernel,
            flow | {"ph": "f", "pid": 0, "tid": 7, "ts": kernel["ts"], "bp": "e"},
            {"name": "memory", "ph": "C", "pid": 1, "ts": kernel["ts"], "args": {"bytes": now}},
        ]
    return {"distributedInfo": {"rank": rank}, "host_name": "node01", "traceEvents": events}


def write_inputs(folder):
    switches = [list(foreign.random_switches(12, seed)) for seed in (1, 2)]
    foreign.write_ctf(folder / "ctf", switches)
    foreign.write_trace_dat(folder / "trace.dat", switches)
    (folder / "epoch.pcf").write_text(PCF)
    texts = {f"kineto-rank-{rank}.json": json.dumps(profile(rank)) for rank in (0, 1)}
    for name, text in (texts | {"epoch.prv": PRV}).items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def pack(name, folder, members):
    archive = released.DATA / f"{name}.tar.gz"
    released.printed(f"tar czf {archive} --numeric-owner {' '.join(sorted(members))}", folder)


def store(folder):
    write_inputs(folder)
    inputs = set(os.listdir(folder))
    pack("inputs", folder, inputs)

    shutil.copytree(tools.RECORDINGS / "metadata-rank", folder / "job")
    shutil.copytree(tools.RECORDINGS / "aggregated-2.2", folder / "aggregated")
    released.answers(folder, "store")
    pack("stored", folder, set(os.listdir(folder)) - inputs)


def record(folder):
    store(folder)
    found = {
        "stored": released.stored_answers(folder / "stored"),
        "cookbook": released.cookbook_answers(folder / "cookbook"),
    }

    os.chdir(folder / "cookbook")
    for name in ("count_by_name", "every_call"):
        found[name] = released.c_answer(name, ".", tools.BUILD.parent / "include")
    sys.path.insert(0, str(tools.BUILD / "python"))
    found["python"] = released.python_answers()

    (released.DATA / "answers.json").write_text(json.dumps(found, indent=0) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch))
