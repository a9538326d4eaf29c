"""make install and the wheel, from what is already built. `make distcheck` starts from nothing."""

import importlib
import re
import sys
from pathlib import Path

import pytest

from support import tools
from support.installed import check_c_example, check_demo, check_wheel_contents, shell

pytestmark = pytest.mark.unsanitized

# As the Makefile spells it, or the dependencies that the compiler recorded would not apply.
BUILD = tools.BUILD.relative_to(tools.ROOT) if tools.ROOT in tools.BUILD.parents else tools.BUILD


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_a_staged_installation_works_and_can_be_removed(tmp_path):
    stage = tmp_path / "stage"
    make = f"make -s BUILD={BUILD} DESTDIR={stage} prefix=/opt/pfw"
    shell(f"{make} install", tools.ROOT)
    prefix = stage / "opt" / "pfw"
    assert files_under(prefix) >= {
        "share/man/man1/pfw.1",
        "share/man/man1/pfw-query.1",
        "share/bash-completion/completions/pfw",
        "share/bash-completion/completions/pfw-index",
        "share/zsh/site-functions/_pfw",
    }
    check_demo(prefix, tmp_path)
    assert "up to date" in shell(f"{prefix}/bin/pfw index status run/", tmp_path)
    check_c_example(prefix, tmp_path, PKG_CONFIG_SYSROOT_DIR=stage)

    headers = "".join(header.read_text() for header in prefix.glob("include/pfw/*.h"))
    exported = shell("nm -D --defined-only --format=just-symbols lib/*.so", prefix).split()
    declared = re.findall(r"^PFW_API [^(]*\b(pfw_\w+)\(", headers, re.MULTILINE)
    assert sorted(name[:-7] for name in exported if name.endswith("@@PFW_1")) == sorted(declared)

    shell(f"{make} uninstall", tools.ROOT)
    assert files_under(stage) == set()


def test_the_wheel_carries_the_programs_and_their_libraries(tmp_path):
    venv, scripts = tmp_path / "venv", Path(sys.executable).parent
    shell(
        f"""PATH={scripts}:$PATH
        pip wheel -q --no-build-isolation --no-deps -w {tmp_path} --config-settings build={BUILD} \
            --config-settings licences={tmp_path} .
        python -m venv --without-pip {venv}
        pip --python {venv}/bin/python install -q --no-index {tmp_path}/*.whl""",
        tools.ROOT,
    )
    check_wheel_contents(venv, tmp_path)
    assert "up to date" in shell(f"{venv}/bin/pfw index status run/", tmp_path)
    assert "no wheel has it" in shell(f"! {venv}/bin/pfw mpi 2>&1", tmp_path)


def test_a_wheel_to_pass_on_needs_every_licence(tmp_path, monkeypatch):
    monkeypatch.chdir(tools.ROOT)
    monkeypatch.syspath_prepend("python/backend")
    add_licences = importlib.import_module("pfw_backend").add_licences
    (tmp_path / "libown.so.1").touch()
    request = ([tmp_path / "libown.so.1"], tmp_path / "wheel", str(tmp_path))
    with pytest.raises(SystemExit, match="licence of libown"):
        add_licences(*request)

    (tmp_path / "libown").mkdir()
    (tmp_path / "libown" / "COPYING").write_text("Free")
    add_licences(*request)
    assert [text.read_text() for text in tmp_path.glob("wheel/*/licenses/libown/*")] == ["Free"]


@pytest.mark.parametrize(("version", "is_enough"), [("0.9.73", False), ("0.9.74", True)])
def test_the_viewer_needs_a_recent_libmicrohttpd(version, is_enough, tmp_path):
    (tmp_path / "libmicrohttpd.pc").write_text(f"Name: a\nDescription: b\nVersion: {version}\n")
    planned = shell(f"make -n BUILD={tmp_path}/build", tools.ROOT, PKG_CONFIG_PATH=tmp_path)
    assert ("bin/pfw-view" in planned) == is_enough

    copied = "configure.ac include packaging/config.mk.in"
    shell(f"cp -r --parents {copied} {tmp_path}", tools.ROOT)
    printed = shell("autoconf && ./configure 2>&1", tmp_path, PKG_CONFIG_PATH=tmp_path)
    assert ("install libmicrohttpd-dev 0.9.74 or later" not in printed) == is_enough
    assert ("libmicrohttpd" not in (tmp_path / "config.mk").read_text()) == is_enough
