"""What one thread of a random job does: nested spans, training, and I/O. Times are in ticks."""

from contextlib import contextmanager

O_CREAT, O_APPEND = 0x40, 0x400
PATHS = ["/data/train/a.npz", "/data/train/B.NPZ", "/data/valid/deep/c.tar.gz", "/ckpt/.last"]
PATHS += ["/top.h5", "plain", "rel//größe.", "/data/a,b.csv"]
SPANS = [("compute", "compute"), ("compute", "forward"), ("data", "item"), ("app", "Load;All")]
# The epoch, the wait for a batch, and the block that uses it.
STYLES = {
    "new names": (("pipeline", "epoch"), "dataloader", "fetch.iter", "fetch.block"),
    "epoch blocks": (("pipeline", "epoch.block"), "dataloader", "fetch.iter", "fetch.block"),
    "old names": (("dlio_benchmark", "DLIOBenchmark._train"), "reader", "loop.iter", "loop.yield"),
    "profiler steps": (("pipeline", "epoch"), "user_annotation", "wait", "ProfilerStep#{}"),
}
ODD_CALLS = {
    "POSIX": ["fsync", "__xstat", "fcntl", "fcntl", "dup", "fork", "sendfile", "mmap", "fdopen"],
    "STDIO": ["fflush", "rewind", "ftell", "fsetpos", "ungetc", "fileno", "fscanf", "freopen"],
}


