"""python3 -m pfw_index_reader RUN/.pfw-index checks every checksum, and prints the rows."""

import sys
from pathlib import Path

from .catalog import read_index
from .extents import chunks_of

for trace in read_index(Path(sys.argv[1])):
    for extent in trace.extents:
        for chunk in chunks_of(extent.root):
            for event in extent.rows(chunk):
                print(trace.name, event)
