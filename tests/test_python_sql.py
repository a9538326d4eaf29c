"""run.sql, beside DuckDB on a table that holds everything."""

import enum
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time

import duckdb
import pyarrow
import pyarrow.parquet
import pytest

from support import tools
from support.traces import ORIGIN, aggregated, event, line_of, metadata, write_trace

pytestmark = pytest.mark.unsanitized

if not tools.SANITIZER:
    sys.path.insert(0, str(tools.BUILD / "python"))
    import pfw
    from pfw._statement import FIELDS


def calls_of(pid):
    yield from (metadata("PR", "rank", str(pid - 1), pid), metadata("FH", "/d/a_1.npz", "a", pid))
    for turn in range(6):
        at = 100 * turn + pid
        yield event("read", at + 1, 2 + turn, pid=pid, fhash="ab"[turn % 2], ret=turn - 1)
        yield event('w"r\\', at + 20, 5, pid=pid, fname="/d/(b)\n", level=["5", "x", 7][turn % 3])
        yield event("item", at, 50, cat="data", pid=pid, idx=turn, loss=turn / 10)
    yield line_of(event("bad?", 700, pid=pid)).replace(b"?", b"\xff")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    for pid in (1, 2):
        write_trace(folder / f"{pid}.pfw", calls_of(pid))
    return pfw.open(folder)


@pytest.fixture(scope="module")
def loaded(run):
    connection = duckdb.connect()
    connection.register("given", run.query(fields=[*FIELDS, "args.*"], times="ns").to_arrow())
    connection.execute("create table events as from given").fetchall()
    return connection


@pytest.fixture
def asked(monkeypatch):
    """The stages that reach the engine."""
    stages, ask = [], pfw._native.ask

    def note(session, question):
        ask(session, question)
        stages.extend(question.stages)

    monkeypatch.setattr(pfw._native, "ask", note)
    return stages


PUSHED = [
    "name = 'read' and dur >= 4000",
    "name in ('item', 'w\"r\\') or 3500 > dur",
    "name <> 'read' and start between 1e5 and 300000.0",
    f'ts > {ORIGIN * 1000 + 102_000} and "end" <= {ORIGIN * 1000 + 408_000}',
    "file = '#b' or file like '/d/a_1.%'",
    "file like '%(b)_' and rank = 1",
    "name like 'b_d_'",
    "file <> '/d/a_1.npz'",
    "ext = 'npz' or dir = '.'",
    'size is not null and "args.ret" <> 2',
    "\"args.level\" = 'x'",
    "parent = 'item' and depth = 1 and self < 5000",
    "name = 'read' and dur % 2000 = 0",
]
KEPT = [
    "name = 'bad\ufffd'",
    "name > 'item'",
    "name = 'READ' collate nocase",
    "name = 'read' or size is null",
    "not (file = '#b')",
    "dur > 3999.5",
    "pid = '1'",
    f"ts >= {ORIGIN * 1000 + 102_001}e0",
    "ts > 1700000000000",
    "\"args.level\" = '5'",
    '"args.loss" > 0.3',
]


@pytest.mark.parametrize("test", PUSHED + KEPT)
def test_a_test_reaches_the_index_only_if_it_keeps_the_rows(run, loaded, asked, test):
    statement = f"select pid, ts + 0, name from events where {test} order by 1, 2"
    assert run.sql(statement).fetchall() == loaded.execute(statement).fetchall() != []
    assert bool(asked[-1].where) == (test in PUSHED)


A_AND_B = "select a.start, b.start from events a"
STATEMENTS = [
    "select * from events",
    "select * exclude (name) from events where dur = 5000",
    "select e from events e where name = 'item'",
    "select #2, #1 from EVENTS",
    "select n from events e(n) where n = 'read'",
    "select cat from events e(cat, name) where name = 'POSIX'",
    "select count(*) from (select distinct * from events)",
    "select count(*) from events natural join events b",
    "select count(*) from (from events except from events where name = 'read')",
    "select cat from (from events order by 1, ts limit 3)",
    "with e(x) as (from events) select x from e",
    "select max(columns('^.id$')) from events",
    "select name.upper() from events",
    "select count(*) from query_table('events') union all select 1 from events where pid = 9",
    "pivot (select name, pid, dur from events) on pid in (1, 2) using sum(dur)",
    f"{A_AND_B} join events b using (pid) where a.name = 'read' and b.name = 'item'",
    f"{A_AND_B} left join events b on a.name = 'read' and b.name = 'item' and a.pid = b.pid",
    f"{A_AND_B} right join events b on b.name = 'read' and a.name = 'read' and a.dur > b.dur",
    f"{A_AND_B} asof join events b on a.ts > b.ts where a.name = 'item' and b.name = 'read'",
    f"{A_AND_B} positional join events b where a.name = 'read' and b.name = 'read'",
    f"{A_AND_B} full join events b on a.dur = b.size * 1000 where b.size is null and a.pid = 1",
    "select name from (select 'x' as name) t semi join events on dur = 50000 where name = 'x'",
    "select name from events full join (select 'x' as name) using (name) where name = 'x'",
    "select ts from events a where pid = 1 and exists (from events where a.pid = 1 and pid = 2)",
    "with events as (from events where pid = 1) select dur from events where name = 'read'",
    "select dur from (select dur, cat as name from events) where name = 'POSIX'",
    "select ts - lag(\"end\") over (partition by pid order by ts) from events where name = 'read'",
    "select name from (select name, row_number() over (order by ts) n from events) where n = 2",
    "select count(*) from events",
]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_statements_agree_with_a_loaded_table(run, loaded, statement):
    expected = loaded.execute(statement).fetchall()
    assert sorted(run.sql(statement).fetchall(), key=repr) == sorted(expected, key=repr)


