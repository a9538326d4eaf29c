"""Checks who includes what. Run from the top of the tree, as `make lint` does.

- A layer, which is a folder of src/ with its subfolders, includes nothing of a later layer.
- From outside a layer, only the headers that its file `exports` lists may be included.
- Modules do not include each other in a circle. A module is a .c file with its .h.
"""

import argparse
import re
import sys
from collections import defaultdict, deque
from pathlib import Path
from typing import NamedTuple

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
SOURCES, PUBLIC, BINDINGS = Path("src"), Path("include"), Path("python/native")


class Include(NamedTuple):
    file: Path
    line: int
    name: str
    header: Path


def includes_of(file):
    """The project's own headers, found in the compiler's order."""
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            folders = [file.parent] * ('"' in match[0]) + [PUBLIC, SOURCES]
            found = [folder / match[1] for folder in folders if (folder / match[1]).is_file()]
            if found:
                yield Include(file, number, match[1], found[0])


def layer_of(file, layers):
    return next((layer for layer in layers if layer in file.parents), None)


def exports_of(layer):
    listing = layer / "exports"
    return [layer / name for name in listing.read_text().split()] if listing.exists() else []


def layering_fault(include, layers):
    own, other = layer_of(include.file, layers), layer_of(include.header, layers)
    if ".." in include.header.parts:
        return f"name {include.name} from src/, not with .."
    if own == other or not own or other in (None, PUBLIC):
        return None
    if layers.index(other) > layers.index(own):
        return f"{include.name} is in a later layer than {own}"
    if include.header not in exports_of(other):
        return f"{include.name} is not listed in {other}/exports"
    return None


def module_of(file):
    return str(file.with_suffix(""))


def shortest_path(uses, start, goal):
    paths, seen = deque([[start]]), {start}
    while paths:
        path = paths.popleft()
        if path[-1] == goal:
            return path
        paths.extend([*path, module] for module in sorted(uses[path[-1]] - seen))
        seen |= uses[path[-1]]
    return None


def circles(includes, layers):
    """Yields each include that is part of a circle. One between layers is a layering fault."""
    inner = [
        (include, module_of(include.file), module_of(include.header))
        for include in includes
        if layer_of(include.file, layers) == layer_of(include.header, layers)
    ]
    uses = defaultdict(set)
    for _, user, used in inner:
        uses[user].add(used)
    for include, user, used in inner:
        if user != used and (path := shortest_path(uses, used, user)):
            yield include, "include circle: " + " -> ".join([user, *path])


def faults(layers):
    files = sorted(file for top in (PUBLIC, SOURCES, BINDINGS) for file in top.rglob("*.[ch]"))
    includes = [include for file in files for include in includes_of(file)]

    for file in files:
        if not layer_of(file, layers):
            yield file, 1, "its folder is not among the LAYERS of the Makefile"
    for layer in layers:
        for line, header in enumerate(exports_of(layer), 1):
            if not header.is_file():
                yield layer / "exports", line, f"{header} does not exist"
    for include in includes:
        if fault := layering_fault(include, layers):
            yield include.file, include.line, fault
    for include, fault in circles(includes, layers):
        yield include.file, include.line, fault


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", required=True, help="the folders of src/, lowest first")
    parser.add_argument("--only", nargs="*", type=Path, help="report only on these files")
    options = parser.parse_args()

    layers = [PUBLIC, *(SOURCES / name for name in options.layers.split()), BINDINGS]
    found = [fault for fault in faults(layers) if options.only is None or fault[0] in options.only]
    for file, line, message in found:
        print(f"{file}:{line}: {message}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
