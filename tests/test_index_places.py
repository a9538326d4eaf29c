"""Where an index is kept, who can read it, and what `clean` removes."""

import os
import struct

import pytest

import pfw_index_reader as reader
from support import indexes, tools
from support.indexes import append, assert_right, calls

USER = {"under": tools.UNPRIVILEGED}


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def run(tmp_path):
    append(tmp_path / "run/a.pfw", calls(20, 1, "secret"))
    append(tmp_path / "run/sub/b.pfw.gz", calls(30, 2))
    return tmp_path / "run"


PRIVATE = 0o700, {0o600}
SHARED = 0o755, {0o644}


def modes_in(folder):
    return {path.stat().st_mode & 0o777 for path in folder.iterdir()}


def modes_of(folder):
    return folder.stat().st_mode & 0o777, modes_in(folder)


def shut_out_one_user(path):
    """An access control list that leaves the mode as open as it was."""
    entries = [(1, 7, -1), (2, 0, 12345), (4, 5, -1), (0x10, 5, -1), (0x20, 5, -1)]
    value = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, "system.posix_acl_access", value)
    except OSError:
        pytest.skip("this file system has no access control lists")


def give_to_group(path, group):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to any group")
    os.chown(path, -1, group)
    path.chmod(0o640)


def two_groups(run):
    give_to_group(run / "a.pfw", 4242)
    give_to_group(run / "sub/b.pfw.gz", 4343)


RESTRICTIONS = {
    "none": (lambda run: None, 0o644),
    "group": (lambda run: (run / "a.pfw").chmod(0o640), 0o640),
    "owner": (lambda run: (run / "a.pfw").chmod(0o600), 0o600),
    "all but the group": (lambda run: (run / "a.pfw").chmod(0o604), 0o600),
    "folder": (lambda run: (run / "sub").chmod(0o700), 0o600),
    "list on a trace": (lambda run: shut_out_one_user(run / "a.pfw"), 0o600),
    "list on a folder": (lambda run: shut_out_one_user(run / "sub"), 0o600),
    "another group": (lambda run: give_to_group(run / "a.pfw", 4242), 0o640),
    "two groups": (two_groups, 0o600),
}


@pytest.mark.parametrize("indexed_first", [False, True])
@pytest.mark.parametrize("restriction", RESTRICTIONS)
def test_a_shared_index_is_no_more_readable_than_its_traces(restriction, indexed_first, run):
    restrict, mode = RESTRICTIONS[restriction]
    if not indexed_first:
        restrict(run)
    tools.index("build", "--share", run)
    if indexed_first:
        restrict(run)

    assert tools.count(run) == 50
    assert modes_in(indexes.folder_of(run)) == {mode}
    groups = {path.stat().st_gid for path in indexes.folder_of(run).iterdir()}
    assert mode != 0o640 or groups == {(run / "a.pfw").stat().st_gid}


@pytest.mark.parametrize("apart", [False, True])
def test_an_index_is_private_until_it_is_shared_and_then_stays_shared(apart, run, tmp_path):
    where = ["--index-dir", tmp_path / "far"] * apart
    tools.count(*where, run)
    folder = next((tmp_path / "far").iterdir()) if apart else indexes.folder_of(run)
    assert modes_of(folder) == PRIVATE

    # Apart from the run, the files are as closed as pytest's folder above it.
    shared = (0o755, {0o600}) if apart else SHARED
    assert tools.index("build", "--share", *where, run).stdout.startswith("up to date")
    assert modes_of(folder) == shared
    append(run / "a.pfw", calls(1))
    assert_right(run, *where)
    assert modes_of(folder) == shared
    tools.index("build", "--force", *where, run)
    assert modes_of(folder) == shared

    folder.chmod(0o700)
    assert_right(run, *where)
    assert modes_of(folder) == PRIVATE


def test_sharing_twice_copies_nothing(run):
    append(run / "large.pfw", calls(60_000, 3))
    tools.index("build", "--share", run)
    (large,) = indexes.segments_of(run)
    assert tools.index("build", "--share", run).stderr == ""
    assert large in indexes.segments_of(run)


def test_sharing_shows_nothing_of_a_private_trace_that_is_gone(run):
    append(run / "large.pfw", calls(60_000, 3))
    (run / "a.pfw").chmod(0o600)
    assert "stays private" in tools.index("build", "--share", run).stderr
    (run / "a.pfw").unlink()
    tools.index("build", run)
    assert any(b"secret" in data for data in indexes.save(run).values())

    tools.index("build", "--share", run)
    assert modes_of(indexes.folder_of(run)) == SHARED
    assert not any(b"secret" in data for data in indexes.save(run).values())


