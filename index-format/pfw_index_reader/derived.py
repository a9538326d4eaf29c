"""The derived sets, as in derived.md."""

import struct
from pathlib import Path

from .catalog import Trace, read_manifest
from .wire import Damaged, checked, hash_of

ENTRY, ROOT_ENTRY = struct.Struct("<4Q"), struct.Struct("<5Q")
PAGE_ENTRIES, BATCH_PAGES, FOOTER_BYTES = 64, 2048, 16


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
