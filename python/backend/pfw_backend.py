"""Builds the wheel with the Makefile (PEP 517).

The usual backends would wrap each command in a Python script, or leave out its libraries. Here the
programs themselves land in PREFIX/bin, and their libraries in PREFIX/lib/pfw.
"""

import base64
import hashlib
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from pfw_libraries import Bundle
from pfw_licences import copy_licences

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Settings = dict[str, str] | None

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
VERSION = re.findall(r'PFW_VERSION "(.*)"', Path("include/pfw/common.h").read_text())[0]
STEM = f"{PROJECT['name']}-{VERSION}"

# From PREFIX/lib/python3.X/site-packages/pfw, and from DIR/pfw after pip install --target DIR.
MODULE_SEARCH_PATH = "$ORIGIN/../../../../lib/pfw:$ORIGIN/../lib/pfw"
TOOL_SEARCH_PATH = "$ORIGIN/../lib/pfw"


def make(*arguments: str) -> None:
    # A make that started pip has jobs that this one cannot share.
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    jobs = len(os.sched_getaffinity(0))
    command = ["make", "-s", f"-j{jobs}", f"PYTHON={sys.executable}", *arguments]
    if subprocess.run(command, env=environment).returncode != 0:
        raise SystemExit(
            "pfw did not build. It needs a C compiler, Python's headers, zlib, cJSON, xxHash, "
            "LMDB, zstd and PCRE2; on Debian: build-essential pkg-config python3-dev zlib1g-dev "
            "libcjson-dev libxxhash-dev liblmdb-dev libzstd-dev libpcre2-dev. A wheel built "
            "elsewhere needs none of them."
        )


def metadata() -> str:
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
    ]
    for extra, needs in PROJECT["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}"]
        lines += [f'Requires-Dist: {need}; extra == "{extra}"' for need in needs]
    return "\n".join(lines) + "\n"


def wheel_tag() -> str:
    """The wheel needs nothing of a system but a C library as new as this one."""
    libc, version = platform.libc_ver()
    system = "manylinux_" + "_".join(version.split(".")[:2]) if libc == "glibc" else "linux"
    return f"cp310-abi3-{system}_{platform.machine()}"


def copy(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, target))


def lay_out(build: Path, root: Path) -> list[Path]:
    """Gives the system's files whose code is in the wheel."""
    data = root / f"{STEM}.data" / "data"
    bundle = Bundle(data / "lib" / "pfw")

    for source in (build / "python" / "pfw").glob("*.*"):
        target = copy(source, root / "pfw" / source.name)
        if source.suffix == ".so":
            bundle.adopt(target, source, MODULE_SEARCH_PATH)

    for tool in (build / "wheel-tools").read_text().split():
        source = build / "bin" / tool
        bundle.adopt(copy(source, data.with_name("scripts") / tool), source, TOOL_SEARCH_PATH)
        for page in Path("man").glob(f"{tool}.1"):
            copy(page, data / "share/man/man1" / page.name)
        copy(Path("completions/pfw.bash"), data / "share/bash-completion/completions" / tool)
    copy(Path("completions/_pfw"), data / "share/zsh/site-functions/_pfw")
    return bundle.originals + list(map(Path, (build / "wheel-headers").read_text().splitlines()))


def add_licences(bundled: list[Path], root: Path, supplied: str | None) -> None:
    """A wheel that pip builds only to install it is passed to nobody, and may lack some."""
    folder = root / f"{STEM}.dist-info" / "licenses"
    missing = copy_licences(bundled, folder, Path(supplied) if supplied else None)
    if missing and supplied:
        raise SystemExit(
            f"No package of the system has the licence of {', '.join(missing)}. "
            f"Put the text of each in a folder of its name, such as {supplied}/{missing[0]}/."
        )
    if missing:
        print(f"warning: the wheel lacks the licence of {', '.join(missing)}", file=sys.stderr)


def pack(root: Path, wheel: Path) -> None:
    info = root / f"{STEM}.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(metadata())
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: {__name__}\nRoot-Is-Purelib: false\nTag: {wheel_tag()}\n"
    )

    record = ""
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(path for path in root.rglob("*") if path.is_file()):
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest())
            name = file.relative_to(root)
            record += f"{name},sha256={digest.decode().rstrip('=')},{file.stat().st_size}\n"
            archive.write(file, name)
        archive.writestr(f"{info.name}/RECORD", f"{record}{info.name}/RECORD,,\n")


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """The setting `build` names the folder of objects, which is reused.

    With `licences`, a folder of those that the system lacks, a missing one is an error.
    """
    settings = config_settings or {}
    build = Path(settings.get("build", "build"))
    make(f"BUILD={build}", "wheel-contents")
    name = f"{STEM}-{wheel_tag()}.whl"
    with tempfile.TemporaryDirectory() as root:
        add_licences(lay_out(build, Path(root)), Path(root), settings.get("licences"))
        pack(Path(root), Path(wheel_directory, name))
    return name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """The archive of `make dist`, with the metadata that Python's tools look for."""
    name = f"{STEM}.tar.gz"
    about = tarfile.TarInfo(f"{STEM}/PKG-INFO")
    about.size = len(metadata().encode())
    with tempfile.TemporaryDirectory() as folder:
        make(f"DIST_FOLDER={folder}", "dist")
        with (
            tarfile.open(Path(folder, name)) as source,
            tarfile.open(Path(sdist_directory, name), "w:gz") as target,
        ):
            for member in source:
                target.addfile(member, source.extractfile(member))
            target.addfile(about, io.BytesIO(metadata().encode()))
    return name
