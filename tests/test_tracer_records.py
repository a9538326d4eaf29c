"""What DFTracer's calls and metadata mean, in every tool."""

import pytest

from support import tools
from support.reports import pick, tables
from support.traces import aggregated, event, write_trace

CALLS = [
    ("POSIX", "__read_chk", {"ret": 7, "count": 9}, "read", 7),
    ("POSIX", "__pread64_chk", {"ret": 7}, "read", 7),
    ("POSIX", "pwritev64", {"ret": 7}, "write", 7),
    ("POSIX", "sendfile64", {"ret": 7}, "copy", 7),
    ("POSIX", "copy_file_range", {"ret": -1}, "copy", None),
    ("POSIX", "__open64_2", {}, "metadata", None),
    ("POSIX", "renameat", {}, "metadata", None),
    ("POSIX", "__readlink_chk", {"ret": 7}, "metadata", None),
    ("POSIX", "msync", {}, "sync", None),
    ("POSIX", "fork", {"ret": 7}, "other", None),
    ("STDIO", "__fread_unlocked_chk", {"ret": 7, "size": 4}, "read", 28),
    ("STDIO", "fgets", {"num": 99, "ret_len": 7}, "read", 7),
    ("STDIO", "__fgets_chk", {"num": 99}, "read", None),
    ("STDIO", "fputs", {"str_len": 7, "ret": 1}, "write", 7),
    ("STDIO", "puts", {"s_len": 7, "ret": 8}, "write", 7),
    ("STDIO", "getc_unlocked", {"ret": 65}, "read", 1),
    ("STDIO", "fgetc", {"ret": -1}, "read", None),
    ("STDIO", "getdelim", {"ret": 7}, "read", 7),
    ("STDIO", "vfprintf", {"ret": 7}, "write", 7),
    ("STDIO", "__isoc99_fscanf", {"ret": 2}, "read", None),
    ("h5d", "H5Dread", {"ret": 0}, "library", None),
]


@pytest.mark.parametrize("parser", tools.PARSERS)
def test_each_call_has_its_kind_and_bytes(tmp_path, parser):
    calls = [event(name, cat=cat, **args) for cat, name, args, _, _ in CALLS]
    write_trace(tmp_path / "t.pfw", calls * 3)
    tools.index("build", tmp_path, env={"PFW_PARSER": parser})
    found = pick(tables("io", tmp_path)["operations"], "name", "kind", "bytes")
    assert set(found) == {(name, kind, size and 3 * size) for _, name, _, kind, size in CALLS}


def test_aggregated_rows_keep_their_bytes_in_the_same_arguments(tmp_path):
    lines = {"ret_len_sum": 30, "ret_len_min": 5, "ret_len_max": 20}
    letters = {"ret_sum": 300, "ret_min": 65, "ret_max": 90}
    write_trace(
        tmp_path / "t.pfw", [aggregated("fgets", 3, **lines), aggregated("putc", 4, **letters)]
    )
    rows = tools.rows(tmp_path, "--group-by", "name", "--agg", "sum:size")
    assert pick(rows, "name", "sum_size") == [("fgets", 30), ("putc", 4)]


@pytest.mark.parametrize(
    ("name", "kind", "size"),
    [("cp", "copy", 8_192_000), ("sendfile", "copy", 8_192_000), ("fgets", "read", 6000)],
)
def test_recorded_programs_move_their_bytes(recording, name, kind, size):
    assert (kind, size) in pick(tables("io", recording(name))["kinds"], "kind", "bytes")


def test_views_know_the_categories_of_2_2(recording):
    assert tools.count(recording("hdf5"), "--view", "io") == 2
    run = recording("mpi")
    assert tools.rows(run, "--view", "compute", "--fields", "name") == [{"name": "MPI_Allreduce"}]
    assert tools.count(run, "--view", "dlio") == 0


@pytest.mark.parametrize("flags", [[], ["--name", "fold"]])
def test_a_cut_keeps_records_of_unknown_kinds_as_recorded(recording, flags):
    run = recording("new-records")
    unknown = (run / "t.pfw").read_text().splitlines()[2:]
    cut = tools.query(run, "--format", "pfw", *flags).stdout
    assert [line for line in cut.splitlines() if line in unknown] == unknown
    assert cut.count('"FH"') == 1


def test_a_merge_keeps_unknown_records_of_processes_without_events(recording):
    run = recording("new-records")
    lines = (run / "t.pfw").read_text().splitlines()
    write_trace(run / "t.pfw", [lines[0], lines[-1], event("read")])
    merged = tools.query(run, "--format", "pfw").stdout
    assert lines[-1] in merged and '"/p/a"' in merged