DIRECT = [
    "select name, count(*), sum(dur) t from events where pid = 1 group by 1 order by t desc",
    "select count(*), sum(size), min(name), max(ts), count(distinct op) from events where pid = 9",
    'select sum(ts), sum(start), sum(args.ret), sum(pid), min(file), max("end") from events',
    "select e.file f, max(args.ret) from events e group by f order by sum(dur) desc, f limit 2",
    "select dur as pid, size from events where name like 'rea%' order by pid desc, ts, size",
    "select size, count(*) from events where name like '%d' group by all order by size desc",
    "select count(*) from events group by rank, cat order by cat, rank",
    "select stack, start from events where dur between 3000 and 5e3 or name = 'item' limit 7",
]
NOT_DIRECT = [
    "select count(*) from events where name like 'r_d%'",
    "select count(*) from events where dur between 3000 and 4999.5",
    "select count(*) from events where name = 'read' and size is null",
    "select count(*) filter (pid = 1), sum(distinct dur), count(size) from events",
    "select sum(distinct dur) from events",
    "select min(dur, 2) from events",
    "select pid, count(*) from events group by rollup (pid) order by 1",
    "select pid from events group by 1 having pid > 1",
    "select distinct pid from events order by 1",
    "select size from events order by size nulls first limit 1",
    "select start from events order by 1 limit 2 offset 1",
    "select start from events order by 1 limit 10%",
    "select max(args.level), sum(args.loss) from events where args.idx = 5",
    "select max(dur) over () from events",
]


@pytest.mark.parametrize("statement", DIRECT + NOT_DIRECT)
def test_the_engine_answers_simple_statements_as_duckdb_would(run, loaded, asked, statement):
    expected = loaded.execute(re.sub(r"args\.\w+", r'"\g<0>"', statement))
    headings, rows = [column[0] for column in expected.description], expected.fetchall()
    query = run.sql(statement)
    assert query.fetchall() == rows
    assert asked[-1].fields.startswith("_0=") == (statement in DIRECT)
    table = query.to_arrow()
    assert (table.column_names, list(zip(*table.to_pydict().values()))) == (headings, rows)


def test_only_the_named_columns_are_read(run, asked):
    statement = """with reads as (select * from events where name = ?)
        select 'é', sum(args.ret), max(e.context.idx), min(parent.dur), count(args.RET)
        from reads e"""
    assert run.sql(statement, ["read"], rank=0).fetchall() == [("é", 9, 5, 50_000, 6)]
    assert asked[-1].fields == '"name","args.ret","context.idx","parent.dur"'
    assert '"name" == "read"' in asked[-1].where


def test_parameters_mean_what_they_do_to_duckdb(run):
    statement = "select count(*) from events where name = $Name"
    member = enum.Enum("Call", {"READ": "read"}, type=str).READ
    assert run.sql(statement, {"NAME": member}).fetchall() == [(12,)]
    for wrong in (None, "read", ["read", "item"], {"other": "read"}):
        with pytest.raises(pfw.UsageError, match="params"):
            run.sql("select count(*) from events where name = ?", wrong)


def test_a_killed_process_leaves_no_spills(tmp_path):
    script = "import os, pfw._sql; open(pfw._sql.spill_folder() + '/a', 'w'); os.kill(0, 9)"
    env = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(tools.BUILD / "python")}
    killed = subprocess.run([sys.executable, "-c", script], env=env, start_new_session=True)
    assert killed.returncode == -signal.SIGKILL
    deadline = time.monotonic() + tools.HANG_SECONDS
    while os.listdir(tmp_path):
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_times_are_exact(tmp_path):
    call = event("a", dur=1501) | {"ts": ORIGIN * 1000 + 1}
    run = pfw.open(write_trace(tmp_path / "a.pfw", [metadata("CM", "time_metric", "NS"), call]))
    statement = "select ts, dur from events where ts = $ts"
    assert run.sql(statement, {"ts": call["ts"]}).fetchall() == [(call["ts"], 1501)]
    assert run.sql("select dur from events where dur < 2", times="us").fetchall() == [(1.501,)]