def test_an_open_index_of_another_version_becomes_private(run):
    tools.index("build", "--share", run)
    manifest = indexes.folder_of(run) / "manifest.json"
    manifest.write_text('{"version": 0}')
    assert "rebuilding" in tools.query("--count", run).stderr
    assert modes_of(indexes.folder_of(run)) == PRIVATE
    indexes.assert_tidy(run)


@pytest.mark.parametrize("under", [tools.UNPRIVILEGED, []])
def test_a_colleague_leaves_a_private_index_alone(under, run, cache_home):
    """Root can read and write it, but its files would shut the owner out."""
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    tools.index("build", run)
    saved, folder = indexes.save(run), indexes.folder_of(run)
    for path in (folder, *folder.iterdir()):
        os.chown(path, 4242, 4242)
    append(run / "new.pfw", calls(5))

    assert_right(run, under=under)
    assert tools.index("build", run, under=under).stdout.startswith("up to date")
    assert indexes.save(run) == saved
    assert modes_of(next((cache_home / "pfw").iterdir())) == PRIVATE


def test_the_cache_cannot_be_shared(run, cache_home):
    run.chmod(0o555)
    assert "cannot share" in tools.index("build", "--share", run, status=1, **USER).stderr
    assert modes_of(next((cache_home / "pfw").iterdir())) == PRIVATE


def test_only_build_shares(run):
    assert "--share is an option of build" in tools.index("status", "--share", run, status=2).stderr


def test_a_public_trace_does_not_open_the_entries_beside_it(run):
    (run / "a.pfw").chmod(0o600)
    tools.index("build", "--share", run)
    tools.index("build", "--share", append(run / "public.pfw", calls(1)))
    assert modes_in(indexes.folder_of(run)) == {0o600}


def test_the_umask_is_respected_and_the_folder_is_as_closed_as_the_run(run):
    run.chmod(0o750)
    tools.index("build", "--share", run, umask=0o004)
    assert modes_in(indexes.folder_of(run)) == {0o640}
    assert indexes.folder_of(run).stat().st_mode & 0o777 == 0o750


def test_an_index_dir_does_not_open_a_closed_folder(run, tmp_path, cache_home):
    run.chmod(0o700)
    tools.index("build", "--share", "--index-dir", tmp_path / "far/away", run)
    assert_right(run, "--index-dir", tmp_path / "far/away")
    (folder,) = (tmp_path / "far/away").iterdir()
    assert folder.name == f"{reader.hash_of(bytes(run.resolve())):016x}"
    assert modes_in(folder) == {0o600}
    assert not indexes.folder_of(run).exists() and not os.listdir(cache_home)

    tools.index("clean", "--index-dir", tmp_path / "far/away", run)
    assert os.listdir(tmp_path / "far/away") == []


def test_the_cache_holds_only_what_a_read_only_index_lacks(run, cache_home):
    tools.index("build", run)
    saved = indexes.save(run)
    append(run / "new.pfw", calls(5))
    indexes.folder_of(run).chmod(0o555)

    assert tools.index("build", run, **USER).stdout.startswith("indexed 1 of 3")
    assert tools.index("build", run, **USER).stdout.startswith("up to date")
    assert_right(run, "--no-refresh", **USER)
    (cache,) = (cache_home / "pfw").iterdir()
    assert cache.stat().st_mode & 0o777 == cache.parent.stat().st_mode & 0o777 == 0o700
    assert len(reader.read_index(cache, indexes.folder_of(run))) == 3
    assert indexes.save(run) == saved

    # The owner's rebuild takes away the segments that the cache had borrowed.
    indexes.folder_of(run).chmod(0o755)
    tools.index("build", "--force", run)
    indexes.folder_of(run).chmod(0o555)
    assert tools.index("build", run, **USER).stdout.startswith("up to date")
    assert_right(run, **USER)


@pytest.mark.parametrize("unreadable", ["*.json", "*.mdb", "*.seg", "."])
def test_an_unreadable_index_is_left_alone(unreadable, run):
    tools.index("build", run)
    saved, folder = indexes.save(run), indexes.folder_of(run)
    locked = folder if unreadable == "." else next(folder.glob(unreadable))
    locked.chmod(0)
    assert_right(run, **USER)
    locked.chmod(0o700)
    assert indexes.save(run) == saved


