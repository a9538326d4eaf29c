"""The manifest and the catalog, as in README.md and catalog.md."""

import json
from dataclasses import dataclass
from pathlib import Path

import lmdb

from .extents import Extent
from .wire import Cursor, Damaged, Record, checked, hash_of

VERSION = 2
TRACE_COLUMNS = "name failure extent_count flags size inode modified_ns changed_ns twin_key"
EXTENT_COLUMNS = """segment name_set is_resumable position length head_length head_hash stretch_end
    stretch_hash chunks text_bytes events aggregated_calls counters skipped_lines first_skipped_line
    repeated_lines processes_length least_time most_time least_pid most_pid longest"""


@dataclass
class Trace:
    name: bytes
    failure: bytes
    row: Record
    extents: list[Extent]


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


def read_stream(path: Path, label: Record) -> bytes:
    data = path.read_bytes()
    if len(data) != label["file_bytes"]:
        raise Damaged(f"{path} has another size")
    tree = b"".join(data[part["offset"] :][: part["length"]] for part in label["tree"])
    checked(tree, int(label["tree_hash"], 16))
    with lmdb.open(str(path), subdir=False, readonly=True, lock=False) as environment:
        with environment.begin() as transaction:
            return b"".join(bytes(slab) for _, slab in transaction.cursor())


def read_index(folder: Path, beside: Path | None = None) -> list[Trace]:
    """beside is the folder of borrowed segments."""
    manifest = read_manifest(folder)
    streams = [
        read_stream((beside if label["borrowed"] and beside else folder) / label["name"], label)
        for label in manifest["segments"]
    ]
    place = manifest["catalog"]
    data = streams[-1][place["position"] : place["position"] + place["length"]]
    catalog = Cursor(checked(data, int(place["hash"], 16)))

    catalog.uint()
    catalog.string()
    texts = catalog.string()
    catalog.string()
    rows, outlines = catalog.matrix(TRACE_COLUMNS), catalog.matrix(EXTENT_COLUMNS)
    name_sets = [Cursor(catalog.string()).strings() for _ in range(catalog.uint())]
    extents = (
        Extent(outline | {"names": name_sets[outline["name_set"]]}, streams[outline["segment"]])
        for outline in outlines
    )

    def text_at(offset: int) -> bytes:
        return texts[offset : texts.index(0, offset)]

    return [
        Trace(
            text_at(row["name"]),
            text_at(row["failure"]),
            row,
            [next(extents) for _ in range(row["extent_count"])],
        )
        for row in rows
    ]
