"""Looking at an index from outside, and small runs to index."""

import gzip
import os
import random
import shutil

import pfw_index_reader as reader
from support import tools
from support.traces import event, metadata, text_of

# PFW_THOROUGH=1 tries every case where the usual run tries a seeded share.
THOROUGH = bool(os.environ.get("PFW_THOROUGH"))


def folder_of(run):
    return run / ".pfw-index"


def files_of(run):
    return sorted(path.name for path in folder_of(run).iterdir())


def segments_of(run):
    return [label["name"] for label in reader.read_manifest(folder_of(run))["segments"]]


def catalog_of(run):
    return reader.read_manifest(folder_of(run))["tables"]["catalog"]["name"]


def live_files_of(run):
    manifest = reader.read_manifest(folder_of(run))
    labels = [*manifest["segments"], *manifest["tables"].values()]
    sets = [path.name for path in reader.set_paths(folder_of(run)).values()]
    return sorted([*(label["name"] for label in labels), *sets, "manifest.json"])


def assert_tidy(run):
    assert files_of(run) == live_files_of(run)


def save(run):
    return {name: (folder_of(run) / name).read_bytes() for name in files_of(run)}


def restore(run, saved):
    shutil.rmtree(folder_of(run), ignore_errors=True)
    if saved:
        folder_of(run).mkdir()
    for name, data in saved.items():
        (folder_of(run) / name).write_bytes(data)


def calls(count, seed=0, name=None):
    """The text of that many calls. With a name, texts of equal counts differ only by it."""
    rng = random.Random(seed)
    records = [metadata("FH", f"/data/{seed}", f"f{seed}")] * bool(count)
    for at in range(count):
        drawn = rng.choice(["read", "write", "open"])
        arguments = {"fhash": f"f{seed}", "ret": rng.randrange(9999), "step": at}
        start, dur = 1000 * at + rng.randrange(999), rng.randrange(1, 5000)
        records.append(event(name or drawn, start, dur, pid=seed, **arguments))
    return text_of(records)


def append(path, text):
    """Adds text to a trace, as a gzip member of its own if the name asks for one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(gzip.compress(text, mtime=0) if path.suffix == ".gz" else text)
    return path


def assert_right(run, *words, **options):
    """The lines and a summary of them equal those of --no-index, with no other word on stderr."""
    for question in ([], ["--group-by=trace,name,file", "--agg=count,sum:dur,min:start"]):
        got = tools.query(*question, *words, run, **options)
        plain = tools.query(*question, "--no-index", run)
        warning = plain.stderr if "1 file empty" in plain.stderr else ""
        assert (got.stdout, got.stderr) == (plain.stdout, warning)
