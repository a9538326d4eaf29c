"""Seeded random runs, in the spellings of every generation of DFTracer."""

import zlib

from support import packing
from support.traces import ORIGIN, line_of

GENERATIONS = ["0.0.1", "1.0.4", "1.0.5", "2.1.0", "2.2", "2.2", "2.2"]
CALLS = [
    *[("POSIX", name) for name in ("read", "read", "pread64", "write", "open64", "readdir")],
    ("STDIO", "fread"),
    ("STDIO", "fwrite"),
    ("POSIX", "__pread64_chk"),
    ("POSIX", "sendfile"),
    ("STDIO", "fgets"),
    ("STDIO", "getc_unlocked"),
    ("compute", "compute"),
    ("compute", "forward"),
    ("ai_framework", "TorchFramework.compute"),
    ("reader", "read"),
    ("data", "item"),
    ("checkpoint", "capture"),
    ("app", "stage a,b*"),
    ("app", "größe"),
    (None, "mark"),
]
PATHS = [f"/data/{kind}/img_{number}.npz" for kind in ("train", "valid") for number in range(9)]
PATHS += ["/data/with space.h5", "/data/日本語.h5", "/data/a,b.csv"]
HOSTS = ["node01", "node02", "login"]
# Every chunk size and window of the tests finds both few and many events in this span.
SPAN_US = 3_000_000
UNITS_NS = {"US": 1000, "NS": 1, "MS": 10**6}


def skewed(rng, items):
    """Early items are common and late ones rare, so that some chunks lack them."""
    return items[int(len(items) * rng.random() ** 2)]


