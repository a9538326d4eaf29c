"""The Python package, as `make python` leaves it."""

import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest

from support import tools
from support.installed import write_profile
from support.traces import ORIGIN, event, line_of, metadata, write_trace

pytestmark = pytest.mark.unsanitized

if not tools.SANITIZER:
    sys.path.insert(0, str(tools.BUILD / "python"))
    import pfw


@pytest.fixture
def run(indexed_train):
    return pfw.open(indexed_train)


def checked(result):
    table = result.to_arrow()
    table.validate(full=True)
    return table


def as_floats(rows):
    return [{key: float(v) if hasattr(v, "sqrt") else v for key, v in r.items()} for r in rows]


def test_the_example(run):
    frame = run.query(name="compute", ts="10s..20s").to_pandas()
    assert ",".join(frame.columns) == "start,dur,name,cat,rank,pid,tid,size,file"
    assert (len(frame), frame["dur"].sum()) == (540, 24_254_317)
    assert (run.describe().files, run.count()) == (8, 62_368)


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"rank": range(1, 3), "cat": ["POSIX", "data"]}, "--rank 1-2 --cat POSIX,data"),
        ({"dur": ("1ms", None), "sort": "-dur", "limit": 7}, "--dur 1ms.. --sort -dur --limit 7"),
        (
            {"where": "args.ret>512", "fields": ["file", "args.ret"]},
            "--where args.ret>512 --fields file,args.ret",
        ),
        (
            {"group_by": "cat", "agg": ["mean:size", "p99:dur"]},
            "--group-by cat --agg mean:size,p99:dur",
        ),
        ({"view": "io", "bucket": "1.5s", "name": None}, "--view io --bucket 1.5s"),
        ({"name": "absent"}, "--name absent"),
    ],
)
def test_keywords_mirror_the_flags(run, indexed_train, keywords, flags):
    expected = as_floats(tools.rows(indexed_train, *flags.split()))
    assert checked(run.query(**keywords)).to_pylist() == expected


def test_times_in_each_form(tmp_path):
    call = event("a", dur=1500) | {"ts": ORIGIN * 1000 + 1}
    run = pfw.open(write_trace(tmp_path / "a.pfw", [metadata("CM", "time_metric", "NS"), call]))
    tables = {
        form: checked(run.query(fields="ts,dur", times=form)) for form in ("us", "ns", "arrow")
    }
    assert tables["us"].to_pylist() == [{"ts": ORIGIN, "dur": 1.5}]
    assert tables["ns"].to_pylist() == [{"ts": ORIGIN * 1000 + 1, "dur": 1500}]
    assert tables["arrow"].schema.types == [pyarrow.timestamp("ns"), pyarrow.duration("ns")]


def test_arguments_take_the_type_of_their_values(tmp_path):
    records = [event("a", n=1, x=1, word=1, id=2**64 - 1), event("a", x=0.5, word="two", id=1)]
    run = pfw.open(write_trace(tmp_path / "a.pfw", records))
    query = run.query(fields="args.n,args.x,args.word,args.id")
    assert list(checked(query).to_pydict().values()) == [
        [1, None],
        [1.0, 0.5],
        ["1", "two"],
        [str(2**64 - 1), "1"],
    ]
    assert str(query.to_pandas()["args.n"].dtype) == "Int64"


def test_bytes_that_are_not_utf8_are_replaced(tmp_path):
    lines = [line_of(event("x?")).replace(b"?", byte) for byte in (b"\xff", b"\xfe", b"")]
    run = pfw.open(write_trace(tmp_path / "a.pfw", lines))
    assert list(run.query().to_pandas()["name"]) == ["x\ufffd", "x\ufffd", "x"]
    assert checked(run.query(group_by="name")).num_rows == 3


def test_errors_carry_the_tools_message(run, indexed_train, tmp_path):
    with pytest.raises(pfw.UsageError) as raised:
        run.query(group_by="nmae")
    assert str(raised.value) in tools.query(indexed_train, "--group-by", "nmae", status=2).stderr
    with pytest.raises(pfw.Error, match="absent"):
        pfw.open(tmp_path / "absent")
    with pytest.raises(TypeError, match="nmae"):
        run.query(nmae="read")
    for keywords in ({"name": []}, {"limit": -1}, {"times": "s"}, {"bucket": "0s"}):
        with pytest.raises(pfw.UsageError):
            run.query(**keywords)


