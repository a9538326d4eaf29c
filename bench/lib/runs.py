"""The runs that are measured. Each is made once, under the data folder."""

import gzip
import json
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from bench.lib import generated
from bench.lib.generated import FIRST_TS
from bench.lib.harness import Bench, files_under, output

Item = TypeVar("Item")

# How the tracer compresses.
MEMBER_BYTES = 16 << 20
LEVEL = 6

HUGE_COPIES = 10
OLD_SAMPLE = "dftracer/dlio-1.0.8"
OLD_COPIES = 555
# How many processes of the run many start together.
WAVE = 8
FIRST_PID = 100_000
# The text that compresses to about 50 KB at the fastest level.
SMALL_TEXT_BYTES = 450_000
GENERATED_EVENTS = 10_000_000


def in_parallel(bench: Bench, work: Callable[[Item], object], items: Iterable[Item]) -> None:
    with ThreadPool(bench.threads) as pool:
        pool.map(work, items, chunksize=1)


def record(bench: Bench, name: str, steps: int, shape: str) -> Path:
    script = Path(__file__).with_name("record_training.py")
    options = f"--steps {bench.scaled(steps)} --step-ms 0 {shape}".split()
    return bench.dataset(name, lambda out: output([sys.executable, script, out, *options]))


def big(bench: Bench) -> Path:
    """A real recording: 11.9 M events, 2.3 GB of text."""
    return record(bench, "big", 7000, "--ranks 4 --hosts 2 --epochs 5 --batch 8 --files 20000")


def second(bench: Bench) -> Path:
    """Another recording, with more ranks, fewer files, and far less I/O for each step."""
    shape = "--ranks 6 --hosts 3 --epochs 2 --batch 1 --files 15000 --seed 2"
    return record(bench, "second", 20000, shape)


def one(bench: Bench) -> Path:
    """The text of big as a single gzip member."""

    def make(out: Path) -> None:
        pipeline = ["bash", "-o", "pipefail", "-c", 'igzip -dc "$@" | gzip', "bash"]
        output([*pipeline, *files_under(big(bench))], into=out / "all.pfw.gz")

    return bench.dataset("one", make)


def pieces_of(trace: Path) -> Iterator[bytes]:
    with subprocess.Popen(["igzip", "-dc", trace], stdout=subprocess.PIPE) as inflater:
        assert inflater.stdout
        while piece := inflater.stdout.read(MEMBER_BYTES):
            yield piece + inflater.stdout.readline()


