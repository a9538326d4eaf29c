"""Starting pfw-view, and calling it as its page does."""

import http.client
import json
import os
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import pytest

from support import tools


class Viewer:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url, process.stderr.read()
        self.port = urlsplit(self.url).port
        self.token = self.url.partition("#token=")[2].partition("&")[0]

    def send(self, path, method="GET", **headers):
        """Returns the connection, with the reply still to be read."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, tools.HANG_SECONDS)
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        connection.request(method, path, headers={k: v for k, v in headers.items() if v})
        return connection

    def get(self, path, **options):
        connection = self.send(path, **options)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def call(self, name, **parameters):
        response = self.get(f"/api/{name}?{urlencode(parameters)}")
        assert response.status == 200, response.text
        return json.loads(response.text)

    def stop(self):
        """Returns what it wrote to stderr."""
        self.process.terminate()
        _, messages = self.process.communicate(timeout=tools.HANG_SECONDS)
        assert self.process.returncode == 0, messages
        return messages


@contextmanager
def serving(*arguments, **env):
    if not (tools.BIN / "pfw-view").exists():
        pytest.skip("pfw-view is not built")

    headless = dict.fromkeys(["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION"], "")
    with subprocess.Popen(
        tools.command("pfw-view", *arguments),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | headless | {name: str(value) for name, value in env.items()},
    ) as process:
        try:
            viewer = Viewer(process)
            yield viewer
            if process.returncode is None:
                viewer.stop()
        finally:
            process.kill()