class Process:
    """Writes the lines of one process."""

    def __init__(self, rng, generation, host, pid, parent=None):
        self.rng, self.generation, self.host, self.pid = rng, generation, host, pid
        self.parent = parent
        self.is_modern = generation == "2.2"
        self.is_hashed = generation not in ("0.0.1", "1.0.4")
        self.has_arguments = not self.is_modern or rng.random() < 0.85
        self.unit = rng.choice(["US", "US", "NS", "MS"]) if self.is_modern else "US"
        self.aggregates = generation in ("2.1.0", "2.2") and rng.random() < 0.3
        self.declared = set(parent.declared) if parent else set()
        self.now_us = rng.randrange(SPAN_US // 4) + (generation != "0.0.1") * ORIGIN
        self.lines = []

    def hash_of(self, text):
        number = zlib.crc32(text.encode())
        if self.generation == "1.0.5":
            return 1 + number % 60 if text in PATHS else 100 + number % 60000
        number = number * 0x9E3779B97F4A7C15 % 2**64
        return f"{number:016x}" if self.is_modern else number

    def phase(self, letter, number):
        return number if self.is_modern else letter

    def host_argument(self):
        return {"hhash": self.hash_of(self.host)} if self.is_hashed else {"hostname": self.host}

    def metadata(self, kind, name, value):
        host = {} if self.generation == "1.0.5" else self.host_argument()
        record = {"name": kind, "cat": "dftracer", "pid": self.pid, "tid": self.pid}
        args = host | {"name": name, "value": value}
        self.lines.append(record | {"ph": self.phase("M", 4), "args": args})

    def file_argument(self):
        path = skewed(self.rng, PATHS)
        if not self.is_hashed:
            return {"filename" if self.generation == "0.0.1" else "fname": path}
        if path not in self.declared and self.rng.random() < 0.7:
            self.declared.add(path)
            self.metadata("FH", path, self.hash_of(path))
        return {"fhash": self.hash_of(path)}

    def in_units(self, microseconds):
        return (microseconds * 1000 + self.rng.randrange(1000)) // UNITS_NS[self.unit]

    def arguments(self, cat, name):
        rng = self.rng
        if cat in ("POSIX", "STDIO"):
            returned = skewed(rng, [4096, 512, 0, 65536, -1, 7, 3 << 30])
            size = {"size": rng.choice([1, 4, 8])} if cat == "STDIO" else {}
            ret = str(returned) if self.generation == "1.0.4" else returned
            return (
                {"ret_len" if name == "fgets" else "ret": ret}
                | size
                | (self.file_argument() if rng.random() < 0.9 else {})
            )
        choices = {
            "step": rng.choice([str, int, int])(len(self.lines) // 20),
            "image_idx": rng.randrange(500),
            "mode": skewed(rng, ["train", "eval", "a b", 5, "5", 2.5, True, None, [1, 2], ""]),
            "cfg": {"io": rng.choice(["fast", "slow"]), "depth": rng.randrange(-2, 3)},
            "big": skewed(rng, [2**53 + 1, 2**53, 2**64 - 1]),
            "name": name + " again",
            "dur": 17,
        }
        return {key: value for key, value in choices.items() if rng.random() < 0.4}

    def write(self, cat, name, start_us, dur_us, args, phase=None):
        record = {"id": len(self.lines), "name": name, "cat": cat, "pid": self.pid}
        record["tid"] = self.pid + skewed(self.rng, [0, 0, 1, 2])
        record["ts"] = self.in_units(start_us)
        record["dur"] = None if dur_us is None else self.in_units(dur_us)
        record = {key: value for key, value in record.items() if value is not None}
        if self.generation == "1.0.4":
            record = {key: str(value) for key, value in record.items()}
        record["ph"] = phase or self.phase("X", 1)
        if self.has_arguments or phase:
            record["args"] = self.host_argument() | args
        self.lines.append(record)

    def aggregated_row(self, cat, name):
        calls = self.rng.choice([1, 2, 3, 30])
        quantities = {"dur": [self.in_units(self.rng.randrange(100)) for _ in range(calls)]}
        if cat == "POSIX":
            quantities["ret"] = [self.rng.choice([512, 4096]) for _ in range(calls)]
        args = {"dft_cnt": calls}
        for key, values in quantities.items():
            spread = {f"{key}_{end.__name__}": end(values) for end in (sum, min, max)}
            args |= spread if calls > 1 else {key: values[0]}
        self.write(cat, name, self.now_us // 10_000 * 10_000, None, args, self.phase("C", 3))

    def step(self, gap_us):
        rng = self.rng
        cat, name = skewed(rng, CALLS)
        self.now_us += rng.choice([0, rng.randrange(3 * gap_us), rng.randrange(3 * gap_us)])
        chance = rng.random()
        if self.aggregates and chance < 0.3:
            self.aggregated_row(cat, name)
        elif self.is_modern and chance > 0.97:
            load = {"step": rng.randrange(9)}
            self.write("sys", "cpu", self.now_us, None, load, self.phase("C", 2))
        elif name == "mark":
            self.write(cat, name, self.now_us, None, self.arguments(cat, name), "i")
        else:
            dur = min(rng.randrange(10 ** skewed(rng, range(1, 7))), self.now_us)
            self.write(cat, name, self.now_us - dur, dur, self.arguments(cat, name))

    def declare_rank(self, rank):
        if self.rng.random() < 0.3:
            self.metadata("process_name", f"Rank {rank}", "process_name")
        else:
            self.metadata(self.rng.choice(["PR", "CM"]), "rank", str(rank))

    def record(self, events, rank):
        if self.is_hashed:
            self.metadata("HH", self.host, self.hash_of(self.host))
        if self.is_modern:
            self.metadata("CM", "time_metric", self.unit)
        began = self.now_us
        self.write("dftracer", "start", began, 0, {"ppid": self.parent.pid if self.parent else 1})
        rank_at = self.rng.randrange(events + 1) if self.is_hashed and not self.parent else None
        for number in range(events):
            if number == rank_at:
                self.declare_rank(rank)
            self.step(SPAN_US // events)
        self.write("app", "main", began, self.now_us - began, {})


def spoil(rng, line):
    """Now and then, one of the faults that the tracer really writes."""
    chance = rng.random()
    if chance < 0.01 and line.endswith(b"}}"):
        return line[:-2] + b",}}"
    if chance < 0.02:
        return b'{"id":9,"name":"read","cat":"POSIX","pid":1,"tid":1,"ts":17' + line
    if chance < 0.03:
        return b"  " + line
    return line


def text_of(rng, processes):
    """The processes' lines, interleaved as in a file that they share."""
    queues = [iter(process.lines) for process in processes]
    turns = [queue for queue, process in zip(queues, processes) for _ in process.lines]
    rng.shuffle(turns)
    lines = [line_of(next(queue)) for queue in turns]
    if rng.random() < 0.3:
        lines = [spoil(rng, line) for line in lines]
    for _ in range(rng.randrange(4)):
        # A forked worker writes its parent's buffered lines again.
        first, place = rng.randrange(len(lines)), rng.randrange(len(lines))
        again = [line for line in lines[first : first + 20] if line.startswith(b'{"id":"')]
        lines[place:place] = [b" " * rng.randrange(2) + line for line in again]
    if not processes[0].is_modern:
        lines = [b"[", *lines, *[b"]"] * rng.randrange(2)]
    return b"\n".join(lines) + b"\n"


def pack(rng, text):
    """A file name's ending, and the bytes."""
    options = {"level": rng.choice([0, 1, 6, 9]), "block": rng.choice([None, 300, 2000])}
    way = rng.randrange(4)
    if way == 0:
        return ".pfw", text
    if way == 1:
        return ".pfw.gz", packing.member(text, **options)
    whole = packing.members(text, rng.choice([150, 3000, 20_000]), **options)
    return ".pfw.gz", whole + (packing.cut_member(b'{"id":1,"na') if way == 3 else b"")


def write_random_run(rng, folder):
    generations = rng.sample(GENERATIONS, rng.choice([1, 1, 3]))
    files = []
    for rank in range(rng.randint(1, 5)):
        # Pids repeat across hosts.
        host, pid = HOSTS[rank % len(HOSTS)], 100 + 10 * (rank // len(HOSTS))
        family = [Process(rng, rng.choice(generations), host, pid)]
        # At the smallest chunk size, the longest trace takes several extents.
        family[0].record(rng.choices([0, 3, 60, 300, 2500], [4, 4, 8, 8, 1])[0], rank)
        if rng.random() < 0.4:
            family.append(Process(rng, family[0].generation, host, pid + 5, parent=family[0]))
            family[1].record(rng.choice([20, 150]), rank)
        files += [family] if rng.random() < 0.3 else [[process] for process in family]

    for number, processes in enumerate(files):
        ending, data = pack(rng, text_of(rng, processes))
        alone = len(processes) == 1 and not processes[0].is_hashed
        stem = f"trace-{number}-of-9" if alone else f"job-{rng.randrange(100)}-{number}"
        path = folder / rng.choice(["", "", "node/"]) / (stem + ending)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
