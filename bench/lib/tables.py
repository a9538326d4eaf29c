"""A run as DuckDB's tables and as ClickHouse's, loaded once and with no help from pfw.

events has a row for each event, sorted by (name, ts), and a column of the narrowest type for each
field and argument that the run has. file and sample, which have many values, also have a column of
ids (file_id) and a dictionary (files). Ids start at 1 and follow the order of the texts.
"""

import hashlib
import json
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import duckdb

from bench.lib.harness import Bench, files_under

INTEGERS = ("pid", "tid", "ts", "dur", "size", "ret", "seek", "image_idx", "file_id", "sample_id")
REALS = ("loss", "lr", "norm", "scale")
ENUMS = ("name", "cat", "tier", "op", "label", "layer", "dtype", "level", "file")
TEXTS = ("sample", "message")
DICTIONARIES = ("file", "sample")
REAL = "decimal(9, 6)"
# Each width in bits, as DuckDB names it.
WIDTHS = {16: "smallint", 32: "integer", 64: "bigint"}

ARGUMENTS = {
    **dict.fromkeys(("ret", "offset", "image_idx"), "bigint"),
    **dict.fromkeys(REALS, REAL),
    **dict.fromkeys(("tier", "op", "label", "layer", "dtype", "level", *TEXTS), "varchar"),
    **dict.fromkeys(("fhash", "name", "value"), "varchar"),
}

# args.offset is named seek, since offset is a keyword.
READ = """
create temp table records as select * from read_ndjson({paths}, columns = {{name: 'varchar',
    cat: 'varchar', pid: 'bigint', tid: 'bigint', ts: 'bigint', dur: 'bigint',
    args: 'struct({arguments})'}});
create temp table hashes as
    select distinct args.value as fhash, args.name as file from records where name = 'FH';
create table files as select (row_number() over (order by file))::integer as file_id, file
    from (select distinct file from hashes);
create table samples as select (row_number() over (order by sample))::integer as sample_id, sample
    from (select distinct args.sample as sample from records where args.sample is not null);
create temp table resolved as select * from (
        select name, cat, pid, tid, ts, dur, args.offset as seek, args.* exclude (name),
            case when cat = 'POSIX' and name in ('read', 'write') and args.ret >= 0
                then args.ret end as size
        from records where ts is not null)
    left join hashes using (fhash) left join files using (file) left join samples using (sample);
drop table records
"""


def one_row(database: Any, sql: str) -> tuple[Any, ...]:
    return tuple(database.execute(sql).fetchall()[0])


def duckdb_type(database: Any, column: str) -> str | None:
    """None if no event has the field."""
    least, most = one_row(database, f"select min({column}), max({column}) from resolved")
    if least is None:
        return None
    if column in INTEGERS:
        return next(name for bits, name in WIDTHS.items() if max(most, -least) < 1 << bits - 1)
    if column in ENUMS:
        values = f"select distinct {column} from resolved where {column} is not null order by 1"
        database.execute(f"create type {column}_enum as enum ({values})")
        return f"{column}_enum"
    return REAL if column in REALS else "varchar"