class Thread:
    def __init__(self, process, tid, now):
        self.process, self.rng, self.tid, self.now = process, process.rng, tid, now
        self.fd = 3 + 10 * (tid % 10)

    def pass_time(self):
        """Often none, so that spans start and end together."""
        self.now += self.rng.choice([0, 0, 1, 1, 2, 7, 40])

    def emit(self, cat, name, start, dur, /, **args):
        self.process.calls.append((self.tid, cat, name, start, dur, args))

    @contextmanager
    def span(self, cat, name, **args):
        self.pass_time()
        start = self.now
        yield
        self.pass_time()
        # One tick over is a child, and more crosses.
        overrun = self.rng.choices([0, 1, 2, 25], [85, 9, 3, 3])[0]
        self.emit(cat, name, start, self.now - start + overrun, **args)

    def call(self, cat, name, **args):
        if self.process.aggregates(self.now):
            return self.aggregated_row(cat, name, args)
        with self.span(cat, name, **args):
            pass

    def aggregated_row(self, cat, name, args):
        calls = self.rng.choice([1, 2, 5])
        quantities = {"dur": [self.rng.randrange(30) * self.process.scale for _ in range(calls)]}
        if name in ("read", "write", "pread64"):
            quantities["ret"] = [self.rng.choice([512, 4096]) for _ in range(calls)]
        row = {"dft_cnt": calls} | ({"path": args["path"]} if "path" in args and calls < 5 else {})
        for key, values in quantities.items():
            spread = {f"{key}_{end.__name__}": end(values) for end in (sum, min, max)}
            row |= spread if calls > 1 else {key: values[0]}
        self.emit(cat, name, self.now // 200 * 200, None, **row)

    def arguments(self):
        rng = self.rng
        choices = {
            "image_idx": rng.randrange(50),
            "mode": rng.choice(["train", "Eval", 5, "5", None]),
            "loss": rng.randrange(-8, 40) / 8,
            "cfg": {"depth": rng.randrange(-2, 3)},
        }
        return {key: value for key, value in choices.items() if rng.random() < 0.3}

    def descriptor_call(self, file):
        rng = self.rng
        count, offset = rng.choice([512, 4096]), rng.choice([0, 512, 4096, 8192, 5 << 30])
        name = rng.choices(["read", "write", "lseek64", "pread64", "pwrite"], [6, 3, 2, 2, 1])[0]
        if name == "lseek64":
            return self.call("POSIX", name, ret=rng.choice([offset] * 9 + [-1]), whence=0, **file)
        place = {"offset": offset} if name[0] == "p" else {}
        ret = rng.choice([count] * 7 + [100, 0, -1])
        self.call("POSIX", name, ret=ret, count=count, **place, **file)

    def stream_call(self, file):
        rng = self.rng
        name = rng.choice(["fread", "fread", "fwrite", "fseek", "fgets"])
        args = {"size": rng.choice([1, 8]), "count": 64, "ret": rng.choice([64, 64, 64, 3])}
        if name == "fseek":
            whence, ret = rng.choice([0, 0, 1, 2]), rng.choice([0] * 9 + [-1])
            args = {"offset": rng.choice([0, 64, 512]), "whence": whence, "ret": ret}
        self.call("STDIO", name, **({"ret_len": 12} if name == "fgets" else args), **file)

    def open(self, cat, file):
        rng = self.rng
        if cat == "STDIO":
            return self.call(cat, "fopen64", mode=rng.choice(["r", "r", "w+", "ab"]), **file)
        result = {"ret": file["fd"]} if "fd" in file else {}
        flags = rng.choice([0, 0, 2, 1 | O_CREAT, 1 | O_CREAT, 2 | O_APPEND])
        if flags & O_CREAT and rng.random() < 0.5:
            failure = dict.fromkeys(result, -1)
            self.call(cat, "open64", flags=flags ^ O_CREAT, path=file["path"], **failure)
        self.call(cat, "open64", flags=flags, path=file["path"], **result)

    def use_file(self):
        """Some files are inherited, and some are never closed."""
        rng = self.rng
        cat, file = rng.choice(["POSIX"] * 3 + ["STDIO"]), {"path": rng.choice(PATHS)}
        if cat == "POSIX" and self.process.records_descriptors:
            file["fd"] = rng.choice([self.fd] * 4 + [self.fd + 1, 1])
        if rng.random() < 0.93:
            self.open(cat, file)
        for _ in range(rng.randint(1, 6)):
            if rng.random() < 0.12:
                name = rng.choice(ODD_CALLS[cat])
                layer = "STDIO" if name == "fdopen" else cat
                self.call(layer, name, ret=64, cmd=rng.choice([1, 4]), **file)
            else:
                (self.descriptor_call if cat == "POSIX" else self.stream_call)(file)
        if rng.random() < 0.95:
            self.call(cat, "close" if cat == "POSIX" else "fclose", ret=0, **file)

    def launch(self):
        """GPU work runs later, on a stream. Some has no launch."""
        correlation = 10_000 * self.process.pid + len(self.process.calls)
        if self.rng.random() < 0.85:
            with self.span("cuda_runtime", "cudaLaunchKernel", correlation=correlation):
                self.now += self.rng.randrange(3)
        start, dur = self.now + self.rng.randrange(150), self.rng.randrange(60)
        self.process.calls.append((7, "kernel", "gemm", start, dur, {"correlation": correlation}))

    def work(self, levels=3):
        chance = self.rng.random()
        if chance < 0.25:
            self.use_file()
        elif chance < 0.32:
            self.emit("app", "mark", self.now, None, **self.arguments())
        elif chance < 0.42 and self.process.has_gpu:
            self.launch()
        elif chance < 0.5 or not levels:
            self.call(*self.rng.choice(SPANS), **self.arguments())
        else:
            with self.span(*self.rng.choice(SPANS), **self.arguments()):
                for _ in range(self.rng.choice([1, 1, 2, 3])):
                    self.work(levels - 1)

    def recurse(self, levels):
        starts = []
        for _ in range(levels):
            self.now += self.rng.randrange(2)
            starts.append(self.now)
        self.use_file()
        for start in reversed(starts):
            self.now += self.rng.randrange(2)
            self.emit("app", "f", start, self.now - start)

    def step(self, style, number, labels):
        """The last wait of an epoch has no block, and now and then a block has no wait."""
        _, cat, wait, block = STYLES[style]
        if self.rng.random() < 0.9:
            self.call(cat, wait, **labels)
        if self.rng.random() < 0.1:
            self.call("generator", "loop.iter", step=99)
        if self.rng.random() < 0.85:
            with self.span(cat, block.format(number), **labels):
                self.work(2)

    def train(self, style):
        rng = self.rng
        keys = rng.choice([["epoch", "step"]] * 3 + [["epoch"], []])
        spelt, steps = rng.choice([int, int, str]), rng.randint(2, 4)
        for epoch in range(1, rng.randint(3, 4)):
            with self.span(*STYLES[style][0], **{key: spelt(epoch) for key in keys[:1]}):
                for step in range(steps):
                    numbers = {"epoch": spelt(epoch), "step": spelt(step)}
                    self.step(style, epoch * steps + step, {key: numbers[key] for key in keys})
                if rng.random() < 0.5:
                    self.call("ai_framework", "TorchFramework.compute")
            self.work(1)
