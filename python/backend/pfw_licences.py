"""Copies the licence of each library that a wheel bundles, from the package that installed it."""

import re
import shutil
import subprocess
from pathlib import Path

DOCUMENTS = Path("/usr/share/doc")
# A Debian package's copyright file points to these in place of quoting them.
COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.+-]*\w")


def answer(*command: str) -> list[str]:
    """The lines of a package manager, or none if this system has another."""
    if not shutil.which(command[0]):
        return []
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


def debian_texts(file: Path) -> list[Path]:
    # dpkg knows a file under /usr or under the link to that, as its package spelled it.
    owners = answer("dpkg-query", "--search", str(file), str(file).removeprefix("/usr"))
    notices = [DOCUMENTS / line.partition(":")[0] / "copyright" for line in owners]
    notices = [notice for notice in notices if notice.is_file()]
    text = "".join(notice.read_text(errors="replace") for notice in notices)
    return notices + [Path(path) for path in COMMON_LICENCE.findall(text)]


def texts_of(file: Path) -> list[Path]:
    real = file.resolve()
    return debian_texts(real) or list(map(Path, answer("rpm", "-qf", "--licensefiles", str(real))))


def copy_licences(bundled: list[Path], folder: Path, supplied: Path | None) -> list[str]:
    """Fills a folder for each, such as libgsl. Gives the names of those that have no text."""
    missing = []
    for file in bundled:
        name = re.sub(r"\.(so.*|h)$", "", file.name)
        own = list((supplied / name).glob("*")) if supplied else []
        texts = {text for text in own or texts_of(file) if text.is_file()}
        for text in texts:
            (folder / name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / name / text.name)
        missing += [] if texts else [name]
    return missing
