"""What pfw-query does before it reads the index."""

import subprocess

import pytest

from support import tools


@pytest.mark.skipif(bool(tools.SANITIZER), reason="a sanitizer's own library needs libm")
def test_a_query_loads_no_libm():
    """Loading it would add a tenth to a small query."""
    needed = subprocess.check_output(["readelf", "-d", *tools.command("pfw-query")], text=True)
    assert "libc.so" in needed
    assert "libm.so" not in needed
