"""Running pfw-report, and writing traces for it."""

import json
from decimal import Decimal

from support import tools
from support.traces import event, metadata


def report(*arguments, **options):
    return tools.run("pfw-report", *arguments, **options)


def tables(*arguments, **options):
    """A report's tables by name. Reals become Decimal, so that times stay exact."""
    text = report(*arguments, "--format", "json", **options).stdout
    found = json.loads(text, parse_float=Decimal)
    return {name: rows for name, rows in found.items() if name != "notes"}


def notes(*arguments, **options):
    """A report's notes, as pairs of a kind and a text."""
    found = json.loads(report(*arguments, "--format", "json", **options).stdout)
    return pick(found["notes"], "kind", "text")


def table(name, *arguments, **options):
    """The table that has its report's name."""
    return tables(name, *arguments, **options)[name]


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def rank_events(rank, steps=20, compute=100, waiting=5, writing=2, host="a", start=0):
    """One rank's training loop, with a barrier every 1,000 us."""
    place = {"pid": 100 + rank, "tid": 100 + rank, "hostname": host}
    records = [metadata("PR", "rank", str(rank), pid=100 + rank)]
    records[0]["args"]["hostname"] = host
    for step in range(steps):
        now = start + 1000 * step
        records += [
            event("fetch.iter", now, waiting, "dataloader", **place),
            event("compute", now + waiting, compute, "compute", **place),
            event("write", now + waiting + compute, writing, ret=10, **place),
        ]
    return records
