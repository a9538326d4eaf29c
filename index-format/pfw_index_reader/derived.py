"""The derived sets, as in derived.md."""

import struct
from pathlib import Path

from .catalog import Trace, read_manifest
from .extents import read_integers
from .wire import Cursor, Damaged, Record, checked, hash_of

ENTRY, ROOT_ENTRY = struct.Struct("<4Q"), struct.Struct("<5Q")
PAGE_ENTRIES, BATCH_PAGES, FOOTER_BYTES = 64, 2048, 16
NAMES_KEY = 2**64 - 1
HAS_MISSING, HAS_VALUES, EQUALS_DUR = 1, 2, 4

Cell = int | None


def fingerprint_of(traces: list[Trace]) -> int:
    fingerprint = 0
    for trace in traces:
        fingerprint = hash_of(trace.name, fingerprint)
        for extent in trace.extents:
            head_hash = extent.outline["head_hash"] % 2**64
            fingerprint = hash_of(head_hash.to_bytes(8, "little"), fingerprint)
            fingerprint = hash_of(extent.outline["process_bytes"], fingerprint)
    return fingerprint


def set_paths(folder: Path) -> dict[str, Path]:
    """The files of the sets that the manifest names, by the name of the set."""
    paths = folder.glob(read_manifest(folder)["fingerprint"] + "-*.set")
    return {path.stem.partition("-")[2]: path for path in paths}


def read_set(path: Path) -> dict[int, bytes]:
    data = path.read_bytes()
    pages, checksum = struct.unpack("<2Q", data[-FOOTER_BYTES:])
    root = data[-FOOTER_BYTES - pages * ROOT_ENTRY.size : -8]
    if hash_of(root, hash_of(path.name.encode())) != checksum:
        raise Damaged(f"bad checksum of {path}")

    values: dict[int, bytes] = {}
    previous, used = 0, len(root) + 8
    for number, (first, offset, length, page_hash, last) in enumerate(
        ROOT_ENTRY.iter_unpack(root[:-8])
    ):
        entries = list(ENTRY.iter_unpack(checked(data[offset : offset + length], page_hash)))
        keys = [entry[0] for entry in entries]
        in_order = keys == sorted(keys) and (number % BATCH_PAGES == 0 or previous < first)
        if not in_order or (keys[0], keys[-1]) != (first, last) or len(keys) > PAGE_ENTRIES:
            raise Damaged(f"{path} has a bad page")
        for key, start, size, value_hash in entries:
            values[key] = checked(data[start : start + size], value_hash)
        previous, used = last, used + length
    if used + sum(map(len, values.values())) != len(data):
        raise Damaged(f"{path} has bytes that nothing refers to")
    return values


def read_names(values: dict[int, bytes]) -> tuple[list[bytes], list[list[bytes]]]:
    """A set's names, and its stacks with the outermost name first."""
    source = Cursor(values[NAMES_KEY])
    names = [source.string() for _ in range(source.uint())]
    stacks: list[list[bytes]] = []
    while source:
        distance = source.uint()
        stacks.append([*(stacks[-distance] if distance else []), names[source.uint()]])
    return names, stacks


def read_parts(values: dict[int, bytes], trace: int, extent: int, column: int) -> list[Record]:
    key = trace << 32 | extent << 8 | column << 1
    source, cells, parts = Cursor(values.get(key, b"")), Cursor(values.get(key | 1, b"")), []
    while source:
        series, first = source.uint(), source.uint()
        chunks, flags = range(first, first + source.uint() + 1), source.uint()
        least, most = source.bounds() if flags & HAS_VALUES else (None, None)
        is_packed = flags & HAS_VALUES and (flags & HAS_MISSING or least != most)
        packed = cells.take(source.uint()) if is_packed else None
        parts.append(
            {"series": series, "chunks": chunks, "flags": flags, "least": least, "packed": packed}
        )
    return parts


def derived_cells(parts: list[Record], series: int, chunk: int, rows: list[Record]) -> list[Cell]:
    """The cells of one series' rows in one chunk."""
    part = next((one for one in parts if one["series"] == series and chunk in one["chunks"]), None)
    if not part:
        return [None] * len(rows)
    if part["flags"] & EQUALS_DUR:
        return [row["dur"] for row in rows]
    if part["packed"] is None:
        return [part["least"]] * len(rows)
    cells = read_integers(Cursor(part["packed"]), len(rows))
    return [cell if cell >= part["least"] else None for cell in cells]
