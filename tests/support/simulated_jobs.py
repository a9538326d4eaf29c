"""Simulated jobs with planted problems. Times are microseconds."""

import random
from collections import defaultdict
from dataclasses import dataclass, field

from support.traces import event, metadata, write_trace

MIB = 1 << 20


@dataclass
class Training:
    """Data-parallel training. A rank's pid is 100 + 2 * rank, and its worker's is the next."""

    ranks: int = 4
    ranks_per_host: int = 2
    epochs: int = 2
    steps: int = 20
    compute: float = 20_000
    loading: float = 300  # of a batch
    checkpoint: float = 2_000
    writers: int | None = None  # the first ranks alone save checkpoints
    noise: float = 0.15  # sigma of the logarithm of each time
    barrier: str = "traced"  # or "untraced", or "none"
    workers: bool = False
    slow: dict = field(default_factory=dict)  # by rank, the factor of its compute
    slow_loading: dict = field(default_factory=dict)
    stalls: dict = field(default_factory=dict)  # by (name, rank, epoch, step), the time added
    stats: dict = field(default_factory=dict)  # by rank, its stat calls of 100 us in a step
    skew: dict = field(default_factory=dict)  # by host
    file_name: str = "/data/sample"
    start: int = 0
    seed: int = 1

    def write(self, run):
        self.chance = random.Random(self.seed)
        self.records = defaultdict(list)
        self.now = [self.chance.randrange(3000) for _ in range(self.ranks)]
        self.worker_now = list(self.now)
        self.fetched = [[0, 0] for _ in range(self.ranks)]
        for epoch in range(self.epochs):
            self.run_epoch(epoch)
        for rank, records in self.records.items():
            declared = [metadata("PR", "rank", str(rank), 100 + 2 * rank + at) for at in (0, 1)]
            for record in declared:
                record["args"]["hostname"] = self.host(rank)
            write_trace(run / f"{self.start}-{rank}.pfw", declared + records)
        return run

    def host(self, rank):
        return f"node{rank // self.ranks_per_host}"

    def draw(self, median):
        return round(median * self.chance.lognormvariate(0, self.noise)) + 1

    def add(self, rank, cat, name, begin, end, worker=False, **args):
        pid = 100 + 2 * rank + worker
        host = self.host(rank)
        start = self.start + begin + self.skew.get(host, 0)
        record = event(name, start, end - begin, cat, pid, pid, hostname=host, **args)
        self.records[rank].append(record)
        return end

    def load(self, rank, begin, epoch, step):
        """The worker's or the loop's own loading of a batch. Gives its end."""
        read = self.draw(60) + self.stalls.get(("read", rank, epoch, step), 0)
        work = self.draw(self.loading * self.slow_loading.get(rank, 1))
        file = f"{self.file_name}{rank}-{step}"
        now = self.add(
            rank, "POSIX", "read", begin + 1, begin + read, self.workers, ret=MIB, fname=file
        )
        now = self.add(rank, "data", "preprocess", now, now + work, self.workers)
        return self.add(rank, "data", "item", begin, now + 2, self.workers)

    def fetch(self, rank, epoch, step):
        begin = self.now[rank]
        if self.workers:
            # The queue holds two batches.
            ready = self.load(rank, max(self.worker_now[rank], self.fetched[rank][-2]), epoch, step)
            self.worker_now[rank] = ready
        else:
            ready = self.load(rank, begin + 1, epoch, step)
        end = self.add(rank, "dataloader", "fetch.iter", begin, max(begin, ready) + 20, step=step)
        self.fetched[rank].append(end)
        return end

    def work(self, rank, begin, epoch, step):
        time = self.draw(self.compute * self.slow.get(rank, 1))
        time += self.stalls.get(("compute", rank, epoch, step), 0)
        now = self.add(rank, "compute", "compute", begin + 1, begin + time)
        for number in range(self.stats.get(rank, 0)):
            end = now + self.draw(100)
            now = self.add(rank, "POSIX", "stat", now, end, fname=f"/scratch/marks/{number}")
        return now

    def run_step(self, epoch, step):
        begins = [self.fetch(rank, epoch, step) for rank in range(self.ranks)]
        arrivals = [self.work(rank, begin, epoch, step) for rank, begin in enumerate(begins)]
        last = max(arrivals)
        for rank, arrival in enumerate(arrivals):
            end = arrival if self.barrier == "none" else last + self.draw(100)
            if self.barrier == "traced":
                self.add(rank, "comm", "all_reduce", arrival, end)
            self.now[rank] = self.add(
                rank, "dataloader", "fetch.block", begins[rank], end + 5, step=step
            )

    def run_epoch(self, epoch):
        begins = list(self.now)
        for step in range(self.steps):
            self.run_step(epoch, step)
        for rank, begin in enumerate(begins):
            now = self.add(rank, "pipeline", "epoch", begin, self.now[rank] + 2, epoch=epoch)
            if rank < (self.writers or self.ranks):
                end = now + self.draw(self.checkpoint)
                self.add(rank, "POSIX", "fsync", now + 1, end, fname=f"/saved/{rank}")
                now = self.add(rank, "checkpoint", "capture", now, end + 1)
            self.now[rank] = now


class Program:
    """One process that makes calls one after another."""

    def __init__(self, pid=1, start=0):
        self.pid = pid
        self.now = start
        self.records = []
        self.call("start", 0, "dftracer")

    def call(self, name, dur, cat="POSIX", **args):
        self.records.append(event(name, self.now, dur, cat, self.pid, self.pid, **args))
        self.now += dur + 1
        return self

    def compute(self, dur):
        self.now += dur
        return self

    def transfer(self, name, file, size, offsets, dur):
        """Opens a file, calls pread or pwrite at each offset, and closes it."""
        self.call("open", 5, fname=file)
        for offset in offsets:
            self.call(name, dur, fname=file, ret=size, count=size, offset=offset)
        return self.call("close", 2, fname=file)

    def write(self, run):
        self.call("end", 0, "dftracer")
        write_trace(run / f"{self.pid}.pfw", self.records)
        return run
