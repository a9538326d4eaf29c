"""Running the built tools. Every call checks the exit status, so a crash never passes."""

import json
import os
import platform
import resource
import subprocess
from decimal import Decimal
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PFW_BUILD", ROOT / "build"))
BIN = BUILD / "bin"
SANITIZER = os.environ.get("PFW_SANITIZER", "")
EXAMPLE = ROOT / "examples" / "train"
RECORDINGS = ROOT / "tests" / "recordings"
SAMPLES = Path(os.environ.get("PFW_SAMPLES", ROOT.parent / "shared" / "samples"))

# The values of PFW_INFLATE and PFW_PARSER that this processor can run.
INFLATERS = ["isal", "zlib"]
PARSERS = ["general", "portable", "neon" if platform.machine() == "aarch64" else "avx2"]

# Makes file modes bind root as they do any owner.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)

# Long enough for a busy machine: it only turns a hang into a failure.
HANG_SECONDS = 120


def command(tool, *arguments):
    """The argument list of a tool, for tests that start it themselves."""
    return [str(BIN / tool), *map(str, arguments)]


def run(tool, *arguments, status=0, env=None, limits=None, under=(), text=True, **options):
    """Runs a tool to its end and returns the CompletedProcess.

    status is the expected exit status, or a tuple of them. env adds to the environment.
    limits maps resource.RLIMIT_* to a value. under is a command that starts the tool, such as
    UNPRIVILEGED. Other options go to subprocess.run.
    """

    def set_limits():
        for limit, value in limits.items():
            resource.setrlimit(limit, (value, value))

    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": HANG_SECONDS}
    if text:
        defaults |= {"encoding": "utf-8", "errors": "surrogateescape"}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run(
        [*under, *command(tool, *arguments)],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        preexec_fn=set_limits if limits else None,
        **(defaults | options),
    )
    expected = status if isinstance(status, tuple) else (status,)
    assert result.returncode in expected, (
        f"exit {result.returncode}, not {status}: {result.args}\n{result.stderr}"
    )
    return result


def index(*arguments, **options):
    return run("pfw-index", *arguments, **options)


def query(*arguments, **options):
    return run("pfw-query", *arguments, **options)


def count(*arguments, **options):
    """What pfw-query --count prints."""
    return int(query("--count", *arguments, **options).stdout)


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


STRICT_JSON = json.JSONDecoder(parse_float=Decimal, parse_constant=refuse)


def json_lines(text):
    """One strict JSON value a line. Reals become Decimal, so that times stay exact."""
    return [STRICT_JSON.decode(line) for line in text.split("\n")[:-1]]


def rows(*arguments, **options):
    """The rows of pfw-query --format json, as dictionaries."""
    return json_lines(query("--format", "json", *arguments, **options).stdout)