def shift_times(text: bytes, digits: int, steps: int) -> bytes:
    """Adds 2 * steps * 10**digits to every ts, by rewriting only its leading digits.

    The times must lie within half of 10**digits of the first.
    """
    start = text.index(b'"ts":') + len(b'"ts":')
    lead = (int(text[start : text.index(b",", start)]) - 10**digits // 2) // 10**digits
    for old in (lead + 1, lead):
        text = text.replace(b'"ts":%d' % old, b'"ts":%d' % (old + 2 * steps))
    return text


def huge(bench: Bench) -> Path:
    """Each file of big ten times over, each copy hours after the last."""

    def lengthen(trace: Path, out: Path) -> None:
        with open(shutil.copyfile(trace, out / trace.name), "ab") as file:
            for copy in range(1, HUGE_COPIES):
                for piece in pieces_of(trace):
                    file.write(gzip.compress(shift_times(piece, 10, copy), LEVEL))

    def make(out: Path) -> None:
        in_parallel(bench, lambda trace: lengthen(trace, out), files_under(big(bench)))

    return bench.dataset("huge", make)


def many_name(number: int) -> str:
    return f"train-{number:05}.pfw.gz"


def many(bench: Bench, files: int, text_bytes: int = SMALL_TEXT_BYTES) -> Path:
    """Short processes in waves, each the head of a loader's trace with its own pid."""

    def make(out: Path) -> None:
        with gzip.open(min(big(bench).glob("*-fork.pfw.gz"))) as source:
            text = source.read(text_bytes) + source.readline()
        pid = json.loads(text[text.rindex(b"\n", 0, -1) :])["pid"]

        def write(number: int) -> None:
            own = text.replace(b'"pid":%d,' % pid, b'"pid":%d,' % (FIRST_PID + number))
            packed = gzip.compress(shift_times(own, 8, number // WAVE), 1)
            (out / many_name(number)).write_bytes(packed)

        in_parallel(bench, write, range(files))

    return bench.dataset(f"many-{files}", make)


def most(bench: Bench) -> Path:
    """200,000 traces of about 40 events."""
    return many(bench, bench.scaled(200_000), text_bytes=8000)


def write_members(lines: Iterable[str], target: Path) -> None:
    with target.open("wb") as file:
        text = bytearray()
        for line in lines:
            if len(text) >= MEMBER_BYTES:
                file.write(gzip.compress(text, LEVEL, mtime=0))
                text.clear()
            text += line.encode()
        file.write(gzip.compress(text, LEVEL, mtime=0))


def generate(bench: Bench, lines: Callable[[int, int], Iterable[str]], tenth: bool) -> Path:
    events = bench.scaled(GENERATED_EVENTS) // (10 if tenth else 1)

    def make(out: Path) -> None:
        def write(rank: int) -> None:
            write_members(lines(rank, events), out / f"train-{rank}.pfw.gz")

        in_parallel(bench, write, range(generated.RANKS))

    return bench.dataset(lines.__name__ + ("-tenth" if tenth else ""), make)


def wordy(bench: Bench, tenth: bool = False) -> Path:
    """10 M events whose arguments are texts of few and of many values, and reals."""
    return generate(bench, generated.wordy, tenth)


def paths(bench: Bench, tenth: bool = False) -> Path:
    """10 M events on 5 M distinct paths."""
    return generate(bench, generated.paths, tenth)


def repeat_with_jitter(trace: Path, target: Path, copies: int) -> None:
    lines = trace.read_bytes().splitlines(keepends=True)
    events = b"".join(line for line in lines if b'"ph":"X"' in line).replace(b"%", b"%%")
    times = re.compile(rb'"ts":(\d+),"dur":(\d+)')
    pairs = [(int(ts), int(dur)) for ts, dur in times.findall(events)]
    template = times.sub(b'"ts":%d,"dur":%d', events)
    span = max(ts + dur for ts, dur in pairs) - min(ts for ts, _ in pairs)
    draw = random.Random(trace.name).random

    with (
        target.open("wb") as file,
        subprocess.Popen("gzip", stdin=subprocess.PIPE, stdout=file) as packer,
    ):
        assert packer.stdin
        packer.stdin.writelines([b"[\n", *(line for line in lines if b'"ph":"M"' in line)])
        for copy in range(copies):
            values: list[float] = []
            for ts, dur in pairs:
                values += (ts + copy * span + int(draw() * 50), dur * (0.8 + 0.4 * draw()))
            packer.stdin.write(template % tuple(values))
        packer.stdin.write(b"]\n")


def old(bench: Bench) -> Path:
    """A trace of DFTracer 1.0.8 repeated to 10 M events, one gzip member a file."""

    def make(out: Path) -> None:
        def repeat(trace: Path) -> None:
            repeat_with_jitter(trace, out / f"{trace.name}.gz", bench.scaled(OLD_COPIES))

        in_parallel(bench, repeat, (bench.samples / OLD_SAMPLE).glob("*.pfw"))

    return bench.dataset("old", make)


NAMED: dict[str, Callable[[Bench], Path]] = {
    make.__name__: make for make in (big, second, wordy, paths, old, one, huge, most)
}
# What the page calls them; bench/method.md says what each is.
TITLES = {
    "big": "the training job",
    "second": "the second job",
    "wordy": "many texts and reals",
    "paths": "5 M paths",
    "old": "an old tracer's job",
    "one": "one gzip member",
    "huge": "the long job",
    "most": "200,000 tiny traces",
}


# Made-up traces that differ in one way from a plain one. Each gives an event's lines.
Maker = Callable[[random.Random, int], str]


def call(rng: random.Random, number: int, name: str, arguments: str) -> str:
    return (
        f'{{"id":{number},"name":"{name}","cat":"POSIX","type":3,"pid":7,"tid":7,'
        f'"ts":{FIRST_TS + number * 20 + rng.getrandbits(4)},"dur":{rng.getrandbits(6)},"ph":1,'
        f'"args":{{"hhash":"70c8aac0b3f2da76","ret":{rng.getrandbits(4) << 12},{arguments}}}}}\n'
    )


def plain_event(rng: random.Random, number: int) -> str:
    return call(rng, number, "read", '"count":65536,"whence":0')


def shapely_event(rng: random.Random, number: int) -> str:
    shape = rng.randrange(500)
    keys = (f'"key{(shape + 7 * key) % 97}":{rng.getrandbits(7)}' for key in range(1 + shape % 4))
    return call(rng, number, "read" if shape < 5 else f"call{shape}", ",".join(keys))


def long_event(rng: random.Random, number: int) -> str:
    note = f"layer {rng.getrandbits(10)} of {rng.getrandbits(32):x}, " * rng.randrange(20, 200)
    return call(rng, number, "read", f'"note":"{note}"')


def new_file_event(rng: random.Random, number: int) -> str:
    fhash = f"{rng.getrandbits(64):016x}"
    declaration = (
        '{"name":"FH","cat":"dftracer","type":1,"pid":7,"tid":7,"ph":4,"args":'
        f'{{"hhash":"70c8aac0b3f2da76","name":"/data/img_{number:08}.npz","value":"{fhash}"}}}}\n'
    )
    return declaration + call(rng, number, "read", f'"count":65536,"fhash":"{fhash}"')


MAKERS: dict[str, Maker] = {
    "plain": plain_event,
    "500-shapes": shapely_event,
    "long-arguments": long_event,
    "new-files": new_file_event,
}


def made_up(bench: Bench, kind: str) -> Path:
    """About 330 MB of text from one of MAKERS, in two files."""

    def make(out: Path) -> None:
        rng = random.Random(kind)
        number = 0
        for member in range(bench.scaled(20)):
            text = bytearray()
            while len(text) < MEMBER_BYTES:
                number += 1
                text += MAKERS[kind](rng, number).encode()
            with open(out / f"trace-{member % 2}.pfw.gz", "ab") as file:
                file.write(gzip.compress(text, LEVEL))

    return bench.dataset(f"made-up-{kind}", make)
