"""Traces to events. An event is a dictionary of its fields."""

import json
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from math import floor

UNITS = {"NS": 1, "US": 10**3, "MS": 10**6, "SEC": 10**9}
YEAR_2001_NS = 10**18
# A call's name, without its variants' marks, to the argument that counts what it moved.
COUNTED_BY = {"fgets": "ret_len", "fputs": "str_len", "puts": "s_len"} | dict.fromkeys(
    "read pread readv preadv write pwrite writev pwritev fread fwrite sendfile copy_file_range "
    "getline getdelim vfprintf".split(),
    "ret",
)
MOVES_ONE_BYTE = {"fgetc", "getc", "getchar", "fputc", "putc", "putchar"}
DAY_NS = 86400 * 10**9
DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
LAST_COMMA = re.compile(r",\s*}")
RECORD_START = re.compile(r'\{"(id|name)":')


@dataclass(frozen=True)
class Spread:
    total: int
    least: int
    most: int


def rounded(number):
    return floor(number + Fraction(1, 2))


def text_of(path):
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        stored, data = data, b""
        while stored:
            member = zlib.decompressobj(wbits=31)
            data += member.decompress(stored)
            stored = member.unused_data
    return data.decode("utf-8-sig", errors="replace")


def parse(text):
    try:
        return DECODER.decode(LAST_COMMA.sub("}", text))
    except ValueError:
        return None


def records_of(path):
    """Yields each record with its text. A broken line may end in a whole record."""
    for line in text_of(path).split("\n"):
        line = line.strip("[] \t\r")
        later = (line[start.start() :] for start in RECORD_START.finditer(line))
        for text in chain([line], later):
            if record := parse(text):
                yield record, text
                break


def without_repeats(records):
    """The releases that quote their numbers write some lines more than once."""
    seen = set()
    for record, text in records:
        if text not in seen:
            yield record, text
        if isinstance(record.get("id"), str) and isinstance(record.get("ts"), str):
            seen.add(text)


def is_metadata(record):
    return record.get("ph") in ("M", 4)


class Trace:
    """One file: its records, and what its metadata declare."""

    def __init__(self, path, name):
        self.name = name
        self.records = list(without_repeats(records_of(path)))
        self.names = defaultdict(set)
        self.hosts = {}
        for record, _ in self.records:
            if is_metadata(record) and record["name"] in ("HH", "FH", "SH"):
                self.names[str(record["args"]["value"])].add(record["args"]["name"])
                if record["name"] == "HH":
                    self.hosts.setdefault(int(record["pid"]), record["args"]["name"])


class Run:
    def __init__(self, folder):
        paths = {str(path.relative_to(folder)): path for path in folder.rglob("*.pfw*")}
        traces = [Trace(paths[name], name) for name in sorted(paths) if paths[name].is_file()]
        self.names = defaultdict(set)
        for trace in traces:
            for key, names in trace.names.items():
                self.names[key] |= names
        self.ranks, self.parents, self.trace_of = {}, {}, {}

        everything = [event for trace in traces for event in self.read(trace)]
        self.events = [event for event in everything if event["kind"] != "counter"]
        self.counters = [event for event in everything if event["kind"] == "counter"]
        self.origin = origin_of(self.events or self.counters)
        for event in everything:
            event["start"] = event["ts"] - self.origin
            event["rank"] = self.rank_of((event["host"], event["pid"]))

    def resolve(self, trace, key):
        """The names that a hash stands for."""
        if key is None or not str(key).strip("0"):
            return []
        return sorted(trace.names.get(str(key)) or self.names.get(str(key)) or [f"#{key}"])

    def host_of(self, trace, record):
        args = record.get("args", {})
        hashed = " | ".join(self.resolve(trace, args.get("hhash")))
        return args.get("hostname") or hashed or trace.hosts.get(int(record["pid"]))

    def read(self, trace):
        units = defaultdict(lambda: UNITS["US"])
        for record, text in trace.records:
            pid, args = int(record["pid"]), record.get("args", {})
            process = (self.host_of(trace, record), pid)
            self.trace_of[process] = trace.name
            if is_metadata(record):
                self.note(record, process, units)
            elif "ts" in record and int(record["ts"]) * units[pid] < 2**62:
                if record["name"] == "start" and "ppid" in args:
                    self.parents[process] = (process[0], int(args["ppid"]))
                paths = self.resolve(trace, args.get("fhash"))
                paths += [args[key] for key in ("fname", "filename") if key in args]
                yield event_of(record, units[pid], process, paths) | {
                    "trace": trace.name,
                    "text": text,
                }

    def note(self, record, process, units):
        key, value = record["args"].get("name"), record["args"].get("value")
        if record["name"] in ("PR", "CM") and key == "time_metric":
            units[process[1]] = UNITS[value]
        elif record["name"] in ("PR", "CM") and key == "rank":
            self.ranks[process] = int(value)
        elif record["name"] == "process_name" and (label := re.fullmatch(r"Rank (\d+)", key)):
            self.ranks.setdefault(process, int(label[1]))

    def rank_of(self, process):
        if process in self.ranks:
            return self.ranks[process]
        inherited = self.rank_of(self.parents[process]) if process in self.parents else None
        named = re.search(r"trace-(\d+)-of-\d+", self.trace_of.get(process, ""))
        return int(named[1]) if inherited is None and named else inherited


