"""The README shows what the commands print."""

import re
import shlex

from conftest import copy_writable

from support import terminal, tools

SESSION = re.findall(r"```console\n(.*?)```", (tools.ROOT / "README.md").read_text(), re.DOTALL)[0]


def lasting_words(text):
    """Without what varies: a build's time, its size under another zstd, and line breaks."""
    return " ".join(re.sub(r" in [\d.]+ m?s:|index \d+ KiB", "", text).split())


def test_the_first_screen_is_what_a_terminal_shows(tmp_path):
    copy_writable(tools.EXAMPLE, tmp_path / "run")
    shown = re.findall(r"^\$ (.*)\n((?:[^$.].*\n)+)", SESSION, re.MULTILINE)
    assert len(shown) == 3

    for command, output in shown:
        printed = terminal.screen_of(*shlex.split(command), cwd=tmp_path, env={"NO_COLOR": "1"})
        assert lasting_words(printed).startswith(lasting_words(output))
