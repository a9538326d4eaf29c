"""Running a program on a pseudo-terminal."""

import errno
import os
import pty
import select
import subprocess
import termios

from support import tools


def read_some(master):
    """The next output, or b"" once the program has closed the terminal."""
    assert select.select([master], [], [], tools.HANG_SECONDS)[0], "the program hangs"
    try:
        return os.read(master, 65536)
    except OSError as error:
        if error.errno != errno.EIO:
            raise
        return b""


def start(command, columns=120, env=None, **options):
    """Returns the process, and the descriptor that reads its screen and writes its keys."""
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (50, columns))
    process = subprocess.Popen(
        command,
        stdin=slave,
        stdout=slave,
        stderr=slave,
        env=os.environ | {"TERM": "xterm"} | (env or {}),
        **options,
    )
    os.close(slave)
    return process, master


def screen_of(tool, *arguments, status=0, **options):
    """All that a tool writes to a terminal."""
    process, master = start(tools.command(tool, *arguments), **options)
    output = b"".join(iter(lambda: read_some(master), b""))
    os.close(master)
    assert process.wait() == status, output
    return output.decode().replace("\r\n", "\n")