def kind_of(record, args):
    if record["ph"] == 3 or record["ph"] == "C" and ("dft_cnt" in args or "dur_sum" in args):
        return "aggregated"
    if record["ph"] in ("C", 2):
        return "counter"
    return "call" if "dur" in record else "instant"


def spread_of(values, key, scale):
    keys = [key] * 3 if key in values else [f"{key}_{end}" for end in ("sum", "min", "max")]
    return Spread(*(int(values[key]) * scale for key in keys)) if keys[0] in values else None


def size_of(record, args):
    call = re.sub(r"^__|(64)?(_unlocked)?(_chk)?$", "", record["name"])
    if record.get("cat") not in ("POSIX", "STDIO") or call not in {*COUNTED_BY, *MOVES_ONE_BYTE}:
        return None
    scale = int(args.get("size", 1)) if call in ("fread", "fwrite") else 1
    size = spread_of(args, COUNTED_BY.get(call, "ret"), scale)
    if not size or size.least < 0:
        return None
    return Spread(int(args.get("dft_cnt", 1)), 1, 1) if call in MOVES_ONE_BYTE else size


def origin_of(events):
    """The earliest start, but for strays and for events of a clock that does not show a date."""
    clusters = []
    for event in sorted(events, key=lambda event: event["ts"]):
        if not clusters or event["ts"] - clusters[-1]["last"] > DAY_NS:
            clusters.append({"first": event["ts"], "last": event["ts"], "calls": 0})
        clusters[-1]["last"] = max(clusters[-1]["last"], event["end"] or event["ts"])
        clusters[-1]["calls"] += event["calls"]
    largest = max((cluster["calls"] for cluster in clusters), default=0)
    few = min(max(10, largest // 1000), (largest - 1) // 2)
    stamps = [cluster["first"] for cluster in clusters if cluster["calls"] > few]
    return min([ts for ts in stamps if ts >= YEAR_2001_NS] or stamps, default=0)


def event_of(record, unit, process, paths):
    args = record.get("args", {})
    kind = kind_of(record, args)
    calls = int(args.get("dft_cnt", 1))
    spreads = {
        "dur": spread_of(args if kind == "aggregated" else record, "dur", unit),
        "size": size_of(record, args),
    }
    event = {
        "kind": kind,
        "name": record["name"],
        "cat": record.get("cat"),
        "host": process[0],
        "pid": process[1],
        "process": f"{process[0] or ''}:{process[1]}",
        "tid": int(record["tid"]) if "tid" in record else None,
        "ts": int(record["ts"]) * unit,
        "calls": calls,
        "file": " | ".join(paths) or None,
        "paths": paths,
        "spreads": spreads,
        "record": record,
    }
    for field, spread in spreads.items():
        event[field] = spread and (2 * spread.total + calls) // (2 * calls)
    event["end"] = event["ts"] + event["dur"] if kind == "call" else None
    return event


def argument_value(value):
    """The number that a text spells, or else the text."""
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value):
        return Decimal(value)
    if isinstance(value, (dict, list)):
        return json.dumps(value, separators=(",", ":"))
    return value


def value_of(event, field):
    if field not in event and field.startswith("args."):
        value = event["record"]
        for key in field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        event[field] = argument_value(value)
    return event[field]
