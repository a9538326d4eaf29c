"""Importing, and an independent reader of Chrome JSON to compare with."""

import gzip
import json
from collections import Counter, defaultdict
from decimal import ROUND_FLOOR, Decimal

from support import tools


def convert(*inputs, into, **options):
    return tools.run("pfw-import", *inputs, "-o", into, **options)


def events_of(run, *selection):
    """The events as they were written, with times in nanoseconds."""
    return tools.json_lines(tools.query(run, *selection).stdout)


def spans_of(run):
    return Counter((each["name"], each["ts"], each.get("dur")) for each in events_of(run))


def nanoseconds(microseconds):
    return int((Decimal(microseconds) * 1000 + Decimal("0.5")).to_integral_value(ROUND_FLOOR))


def innermost(begins, name):
    return next(
        (at for at in reversed(range(len(begins))) if name in ("", None, begins[at][0])), None
    )


def chrome_spans(path):
    """What spans_of must give for a file of valid JSON."""
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    document = json.loads(text, parse_float=Decimal)
    if isinstance(document, list):
        document = {"traceEvents": document}
    base = document.get("baseTimeNanoseconds", 0) + 1000 * document.get("beginningOfTime", 0)
    events = [each for each in document["traceEvents"] if each.get("ph", "M") not in "MC"]
    spans, stacks = Counter(), defaultdict(list)

    for event in sorted(events, key=lambda each: nanoseconds(each["ts"])):
        phase, name, ts = event["ph"], event.get("name"), base + nanoseconds(event["ts"])
        key = (phase in "be", event.get("cat"), event.get("id"), name)
        key = (str(event.get("pid")), str(event.get("tid"))) if phase in "BE" else key
        stack, passed = stacks[key], stacks[key, "passed over by an end"]
        if phase in "BbS":
            stack.append((name, ts))
        elif phase not in "EeF":
            has_dur = phase == "X" and "dur" in event
            spans[name, ts, nanoseconds(event["dur"]) if has_dur else None] += 1
        elif (at := innermost(stack, name)) is not None:
            spans[(*stack[at], ts - stack[at][1])] += 1
            passed += stack[at + 1 :]
            del stack[at:]
        elif name and (at := innermost(passed, name)) is not None:
            spans[(*passed[at], ts - passed[at][1])] += 1
            del passed[at]
    return spans + Counter((*begin, None) for stack in stacks.values() for begin in stack)
