"""The dictionary of paths, as in paths.md."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .catalog import Trace, read_manifest, read_table
from .extents import read_integers
from .wire import Cursor, Damaged, Record, hash_of

GROUP_PATHS = 16
ROOT_FIELDS = ("first_number", "path_count", "batch_count", "extent_bytes", "has_bars")


@dataclass
class PathTable:
    root: Record
    paths: list[bytes] = field(default_factory=list)
    batches: list[list[int]] = field(default_factory=list)  # of each path
    maps: dict[int, Record] = field(default_factory=dict)  # by extent key


def read_batches(source: Cursor) -> Iterator[int]:
    word = 1
    while word & 1:
        word = source.uint()
        yield word >> 1


def add_block(table: PathTable, source: Cursor, count: int) -> None:
    first = path = source.string()
    offsets = [source.integer(2) for _ in range(0, count, GROUP_PATHS)]
    entries = Cursor(source.data[source.at :])
    for at in range(count):
        if at % GROUP_PATHS == 0:
            path, entries.at = first, offsets[at // GROUP_PATHS]
        start, end = entries.uint(), entries.uint()
        path = path[:start] + entries.string() + path[len(path) - end :]
        table.paths.append(path)
        table.batches.append(list(read_batches(entries)) if table.root["batch_count"] > 1 else [0])


def read_path_table(values: dict[bytes, bytes]) -> PathTable:
    def of_kind(kind: bytes) -> dict[int, Cursor]:
        keys = (key for key in values if key.startswith(kind))
        return {int.from_bytes(key[1:], "big"): Cursor(values[key]) for key in keys}

    source = of_kind(b"r")[0]
    table = PathTable(
        {"run_key": source.integer(8)} | {name: source.uint() for name in ROOT_FIELDS}
    )
    blocks, maps = of_kind(b"b"), of_kind(b"m")
    ends = [*blocks, table.root["first_number"] + table.root["path_count"]][1:]
    for (start, block), end in zip(blocks.items(), ends):
        add_block(table, block, end - start)
    if table.paths != sorted(set(table.paths)):
        raise Damaged("paths out of order")

    for page in of_kind(b"p").values():
        while page:
            key, value, offset, batch, files = (page.integer(width) for width in (8, 4, 4, 4, 4))
            source = maps.get(value, Cursor(b""))
            source.at = offset
            numbers = read_integers(source, files // 2)
            table.maps[key] = {"batch": batch, "is_settled": files % 2, "numbers": numbers}
    return table


def read_path_tables(folder: Path, beside: Path | None = None) -> list[PathTable]:
    """The base, and the delta if there is one."""
    labels = read_manifest(folder)["tables"]
    return [
        read_path_table(
            read_table(
                Path(beside if label["borrowed"] and beside else folder, label["name"]), label
            )
        )
        for label in (labels[name] for name in ("paths", "path_delta") if name in labels)
    ]


def extent_keys(trace: Trace) -> Iterator[int]:
    key = hash_of(trace.name)
    for extent in trace.extents:
        key = hash_of(extent.outline["head_hash"].to_bytes(8, "little", signed=True), key)
        yield key


def paths_of_extent(tables: list[PathTable], key: int) -> list[bytes]:
    """By file id."""
    paths = [path for table in tables for path in table.paths]
    found = next(table.maps[key] for table in reversed(tables) if key in table.maps)
    return [paths[number] for number in found["numbers"]]
