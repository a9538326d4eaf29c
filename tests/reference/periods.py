"""epoch and step: FIELDS in pfw-query(1)."""

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any, NamedTuple

from reference.events import Event, split, whole_argument


class Period(NamedTuple):
    begin: int
    end: int
    number: int | None
    is_counted: bool = False


def named(events: list[Event], cat: str | None, name: str) -> list[Event]:
    return [
        event
        for event in events
        if event["name"] == name and event["cat"] != "generator" and cat in (None, event["cat"])
    ]


def end_of(span: Event) -> int:
    """One of no length holds its start."""
    return int(span["ts"] + max(span["dur"], 1))


def spans(events: list[Event]) -> list[Event]:
    return [event for event in events if event["kind"] == "call"]


def in_order(period: Period) -> tuple[int, int, bool, int]:
    return period.begin, -period.end, not period.is_counted, period.number or 0


def numbered(periods: list[Period], markers: list[Event]) -> list[Period]:
    """One with no number has its place, unless some of the markers were aggregated."""
    places = sorted({in_order(period)[:2] for period in periods})
    has_places = all(marker["kind"] != "aggregated" for marker in markers)
    return [
        period._replace(number=places.index(in_order(period)[:2]), is_counted=True)
        if period.number is None
        else period
        for period in periods
        if has_places or period.number is not None
    ]


def profiler_step(event: Event) -> int | None:
    label = re.fullmatch(r"ProfilerStep#(\d+)", event["name"])
    return int(label[1]) if label and event["cat"] != "gpu_user_annotation" else None


def step_number(marker: Event) -> int | None:
    number = profiler_step(marker)
    return whole_argument(marker, "step") if number is None else number


def step_markers(events: list[Event]) -> tuple[list[Event], list[Event]]:
    """The waits for a batch, and the blocks that use it."""
    for cat, names in (("dataloader", "fetch.iter fetch.block"), (None, "loop.iter loop.yield")):
        waits, blocks = (named(events, cat, name) for name in names.split())
        if spans(waits + blocks):
            return waits, blocks
    return [], [event for event in events if profiler_step(event) is not None]


def unended_epochs(events: list[Event], ended: list[Period]) -> list[Period]:
    if any(period.number is None for period in ended):
        return []
    waits, blocks = step_markers(events)
    marks = split(spans(waits + blocks), lambda mark: whole_argument(mark, "epoch"))
    periods = []
    for number in marks.keys() - {None}:
        later = [
            mark
            for mark in marks[number]
            if all(mark["ts"] >= period.end and number > period.number for period in ended)
        ]
        if later:
            periods.append(
                Period(min(m["ts"] for m in later), max(end_of(m) for m in later), number)
            )
    return periods


def epochs_of(events: list[Event]) -> list[Period]:
    kinds = [("pipeline", "epoch"), ("pipeline", "epoch.block"), (None, "DLIOBenchmark._train")]
    markers = next(filter(spans, (named(events, *kind) for kind in kinds)), [])
    ended = [Period(e["ts"], end_of(e), whole_argument(e, "epoch")) for e in spans(markers)]
    return numbered(ended, markers) + unended_epochs(events, ended)


def unrecorded_steps(events: list[Event], steps: list[Period]) -> list[Period]:
    """DLIO leaves its loop after the last compute of an epoch, so that step has no loop.yield."""
    computes = periods_in_order([e for e in events if e["name"].endswith("Framework.compute")])
    found = []
    for step, following in zip_longest(steps, steps[1:]):
        computes = [compute for compute in computes if compute.begin >= step.end]
        if computes and (not following or computes[0].end <= following.begin):
            number = None if step.number is None else step.number + 1
            found.append(Period(step.end, computes[0].end, number))
    return found


def steps_of(events: list[Event]) -> list[Period]:
    waits, blocks = step_markers(events)
    lone, unpassed, steps = [], periods_in_order(waits), []
    for block in periods_in_order(blocks):
        passed = [wait for wait in unpassed if wait.begin <= block.begin]
        unpassed = unpassed[len(passed) :]
        if passed and len({passed[-1].number, block.number} - {None}) < 2:
            wait = passed.pop()
            block = Period(
                wait.begin, block.end, wait.number if block.number is None else block.number
            )
        lone += passed
        steps.append(block)
    steps += [wait for wait in lone + unpassed if wait.number is not None]
    if any(marker["name"].startswith("loop.") for marker in waits + blocks):
        steps += unrecorded_steps(events, sorted(steps, key=in_order))
    return numbered(steps, blocks)


def periods_in_order(markers: list[Event]) -> list[Period]:
    periods = (Period(e["ts"], end_of(e), step_number(e)) for e in spans(markers))
    return sorted(periods, key=in_order)


def number_at(periods: list[Period], moment: int) -> int | None:
    holding = [p for p in periods if p.begin <= moment < p.end]
    return max(holding, key=in_order).number if holding else None


def number_periods(events: list[Event], parent_of: Callable[[Any], Any]) -> None:
    """For the events of one job. A process without a rank stands for one."""
    owners = split(events, lambda e: (e["host"], e["pid"]) if e["rank"] is None else e["rank"])
    for field, find in (("epoch", epochs_of), ("step", steps_of)):
        periods = {owner: find(own) for owner, own in owners.items()}
        for owner, own in owners.items():
            while not periods.get(owner) and parent_of(owner):
                owner = parent_of(owner)
            for event in own:
                event[field] = number_at(periods.get(owner, []), event["ts"])
