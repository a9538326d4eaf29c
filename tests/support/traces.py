"""Writing small made-up traces."""

import gzip
import json
import random
from pathlib import Path

# A timestamp of 2023, in microseconds.
ORIGIN = 1_700_000_000_000_000
COMPACT_JSON = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False)


def event(name, start=0, dur=1, cat="POSIX", pid=1, tid=1, **args):
    """A call that starts `start` microseconds after ORIGIN. Other keywords are its arguments."""
    record = {"name": name, "cat": cat, "pid": pid, "tid": tid, "ts": ORIGIN + start, "dur": dur}
    return record | {"ph": "X"} | ({"args": args} if args else {})


def aggregated(name, calls, **args):
    record = event(name, dft_cnt=calls, **args) | {"ph": 3}
    del record["dur"]
    return record


def metadata(kind, name, value, pid=1):
    """Such as metadata("FH", "/a/path", "1f") or metadata("PR", "rank", "3")."""
    args = {"name": name, "value": value}
    return {"name": kind, "cat": "dftracer", "pid": pid, "tid": pid, "ph": "M", "args": args}


def line_of(record):
    """A record as the tracer spells it, without the newline. Text and bytes stay as they are."""
    if isinstance(record, dict):
        record = COMPACT_JSON.encode(record)
    return record if isinstance(record, bytes) else record.encode()


def text_of(records):
    return b"".join(line_of(record) + b"\n" for record in records)


def write_trace(path, records):
    """Writes one record a line, compressed if the name ends in .gz, and returns the path."""
    path = Path(path)
    text = text_of(records)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text, 6, mtime=0) if path.suffix == ".gz" else text)
    return path


def write_drawn_run(run, make_event, events_in_a_trace):
    """Three traces of seeded make_event(chance, pid, number). Returns their events in order."""
    chance = random.Random(1)
    events = []
    for pid in (1, 2, 3):
        own = [make_event(chance, pid, number) for number in range(events_in_a_trace)]
        write_trace(run / f"{pid}.pfw.gz", own)
        events += own
    return events
