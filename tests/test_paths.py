"""The dictionary of paths: files have the same names however it came to be, in flat memory."""

import collections
import fnmatch
import random
import re

import pytest

import pfw_index_reader as reader
from support import indexes, tools
from support.indexes import append
from support.traces import ORIGIN, event, metadata, text_of


def wide(number):
    return f"{2**60 + number:016x}"


def path_of(number):
    return f"/data/{number % 7}/img_{number * 7919 % 1000003}.npz"


def reads(numbers, pid=1):
    """Filling in a pattern is several times faster than spelling each record."""
    pair = [metadata("FH", "@", "@"), event("read", 0, 1, pid=pid, fhash="@")]
    pattern = text_of(pair).decode().replace("@", "%s").replace(str(ORIGIN), "%d")
    return "".join(pattern % (path_of(n), wide(n), ORIGIN + n, wide(n)) for n in numbers).encode()


def uses(*hashes, pid=1):
    return text_of(event("read", 1, 1, pid=pid, fhash=hashed) for hashed in hashes)


def declares(*pairs):
    return text_of(metadata("FH", name, hashed) for hashed, name in pairs)


def files(*arguments, **options):
    """Each with its count, in the order of --sort file."""
    rows = tools.rows("--group-by=file", "--agg=count", "--sort=file", *arguments, **options)
    return [(row["file"], row["count"]) for row in rows]


def counted(paths):
    return sorted(collections.Counter(paths).items())


def tables_of(run):
    tables = reader.read_manifest(indexes.folder_of(run))["tables"]
    return {name: label["name"] for name, label in tables.items() if name != "catalog"}


def stored_paths(run):
    """Of every event, by the independent reader."""
    tables = reader.read_path_tables(indexes.folder_of(run))
    found = []
    for trace in reader.read_index(indexes.folder_of(run)):
        for extent, key in zip(trace.extents, reader.extent_keys(trace)):
            paths = dict(zip(extent.files, reader.paths_of_extent(tables, key)))
            for chunk in reader.chunks_of(extent.root):
                found += [paths[row["file"]].decode() for row in extent.rows(chunk)]
    return counted(found)


@pytest.fixture
def run(tmp_path):
    for trace in range(8):
        append(tmp_path / f"run/t{trace}.pfw", reads(range(trace * 400, trace * 400 + 500), trace))
    tools.index("build", tmp_path / "run")
    return tmp_path / "run"


PATHS = [path_of(n) for trace in range(8) for n in range(trace * 400, trace * 400 + 500)]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """More paths than one batch sorts. The last trace uses what the first declares."""
    folder = tmp_path_factory.mktemp("large")
    for trace in range(3):
        append(folder / f"t{trace}.pfw", reads(range(trace * 45000, trace * 45000 + 50000), trace))
    append(folder / "t3.pfw", uses(*map(wide, range(100)), pid=3))
    tools.index("build", folder)
    return folder


LARGE = [path_of(n) for trace in range(3) for n in range(trace * 45000, trace * 45000 + 50000)]
LARGE += map(path_of, range(100))


@pytest.mark.unsanitized
def test_batches_merge_into_one_sorted_table(large):
    (table,) = reader.read_path_tables(indexes.folder_of(large))
    assert table.root["batch_count"] > 2
    assert table.paths == sorted({path.encode() for path in LARGE})
    users = collections.defaultdict(set)
    for found in table.maps.values():
        for number in found["numbers"]:
            users[number].add(found["batch"])
    assert table.batches == [sorted(users[number]) for number in range(len(table.paths))]


def listed_files(run):
    return tools.query("--fields=file", run).stdout.splitlines()[1:]


def test_each_event_has_its_path(large):
    assert listed_files(large) == LARGE


@pytest.mark.parametrize(
    "glob",
    [path_of(5), path_of(46000), "/data/3/img_12*", "*77.npz", "/data/[12]/*5?.npz", "/", "~*"],
)
def test_globs(large, glob):
    assert files("--file", glob, large) == counted(fnmatch.filter(LARGE, glob))


@pytest.mark.parametrize(
    "regex", ["^/data/3/img_12", "^/data/3/img_123?4", "^/data/1/img_99|/2/img_88", "00[.]npz$"]
)
def test_regexes(large, regex):
    wanted = [path for path in LARGE if re.search(regex, path)]
    assert files("--where", f'file ~ "{regex}"', large) == counted(wanted)


def test_comparisons_and_lists(large):
    some = [min(LARGE), max(LARGE), path_of(7), "/none"]
    listed = ", ".join(f'"{path}"' for path in some)
    wanted = counted(path for path in LARGE if path in some)
    assert files("--where", f"file in ({listed})", large) == wanted
    assert files("--file", ",".join(some), large) == wanted
    for path in some:
        assert tools.count("--where", f'file == "{path}"', large) == LARGE.count(path)
        others = len(LARGE) - LARGE.count(path)
        assert tools.count("--where", f'not file == "{path}"', large) == others
        assert tools.count("--where", f'file < "{path}"', large) == sum(p < path for p in LARGE)


@pytest.mark.parametrize("form", ["pfw", "chrome"])
def test_an_export_of_many_paths_names_each(large, tmp_path, form):
    cut = tmp_path / ("cut.pfw" if form == "pfw" else "cut.json")
    cut.write_text(tools.query("--format", form, large).stdout)
    if form == "pfw":
        assert listed_files(cut) == LARGE
    else:
        assert re.findall('"fname":"([^"]*)"', cut.read_text()) == LARGE


