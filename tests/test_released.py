"""Programs and stored files of release 0.1.0 give the answers that it gave: see data/0.1.0."""

import json

import pytest

from support import indexes, released, tools

ANSWERS = json.loads((released.DATA / "answers.json").read_text())
CHANGELOG = " ".join((tools.ROOT / "CHANGELOG.md").read_text().split())

# The tables whose rows have another order on purpose, with the changelog's words for that.
REORDERED_TABLES = {
    "ranks": "sort by `rank` for the old order",
    "overlap": "sort by `rank` for the old order",
    "changes": "`added` is the change in total self time, and orders the rows",
}


def check_table(name, rows, old_rows):
    """A table may gain columns at its end."""
    if isinstance(old_rows, str):
        assert rows == old_rows
        return
    kept = [list(row.items())[: len(old)] for row, old in zip(rows, old_rows, strict=True)]
    expected = [list(row.items()) for row in old_rows]
    if name in REORDERED_TABLES:
        assert REORDERED_TABLES[name] in CHANGELOG
        kept, expected = sorted(kept, key=repr), sorted(expected, key=repr)
    assert kept == expected, name


def check(answer, old_answer):
    """A report may gain tables."""
    if not isinstance(old_answer, dict):
        assert answer == old_answer
        return
    for name, old_rows in old_answer.items():
        check_table(name, answer[name], old_rows)


@pytest.fixture(scope="module")
def cookbook(tmp_path_factory):
    return released.cookbook_answers(tmp_path_factory.mktemp("cookbook"))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return released.stored_answers(tmp_path_factory.mktemp("stored"))


# Today's cookbook takes the same code through the sanitizers.
@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ANSWERS["cookbook"])
def test_the_cookbook(cookbook, command):
    check(cookbook[command], ANSWERS["cookbook"][command])


@pytest.mark.parametrize("command", ANSWERS["stored"])
def test_views_exports_and_imports(stored, command):
    check(stored[command], ANSWERS["stored"][command])


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["count_by_name", "every_call"])
def test_a_c_program_that_is_compiled_again(train, name):
    folder = train.rename(train.with_name("run")).parent
    assert released.c_answer(name, folder, tools.ROOT / "include") == ANSWERS[name]


@pytest.mark.unsanitized
def test_the_python_page(train, monkeypatch):
    monkeypatch.syspath_prepend(tools.BUILD / "python")
    monkeypatch.chdir(train.rename(train.with_name("run")).parent)
    found = released.python_answers()
    for name, old_answer in ANSWERS["python"].items():
        check(found[name], old_answer)


@pytest.mark.parametrize("way", [[], ["--no-refresh"]])
def test_an_index_is_rebuilt_and_leaves_nothing(way, tmp_path):
    """Its files are new and from another machine, so they do not count as abandoned."""
    run = released.unpack("index", tmp_path)
    old = set(indexes.files_of(run)) - {"manifest.json"}
    assert tools.index("verify", run).stdout.endswith("no damage\n")

    got = tools.query("--count", *way, run)
    assert got.stdout == "2\n"
    assert got.stderr.count("\n") == 1 and "format version 1" in got.stderr
    assert old and not old & set(indexes.files_of(run))
    indexes.assert_tidy(run)
    indexes.assert_right(run)
