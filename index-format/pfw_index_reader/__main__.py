"""python3 -m pfw_index_reader RUN/.pfw-index checks every checksum, and prints the rows."""

import sys
from pathlib import Path

from .catalog import read_index
from .derived import read_set, set_paths
from .extents import chunks_of
from .paths import extent_keys, paths_of_extent, read_path_tables

for path in set_paths(Path(sys.argv[1])).values():
    read_set(path)
tables = read_path_tables(Path(sys.argv[1]))
for trace in read_index(Path(sys.argv[1])):
    for extent, key in zip(trace.extents, extent_keys(trace)):
        paths = dict(zip(extent.files, paths_of_extent(tables, key)))
        for chunk in chunks_of(extent.root):
            for event in extent.rows(chunk):
                print(trace.name, event | {"path": paths.get(event.get("file", b""))})