def test_an_empty_answer_among_many_paths_names_the_file(large):
    for words in (["--file=/none"], ['--where=file == "/none"']):
        assert "no event has the file '/none'" in tools.query(*words, large, status=(0, 1)).stderr


def test_a_small_change_keeps_the_base(run):
    base = tables_of(run)["paths"]
    more = [*range(9000, 9010), 3, 1700]
    append(run / "t0.pfw", reads(more, 0))
    append(run / "u.pfw", uses(wide(9003), wide(800), wide(77777), pid=9))
    wanted = counted([*PATHS, *map(path_of, [*more, 9003, 800]), f"#{wide(77777)}"])
    assert files(run) == wanted == stored_paths(run)
    assert tables_of(run)["paths"] == base and "path_delta" in tables_of(run)
    for path, count in [(path_of(9003), 2), (path_of(1700), 2), (path_of(800), 3)]:
        assert tools.count("--file", path, run) == count
    assert [row["file"] for row in tools.rows("--fields=file", "--sort=file", run)] == [
        path for path, count in wanted for _ in range(count)
    ]
    indexes.assert_tidy(run)


def test_a_read_only_index_lends_its_base(run, cache_home):
    append(run / "t0.pfw", reads(range(9000, 9010), 0))
    wanted = counted([*PATHS, *map(path_of, range(9000, 9010))])
    indexes.folder_of(run).chmod(0o555)
    assert files(run, under=tools.UNPRIVILEGED) == wanted
    assert files("--no-refresh", run, under=tools.UNPRIVILEGED) == wanted
    (manifest,) = cache_home.glob("pfw/*/manifest.json")
    tables = reader.read_manifest(manifest.parent)["tables"]
    assert tables["paths"]["borrowed"] and not tables["path_delta"]["borrowed"]
    indexes.folder_of(run).chmod(0o755)


def test_a_large_change_replaces_the_base(run):
    for trace in range(1, 8):
        (run / f"t{trace}.pfw").unlink()
    assert files(run) == counted(PATHS[:500])
    (table,) = reader.read_path_tables(indexes.folder_of(run))
    assert len(table.paths) == 500


@pytest.mark.parametrize("hashed", [wide(77777), "1f"])
def test_a_name_follows_the_traces_of_the_run(run, hashed):
    def name(*arguments):
        return files("--pid=9", *arguments)[0][0]

    append(run / "child.pfw", uses(hashed, pid=9))
    tools.index("build", "--force", run)
    assert name(run) == f"#{hashed}"
    append(run / "parent.pfw", declares((hashed, "/late")))
    assert name(run) == name("--no-index", run) == "/late"
    assert name(run / "child.pfw") == f"#{hashed}"

    append(run.parent / "other/a.pfw", declares((hashed, "/other")))
    assert name(run / "child.pfw", run.parent / "other") == f"#{hashed}"
    (run / "parent.pfw").unlink()
    assert name(run) == f"#{hashed}"
    append(run / "child.pfw", declares((hashed, "/own")))
    assert name(run) == "/own"


def test_a_narrow_hash_has_every_name_and_a_wide_one_its_first(run):
    append(run / "u.pfw", declares(("1f", "/z"), (wide(77777), "/first")))
    append(run / "u.pfw", uses("1f", wide(77777), pid=9))
    tools.index("build", "--force", run)
    append(run / "u.pfw", declares(("1f", "/a"), (wide(77777), "/second")))
    append(run / "u.pfw", uses(wide(77777), pid=9))
    assert files("--pid=9", run) == [("/a | /z", 1), ("/first", 2)]
    for words in (
        ["--file=/z"],
        ["--file=/z*"],
        ['--where=file == "/z"'],
        ['--where=file ~ "^/z$"'],
    ):
        assert files(*words, run) == [("/a | /z", 1)]


def test_odd_paths_keep_their_bytes(tmp_path):
    rng = random.Random(1)
    paths = ["".join(rng.choices("ab/é\0", k=rng.randrange(1, 20))) for _ in range(3000)]
    paths += ["a" * length for length in [*range(1, 400), 7990, 70000, 70001]]
    append(tmp_path / "a.pfw", text_of(event("read", 1, 1, fname=path) for path in paths))
    assert files(tmp_path) == counted(paths) == stored_paths(tmp_path)


@pytest.mark.parametrize("table", ["paths", "path_delta"])
@pytest.mark.parametrize("damage", ["removed", "cut", "tree", "value"])
def test_damaged_tables_are_written_again(run, table, damage):
    append(run / "u.pfw", reads(range(9000, 9100), 9))
    wanted = files(run)
    label = reader.read_manifest(indexes.folder_of(run))["tables"][table]
    file = indexes.folder_of(run) / label["name"]
    data = bytearray(file.read_bytes())
    data[data.index(b"/data/0/img_") if damage == "value" else 20] ^= 1
    file.write_bytes(data[:-1] if damage == "cut" else data)
    if damage == "removed":
        file.unlink()
    else:
        found = tools.index("verify", run, status=1)
        assert "damaged" in found.stdout + found.stderr
    assert files(run) == wanted == stored_paths(run)
    indexes.assert_tidy(run)
