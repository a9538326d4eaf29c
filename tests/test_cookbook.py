"""The commands of docs/cookbook.md, as typed."""

import os
import re
import subprocess

import pytest
from conftest import copy_writable

from support import tools

COOKBOOK = (tools.ROOT / "docs" / "cookbook.md").read_text()
COMMANDS = "".join(re.findall(r"```sh\n(.*?)```", COOKBOOK, re.DOTALL)).splitlines()

# A part of a command, and a line that it must print.
ANSWERS = {
    "pfw-report ranks": "rank 1 spends 32.7 s on compute",
    "--group-by cat": "POSIX\t",
    "min:ts,max:end": "1798844683254589\t",
    "--during 10s..20s --count": "544\n",
    "--group-by process --agg sum:dur": "\t32685932\n",
    "p50:dur,p99:dur": "2400\t32\t116930\t",
    "--group-by file": "/data/train/img_",
    "--split-size": "train-00002.pfw.gz\n",
}


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cookbook")
    copy_writable(tools.EXAMPLE, folder / "run")
    environment = os.environ | {"PATH": f"{tools.BIN}:{os.environ['PATH']}"}
    results = {}
    for command in COMMANDS:
        shell = ["bash", "-o", "pipefail", "-c", command]
        result = subprocess.run(shell, cwd=folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, f"{command}\n{result.stderr}"
        results[command] = result
    return results


def test_every_command_answers_without_a_warning(printed):
    assert len(printed) > 15
    for command, result in printed.items():
        assert result.stdout or " -o " in command, command
        assert "warning" not in result.stderr, command


@pytest.mark.parametrize("part", ANSWERS)
def test_known_answers(printed, part):
    (result,) = [result for command, result in printed.items() if part in command]
    assert ANSWERS[part] in result.stdout
