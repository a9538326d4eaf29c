"""A damaged index gives the right answer, and at most one line about itself."""

import random
import shutil

import pytest

import pfw_index_reader as reader
from support import indexes, tools
from support.indexes import append, assert_right, calls

FAULTS = 80 if tools.SANITIZER else 1000
# Between them they read every part of an index.
QUESTIONS = [
    ["--group-by=parent,depth", "--agg=sum:self"],  # the only one that reads a derived set
    [],
    ["--name=read", "--ts=100ms..900ms"],
    ["--group-by=file,name", "--agg=count,p50:dur,sum:size"],
    ["--group-by=name", "--agg=p99:dur", "--approx"],
    ["--where=args.step == 777"],
    ["--sort=-dur", "--limit=20", "--fields=dur,file,rank", "--no-refresh"],
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    run = tmp_path_factory.mktemp("damage") / "run"
    append(run / "a.pfw.gz", calls(1200, 1))
    append(run / "b.pfw", calls(300, 2))
    tools.index("build", "--chunk-size=4KiB", run)
    return run


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def flip(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def draw_fault(rng, saved, manifest):
    """A file, and what is to become of it."""
    segment, catalog = rng.choice(manifest["segments"]), manifest["tables"]["catalog"]
    tree = rng.choice(catalog["tree"])
    name, begin, length = rng.choice(
        [
            ("manifest.json", 0, len(saved["manifest.json"])),
            (catalog["name"], tree["offset"], tree["length"]),
            (catalog["name"], 0, catalog["bytes"]),
            *[(segment["name"], 0, segment["bytes"])] * 3,
            *[(name, 0, len(saved[name])) for name in saved if name.endswith(".set")],
        ]
    )
    at = begin + rng.randrange(length)
    return name, saved[name][:at] if rng.random() < 0.15 else flip(
        saved[name], at, rng.randrange(8)
    )


@pytest.mark.threads
def test_seeded_flips_and_truncations(run):
    answers = [tools.query(*question, run).stdout for question in QUESTIONS]
    saved, manifest = indexes.save(run), reader.read_manifest(indexes.folder_of(run))
    rebuilt = 0

    for seed in range(FAULTS * (10 if indexes.THOROUGH else 1)):
        rng = random.Random(seed)
        name, damaged = draw_fault(rng, saved, manifest)
        indexes.restore(run, saved | {name: damaged})
        number = 0 if name.endswith(".set") else rng.randrange(len(QUESTIONS))
        got = tools.query(*QUESTIONS[number], "-j", rng.choice("13"), run)

        assert got.stdout == answers[number], seed
        if got.stderr:
            assert got.stderr.count("\n") == 1 and "rebuilding the index" in got.stderr, seed
            rebuilt += 1
        if got.stderr and seed % 10 == 0:
            assert tools.index("verify", run).stdout.endswith("no damage\n"), seed
            indexes.assert_tidy(run)
    assert rebuilt > FAULTS // 2


def test_verify_finds_a_flip_in_any_byte_of_a_segment(run):
    saved = indexes.save(run)
    (label,) = reader.read_manifest(indexes.folder_of(run))["segments"]
    rng = random.Random(0)

    for _ in range(FAULTS // 20):
        at = rng.randrange(label["bytes"])
        indexes.restore(run, saved | {label["name"]: flip(saved[label["name"]], at)})
        assert "pfw-index build --force" in tools.index("verify", run, status=1).stdout, at
        tools.index("status", run)
    tools.index("build", "--force", run)
    tools.index("verify", run)


def test_a_damaged_derived_set_is_computed_again_and_the_extents_stay(run):
    question = ["--fields=self,depth,parent", run]
    answer = tools.query(*question).stdout
    saved = indexes.save(run)
    name = reader.set_paths(indexes.folder_of(run))["nesting"].name

    for damaged in (flip(saved[name], 9), saved[name][:-1]):
        indexes.restore(run, saved | {name: damaged})
        assert "pfw-index build --force" in tools.index("verify", run, status=1).stdout
        assert tools.query("--no-refresh", *question).stdout == answer
        assert indexes.save(run) == saved | {name: damaged}

        got = tools.query(*question)
        assert (got.stdout, got.stderr.count("\n")) == (answer, 1)
        assert indexes.files_of(run) == sorted(saved)
        tools.index("verify", run)

    tools.index("build", "--force", run)
    assert name not in indexes.files_of(run)


def test_another_format_version_is_rebuilt(run):
    manifest = indexes.folder_of(run) / "manifest.json"
    manifest.write_bytes(reader.sealed(b'{"format":"pfw-index","version":99,"segments":7'))

    got = tools.query("--count", run)
    assert got.stdout == "1500\n"
    assert got.stderr.count("\n") == 1 and "format version 99" in got.stderr
    assert_right(run)
    indexes.assert_tidy(run)


def test_damage_where_an_append_resumes(tmp_path):
    trace = append(tmp_path / "a.pfw", calls(1000))
    tools.index("build", tmp_path)
    saved, manifest = indexes.save(tmp_path), reader.read_manifest(indexes.folder_of(tmp_path))
    (label,) = manifest["segments"]
    head_end = label["bytes"]
    indexes.restore(tmp_path, saved | {label["name"]: flip(saved[label["name"]], head_end - 1)})

    append(trace, calls(1))
    got = tools.query("--count", tmp_path)
    assert (got.stdout, got.stderr.count("\n")) == ("1001\n", 1)
    assert_right(tmp_path)


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_a_missing_file_makes_its_traces_stale(lost, train):
    tools.index("build", "--chunk-size=8KiB", train)
    append(train / "new.pfw", calls(5))
    tools.index("build", train)
    names = [*indexes.segments_of(train), indexes.catalog_of(train)]
    (indexes.folder_of(train) / names[lost]).unlink()

    summary = tools.index("build", train)
    assert summary.stdout.startswith(["indexed 8 of 9", "indexed 1 of 9", "indexed 9 files"][lost])
    assert tools.count("--no-refresh", train) == tools.count("--no-index", train)
    indexes.assert_tidy(train)


def test_a_damaged_index_that_cannot_be_mended_is_told_of_once(run):
    (indexes.folder_of(run) / "manifest.json").write_bytes(b"")
    indexes.folder_of(run).chmod(0o555)
    assert "rebuilding" in tools.query("--count", run, under=tools.UNPRIVILEGED).stderr
    assert_right(run, under=tools.UNPRIVILEGED)
