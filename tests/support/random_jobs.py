"""Seeded random jobs whose events nest, train and keep files open, in every layout on disk."""

import zlib

from support.random_runs import pack
from support.random_threads import STYLES, Thread
from support.traces import ORIGIN, text_of

# The unit, and how many of it make a tick.
CLOCKS = [("US", 1), ("US", 1), ("US", 1), ("NS", 1), ("NS", 1000)]
ORDERS = ["DFTracer's order", "start order", "shuffled"]
LAYOUTS = ["one folder", "one folder", "several folders", "named files"]


class Process:
    """Its calls are a tid, a category, a name, a start, a duration and arguments."""

    def __init__(self, job, host, pid, ppid, began):
        self.rng, self.job, self.host, self.pid = job.rng, job, host, pid
        self.scale, self.has_gpu = job.scale, job.has_gpu
        self.records_descriptors = self.rng.random() < 0.4
        self.aggregates_from = self.rng.randrange(1500) if job.aggregates else None
        self.calls, self.declarations = [], {}
        self.main = Thread(self, pid, began)
        program = self.rng.choice(["train.py", "python3", "/bin/cp"])
        texts = {"exec_hash": program, "cmd_hash": f"{program};-n;{pid}", "cwd": "/home/u"}
        hashes = {key: self.declare("SH", text) for key, text in texts.items()}
        if ppid != 1 or self.rng.random() < 0.9:
            self.main.emit("dftracer", "start", began, 0, ppid=ppid, **hashes)

    def aggregates(self, now):
        return self.job.aggregates and now > self.aggregates_from and self.rng.random() < 0.3

    def declare(self, kind, text):
        """Jobs give one hash to different texts."""
        number = zlib.crc32(text.encode()) if kind == "HH" else self.job.number_of(text)
        hashed = f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}"
        self.declarations[kind, text] = hashed
        return hashed

    def record(self, tid, cat, name, **fields):
        fields["args"] = {"hhash": self.declare("HH", self.host)} | fields["args"]
        return {"name": name, "cat": cat, "type": 1, "pid": self.pid, "tid": tid} | fields

    def metadata(self, kind, name, value):
        return self.record(self.pid, "dftracer", kind, ph=4, args={"name": name, "value": value})

    def line(self, tid, cat, name, start, dur, args):
        if "path" in args:
            args = args | {"fhash": self.declare("FH", args["path"])}
            del args["path"]
        times = {"ts": self.job.origin + start * self.scale}
        times |= {} if dur is None else {"dur": dur * self.scale}
        phase = 3 if "dft_cnt" in args else "i" if dur is None else 1
        return self.record(tid, cat, name, **times, ph=phase, args=args)

    def run_threads(self, began):
        for tid in range(self.pid + 1, self.pid + self.rng.randint(1, 3)):
            thread = Thread(self, tid, began + self.rng.randrange(200))
            for _ in range(self.rng.randint(2, 6)):
                thread.work()

    def kill(self):
        """What has not ended is never written."""
        moment = self.main.now * self.rng.uniform(0.5, 0.95)
        self.calls = [call for call in self.calls if end_of(call) <= moment or call[2] == "start"]

    def pieces(self, order, count):
        """Its lines, for that many files. Each declares its own host and unit."""
        if order == "shuffled":
            self.rng.shuffle(self.calls)
        else:
            self.calls.sort(key=(lambda call: call[3]) if order == "start order" else end_of)
        lines = [self.line(*call) for call in self.calls]
        head = [self.metadata("CM", "time_metric", self.job.unit)]
        names = [self.metadata(*key, value) for key, value in list(self.declarations.items())]
        head += [line for line in names if line["name"] == "HH"]
        lines = [line for line in names if line["name"] != "HH"] + lines
        cuts = [0, *sorted(self.rng.randrange(len(lines) + 1) for _ in range(count - 1)), None]
        return [head + lines[begin:end] for begin, end in zip(cuts, cuts[1:])]


def end_of(call):
    return call[3] + (call[4] or 0)


class Job:
    def __init__(self, rng, clock, traits):
        self.rng, self.traits, (self.unit, self.scale) = rng, traits, clock
        self.origin = ORIGIN * (1000 if self.unit == "NS" else 1)
        self.style = rng.choice(list(STYLES))
        self.has_ranks = self.draw("ranks", 0.75, "no ranks")
        self.has_gpu = self.draw("GPU work", 0.3)
        self.aggregates = self.draw("aggregated rows", 0.3)
        self.texts = []
        traits.add(self.style)

    def draw(self, trait, chance, otherwise=None):
        has_it = self.rng.random() < chance
        self.traits.add(trait if has_it else otherwise)
        return has_it

    def number_of(self, text):
        if text not in self.texts:
            self.texts.append(text)
        return 1 + self.texts.index(text)

    def family(self, rank):
        """A rank's process, and its workers. Pids repeat across hosts."""
        host, pid, began = f"node{rank % 2}", 100 + 100 * (rank // 2), self.rng.randrange(50)
        leader = Process(self, host, pid, 1, began)
        with leader.main.span("app", "main", mode="whole"):
            leader.main.train(self.style)
            if self.draw("deep spans", 0.12):
                leader.main.recurse(self.rng.choice([70, 130]))
        leader.run_threads(began)
        if self.draw("killed process", 0.35):
            leader.kill()
        family = [leader]
        while len(family) < 3 and self.draw("worker process", 0.4):
            began = self.rng.randrange(leader.main.now // 2 + 1)
            family.append(Process(self, host, family[-1].pid + 10, family[-1].pid, began))
            for _ in range(5):
                family[-1].main.work()
        return family

    def files_of(self, rank):
        family, files = self.family(rank), []
        for process in family:
            order = self.rng.choice(ORDERS)
            self.traits.add(order)
            files += process.pieces(order, 3 if self.draw("process in several files", 0.3) else 1)
        if self.has_ranks:
            files[0].insert(2, family[0].metadata("PR", "rank", str(rank)))
        if len(family) > 1 and self.draw("processes in one file", 0.5):
            files = [interleaved(self.rng, files[0], files[-1]), *files[1:-1]]
        return files

    def write(self, folder, ranks):
        folder.mkdir(parents=True)
        files = [lines for rank in range(ranks) for lines in self.files_of(rank)]
        for number, lines in enumerate(files):
            ending, data = pack(self.rng, text_of(lines))
            (folder / f"job-{number:02}{ending}").write_bytes(data)


def interleaved(rng, *lists):
    turns = [queue for lines in lists for queue in [iter(lines)] * len(lines)]
    rng.shuffle(turns)
    return [next(queue) for queue in turns]


def write_random_jobs(rng, folder, traits):
    """Returns the paths that name the run, and adds to traits what it drew."""
    clock, layout = rng.choice(CLOCKS), rng.choice(LAYOUTS)
    traits.add(layout)
    folders = [folder / name for name in ("a" if layout == "one folder" else "ab")]
    for own in folders:
        Job(rng, clock, traits).write(own, rng.randint(1, 3 if len(folders) == 1 else 2))
    return sorted(folder.glob("*/*")) if layout == "named files" else folders
