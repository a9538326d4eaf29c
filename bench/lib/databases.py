"""DuckDB and ClickHouse in this process, open and warm, with no cache of results."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb

from bench.lib import tables
from bench.lib.harness import Bench, warm_seconds
from bench.lib.question import CLICKHOUSE, DUCKDB, Question

# One way to answer a question. It prints tab-separated rows.
Way = Callable[[], object]

NOWHERE = Path(os.devnull)
# Up to here, fetching an answer may beat having the database write it.
FEW_ROWS = 1000

# perfect_ht_threshold lets keys of up to 20 bits, such as ids of files, index an array.
DUCKDB_SETUP = """
set enable_progress_bar = false;
attach '{path}' as stored (read_only);
copy from database stored to memory;
set preserve_insertion_order = false;
set perfect_ht_threshold = 20;
create macro intDiv(a, b) as a // b;
create macro low_median(x) as quantile_disc(x, 0.5)
"""

# The query condition cache remembers which granules matched, which is a cache of results.
CLICKHOUSE_SETUP = """
use run;
set max_threads = {threads}, use_query_cache = 0, use_query_condition_cache = 0,
    use_query_condition_cache_for_top_k = 0, local_filesystem_read_method = 'mmap',
    min_bytes_to_use_mmap_io = 1, checksum_on_read = 0;
create or replace function low_median as x -> quantileExactLow(0.5)(x)
"""


class Database:
    name: str

    def ways_of(self, sql: str, rows: int, into: Path) -> Iterator[Way]:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def ways(self, question: Question, rows: int, into: Path = NOWHERE) -> Iterator[Way]:
        """Every form of the question, printed in every way. Each is valid until the next."""
        for form in question.forms:
            if self.name in form.peers:
                yield from self.ways_of(form.sql, rows, into)

    def seconds(self, question: Question, rows: int) -> float:
        """The time of the fastest way to an answer of so many rows."""
        return min(map(warm_seconds, self.ways(question, rows)))


class DuckDB(Database):
    """The tables are copied into memory, uncompressed, and statements are prepared untimed."""

    name = DUCKDB

    def __init__(self, bench: Bench, run: Path):
        self.connection = duckdb.connect(config={"threads": bench.threads})
        path = tables.duckdb_folder(bench, run) / "run.duckdb"
        self.connection.execute(DUCKDB_SETUP.format(path=path))

    def fetch(self, into: Path) -> None:
        rows = self.connection.execute("execute answer").fetchall()
        into.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))

    def ways_of(self, sql: str, rows: int, into: Path) -> Iterator[Way]:
        sources = [sql]
        # Plain texts can be faster to scan as they are compressed in the file.
        if re.search(rf"\b({'|'.join(tables.TEXTS)})\b", sql):
            sources.append(sql.replace("from events", "from stored.events"))
        for source in sources:
            options = "sep '\t', quote '', header false, use_tmp_file false"
            self.connection.execute(f"prepare answer as copy ({source}) to '{into}' ({options})")
            yield partial(self.connection.execute, "execute answer")
            if rows <= FEW_ROWS:
                self.connection.execute(f"prepare answer as {source}")
                yield partial(self.fetch, into)

    def close(self) -> None:
        self.connection.close()


class ClickHouse(Database):
    name = CLICKHOUSE

    def __init__(self, bench: Bench, run: Path):
        from chdb.session import Session

        self.session = Session(str(tables.clickhouse_folder(bench, run) / "server"))
        self.session.query(CLICKHOUSE_SETUP.format(threads=bench.threads))

    def fetch(self, sql: str, into: Path) -> None:
        printed = self.session.query(sql, "TSVRaw")
        if into != NOWHERE:
            into.write_bytes(printed.bytes())

    def ways_of(self, sql: str, rows: int, into: Path) -> Iterator[Way]:
        # Starting threads to print costs more than a few rows do.
        self.session.query(f"set output_format_parallel_formatting = {int(rows > FEW_ROWS)}")
        yield partial(self.fetch, sql, into)
        if rows > FEW_ROWS:
            yield partial(self.session.query, f"{sql} into outfile '{into}' append format TSVRaw")

    def close(self) -> None:
        self.session.close()
