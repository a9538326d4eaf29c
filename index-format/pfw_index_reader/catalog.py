"""The manifest and the catalog, as in README.md and catalog.md."""

import json
from dataclasses import dataclass
from pathlib import Path

import lmdb

from .extents import Extent
from .wire import Cursor, Damaged, Record, checked, hash_of

VERSION = 2
PAGE_TRACES = 1024
TRACE_COLUMNS = """name failure extent_count flags identities_length size inode modified_ns
    changed_ns twin_key"""
EXTENT_COLUMNS = """segment name_set is_resumable position length head_length head_hash stretch_end
    stretch_hash chunks text_bytes events aggregated_calls counters skipped_lines first_skipped_line
    repeated_lines processes_length least_time most_time least_pid most_pid longest"""
PAGE_COLUMNS = """name_set zone_count files stored_bytes cut_files failed_files empty_files events
    aggregated_calls counters text_bytes chunks skipped_lines repeated_lines"""
ZONE_COLUMNS = "least_time most_time least_pid most_pid longest"
HOST_FACT, PERIOD_FACT, SAME_PROCESS = 0, 7, 8


@dataclass
class Trace:
    name: bytes
    failure: bytes
    row: Record
    extents: list[Extent]
    parent: int | None
    identities: list[Record]


def sealed(unclosed: bytes) -> bytes:
    return b'%s,"checksum":"%016x"}\n' % (unclosed, hash_of(unclosed))


def read_manifest(folder: Path) -> Record:
    text = (folder / "manifest.json").read_bytes()
    if text != sealed(text.rpartition(b',"checksum"')[0]):
        raise Damaged("bad checksum of the manifest")
    manifest: Record = json.loads(text)
    if manifest["version"] != VERSION:
        raise Damaged(f"version {manifest['version']}")
    return manifest


def read_file(path: Path, label: Record) -> bytes:
    data = path.read_bytes()
    if len(data) != label["bytes"]:
        raise Damaged(f"{path} has another size")
    return data


def read_table(path: Path, label: Record) -> dict[bytes, bytes]:
    data = read_file(path, label)
    tree = b"".join(data[part["offset"] :][: part["length"]] for part in label["tree"])
    checked(tree, int(label["tree_hash"], 16))
    with lmdb.open(str(path), subdir=False, readonly=True, lock=False) as environment:
        with environment.begin() as transaction:
            items = [(bytes(key), bytes(value)) for key, value in transaction.cursor()]
    if len(items) != label["count"] or not data.startswith(items[-1][1], label["last_value"]):
        raise Damaged(f"{path} has other values")

    seed = hash_of(label["name"].encode())
    return {
        key: checked(value[:-8], int.from_bytes(value[-8:], "little") ^ hash_of(key, seed))
        for key, value in items
    }


def read_overview(source: Cursor) -> Record:
    overview: Record = {field: source.sint() for field in ("origin", "first", "last")}
    overview |= {"interval": source.uint(), "flags": source.uint(), "problems": []}
    while source:
        problem: Record = {"kind": source.uint(), "trace": source.uint()}
        problem |= {"place": source.string()[:-1], "count": source.uint()}
        overview["problems"].append(problem | {"cause": source.string()[:-1]})
    return overview


def read_root(data: bytes) -> Record:
    source = Cursor(data)
    root: Record = {"is_whole": source.uint(), "overview": read_overview(Cursor(source.string()))}
    pages, zones = source.matrix(PAGE_COLUMNS), iter(source.matrix(ZONE_COLUMNS))
    name_sets = [Cursor(source.string()).strings() for _ in range(source.uint())]
    for page in pages:
        page["names"] = name_sets[page["name_set"]]
        page["zones"] = [next(zones) for _ in range(page["zone_count"])]
    return root | {"pages": pages}


def read_process_facts(source: Cursor) -> list[Record]:
    facts, process = [], {"pid": 0, "host": b""}
    while source:
        tag = source.uint()
        if not tag & SAME_PROCESS:
            process = {"pid": source.sint(), "host": source.string()}
        fact = process | {"kind": tag % 8, "flags": tag // 16}
        if fact["kind"] == HOST_FACT:
            fact["name"] = source.string()
        elif fact["kind"] == PERIOD_FACT:
            fact["first"] = source.sint()
            fact |= {field: source.uint() for field in ("length", "events", "grid")}
        else:
            fact |= {"power": source.uint(), "value": source.sint()}
        facts.append(fact)
    return facts


def read_identities(source: Cursor) -> tuple[int | None, list[Record]]:
    parent, identities = source.uint(), []
    while source:
        identity = {"pid": source.sint(), "reference": source.string(), "host": source.string()}
        identities.append(identity | {"rank": source.sint() if source.uint() else None})
    return parent - 1 if parent else None, identities


def read_page(data: bytes, segments: list[bytes]) -> list[Trace]:
    source = Cursor(data)
    texts, facts, identities = source.string(), Cursor(source.string()), Cursor(source.string())
    rows, outlines = source.matrix(TRACE_COLUMNS), source.matrix(EXTENT_COLUMNS)
    name_sets = [Cursor(source.string()).strings() for _ in range(source.uint())]
    for outline in outlines:
        outline["names"] = name_sets[outline["name_set"]]
        outline["process_bytes"] = facts.take(outline["processes_length"])
        outline["processes"] = read_process_facts(Cursor(outline["process_bytes"]))
    extents = (Extent(outline, segments[outline["segment"]]) for outline in outlines)

    def text_at(offset: int) -> bytes:
        return texts[offset : texts.index(0, offset)]

    return [
        Trace(
            text_at(row["name"]),
            text_at(row["failure"]),
            row,
            [next(extents) for _ in range(row["extent_count"])],
            *read_identities(Cursor(identities.take(row["identities_length"]))),
        )
        for row in rows
    ]


def read_catalog(folder: Path, beside: Path | None = None) -> tuple[Record, list[Trace]]:
    """The root and the traces. beside is the folder of borrowed files."""
    manifest = read_manifest(folder)

    def path_of(label: Record) -> Path:
        return Path(beside if label["borrowed"] and beside else folder, label["name"])

    segments = [read_file(path_of(label), label) for label in manifest["segments"]]
    label = manifest["tables"]["catalog"]
    table = read_table(path_of(label), label)
    root = read_root(table[b"root"])
    keys = (b"page" + number.to_bytes(4, "big") for number in range(len(root["pages"])))
    return root, [trace for key in keys for trace in read_page(table[key], segments)]


def read_index(folder: Path, beside: Path | None = None) -> list[Trace]:
    return read_catalog(folder, beside)[1]
