"""Fixtures for the tests of every tool. Helpers are in support/."""

import gc
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from support import tools

# A sanitizer's default exit status, 1, is one that tests expect of the tools.
SANITIZER_OPTIONS = "exitcode=99:halt_on_error=1:allocator_may_return_null=1:print_stacktrace=1"


def pytest_configure():
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        os.environ.setdefault(name, SANITIZER_OPTIONS)
    for name in ("PFW_RUN", "NO_COLOR"):
        os.environ.pop(name, None)
    # A shell's background job inherits an ignored SIGINT, and would pass it on to the tools.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Tests hold millions of objects and few cycles, and NumPy's idle threads spin.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_ignore_collect(collection_path, config):
    """Collecting every file takes seconds, and few have a test for ThreadSanitizer."""
    if config.option.markexpr == "threads" and collection_path.match("test_*.py"):
        return "mark.threads" not in collection_path.read_text() or None
    return None


def pytest_runtest_setup(item):
    if tools.SANITIZER and item.get_closest_marker("unsanitized"):
        pytest.skip("not under a sanitizer")


@pytest.fixture(scope="session")
def cache_homes(tmp_path_factory):
    """A folder apart, since pytest lists its own each time that it adds to it."""
    return tmp_path_factory.mktemp("caches")


@pytest.fixture(autouse=True)
def cache_home(cache_homes, monkeypatch):
    """Keeps every test out of the user's own cache."""
    folder = Path(tempfile.mkdtemp(dir=cache_homes))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


def copy_writable(source, target):
    if source.is_file():
        return shutil.copyfile(source, target)
    ignore = shutil.ignore_patterns(".pfw-index")
    shutil.copytree(source, target, copy_function=shutil.copyfile, ignore=ignore)
    for folder, _, _ in os.walk(target):
        os.chmod(folder, 0o755)
    return target


@pytest.fixture
def train(tmp_path):
    """A copy of the example recording, without an index, for this test to change."""
    return copy_writable(tools.EXAMPLE, tmp_path / "train")


@pytest.fixture
def recording(tmp_path):
    """recording("cp") gives this test's own copy of that folder of tests/recordings."""
    return lambda name: copy_writable(tools.RECORDINGS / name, tmp_path / name)


@pytest.fixture(scope="session")
def indexed_train(tmp_path_factory):
    """An indexed copy of the example recording. Tests share it, so leave it as it is."""
    run = copy_writable(tools.EXAMPLE, tmp_path_factory.mktemp("indexed") / "train")
    tools.index("build", run)
    return run


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """sample("dftracer/cm1-1.0.5") gives a shared copy of other people's files, or skips."""
    copies = {}

    def copy_of(name):
        source = tools.SAMPLES / name
        if not source.exists():
            pytest.skip(f"needs other people's files: {name} in the folder that PFW_SAMPLES names")
        if name not in copies:
            copies[name] = copy_writable(source, tmp_path_factory.mktemp("sample") / source.name)
        return copies[name]

    return copy_of


@pytest.fixture
def recording_or_sample(recording, sample):
    """For tests that take both kinds. Only the name of a sample has its format's folder."""
    return lambda name: sample(name) if "/" in name else recording(name)
