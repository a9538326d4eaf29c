"""Seeded traces whose arguments take every form that a column has, and what those stand for."""

import json
import re
from decimal import Decimal

from support.traces import ORIGIN

NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
LEAST_INTEGER = -(2**63) + 2**32 + 1

# Each is spelt as in JSON.
INTEGERS = ["0", "-0", "1", "5", "7", "-3", "100", "4096", "5.0", "0.5e1", "1E2", '"5"', '"-3"']
REALS = ["0.5", "2.5", "2.50", "-2.5", "0.125", "1e-3", "5.000001", '"2.5"', "1234567.75", "-0.0"]
FINE = ["0.000000000000000001", "1e-19", "-1e-40", "0.1234567890123456789", "3.141592653589793"]
EDGES = [*map(str, [2**53 + 1, 2**62 - 1, 2**62, -(2**62), 2**63 - 1, LEAST_INTEGER, 10**18])]
HUGE = [*map(str, [2**63, 2**64 - 1, LEAST_INTEGER - 1, -(2**63), -(10**30)]), "1e30", "1e40"]
WORDS = ['"train"', '"eval"', '""', '"007"', '"1."', '"-"', '"a b"', '"\\u0065val"', '"größe"']
WORDS += ["true", "false", '"true"', '"null"']
CONTAINERS = ["[1,2]", "[]", "{}", '{"io":5}', '{"io":"fast","depth":{"io":25}}']
LONG = [json.dumps("x" * length) for length in (1024, 1025, 3000)]


def mixed(rng, *pools):
    return rng.choice(rng.choice(pools))


def draw_arguments(rng, row, phase):
    """Keys and spellings. A phase lasts some chunks, which therefore store one key differently."""
    pools = [INTEGERS, REALS, WORDS, ["null"], FINE, EDGES, HUGE]
    own_pools = [pools[phase % len(pools)], pools[phase * phase // 3 % len(pools)]]
    always = {
        "step": str(row // 50),
        "few": rng.choice(["1", "2", "3", "4096"]),
        "real": f"{rng.randrange(-999, 9999) / 8:.{phase % 4}f}",
        "mode": rng.choice(WORDS[: 1 + phase % 3]),
        "label": f'"item-{row // 2 if row % 2 else rng.randrange(row + 1)}"',
    }
    sometimes = {
        "any": mixed(rng, *pools),
        "phased": mixed(rng, *own_pools),
        "whole": mixed(rng, INTEGERS, INTEGERS, EDGES, WORDS, HUGE, ["null"]),
        "cfg": mixed(rng, CONTAINERS) if phase % 3 == 0 else mixed(rng, INTEGERS),
        "note": mixed(rng, LONG if rng.random() < 0.02 else WORDS),
        "loss": mixed(rng, WORDS) if rng.random() < 0.02 else repr(rng.random() ** 9),
        "twice": mixed(rng, INTEGERS, WORDS),
    }
    share = 1 if phase % 5 == 0 else 0.6
    pairs = [*always.items(), *(pair for pair in sometimes.items() if rng.random() < share)]
    if rng.random() < 0.01:
        pairs.append(("twice", mixed(rng, INTEGERS, ["null"])))
    if rng.random() < 0.005:
        pairs.append(("rare", mixed(rng, INTEGERS, REALS, WORDS)))
    return pairs


def draw_line(rng, row, phase, name_count):
    name = f"n{int(name_count * rng.random() ** 2)}"
    pairs = [("hostname", '"node"'), *draw_arguments(rng, row, phase)]
    fields = f'"ts":{ORIGIN + 10 * row + rng.randrange(30)},'
    if phase % 4 == 1 and rng.random() < 0.2:
        calls, each = rng.choice([1, 2, 30]), rng.randrange(1, 90)
        spread = {"dft_cnt": calls, "dur_sum": calls * each, "dur_min": each, "dur_max": each}
        spread |= {"level_min": phase % 7, "level_max": phase % 7 + rng.randrange(3)}
        pairs += [(key, str(value)) for key, value in spread.items()]
        fields += '"ph":3'
    else:
        fields += f'"dur":{rng.randrange(10 if name == "n0" else 10**6)},"ph":"X"'
        pairs.append(("level", str(phase % 7)))
    if name != "n1":
        pairs.append(("fname", f'"/data/{row // 40 % 30}"'))
    args = ",".join(f'"{key}":{spelling}' for key, spelling in pairs)
    tid = rng.randrange(3)
    return f'{{"name":"{name}","cat":"app","pid":1,"tid":{tid},{fields},"args":{{{args}}}}}'


def draw_lines(rng, count, name_count):
    lines, phase = [], 0
    for row in range(count):
        phase = rng.randrange(420) if rng.random() < 0.01 else phase
        lines.append(draw_line(rng, row, phase, name_count))
    return lines


class Members(list):
    """An object's keys and values, in which a key may stand twice."""


def parse(line):
    """Numbers keep their spelling, as if they were quoted."""
    return json.loads(line, object_pairs_hook=Members, parse_int=str, parse_float=str)


def flatten(members, prefix=""):
    """Yields each argument's path and value: None, a Decimal, a text or a container."""
    for key, value in members:
        if isinstance(value, bool):
            value = json.dumps(value)
        is_number = isinstance(value, str) and NUMBER.fullmatch(value)
        yield prefix + key, Decimal(value) if is_number else value
        if isinstance(value, Members):
            yield from flatten(value, f"{prefix}{key}.")


def arguments_of(line):
    return list(flatten(dict(parse(line)).get("args", [])))
