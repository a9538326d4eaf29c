"""The functions of a text."""

import re
from collections.abc import Callable


def folder(path: str, levels: int | None = None) -> str:
    before, slash, _ = path.rpartition("/")
    whole = before.rstrip("/") or slash or "."
    first = re.match(rf"(/*[^/]+(?![^/])){{{levels}}}", whole) if levels else None
    return first[0] if first else whole


def base(path: str) -> str:
    return path.rpartition("/")[2]


def extension(path: str) -> str | None:
    stem, _, ending = base(path).rpartition(".")
    return ending if stem and ending else None


def match(text: str, pattern: str) -> str | None:
    found = re.search(pattern, text)
    return found[min(found.re.groups, 1)] if found else None


FUNCTIONS: dict[str, Callable[..., str | None]] = {
    "dir": folder,
    "base": base,
    "ext": extension,
    "match": match,
    "lower": lambda text: text.encode().lower().decode(),
}
