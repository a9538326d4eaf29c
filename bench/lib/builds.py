"""Timing a build from nothing."""

import shutil
from pathlib import Path

from bench.lib.harness import Bench, execute, peak_bytes, seconds

BUILDING = "building the index"
MOST_MEMORY = 128 << 20
MOST_OF_GZIP = 1 / 3


class Build:
    def __init__(self, bench: Bench, run: Path, *options: object):
        self.index = bench.index_folder(run)
        self.command = bench.tool("pfw-index", "build", *options, *bench.place(run))

    def forget(self) -> None:
        shutil.rmtree(self.index, ignore_errors=True)

    def repeat(self) -> None:
        """Leaves an index that no question has added to."""
        self.forget()
        execute(self.command)

    def seconds(self, least: int = 3) -> float:
        return seconds(self.command, least=least, prepare=self.forget)

    def peak_bytes(self) -> int:
        self.forget()
        return peak_bytes(self.command)
