"""The lines of the runs wordy and paths, as DFTracer 2 writes them. A rank always gets the same."""

import hashlib
import random
from collections.abc import Iterator

FIRST_TS = 1_700_000_000_000_000
RANKS = 8
HOST_HASH = "70c8aac0b3f2da76"

EVENTS_A_STEP = 11
IMAGES = 20_000
SAMPLES = 1_000_000
CHECKPOINTS = 5
TIERS = ("cache",) * 10 + ("ssd",) * 3 + ("lustre",) * 2 + ("remote",)
OPS = ("decode", "resize", "crop", "flip", "rotate", "normalize", "jitter", "blur")
DTYPES = ("bfloat16", "bfloat16", "float16", "float32")
LAYERS = [f"encoder.{n}.{part}" for n in range(48) for part in ("attention", "mlp", "norm", "drop")]
LEVELS = ("debug",) * 40 + ("info",) * 22 + ("warning", "error")

# A prime, so that multiplying by it shuffles the numbers below any smaller bound.
SHUFFLE = 2_654_435_761


def hashed(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


class Process:
    """One rank's clock and lines."""

    def __init__(self, run: str, rank: int):
        self.draw = random.Random(f"{run} {rank}").random
        self.thread = f'"pid":{4000 + rank},"tid":{4000 + rank}'
        self.now = FIRST_TS + 137 * rank
        self.events = 0

    def below(self, bound: int) -> int:
        return int(self.draw() * bound)

    def declare(self, kind: str, name: str, value: str) -> str:
        return (
            f'{{"name":"{kind}","cat":"dftracer","type":1,{self.thread},"ph":4,'
            f'"args":{{"hhash":"{HOST_HASH}","name":"{name}","value":"{value}"}}}}\n'
        )

    def span(self, name: str, cat: str, start: int, arguments: str) -> str:
        """An event that ends now."""
        self.events += 1
        return (
            f'{{"id":{self.events},"name":"{name}","cat":"{cat}",'
            f'"type":{3 if cat == "POSIX" else 6},{self.thread},"ts":{start},'
            f'"dur":{self.now - start},"ph":1,"args":{{"hhash":"{HOST_HASH}",{arguments}}}}}\n'
        )

    def call(self, name: str, cat: str, least_us: float, arguments: str) -> str:
        """An event after a short gap. Durations follow a Pareto law, so a few are very long."""
        start = self.now + 1 + int(self.draw() * 8)
        self.now = start + int(least_us * (1 - self.draw()) ** -0.45)
        return self.span(name, cat, start, arguments)

    def read(self, size: int, arguments: str) -> str:
        return self.call(
            "read", "POSIX", 1 + size / 8192, f'"ret":{size},"count":{size},{arguments}'
        )


def load_item(process: Process, image: int, fhash: str) -> str:
    below, start, file = process.below, process.now, f'"fhash":"{fhash}"'
    tier = f'"tier":"{TIERS[below(len(TIERS))]}",{file}'
    offset, sample = 4096 * below(64), below(SAMPLES)
    transform = f'"op":"{OPS[below(len(OPS))]}","scale":{0.5 + below(150) / 100:.2f}'
    item = f'"label":"class_{image % 1000:03}","sample":"s-{sample * SHUFFLE % 2**40:010x}"'
    return (
        process.call("open64", "POSIX", 3, f'"flags":524288,{file}')
        + process.read(512, tier)
        + process.call("lseek64", "POSIX", 0.7, f'"ret":{offset},"offset":{offset},{file}')
        + process.read(4096 << 2 * below(3), tier)
        + process.call("close", "POSIX", 0.9, f'"ret":0,{file}')
        + process.call("preprocess", "data", 20, transform)
        + process.span("item", "data", start, f'"image_idx":{image},{item}')
    )


def train_step(process: Process, step: int, progress: float) -> str:
    below, draw, start = process.below, process.draw, process.now
    layer = f'"layer":"{LAYERS[below(len(LAYERS))]}","dtype":"{DTYPES[below(len(DTYPES))]}"'
    loss = f'"loss":{(0.5 + draw()) * 6 / (1 + 9 * progress):.6f}'
    rate = f'"lr":{0.001 / 2 ** int(4 * progress):.6f}'
    message = f"step {step} waited {below(500)} us for shard {below(64)}"
    level = LEVELS[below(len(LEVELS))]
    return (
        process.call("forward", "compute", 40, f"{layer},{loss}")
        + process.call("backward", "compute", 80, f'{layer},"norm":{(1 - draw()) ** -0.4:.6f}')
        + process.span("compute", "compute", start, f'"step":{step},{loss},{rate}')
        + process.call("log", "logging", 2, f'"level":"{level}","message":"{message}"')
    )


def wordy(rank: int, events: int) -> Iterator[str]:
    """A training loop with big's names, whose arguments are also texts and reals."""
    process, steps = Process("wordy", rank), events // RANKS // EVENTS_A_STEP
    hashes: dict[int, str] = {}
    yield process.declare("HH", "node01", HOST_HASH)
    for step in range(steps):
        image = process.below(IMAGES)
        if image not in hashes:
            path = f"/data/train/img_{image:06}.npz"
            hashes[image] = hashed(path)
            yield process.declare("FH", path, hashes[image])
        yield load_item(process, image, hashes[image])
        yield train_step(process, step, step / steps)
        if (step + 1) % (steps // CHECKPOINTS) == 0:
            yield process.call("capture", "checkpoint", 5000, f'"step":{step}')


def path_of(number: int) -> str:
    return f"/lustre/imagenet/train/n{number % 1000:08}/img_{number:09}.JPEG"


def paths(rank: int, events: int) -> Iterator[str]:
    """Each file of a data set is opened and read once, in shuffled order."""
    process, files = Process("paths", rank), events // 2
    yield process.declare("HH", "node01", HOST_HASH)
    for turn in range(rank, files, RANKS):
        path = path_of(turn * SHUFFLE % files)
        fhash = hashed(path)
        yield (
            process.declare("FH", path, fhash)
            + process.call("open64", "POSIX", 3, f'"flags":524288,"fhash":"{fhash}"')
            + process.read(20_000 + process.below(200_000), f'"fhash":"{fhash}"')
        )
