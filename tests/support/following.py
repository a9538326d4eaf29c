"""A running pfw-query --follow, and the traces that it watches."""

import gzip
import json
import os
import select
import signal
import subprocess

from support import tools

ORIGIN = 1_800_000_000_000_000
SECOND = 1_000_000
INTERVAL = "10ms"
FOLLOW = ["--follow", "--interval", INTERVAL]


def event(start, name="read", pid=1, dur=10, cat="POSIX", **arguments):
    """A line; start is in microseconds from ORIGIN."""
    record = {"name": name, "cat": cat, "pid": pid, "tid": pid, "ts": ORIGIN + start, "dur": dur}
    return json.dumps(record | {"ph": "X", "args": arguments}) + "\n"


def begin(pid=1, start=0, **arguments):
    return event(start, "start", pid, 0, "dftracer", **arguments)


def end(start, pid=1, **arguments):
    return event(start, "end", pid, 0, "dftracer", **arguments)


def declare(kind, name, value, pid=1):
    record = {"name": kind, "cat": "dftracer", "pid": pid, "tid": pid, "ph": "M"}
    return json.dumps(record | {"args": {"name": name, "value": value}}) + "\n"


def reads(numbers, pid=1):
    return "".join(event(100 * number + 1, pid=pid, n=number) for number in numbers)


def packed(path, text):
    return gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode()


def append(path, data):
    """Text goes into a .gz as one more member, and bytes as they are."""
    with open(path, "ab") as file:
        file.write(packed(path, data) if isinstance(data, str) else data)


class Lines:
    def __init__(self, pipe):
        self.descriptor = pipe.fileno()
        self.text = b""

    def read(self):
        assert select.select([self.descriptor], [], [], tools.HANG_SECONDS)[0], "it hangs"
        more = os.read(self.descriptor, 1 << 20)
        self.text += more
        return more

    def take(self, count):
        """Waits for so many lines."""
        while self.text.count(b"\n") < count:
            assert self.read(), self.text
        *lines, self.text = self.text.split(b"\n", count)
        return [line.decode() for line in lines]

    def rest(self):
        while self.read():
            pass
        return self.take(self.text.count(b"\n"))


class Follower(subprocess.Popen):
    def __init__(self, *arguments, interval=INTERVAL, under=()):
        super().__init__(
            [*under, *tools.command("pfw-query", "--follow", "--interval", interval, *arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.out = Lines(self.stdout)
        self.err = Lines(self.stderr)

    def __exit__(self, *details):
        self.kill()
        super().__exit__(*details)

    def numbers(self, count):
        """args.n of the next recorded lines."""
        return [json.loads(line)["args"]["n"] for line in self.out.take(count)]

    def finish(self, status=0):
        """Waits for its end. Returns the rest of its output, and its messages."""
        rest, messages = self.out.rest(), "\n".join(self.err.rest())
        assert self.wait() == status, messages
        return rest, messages

    def interrupt(self, status=0):
        self.send_signal(signal.SIGINT)
        return self.finish(status)