def question_values(database: Any) -> dict[str, object]:
    """What fits the questions to the run: a recording's length depends on the machine."""
    origin, last = one_row(database, "select min(ts), max(ts) from events")
    step = min(10_000_000, (last - origin) // 3)
    selects = {
        "slow": "dur from events where name = 'read' order by 1 desc limit 1 offset 9",
        "image": "min(image_idx) from events where image_idx >= 12345",
        "sample": "min(sample) from samples where sample >= 's-7'",
    }
    return {
        "origin": origin,
        "from": origin + step,
        "to": origin + 2 * step,
        "window": f"{step}us..{2 * step}us",
        **{key: one_row(database, f"select {sql}")[0] for key, sql in selects.items()},
    }


def load_duckdb(run: Path, out: Path) -> None:
    arguments = ", ".join(f'"{key}" {kind}' for key, kind in ARGUMENTS.items())
    with duckdb.connect(out / "run.duckdb") as database:
        database.execute("set enable_progress_bar = false")
        database.execute(READ.format(paths=list(map(str, files_under(run))), arguments=arguments))

        types = {name: duckdb_type(database, name) for name in INTEGERS + REALS + ENUMS + TEXTS}
        columns = ", ".join(f"{name}::{kind} as {name}" for name, kind in types.items() if kind)
        database.execute(f"create table events as select {columns} from resolved order by name, ts")
        (out / "values.json").write_text(json.dumps(question_values(database)))


def clickhouse_type(database: Any, column: str, kind: str) -> str:
    """Nullable columns are slow there, so a missing value is 0 or empty."""
    if column in INTEGERS:
        bits = next(bits for bits, name in WIDTHS.items() if name == kind.lower())
        (least,) = one_row(database, f"select min({column}) from events")
        return f"{'U' if least >= 0 and bits < 64 else ''}Int{bits}"
    if column == "file":
        return "LowCardinality(String)"
    if column in ENUMS:
        (values,) = one_row(database, f"select enum_range(null::{column}_enum)")
        members = ", ".join(f"'{value}' = {n}" for n, value in enumerate(["", *values]))
        return f"Enum{8 if len(values) < 127 else 16}({members})"
    return REAL if column in REALS else "String"


def export_tables(source: Path, out: Path) -> dict[str, str]:
    """Writes DuckDB's tables as Parquet, and returns ClickHouse's type for each column."""
    with duckdb.connect(source / "run.duckdb", read_only=True) as database:
        database.execute("set enable_progress_bar = false")
        for table in ("events", *(f"{column}s" for column in DICTIONARIES)):
            database.execute(f"copy {table} to '{out / table}.parquet'")
        described = database.execute("describe events").fetchall()
        return {name: clickhouse_type(database, name, kind) for name, kind, *_ in described}


def load_clickhouse(source: Path, out: Path) -> None:
    """One uncompressed part, with the bounds of each granule, as DuckDB has for each row group."""
    from chdb.session import Session

    types = export_tables(source, out)
    columns = [f"{name} {kind}" for name, kind in types.items()]
    bounded = (name for name in types if name not in (*TEXTS, "file", "name"))
    columns += [f"index {name}_bounds {name} type minmax granularity 1" for name in bounded]
    with Session(str(out / "server")) as session:
        session.query("create database run")
        session.query(
            f"create table run.events ({', '.join(columns)}) engine MergeTree order by (name, ts) "
            "settings default_compression_codec = 'NONE', old_parts_lifetime = 0"
        )
        filled = (f"ifNull({name}, '')" if name in ENUMS else name for name in types)
        session.query(
            f"insert into run.events select {', '.join(filled)} from file('{out}/events.parquet')"
        )
        session.query("optimize table run.events final")
        for name in types.keys() & DICTIONARIES:
            session.query(
                f"create table run.{name}s ({name}_id {types[f'{name}_id']}, {name} String) "
                f"engine Join(any, left, {name}_id) as select * from file('{out}/{name}s.parquet')"
            )
    for exported in out.glob("*.parquet"):
        exported.unlink()


def folder_name(run: Path, kind: str) -> str:
    """Changes with the recording, the peers' versions and this file, so nothing stale is used."""
    traces = [(trace.name, trace.stat().st_size) for trace in files_under(run)]
    facts = (traces, version("duckdb"), version("chdb"), Path(__file__).read_text())
    return f"peers/{run.name}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:8]}-{kind}"


def duckdb_folder(bench: Bench, run: Path) -> Path:
    return bench.dataset(folder_name(run, "duckdb"), partial(load_duckdb, run))


def clickhouse_folder(bench: Bench, run: Path) -> Path:
    load = partial(load_clickhouse, duckdb_folder(bench, run))
    return bench.dataset(folder_name(run, "clickhouse"), load)


def values(bench: Bench, run: Path) -> dict[str, object]:
    return dict(json.loads((duckdb_folder(bench, run) / "values.json").read_text()))
