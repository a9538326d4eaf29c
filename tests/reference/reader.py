"""Traces to events."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain
from math import gcd
from pathlib import Path
from typing import Any

from reference import calls, nesting, offsets, periods
from reference.events import NESTED, Event, Spread, split
from reference.expressions import SECOND

Record = dict[str, Any]
Line = tuple[Record, str]
Process = tuple[str | None, int]

UNITS = {"NS": 1, "US": 10**3, "MS": 10**6, "SEC": 10**9}
YEAR_2001_NS = 10**18
DAY_NS = 86400 * 10**9
DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
LAST_COMMA = re.compile(r",\s*}")
RECORD_START = re.compile(r'\{"(id|name)":')


def text_of(path: Path) -> str:
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        stored, data = data, b""
        while stored:
            member = zlib.decompressobj(wbits=31)
            data += member.decompress(stored)
            stored = member.unused_data
    return data.decode("utf-8-sig", errors="replace")


def parse(text: str) -> Any:
    try:
        return DECODER.decode(LAST_COMMA.sub("}", text))
    except ValueError:
        return None


def records_of(path: Path) -> Iterator[Line]:
    """Yields each record with its text. A broken line may end in a whole record."""
    for line in text_of(path).split("\n"):
        line = line.strip("[] \t\r")
        later = (line[start.start() :] for start in RECORD_START.finditer(line))
        for text in chain([line], later):
            if record := parse(text):
                yield record, text
                break


def without_repeats(records: Iterable[Line]) -> Iterator[Line]:
    """The releases that quote their numbers write some lines more than once."""
    seen = set()
    for record, text in records:
        if text not in seen:
            yield record, text
        if isinstance(record.get("id"), str) and isinstance(record.get("ts"), str):
            seen.add(text)


def is_metadata(record: Record) -> bool:
    return record.get("ph") in ("M", 4)


class Trace:
    """One file: its records, and what its metadata declare."""

    def __init__(self, path: Path, name: str, run: str):
        self.name, self.run = name, run
        self.records = list(without_repeats(records_of(path)))
        self.names: dict[str, set[str]] = defaultdict(set)
        self.hosts: dict[int, str] = {}
        for record, _ in self.records:
            if is_metadata(record) and record["name"] in ("HH", "FH", "SH"):
                self.names[str(record["args"]["value"])].add(record["args"]["name"])
                if record["name"] == "HH":
                    self.hosts.setdefault(int(record["pid"]), record["args"]["name"])


class Job:
    """The traces of one folder, which share their names, hosts and ranks."""

    def __init__(self, folder: str, traces: list[Trace]):
        self.names: dict[str, set[str]] = defaultdict(set)
        for trace in traces:
            for key, names in trace.names.items():
                self.names[key] |= names
        self.ranks: dict[Process, int] = {}
        self.parents: dict[Process, Process] = {}
        self.trace_of: dict[Process, str] = {}

        self.events = [event for trace in traces for event in self.read(trace)]
        for event in self.events:
            event.update(run_dir=folder, rank=self.rank_of((event["host"], event["pid"])))
        name_programs(self.events)
        periods.number_periods(self.events, self.parents.get)

    def resolve(self, trace: Trace, key: Any) -> list[str]:
        """The names that a hash stands for."""
        if key is None or not str(key).strip("0"):
            return []
        return sorted(trace.names.get(str(key)) or self.names.get(str(key)) or [f"#{key}"])

    def host_of(self, trace: Trace, record: Record) -> str | None:
        args = record.get("args", {})
        hashed = " | ".join(self.resolve(trace, args.get("hhash")))
        return args.get("hostname") or hashed or trace.hosts.get(int(record["pid"]))

    def read(self, trace: Trace) -> Iterator[Event]:
        units: dict[int, int] = defaultdict(lambda: UNITS["US"])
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
                event = event_of(record, units[pid], process, paths)
                event.update(trace=trace.name, run=trace.run, text=text)
                yield event | {"args": args | self.texts_of_hashes(trace, args)}

    def texts_of_hashes(self, trace: Trace, args: Record) -> Record:
        hashed = (key for key in args if key == "cwd" or key.endswith("_hash"))
        known = (key for key in hashed if str(args[key]) in self.names)
        return {key: " | ".join(self.resolve(trace, args[key])) for key in known}

    def note(self, record: Record, process: Process, units: dict[int, int]) -> None:
        key, value = record["args"].get("name"), record["args"].get("value")
        if record["name"] in ("PR", "CM") and key == "time_metric":
            units[process[1]] = UNITS[value]
        elif record["name"] in ("PR", "CM") and key == "rank":
            self.ranks[process] = int(value)
        elif record["name"] == "process_name" and (label := re.fullmatch(r"Rank (\d+)", key)):
            self.ranks.setdefault(process, int(label[1]))

    def rank_of(self, process: Process) -> int | None:
        if process in self.ranks:
            return self.ranks[process]
        inherited = self.rank_of(self.parents[process]) if process in self.parents else None
        named = re.search(r"trace-(\d+)-of-\d+", self.trace_of.get(process, ""))
        return int(named[1]) if inherited is None and named else inherited


class Run:
    """Of the folders, or the files, that are named on a command line."""

    def __init__(self, *paths: Path):
        folders: dict[str, list[Trace]] = defaultdict(list)
        for path in paths:
            if path.is_file():
                folders[f"{path.parent}/"].append(Trace(path, str(path), str(path)))
            for file in sorted(filter(Path.is_file, path.rglob("*.pfw*")), key=str):
                name = file.relative_to(path) if len(paths) == 1 else file
                folders[str(path)].append(Trace(file, str(name), str(path)))

        everything = [event for job in folders.items() for event in Job(*job).events]
        self.events = [event for event in everything if event["kind"] != "counter"]
        self.counters = [event for event in everything if event["kind"] == "counter"]
        self.origin = origin_of(self.events or self.counters)
        interval = interval_of_rows(self.events, self.origin)
        for event in everything:
            event.update(start=event["ts"] - self.origin, interval=interval)
        nesting.nest(self.events)
        offsets.follow_offsets(self.events)


def name_programs(events: list[Event]) -> None:
    for own in split(events, lambda event: event["process"]).values():
        starts = [e for e in own if (e["cat"], e["name"]) == ("dftracer", "start")]
        starts.sort(key=lambda start: start["ts"])
        for event in own if starts else []:
            near = [start for start in starts if start["trace"] == event["trace"]]
            scopes = [near] if near and event["kind"] == "aggregated" else [near, starts]
            by_then = ([start for start in each if start["ts"] <= event["ts"]] for each in scopes)
            args = next(filter(None, by_then), scopes[-1][:1])[-1]["args"]
            event["program"] = args.get("exec_hash", args.get("exec"))
            event["command"] = args.get("cmd_hash", args.get("cmd"))


def interval_of_rows(events: list[Event], origin: int) -> int:
    """Aggregated rows start at multiples of it. If that says nothing, it divides a second."""
    grid = gcd(*(event["ts"] for event in events if event["kind"] == "aggregated"))
    last = max((event["end"] or event["ts"] for event in events), default=origin)
    return gcd(grid, SECOND) if grid > last - origin else grid


def kind_of(record: Record, args: Record) -> str:
    if record["ph"] == 3 or record["ph"] == "C" and ("dft_cnt" in args or "dur_sum" in args):
        return "aggregated"
    if record["ph"] in ("C", 2):
        return "counter"
    return "call" if "dur" in record else "instant"


def spread_of(values: Record, key: str, scale: int) -> Spread | None:
    keys = [key] * 3 if key in values else [f"{key}_{end}" for end in ("sum", "min", "max")]
    return Spread(*(int(values[key]) * scale for key in keys)) if keys[0] in values else None


def size_of(record: Record, args: Record) -> Spread | None:
    call = calls.stem_of(record.get("cat"), record["name"])
    if call not in calls.COUNTED_BY and call not in calls.MOVES_ONE_BYTE:
        return None
    scale = int(args.get("size", 1)) if call in ("fread", "fwrite") else 1
    size = spread_of(args, calls.COUNTED_BY.get(call, "ret"), scale)
    if not size or size.least < 0:
        return None
    return Spread(int(args.get("dft_cnt", 1)), 1, 1) if call in calls.MOVES_ONE_BYTE else size


def origin_of(events: list[Event]) -> int:
    """The earliest start, but for strays and for events of a clock that does not show a date."""
    clusters: list[dict[str, int]] = []
    for event in sorted(events, key=lambda event: event["ts"]):
        if not clusters or event["ts"] - clusters[-1]["last"] > DAY_NS:
            clusters.append({"first": event["ts"], "last": event["ts"], "calls": 0})
        clusters[-1]["last"] = max(clusters[-1]["last"], event["end"] or event["ts"])
        clusters[-1]["calls"] += event["calls"]
    largest = max((cluster["calls"] for cluster in clusters), default=0)
    few = min(max(10, largest // 1000), (largest - 1) // 2)
    stamps = [cluster["first"] for cluster in clusters if cluster["calls"] > few]
    return min([ts for ts in stamps if ts >= YEAR_2001_NS] or stamps, default=0)


def event_of(record: Record, unit: int, process: Process, paths: list[str]) -> Event:
    args = record.get("args", {})
    kind = kind_of(record, args)
    count, stem = int(args.get("dft_cnt", 1)), calls.stem_of(record.get("cat"), record["name"])
    spreads = {
        "dur": spread_of(args if kind == "aggregated" else record, "dur", unit),
        "size": size_of(record, args),
    }
    event: Event = {
        "kind": kind,
        "name": record["name"],
        "cat": record.get("cat"),
        "host": process[0],
        "pid": process[1],
        "process": f"{process[0] or ''}:{process[1]}",
        "tid": int(record["tid"]) if "tid" in record else None,
        "ts": int(record["ts"]) * unit,
        "calls": count,
        "unit": unit,
        "stem": stem,
        "op": calls.OPERATION_OF.get(stem),
        "file": " | ".join(paths) or None,
        "paths": paths,
        "spreads": spreads,
        "record": record,
    }
    for field, spread in spreads.items():
        event[field] = spread and (2 * spread.total + count) // (2 * count)
    event["end"] = event["ts"] + event["dur"] if kind == "call" else None
    return event | dict.fromkeys([*NESTED, "outer", "program", "command"])
