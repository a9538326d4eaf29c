"""The Makefile: what it picks up, what its lint refuses, and what the shared libraries hold."""

import shutil
import subprocess

import pytest

from support import tools
from support.installed import shell

pytestmark = pytest.mark.unsanitized

SOUND_TREE = {
    "include/pfw/common.h": "",
    "src/base/exports": "open.h\n",
    "src/base/open.h": '#include "pfw/common.h"\n',
    "src/base/open.c": '#include "base/open.h"\n#include "base/inner.h"\n',
    "src/base/inner.h": "",
    "src/exec/exports": "plan.h\n",
    "src/exec/plan.h": '#include "base/open.h"\n',
    "src/exec/plan.c": '#include "exec/deep/part.h"\n',
    "src/exec/deep/part.h": '#include "exec/last.h"\n',
    "src/exec/deep/part.c": '#include "part.h"\n',
    "src/exec/last.h": "",
}


def make(tree, changes, *arguments):
    for name, text in (SOUND_TREE | changes).items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    for name in ("Makefile", "packaging/rules.mk", "tests/rules.mk", "tests/lint/includes.py"):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tools.ROOT / name, tree / name)
    command = ["env", "-u", "MAKEFLAGS", "make", "BUILD=build", *arguments]
    return subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False)


def test_a_sound_tree_passes(tmp_path):
    assert make(tmp_path, {}, "lint-includes").returncode == 0


def test_lint_checks_the_includes(tmp_path):
    assert "includes.py" in make(tmp_path, {}, "-n", "lint").stdout


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("src/exec/new.c", '#include "base/inner.h"', "not listed in src/base/exports"),
        ("src/exec/new.c", "#include <base/inner.h>", "not listed in src/base/exports"),
        ("python/native/new.c", '#include "exec/deep/part.h"', "not listed in src/exec/exports"),
        ("src/exec/new.c", '#include "../base/inner.h"', "not with .."),
        ("src/base/new.c", '#include "exec/plan.h"', "in a later layer"),
        ("include/pfw/new.h", '#include "base/open.h"', "in a later layer"),
        ("src/base/inner.c", '#include "base/open.h"', "inner -> src/base/open -> src/base/inner"),
        ("src/exec/last.c", '#include "plan.h"', "plan -> src/exec/deep/part -> src/exec/last"),
        ("src/novel/new.c", "", "not among the LAYERS"),
        ("src/base/exports", "gone.h\nopen.h", "gone.h does not exist"),
    ],
)
def test_lint_refuses(file, text, message, tmp_path):
    for only in ([], [f"FILES={file}"]):
        result = make(tmp_path, {file: text}, "lint-includes", *only)
        assert result.returncode != 0
        lines = result.stderr.splitlines()
        assert any(line.startswith(f"{file}:1: ") and message in line for line in lines)


def test_subfolders_are_built(tmp_path):
    archives = ["build/lib/libpfw.a", "build/lib/libpfw-report.a"]
    planned = make(tmp_path, {"src/report/html/page.c": ""}, "-n", *archives).stdout
    assert "-c src/exec/deep/part.c" in planned
    assert "-c src/report/html/page.c" in planned


def test_the_reports_use_the_engine_of_libpfw():
    def symbols(arguments):
        return set(shell(f"nm --format=just-symbols {arguments}", tools.BUILD / "lib").split())

    engine = {name for name in symbols("-g --defined-only libpfw.a") if name.startswith("pfw_")}
    assert "pfw_hash" in engine
    assert not engine & symbols("--defined-only libpfw-report.so.1")

    # Beside its public calls, libpfw exports just what the reports need.
    exported = symbols("-D --defined-only libpfw.so.1")
    internal = {name for name in exported if not name.endswith("@@PFW_1")}
    needed = {name for name in symbols("-Du libpfw-report.so.1") if "@PFW_PRIVATE_" in name}
    versions = {"PFW_1"} | {name.split("@")[1] for name in needed}
    assert {name.replace("@@", "@") for name in internal} - versions == needed


def test_the_soname_changes_with_the_structs_that_callers_allocate(tmp_path):
    """Else the library reads and writes past those of a program that was linked before.

    When this fails, raise ABI in packaging/rules.mk, unless that was done since the last release.
    """
    structs = "error run_options query query_stats sink aggregation output report_options"
    prints = "".join(f'printf("%zu ", sizeof(pfw_{name}));' for name in structs.split())
    headers = "#include <stdio.h>\n#include <pfw/pfw.h>\n#include <pfw/report.h>\n"
    (tmp_path / "sizes.c").write_text(f"{headers}int main(void) {{ {prints} }}\n")

    sizes = shell(f"cc -I{tools.ROOT}/include sizes.c && ./a.out", tmp_path).split()
    assert [int(size) for size in sizes] == [2048, 112, 80, 136, 32, 40, 40, 168]
    assert "[libpfw.so.1]" in shell("readelf -d libpfw.so.1", tools.BUILD / "lib")