def test_no_index_neither_reads_nor_leaves_one(run, cache_home):
    assert tools.count("--no-index", run) == 50
    assert not indexes.folder_of(run).exists()
    indexes.restore(run, {"manifest.json": b"damaged"})
    assert tools.query("--count", "--no-index", run).stderr == ""
    assert indexes.save(run) == {"manifest.json": b"damaged"} and not os.listdir(cache_home)


def test_a_link_in_place_of_the_folder_is_not_followed(run, tmp_path):
    other = append(tmp_path / "other/x.pfw", calls(1)).parent
    tools.index("build", other)
    saved = indexes.save(other)
    indexes.folder_of(run).symlink_to(indexes.folder_of(other))

    assert_right(run)
    tools.index("clean", run)
    assert indexes.save(other) == saved


@pytest.mark.parametrize("make", [os.symlink, lambda _, path: os.mkfifo(path)])
@pytest.mark.parametrize("replaced", ["*.json", "*.mdb", "*.seg"])
def test_a_link_or_a_fifo_in_the_folder_is_not_read(replaced, make, run, tmp_path):
    tools.index("build", run)
    path = next(indexes.folder_of(run).glob(replaced))
    data = path.read_bytes()
    make(path.rename(tmp_path / "outside"), path)

    assert "is not a regular file; rebuilding" in tools.query("--count", run).stderr
    assert_right(run)
    indexes.assert_tidy(run)
    assert (tmp_path / "outside").read_bytes() == data


def test_clean_removes_the_index_and_nothing_else(run, tmp_path):
    tools.index("build", run)
    folder = indexes.folder_of(run)
    outside = append(tmp_path / "outside/x.pfw", calls(1))
    (folder / f"{0:08x}-{0:08x}-{0:016x}.mdb").symlink_to(outside)
    (folder / "link").symlink_to(outside.parent)
    (folder / "notes.txt").touch()

    tools.index("clean", run)
    assert indexes.files_of(run) == ["link", "notes.txt"]
    assert outside.exists() and tools.count("--no-index", run) == 50


def test_clean_removes_the_cache_too(run, cache_home):
    run.chmod(0o555)
    tools.index("build", run, **USER)
    assert tools.index("clean", run, **USER).stdout.startswith("removed")
    assert os.listdir(cache_home / "pfw") == []


def test_cleaning_a_file_leaves_the_other_entries_and_none_of_its_own_bytes(run):
    tools.index("build", run)
    assert any(b"secret" in data for data in indexes.save(run).values())
    tools.index("clean", run / "a.pfw")
    assert not any(b"secret" in data for data in indexes.save(run).values())
    assert tools.index("build", run).stdout.startswith("indexed 1 of 2")


def sets_in(folder):
    return sorted(folder.rglob("*.set"))


def self_time(*words, **options):
    got = tools.query("--agg=sum:self", *words, **options)
    assert not got.stderr
    return got.stdout


def test_derived_sets_are_as_readable_as_their_index(run):
    folder = indexes.folder_of(run)
    self_time(run)
    assert sets_in(folder) and modes_of(folder) == PRIVATE

    tools.index("build", "--share", run)
    self_time(run)
    assert sets_in(folder) and modes_of(folder) == SHARED

    (run / "a.pfw").chmod(0o600)
    tools.count(run)
    assert sets_in(folder) and modes_in(folder) == {0o600}

    tools.index("clean", run / "a.pfw")
    assert not sets_in(folder)


def test_derived_sets_of_a_read_only_index_go_to_the_cache(run, cache_home):
    folder = indexes.folder_of(run)
    for _ in range(2):
        append(run / "a.pfw", calls(5, 1))
        tools.index("build", run)
        folder.chmod(0o555)
        assert self_time(run, **USER) == self_time("--no-index", run)
        assert len(sets_in(cache_home)) == 1 and not sets_in(folder)
        folder.chmod(0o700)
    tools.index("clean", run)
    assert not sets_in(cache_home)


def test_only_a_whole_index_keeps_derived_sets(run, tmp_path):
    other = append(tmp_path / "other/c.pfw", calls(5, 3)).parent
    tools.index("build", run, other)
    for words in (["--no-refresh", run], ["--no-index", run], [run / "a.pfw"], [run, other]):
        self_time(*words)
        assert not sets_in(tmp_path)
    self_time("--index-dir", tmp_path / "apart", run)
    assert len(sets_in(tmp_path / "apart")) == len(sets_in(tmp_path)) == 1