def test_an_argument_has_one_type_whatever_is_selected(tmp_path):
    trace = write_trace(tmp_path / "a.pfw", [event("a", x=1, id=1), event("b", id=2**64 - 1)])
    query = pfw.open(trace).sql("select args.x, args.id from events where name = 'a'")
    assert query.fetchall() == [(1, "1")]
    write_trace(trace, [event("a", x=1, id=1), event("b", x="one", id=0.5)])
    assert query.fetchall() == [("1", 1.0)]


def test_keys_that_differ_in_case_are_not_confused(tmp_path):
    run = pfw.open(write_trace(tmp_path / "a.pfw", [event("a", n=1, N=2)]))
    assert run.sql("select args.n from events").fetchall() == [(1,)]
    with pytest.raises(pfw.UsageError, match="cannot tell"):
        run.sql("select args.n, args.N from events").fetchall()


def test_aggregated_rows_are_rows_and_are_said(tmp_path):
    row = aggregated("a", 4, dur_sum=20, dur_min=1, dur_max=9)
    run = pfw.open(write_trace(tmp_path / "a.pfw", [row, event("b")]))
    assert run.sql("select sum(calls) from events where dur >= 5000").fetchall() == [(4,)]
    assert run.sql("select count(*) from events where name = 'b'").fetchall() == [(1,)]
    with pytest.warns(pfw.TraceWarning, match="aggregated"):
        assert run.sql("select count(*) from events").fetchall() == [(2,)]


def test_answers_take_every_form(run, tmp_path):
    tables = {"labels": pyarrow.table({"pid": [1], "label": ["<b>\x1b"]}), "q": run.query(limit=1)}
    statement = "select label, sum(e.dur) t from events e join labels using (pid), q group by 1"
    query = run.sql(statement, tables=tables)
    assert query.to_pandas().to_dict("list") == {"label": ["<b>\x1b"], "t": [358_000]}
    assert str(query.to_pandas()["t"].dtype) == "int64"
    assert "<td>&lt;b&gt;\\x1b</td>" in query._repr_html_()
    assert str(query).split() == ["label", "t", "<b>\\x1b", "358000"]
    query.to_parquet(tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet")["t"].to_pylist() == [358_000]
    assert pickle.loads(pickle.dumps(run)).count() == 38


@pytest.mark.parametrize("statement", ["select 1 pid, 2 pid", "select pid, pid from events"])
def test_columns_of_one_name_are_numbered(run, statement, tmp_path):
    run.sql(statement).to_parquet(tmp_path / "a.parquet")
    for table in (
        run.sql(statement).to_arrow(),
        pyarrow.parquet.read_table(tmp_path / "a.parquet"),
    ):
        assert table.column_names == ["pid", "pid_1"]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("selec 1", "syntax error"),
        ("select nmae from events", "nmae.*\n.*describe events"),
        ("select args.absent from events", "args.absent"),
        ("select pid, dur from events group by pid", "GROUP BY"),
        ("select sum(name) from events", "sum"),
        ("create table t(a int)", "one SELECT"),
        ("select 1; select 2", "one SELECT"),
    ],
)
def test_mistakes_are_usage_errors(run, statement, cause):
    with pytest.raises(pfw.UsageError, match=cause):
        run.sql(statement).fetchall()


@pytest.mark.parametrize("read", ["fetchall", "to_arrow"])
def test_ctrl_c_stops_a_statement(run, read):
    endless = run.sql("select sum(range + (select count(*) from events)) from range(1e12::bigint)")
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(endless, read)()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert run.sql("select count(dur) from events").fetchall() == [(38,)]


@pytest.mark.parametrize(
    ("test", "files"),
    [("file != '/a'", ["/a | /b", "/c"]), ("file = '/a'", []), ("file like '/b%'", [])],
)
def test_a_file_whose_hash_collides_is_one_text(tmp_path, test, files):
    names = [metadata("FH", path, hashed) for path, hashed in (("/a", 7), ("/b", 7), ("/c", 8))]
    trace = write_trace(tmp_path / "a.pfw", [*names, event("a", fhash=7), event("a", fhash=8)])
    found = pfw.open(trace).sql(f"select file from events where {test} order by 1").fetchall()
    assert [file for (file,) in found] == files
