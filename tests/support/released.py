"""Running what tests/data/0.1.0 keeps, for the tests and for recording the release's answers."""

import contextlib
import hashlib
import io
import json
import os
import re
import shutil
import tarfile

from support import tools
from support.installed import shell

DATA = tools.ROOT / "tests" / "data" / "0.1.0"
LONGEST_KEPT_TEXT = 3000
PYTHON_ANSWERS = "slow names reads offsets events frame ranks changes".split()


def commands(name):
    return (DATA / f"{name}.txt").read_text().splitlines()


def unpack(name, folder):
    """The files are as new as those of a fresh copy."""
    with tarfile.open(DATA / f"{name}.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


def shortened(text):
    if len(text) <= LONGEST_KEPT_TEXT:
        return text
    return f"{len(text.splitlines())} lines, SHA-256 {hashlib.sha256(text.encode()).hexdigest()}"


def printed(command, folder):
    return shell(command, folder, PATH=f"{tools.BIN}:{os.environ['PATH']}")


def answer(command, folder):
    """A report's sentences are for people, so its tables stand for it."""
    text = printed(command, folder)
    if command.startswith("pfw-report") and " -o " not in command:
        return json.loads(printed(f"{command} --format json --limit 20", folder))
    return shortened(re.sub(r"(?m)^indexed .*\n", "", text))


def answers(folder, *names):
    return {command: answer(command, folder) for name in names for command in commands(name)}


def cookbook_answers(folder):
    unpack("inputs", folder)
    shutil.copytree(tools.EXAMPLE, folder / "run", ignore=shutil.ignore_patterns(".pfw-index"))
    shutil.copytree(tools.RECORDINGS / "actors", folder / "actors")
    return answers(folder, "cookbook", "outputs")


def stored_answers(folder):
    return answers(unpack("stored", unpack("inputs", folder)), "stored")


def c_answer(name, folder, include):
    """The folder holds run/."""
    libraries = " ".join(map(str, tools.BUILD.glob("lib/libpfw*.so.*")))
    build = f"cc -Wall -Werror -I{include} {DATA / name}.c {libraries}"
    return shell(f"{build} && ./a.out run/", folder, LD_LIBRARY_PATH=tools.BUILD / "lib")


def python_answers():
    """The current folder holds run/, and pfw can be imported."""
    import pyarrow

    names = {}
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec((DATA / "python.txt").read_text(), names)
    found = {"facts": repr(names["facts"]), "failed": names["failed"]}
    # The page also prints a table of DuckDB's, which draws it as it likes.
    found["printed"] = output.getvalue().partition("phases\n")[2]
    for name in PYTHON_ANSWERS:
        table = pyarrow.table(names[name])
        is_report = name in ("ranks", "changes")
        found[name] = {
            "types": [{field.name: str(field.type) for field in table.schema}],
            name: table.to_pylist() if is_report else shortened(repr(table.to_pydict())),
        }
    return found
