"""Exceptions and warnings, with the messages of the tools."""

import importlib
import sys
import warnings
from types import FrameType
from typing import Any, NoReturn


class Error(Exception):
    """What makes a tool exit with 1: a failure, or an answer that would lack data."""


class UsageError(Error, ValueError):
    """What makes a tool exit with 2: the request is malformed."""


class TraceWarning(UserWarning):
    """The answer stands, but the traces are cut, or lack something that it asks about."""


def shown(text: bytes) -> str:
    """Messages quote traces, whose control characters must not reach a terminal."""
    decoded = text.decode(errors="backslashreplace")
    return "".join(
        letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1]
        for letter in decoded
    )


def fail(is_usage: bool, lacks_memory: bool, message: bytes) -> NoReturn:
    raise (UsageError if is_usage else MemoryError if lacks_memory else Error)(shown(message))


def library(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {name}: pip install {extra}", name=name) from error


def warn(message: str) -> None:
    """Points at the nearest line outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, TraceWarning, stacklevel=level)


def warn_of_aggregated(left_out: int, estimated: int, cut: int) -> None:
    if cut:
        warn(f"the window cuts aggregated rows of {cut:,} calls; each row counts by its start")
    if left_out:
        warn(f"{left_out:,} calls in aggregated rows left out, since only single calls can answer")
    if estimated:
        warn(f"{estimated:,} calls in aggregated rows counted at their row's mean")
