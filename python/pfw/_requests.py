"""Keywords, turned into the words that the tools take. The native module reads these by place."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypedDict

from pfw._errors import UsageError

Path = str | os.PathLike[str]
Words = str | Iterable[str]
Numbers = int | str | Iterable[int | str]
Amount = int | float | str
Range = str | tuple[Amount | None, Amount | None]
Flags = tuple[tuple[str] | tuple[str, bytes], ...]

RANGES = ("ts", "during", "dur", "size")


class Selection(TypedDict, total=False):
    """The selection flags of pfw-query(1). A list repeats a flag, and None leaves it out."""

    name: Words | None
    cat: Words | None
    op: Words | None
    host: Words | None
    file: Path | Iterable[Path] | None
    exclude_file: Path | Iterable[Path] | None
    trace: Path | Iterable[Path] | None
    pid: Numbers | None
    tid: Numbers | None
    rank: Numbers | None
    epoch: Numbers | None
    step: Numbers | None
    inside: Words | None
    ts: Range | list[Range] | None
    during: Range | list[Range] | None
    at: Amount | Iterable[Amount] | None
    dur: Range | list[Range] | None
    size: Range | list[Range] | None
    where: Words | None
    view: Path | Iterable[Path] | None
    counters: bool


class Source(NamedTuple):
    paths: tuple[bytes, ...]
    threads: str | None
    index_dir: bytes  # empty for none
    no_index: bool
    no_refresh: bool
    share: bool
    memory: str | None
    phases: str | None
    shifts: bytes  # empty for none
    may_be_empty: bool


class Then(TypedDict, total=False):
    """The flags of pfw-query(1) that may follow --then. A list in where is ORed."""

    where: Words | None
    fields: Words | None
    group_by: Words | None
    bucket: Amount | None
    agg: Words | None
    approx: bool
    having: Words | None
    sort: Words | None
    limit: int | str | None
    per: Words | None


class Stage(NamedTuple):
    keys: bool
    where: str | None
    group_by: str | None
    bucket: str | None
    agg: str | None
    approx: bool
    having: str | None
    sort: str | None
    limit: str | None
    per: str | None
    fields: str | None


class Question(NamedTuple):
    selections: tuple[Flags, ...] = ()  # ANDed
    stages: tuple[Stage, ...] = ()


class ReportRequest(NamedTuple):
    name: str
    limit: str | None
    force: bool
    folder: bytes
    options: dict[str, bytes]  # those of report/kinds.h


def word(value: object) -> str | None:
    return None if value is None else str(value)


def any_of(tests: Words | None) -> str | None:
    return tests if tests is None or isinstance(tests, str) else " or ".join(tests)


def comma_list(words: Words | None) -> str | None:
    return words if words is None or isinstance(words, str) else ",".join(words)


def phase_list(phase: Words | Mapping[str, Words] | None) -> str | None:
    if isinstance(phase, Mapping):
        phase = [f"{role}={comma_list(names)}" for role, names in phase.items()]
    return comma_list(phase) or None


def shift_list(shift: Words | Mapping[str, Amount] | None) -> bytes:
    if isinstance(shift, Mapping):
        shift = [f"{host}={word(time)}" for host, time in shift.items()]
    return os.fsencode(comma_list(shift) or "")


def stage_of(flags: Then, keys: bool = False) -> Stage:
    for flag in flags.keys() - Then.__optional_keys__:
        known = ", ".join(Then.__annotations__)
        raise TypeError(f"unknown keyword {flag!r}; those that work on a result are {known}")
    where = flags.get("where")
    return Stage(
        keys,
        any_of(where),
        comma_list(flags.get("group_by")),
        word(flags.get("bucket")),
        comma_list(flags.get("agg")),
        flags.get("approx", False),
        any_of(flags.get("having")),
        comma_list(flags.get("sort")),
        word(flags.get("limit")),
        comma_list(flags.get("per")),
        comma_list(flags.get("fields")),
    )


def values_of(flag: str, value: object) -> Iterator[bytes]:
    if isinstance(value, str | bytes | os.PathLike):
        yield os.fsencode(value)
    elif flag in RANGES and isinstance(value, tuple):
        yield "..".join(word(end) or "" for end in value).encode()
    elif isinstance(value, Iterable):
        for item in value:
            yield from values_of(flag, item)
    else:
        yield str(value).encode()


def paths_of(given: tuple[Path | Iterable[Path], ...]) -> list[bytes]:
    """A pattern that matched nothing must not open the default run."""
    paths = list(values_of("paths", given))
    if given and not paths:
        raise UsageError("the list of paths is empty")
    return paths


def flags_of(selection: Mapping[str, object]) -> Flags:
    flags: list[tuple[str] | tuple[str, bytes]] = []
    for flag, value in selection.items():
        if flag not in Selection.__optional_keys__:
            known = ", ".join(Selection.__annotations__)
            raise TypeError(f"unknown keyword {flag!r}; those that select events are {known}")
        if flag == "counters":
            flags += [(flag,)] if value else []
        elif value is not None:
            values = [(flag.replace("_", "-"), text) for text in values_of(flag, value)]
            if not values:
                raise UsageError(f"{flag} is empty; give it a value, or None for no condition")
            flags += values
    return tuple(flags)


def split_report_keywords(
    keywords: Mapping[str, object], is_flag: Mapping[str, bool]
) -> tuple[dict[str, bytes], dict[str, object]]:
    """The options that reports declare, by their names in is_flag; and the other keywords."""
    options, others = {}, {}
    for keyword, value in keywords.items():
        name = keyword.removesuffix("_").replace("_", "-")
        if name not in is_flag:
            others[keyword] = value
        elif value if is_flag[name] else value is not None:
            options[name] = b",".join(values_of(name, value))
    return options, others