def test_missing_data_is_never_silent(tmp_path):
    write_trace(tmp_path / "a.pfw", [event("a"), '{"name": broken', event("b")])
    with pytest.warns(pfw.TraceWarning, match=r"a\.pfw:2") as caught:
        assert pfw.open(tmp_path).count() == 2
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(pfw.Error):
        pfw.open(tmp_path, strict=True)

    packed = bytearray(write_trace(tmp_path / "b.pfw.gz", [event("c")]).read_bytes())
    packed[-6] ^= 1
    (tmp_path / "b.pfw.gz").write_bytes(packed)
    with pytest.raises(pfw.Error, match=r"b\.pfw\.gz"):
        pfw.open(tmp_path)
    with pytest.warns(pfw.TraceWarning, match=r"b\.pfw\.gz"):
        assert pfw.open(tmp_path, partial=True).count(name="a,b") == 2


@pytest.mark.parametrize(
    "ask",
    [
        lambda run: run.query(group_by="args.fhash").collect(),
        lambda run: run.query(where="args.fhash == f", fields="dur", sort="dur").to_arrow(),
        lambda run: run.report("histogram", where="args.fhash == f"),
    ],
)
def test_damage_that_a_question_finds_is_not_silent(tmp_path, ask):
    trace = write_trace(tmp_path / "a.pfw.gz", [event("a", at, fhash="f") for at in range(500)])
    run = pfw.open(tmp_path, no_refresh=True)
    packed = bytearray(trace.read_bytes())
    packed[len(packed) // 2] ^= 0xFF
    trace.write_bytes(packed)
    with pytest.raises(pfw.Error, match="damaged"):
        ask(run)


@pytest.mark.parametrize("read", ["to_arrow", "to_polars", "to_parquet"])
def test_a_mistake_that_only_the_run_shows_is_a_usage_error(run, tmp_path, read):
    paths = [tmp_path / "a.parquet"] * (read == "to_parquet")
    wrong = {"where": "args.ret == 4x"}
    for result in (run.query(**wrong), run.sql("select upper(name) from events", **wrong)):
        with pytest.raises(pfw.UsageError, match="^args.ret holds only numbers"):
            getattr(result, read)(*paths)


def test_polars_gets_what_arrow_does(many_batches):
    for result in (
        many_batches.query(rank=0, times="ns"),
        many_batches.query(name="absent"),
        many_batches.query(group_by="name"),
        many_batches.sql("select upper(name), count(*) from events group by 1 order by 1"),
    ):
        assert result.to_polars().to_dict(as_series=False) == result.to_arrow().to_pydict()


def test_counts_are_typed_as_for_the_tools(run, indexed_train):
    assert len(run.query(limit="1k").collect()) == 1000
    assert len(run.report("io", limit="0x2")["files"]) == 2
    with pytest.raises(pfw.UsageError, match="too many"):
        pfw.open(indexed_train, threads=2**32)
    with pytest.raises(pfw.UsageError):
        run.query(limit=2**70)


def test_a_key_that_is_not_utf8_names_a_column(tmp_path):
    line = line_of(event("a", key=1)).replace(b"key", b"k\xff")
    query = pfw.open(write_trace(tmp_path / "a.pfw", [line])).query(fields="args.*")
    assert checked(query).to_pylist() == [{"args.k\ufffd": 1}]


def test_the_default_run_stays_when_the_folder_changes(indexed_train, tmp_path, monkeypatch):
    monkeypatch.chdir(indexed_train)
    run = pfw.open()
    monkeypatch.chdir(write_trace(tmp_path / "a.pfw", [event("a")]).parent)
    assert (run.count(), pfw.open().count()) == (62_368, 1)
    monkeypatch.setenv("PFW_RUN", str(indexed_train))
    assert pfw.open().count() == 62_368


def test_aggregated_rows_warn(tmp_path):
    spread = {"dft_cnt": 4, "dur_sum": 20, "dur_min": 1, "dur_max": 9}
    row = {"name": "a", "ts": ORIGIN, "ph": 3, "args": spread}
    run = pfw.open(write_trace(tmp_path / "a.pfw", [row]))
    with pytest.warns(pfw.TraceWarning, match="4 calls .* left out"):
        assert len(run.query(dur="5us..").to_pandas()) == 0
    with pytest.warns(pfw.TraceWarning, match="4 calls .* mean"):
        run.query(agg="p50:dur").collect()


def test_answers_follow_a_growing_run(tmp_path):
    write_trace(tmp_path / "a.pfw", [event("a")])
    query = pickle.loads(pickle.dumps(pfw.open(tmp_path))).query()
    before = query.collect()
    write_trace(tmp_path / "b.pfw", [event("b")])
    assert (len(before), len(query.collect())) == (1, 2)
    assert repr(before).split()[:2] == ["start", "dur"]


@pytest.fixture
def many_batches(train):
    tools.index("build", "--chunk-size", "64KiB", train)
    return pfw.open(train)


def test_streams_interleave_and_can_be_dropped(many_batches):
    threads = len(os.listdir("/proc/self/task"))
    readers = [pyarrow.RecordBatchReader.from_stream(many_batches.query()) for _ in range(3)]
    firsts = [reader.read_next_batch() for reader in readers]
    assert firsts[0].num_rows + readers[0].read_all().num_rows == 62_368
    del readers
    assert firsts[1].to_pylist() == firsts[2].to_pylist()
    assert len(os.listdir("/proc/self/task")) <= threads


def test_threads_share_a_run(run):
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda rank: run.query(rank=rank).to_arrow().num_rows, range(4))
    assert sum(counts) == 62_368


