"""Whether a peer printed the answer that pfw did."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import duckdb

from bench.lib.question import Question

# Reals compare by value, so the zeros that end a fraction are dropped.
ROWS = r"""
select row_number() over () as position, case when contains(line, '.')
    then regexp_replace(line, '(?:(\.[0-9]*[1-9])0+|\.0+)(\t|$)', '\1\2', 'g')
    else line end as cells
from read_csv('{path}', columns = {{line: 'varchar'}}, sep = '\n', quote = '', escape = '',
    header = false, auto_detect = false, skip = {skip})
"""


@dataclass(frozen=True)
class Printed:
    """The bytes of an output, in short."""

    digest: str
    lines: int


def summarize(path: Path) -> Printed:
    digest, lines = hashlib.sha256(), 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
            lines += block.count(b"\n")
    return Printed(digest.hexdigest(), lines)


def header_lines(question: Question) -> int:
    flags = question.flags().keys()
    return 0 if "--count" in flags and not flags & {"--group-by", "--bucket"} else 1


def checksum(question: Question, path: Path, skip: int = 0) -> tuple[int, ...]:
    """Equal for equal answers. Groups must come in one order. Listed events need only follow the
    sort that was asked for, so a peer never pays for pfw's recorded order, and a limit may cut
    the last run of ties anywhere."""
    key, counted = "cells", "true"
    if question.lists_events():
        columns = [f"split_part(cells, '\t', {n + 1})" for n in question.sort_columns()]
        key = f"[{', '.join(columns)}]" if columns else "0"
        if "--limit" in question.flags():
            counted = "key != (select arg_max(key, position) from keyed)"

    keyed = f"select *, {key} as key from ({ROWS.format(path=path, skip=skip)})"
    sums = f"count(*), sum(hash([hash(position), hash(key)])), sum(hash(cells)) filter ({counted})"
    with duckdb.connect() as database:
        database.execute("set enable_progress_bar = false")
        return tuple(
            database.execute(f"with keyed as ({keyed}) select {sums} from keyed").fetchall()[0]
        )
