"""Copies the shared libraries that programs need, so that a wheel asks nothing of the system."""

import re
import shutil
import subprocess
from pathlib import Path

# These belong to the C library, and must be the system's own.
SYSTEM = re.compile(
    r"(ld-|ld64|libc\.|(libm|libmvec|libdl|librt|libpthread|libresolv|libutil)\.so)"
)
PLUGINS = Path("babeltrace2/plugins")


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def private_name(library: str) -> str:
    """Under its own name, a copy could stand in for the system's in another Python module."""
    return library.replace(".so", "-pfw.so", 1)


class Bundle:
    def __init__(self, folder: Path):
        self.folder = folder
        self.originals: list[Path] = []
        folder.mkdir(parents=True)

    def adopt(self, copy: Path, original: Path, search_path: str) -> None:
        """Makes a copy of a program or library load the bundle's libraries, and adds them."""
        places = dict(re.findall(r"(\S+) => (/.*) \(0x", output("ldd", original)))
        output("strip", "--strip-debug", copy)
        for library in output("patchelf", "--print-needed", original).split():
            if not SYSTEM.match(library):
                self.add(library, Path(places[library]))
                output("patchelf", "--replace-needed", library, private_name(library), copy)
        # LD_LIBRARY_PATH, which is long on a cluster, is searched after an RPATH.
        output("patchelf", "--force-rpath", "--set-rpath", search_path, copy)

    def add(self, library: str, original: Path) -> None:
        copy = self.folder / private_name(library)
        if not copy.exists():
            shutil.copyfile(original, copy)
            self.originals.append(original)
            self.adopt(copy, original, "$ORIGIN")
            output("patchelf", "--set-soname", copy.name, copy)
            if library.startswith("libbabeltrace2."):
                self.add_babeltrace_plugins(original.parent)

    def add_babeltrace_plugins(self, libraries: Path) -> None:
        """pfw-import looks for them beside the library."""
        (self.folder / PLUGINS).mkdir(parents=True)
        for name in ("ctf", "utils"):
            plugin = PLUGINS / f"babeltrace-plugin-{name}.so"
            if (libraries / plugin).exists():
                shutil.copyfile(libraries / plugin, self.folder / plugin)
                self.originals.append(libraries / plugin)
                self.adopt(self.folder / plugin, libraries / plugin, "$ORIGIN/../..")