def test_ctrl_c_stops_a_build_that_has_released_the_gil(tmp_path):
    """The build would take seconds, and another Python thread has to run to interrupt it."""
    member = next(tools.EXAMPLE.glob("*-fork.pfw.gz")).read_bytes()
    (tmp_path / "a.pfw.gz").write_bytes(member * 1500)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        pfw.open(tmp_path, threads=1)
    assert sum(file.stat().st_size for file in tmp_path.glob(".pfw-index/*")) < 100_000


def test_ctrl_c_stops_a_stream(many_batches):
    def interrupt_soon():
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        while True:
            many_batches.query().to_arrow()

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
    signal.signal(signal.SIGALRM, before)
    assert many_batches.query().to_arrow().num_rows == 62_368


def test_reports_are_tables(run, indexed_train):
    printed = tools.run("pfw-report", "ranks", "--format", "json", indexed_train).stdout
    (expected,) = tools.json_lines(printed.replace("\n", "") + "\n")
    report = run.report("ranks")
    assert checked(report["ranks"]).to_pylist() == as_floats(expected["ranks"])
    assert len(run.report("compare", run, cat="POSIX")["compare"]) > 0
    with pytest.raises(pfw.UsageError):
        run.report("nonsense")


def test_reports_take_several_runs_and_a_gate(tmp_path):
    fast, slow = (
        pfw.open(write_trace(tmp_path / f"{dur}" / "a.pfw", [event("read", 0, dur)]))
        for dur in (1000, 2000)
    )
    assert len(fast.report("scaling", slow)["scaling"]) == 2
    assert len(fast.report("scaling", slow, fast)["scaling"]) == 3
    assert fast.report("compare", slow, fail_on="10%").has_regressed
    assert not slow.report("compare", fast, fail_on="10%").has_regressed
    assert len(fast.report("tree", callers="read")["tree"]) == 1
    with pytest.raises(pfw.UsageError, match="for scaling"):
        fast.report("compare", slow, slow)


def test_open_takes_a_list_of_paths_but_no_empty_one(indexed_train):
    assert pfw.open(indexed_train.glob("*.pfw.gz")).count() == tools.count(indexed_train)
    with pytest.raises(pfw.UsageError, match="empty"):
        pfw.open(indexed_train.glob("*.none"))


def test_share_lets_readers_of_the_traces_read_the_index(tmp_path):
    trace = write_trace(tmp_path / "run" / "a.pfw", [event("read")])
    trace.chmod(0o644)
    before = os.umask(0o022)
    try:
        pfw.open(trace.parent, share=True)
    finally:
        os.umask(before)
    stored = [file for file in (trace.parent / ".pfw-index").rglob("[!.]*") if file.is_file()]
    assert {file.stat().st_mode & 0o777 for file in stored} == {0o644}


def test_memory_changes_no_answer(run, indexed_train):
    question = {"sort": "file,-dur", "fields": "ts,dur,file", "times": "ns"}
    little = pfw.open(indexed_train, memory="1MiB")
    assert (
        checked(little.query(**question)).to_pylist() == checked(run.query(**question)).to_pylist()
    )
    assert pfw.open(indexed_train, memory=1 << 30).count() == run.count()
    with pytest.raises(pfw.UsageError):
        pfw.open(indexed_train, memory="plenty")


def test_phase_gives_roles_to_a_jobs_own_names(recording):
    run = pfw.open(recording("own-names"), phase={"step": "timestep", "checkpoint": ["a", "dump"]})
    assert run.count(step="1-2") == 2
    with pytest.warns(pfw.TraceWarning, match="no event has the name 'a'"):
        assert checked(run.report("budget")["budget"]).to_pylist()[0]["checkpoint"] == 2927
    with pytest.raises(pfw.UsageError, match="did you mean step"):
        pfw.open(".", phase="steps=a")


def test_replay_writes_its_job(train, tmp_path):
    made = pfw.open(train).report("replay", root=tmp_path, output=tmp_path / "job", rank=0)
    assert len(made["repeated"]) == 5 and (tmp_path / "job" / "job.fio").exists()


def test_a_profile_opens_directly(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run = pfw.open(write_profile(tmp_path))
    assert run.query(cat="kernel", fields="parent").to_pylist() == [{"parent": "cudaLaunchKernel"}]
    assert run.report("gpu")["gpus"].to_pylist()[0]["compute"] == 30
