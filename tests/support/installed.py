"""Checks of an installation, run outside the checkout."""

import json
import os
import re
import shutil
import subprocess

from support import tools
from support.traces import event

GLIBC = ("libc", "libm", "libdl", "libpthread", "libresolv", "librt")
WINDOW_EVENTS = 540
PYTHON_EXAMPLE = 'import pfw; print(pfw.open("run/").count(name="compute", ts="10s..20s"))'


def shell(command, folder, **environment):
    """The output of a command that must succeed, free of any make that started the tests."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=inherited | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, f"{command}\n{result.stdout[-3000:]}{result.stderr[-3000:]}"
    return result.stdout


def check_demo(prefix, folder):
    """The demo's two lines, which leave an indexed run/ in the folder."""
    shutil.copytree(tools.EXAMPLE, folder / "run")
    demo = "pfw-index build run/ >&2; pfw-query --name compute --ts 10s..20s"
    printed = shell(demo, folder, PATH=f"{prefix}/bin:/usr/bin:/bin")
    assert printed.count('"name":"compute"') == WINDOW_EVENTS


def check_c_example(prefix, folder, **pkg_config):
    source = tools.ROOT / "examples" / "count_by_name.c"
    printed = shell(
        f"cc -Wall -Werror {source} $(pkg-config --cflags --libs pfw) && ./a.out run/",
        folder,
        PKG_CONFIG_PATH=prefix / "lib" / "pkgconfig",
        LD_LIBRARY_PATH=prefix / "lib",
        **pkg_config,
    )
    reads = shell(f"{prefix}/bin/pfw-query --count --name read run/", folder).strip()
    assert f"read: {reads} calls" in printed


def write_profile(folder):
    """A PyTorch profile of one kernel."""
    launch = event("cudaLaunchKernel", 0, 5, "cuda_runtime", correlation=1)
    kernel = event("gemm", 10, 30, "kernel", pid=0, tid=7, correlation=1, stream=7)
    (folder / "profile.json").write_text(json.dumps({"traceEvents": [launch, kernel]}))
    return folder / "profile.json"


def check_licences(venv):
    (folder,) = venv.glob("lib/*/site-packages/pfw-*.dist-info/licenses")
    libraries = [re.sub(r"(-pfw)?\.so.*", "", file.name) for file in venv.glob("lib/pfw/**/*.so*")]
    assert {"libgsl", "libz"} < set(libraries)
    for name in [*libraries, "xxhash"]:
        text = " ".join(file.read_text(errors="replace") for file in (folder / name).glob("*"))
        assert re.search("warrant", text, re.IGNORECASE), f"no licence of {name}"
        for cited in re.findall(r"/usr/share/common-licenses/([\w.+-]*\w)", text):
            assert (folder / name / cited).is_file(), f"{name} lacks {cited}"


def check_wheel_contents(venv, folder):
    check_licences(venv)
    check_demo(venv, folder)
    assert int(shell(f"{venv}/bin/python -c '{PYTHON_EXAMPLE}'", folder)) == WINDOW_EVENTS
    # The package must find the wheel's own pfw-import.
    count = f"""import pfw; print(pfw.open("{write_profile(folder)}").count())"""
    assert int(shell(f"PATH= {venv}/bin/python -c '{count}'", folder)) == 2

    plugins = list(venv.glob("lib/pfw/babeltrace2/plugins/*"))
    assert len(plugins) == 2
    for program in [*venv.glob("bin/pfw-*"), *venv.glob("lib/*/site-packages/pfw/*.so"), *plugins]:
        assert program.read_bytes().startswith(b"\x7fELF")
        for line in shell(f"ldd {program}", folder).splitlines():
            is_libc = line.split()[0].split(".")[0] in GLIBC
            assert "=>" not in line or is_libc or f"=> {venv}/" in line, f"{program}: {line}"
