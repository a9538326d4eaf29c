"""What users download, each built from nothing. Too slow for CI: `make distcheck` runs it."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import tools
from support.installed import (
    WINDOW_EVENTS,
    check_c_example,
    check_demo,
    check_wheel_contents,
    shell,
)

OPTIONAL = ["isal", "reports", "viewer", "ctf", "ftrace", "mpi"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    shell(f"git clone -q {tools.ROOT} .", folder)
    return folder


@pytest.fixture
def unpacked(clone, tmp_path):
    shell(f"make -s dist && tar xf pfw-*.tar.gz -C {tmp_path}", clone)
    return next(tmp_path.glob("pfw-*"))


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    """pip builds it from a git URL, just as for `pip install`."""
    folder = tmp_path_factory.mktemp("wheel")
    shell(f"{sys.executable} -m pip wheel -q --no-cache-dir git+file://{clone}", folder)
    return next(folder.glob("*.whl"))


def test_the_archive_needs_only_the_required_libraries(unpacked, tmp_path):
    prefix = tmp_path / "prefix"
    without = " ".join(f"--without-{option}" for option in OPTIONAL)
    shell(f"./configure --prefix={prefix} {without} && make -j$(nproc) install", unpacked)
    check_demo(prefix, tmp_path)
    check_c_example(prefix, tmp_path)
    assert "libgsl-dev" in shell(f"! {prefix}/bin/pfw run/ 2>&1", tmp_path)
    needed = re.findall(r"NEEDED +lib(\w+)", shell("objdump -p bin/* lib/*.so", prefix))
    assert set(needed) <= {"c", "m", "z", "zstd", "lmdb", "cjson", "pcre2"}


def test_configure_names_a_missing_library(unpacked):
    (unpacked / "lmdb.h").write_text("#error absent\n")
    printed = shell("! ./configure CPPFLAGS=-I. 2>&1", unpacked)
    assert "LMDB: install liblmdb-dev" in printed


def test_the_wheel_runs_the_examples_of_the_python_page(wheel, tmp_path):
    venv = tmp_path / "venv"
    shell(f"{sys.executable} -m venv {venv}", tmp_path)
    shell(f"{venv}/bin/pip install -q '{wheel}[pandas,polars,sql]'", tmp_path)
    check_wheel_contents(venv, tmp_path)

    page = (tools.ROOT / "docs" / "python.md").read_text()
    script = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    script += f"""
import duckdb
assert len(frame) == {WINDOW_EVENTS}
assert len(events.to_polars()) == len(duckdb.sql("from events").df()) == run.count(view="io")
assert run.sql("select count(dur) n from events").to_polars()["n"][0] == run.count()
assert names.to_polars()["count"].sum() == run.count()
"""
    (tmp_path / "page.py").write_text(script)
    shell(f"{venv}/bin/python -W error page.py", tmp_path)


def copy_package_settings(root):
    """The new system reaches packages as this one does."""
    names = ["/etc/apt/apt.conf.d", "/etc/hosts", "/etc/resolv.conf", "/etc/pip.conf"]
    names.append("/etc/ssl/certs/ca-certificates.crt")
    for name in filter(os.path.exists, names):
        shell(f"cp -rL --parents {name} {root}", root)


@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("debootstrap"), reason="root, debootstrap"
)
def test_a_fresh_debian_runs_the_wheel_and_builds_the_demo(clone, wheel, tmp_path):
    root = tmp_path / "debian"
    suite = shell(". /etc/os-release; echo $VERSION_CODENAME", tmp_path).strip()
    mirror = os.environ.get("DEBIAN_MIRROR", "")
    shell(
        f"debootstrap --variant=minbase --include=make,ca-certificates {suite} {root} {mirror}",
        tmp_path,
    )
    copy_package_settings(root)
    shutil.copytree(clone, root / "pfw")

    def inside(command):
        chroot = f'mount -t proc proc {root}/proc; chroot {root} sh -ec "cd /pfw; {command}"'
        return shell(f"unshare --mount sh -ec '{chroot}'", root, PATH="/usr/sbin:/usr/bin")

    # The system has no Python and none of the libraries yet.
    pip = Path(sys.executable).with_name("pip")
    shell(f"{pip} install -q --no-index --prefix {root}/opt/pfw {wheel}", tmp_path)
    count = "/opt/pfw/bin/pfw-query --no-index examples/train --name compute --ts 10s..20s --count"
    assert int(inside(count)) == WINDOW_EVENTS
    assert inside("make deps; make demo").count('"name":"compute"') == WINDOW_EVENTS
