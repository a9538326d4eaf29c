"""The run profiles: one real PyTorch profile, repeated in time and over ranks."""

import gzip
import re
from pathlib import Path

from bench.lib.harness import Bench
from bench.lib.runs import LEVEL, in_parallel

SAMPLE = "chrome/kineto-ns-resolution.json.gz"
RANKS = 8
COPIES = 17
PID = 1102
# Each is a little more than the sample spans, so that copies follow each other as steps do.
STRIDES = {
    b'"ts": ': 496_000,
    b'"correlation": ': 1_000_000,
    b'"id": ': 1_000_000,
    b'"External id": ': 1_000_000,
    b'"Ev Idx": ': 23_980,
    b'"Sequence number": ': 10_000,
    b"ProfilerStep#": 5,
}
SHIFTED = re.compile(b"(%s)([0-9]+)" % b"|".join(STRIDES))


def as_rank(text: bytes, rank: int) -> bytes:
    """Ranks of one node: each has its own process and GPU."""
    for key, old in (("pid", PID), ("tid", PID), ("pid", 0), ("device", 0), ("rank", 0)):
        text = text.replace(f'"{key}": {old},'.encode(), f'"{key}": {old + rank},'.encode())
    return text.replace(b'"world_size": 1,', b'"world_size": %d,' % RANKS)


def write_rank(text: bytes, copies: int, path: Path) -> None:
    # The profiler writes the metadata last, and that is not repeated.
    start = text.index(b"\n", text.index(b'"traceEvents"'))
    end = text.rindex(b"\n  {", 0, text.index(b'"ph": "M"'))
    events = text[start:end].replace(b"%", b"%%")
    numbers = [(int(number), STRIDES[key]) for key, number in SHIFTED.findall(events)]
    template = SHIFTED.sub(rb"\1%d", events)

    with gzip.open(path, "wb", LEVEL) as file:
        file.write(text[:start])
        for copy in range(copies):
            file.write(template % tuple(number + copy * stride for number, stride in numbers))
        file.write(text[end:])


def profiles(bench: Bench) -> Path:
    """8 ranks and 2 GB of text, as .json.gz files."""

    def make(out: Path) -> None:
        text = gzip.decompress((bench.samples / SAMPLE).read_bytes())

        def write(rank: int) -> None:
            write_rank(as_rank(text, rank), bench.scaled(COPIES), out / f"rank-{rank}.json.gz")

        in_parallel(bench, write, range(RANKS))

    return bench.dataset("profiles", make)
