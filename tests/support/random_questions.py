"""Seeded random selections, each both as words for pfw-query and as a test of the reference."""

import json
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from math import inf

from reference import intervals, selection
from reference.events import value_of

TEXTS = ["name", "cat", "host", "file", "trace"]
IDS = ["pid", "tid", "rank"]
NUMBERS = [*IDS, "ts", "start", "end", "dur", "size"]
ARGUMENTS = [f"args.{key}" for key in "ret step image_idx mode cfg.io cfg.depth big name".split()]
PATTERNS = ["^re", "ad$", "img_[1-4]", "(train|fast|node0)", "^[^a-m]+$", "e.*e", "^[0-9]+$"]
GLOBS = ["*", "*read*", "?o*", "*/train/*", "*_[2-5]*", "*.gz", "node0[2-9]", "nothing"]
# How often each is drawn.
FLAGS = {"name": 4, "cat": 2, "host": 1, "file": 2, "trace": 1, "pid": 1, "tid": 1, "rank": 1}
FLAGS |= {"ts": 4, "during": 2, "dur": 2, "size": 1, "where": 14}
CONTEXT_FLAGS = {"op": 5, "exclude-file": 4, "inside": 5, "epoch": 4, "step": 4, "at": 4}
CONTEXT_FLAGS |= {"during": 10, "where": 0}
TIME_UNITS = [("ns", 1), ("us", 10**3), ("μs", 10**3), ("ms", 10**6), ("s", 10**9), ("S", 10**9)]


def quoted(rng, value):
    if not isinstance(value, str):
        return str(value)
    return (
        value if value.isascii() and value.isalpha() else rng.choice(["'{}'", '"{}"']).format(value)
    )


def spelled_whole(rng, number):
    return rng.choice(["{}", "{}", "{:_}", "{:#x}"]).format(number)


def spelled_size(rng, number):
    if number % 1024:
        return spelled_whole(rng, number)
    return f"{number // 1024}{rng.choice(['KiB', 'kib', 'k', 'K'])}"


def spelled_date(rng, nanoseconds):
    seconds, fraction = divmod(nanoseconds, 10**9)
    zone = timezone(timedelta(minutes=rng.choice([0, 60, -210])))
    text = datetime.fromtimestamp(seconds, zone).isoformat()
    return f"{text[:19]}.{fraction:09}{text[19:]}"


def spelled(rng, field, number):
    """A number as it may be typed for that field."""
    if field in ("ts", "end"):
        return spelled_date(rng, number) if rng.random() < 0.3 else str(Decimal(number) / 1000)
    if field in ("start", "dur"):
        unit, size = rng.choice(TIME_UNITS)
        return f"{Decimal(number) / size:f}{unit}"
    return spelled_size(rng, number) if field == "size" else spelled_whole(rng, number)


def with_one_unit(rng, low, high):
    unit, size = rng.choice(TIME_UNITS)
    form = rng.choice(["{0:f}..{1:f}{2}", "{0:f}{2}..{1:f}"])
    return form.format(Decimal(low) / size, Decimal(high) / size, unit)


class Selections:
    """Draws its values from the run, so that bounds fall on events and next to them."""

    def __init__(self, rng, run, folder, has_context=False):
        self.rng, self.run, self.folder = rng, run, folder
        self.flags = FLAGS | (CONTEXT_FLAGS if has_context else {})
        # Of the last selection: its flags, and the times that it clips intervals to.
        self.drawn, self.windows, self.durings = [], [], []

    def value(self, field, otherwise):
        for _ in range(10):
            value = value_of(self.rng.choice(self.run.events), field)
            if value is not None:
                return value
        return otherwise

    def number(self, field):
        return max(0, self.value(field, 1) + self.rng.choice([0, 0, 0, 1, -1]))

    def list_flag(self, field):
        def part():
            return self.value(field, "x") if self.rng.random() < 0.7 else self.rng.choice(GLOBS)

        parts = [part() for _ in range(self.rng.choice([1, 1, 2]))]
        text = ",".join(parts)
        return text, selection.listed(field, text)

    def id_flag(self, field):
        single, low, high = self.number(field), *sorted([self.number(field), self.number(field)])
        tests = [selection.within(field, single, single), selection.within(field, low, high)]
        return f"{single},{low}{self.rng.choice(['-', '..'])}{high}", selection.any_of(tests)

    def range_flag(self, flag):
        rng = self.rng
        field = rng.choice(["ts", "start"]) if flag in ("ts", "during") else flag
        low, high = sorted([self.number(field), self.number(field)])
        low, high = rng.choice([(low, high + 1)] * 2 + [(low, inf), (-inf, high + 1)])
        ends = ["" if abs(end) == inf else spelled(rng, field, end) for end in (low, high)]
        text = "..".join(ends)
        if all(ends) and field in ("start", "dur") and rng.random() < 0.3:
            text = with_one_unit(rng, low, high)
        elif all(ends) and field == "size":
            text = f"{low}B..{high}"
        if flag == "during":
            shift = self.run.origin * (field == "ts")
            self.durings.append((low - shift, high - shift))
            return text, selection.during(field, low, high)
        return text, selection.within(field, low, high - 1)

    def comparison(self, field, sign):
        if field in NUMBERS:
            number = self.number(field)
            return spelled(self.rng, field, number), selection.compare_number(field, sign, number)
        value = self.value(field, "absent")
        test = selection.compare(field, sign, value)
        if isinstance(value, int) and 0 < value < 2**63 and sign in ("==", "!="):
            return spelled_size(self.rng, value), test
        return quoted(self.rng, value), test

    def two_fields(self, left):
        rng = self.rng
        right = rng.choice(ARGUMENTS + NUMBERS * (left in NUMBERS))
        sign = rng.choice(list(selection.SIGNS))
        return f"{left} {sign} {right}", selection.compare_fields(left, sign, right)

    def leaf(self):
        rng = self.rng
        field = rng.choice([*TEXTS, "process", *NUMBERS, "dur", *ARGUMENTS])
        chance = rng.random()
        if chance < 0.1:
            return f"has({field})", selection.has(field)
        if chance < 0.25 and field not in NUMBERS:
            pattern = rng.choice(PATTERNS)
            return f"{field} ~ '{pattern}'", selection.search(field, pattern)
        if chance < 0.4:
            texts, tests = zip(*(self.comparison(field, "==") for _ in range(rng.randint(1, 3))))
            return f"{field} in ({', '.join(texts)})", selection.any_of(tests)
        if chance < 0.55:
            return self.two_fields(field)
        sign = rng.choice(["==", *selection.SIGNS])
        text, test = self.comparison(field, sign)
        return f"{field} {sign} {text}", test

    def expression(self, depth=3):
        word = self.rng.choice(["leaf", "leaf", "not", "and", "or"]) if depth else "leaf"
        if word == "leaf":
            return self.leaf()
        if word == "not":
            text, test = self.expression(depth - 1)
            return f"not ({text})", selection.negation(test)
        texts, tests = zip(self.expression(depth - 1), self.expression(depth - 1))
        combine = selection.all_of if word == "and" else selection.any_of
        return f"({f' {word} '.join(texts)})", combine(tests)

    def context_flag(self, name):
        if name == "at":
            field = self.rng.choice(["ts", "start"])
            moment = self.number(self.rng.choice(["ts", "end"]))
            typed = moment - self.run.origin * (field == "start")
            if typed < 0 or moment < 10**18:
                field, typed, moment = "start", 0, self.run.origin
            return spelled(self.rng, field, typed), selection.at(self.run.events, moment)
        if name == "op":
            text = ",".join(self.value("op", "read") for _ in range(2))
            text = self.rng.choice([text, text, "*c*"])
            return text, selection.listed("op", text)
        text, _ = self.list_flag("parent" if name == "inside" else "file")
        return text, (selection.inside if name == "inside" else selection.not_excluded)(text)

    def flag(self, name):
        if name == "where":
            return self.expression()
        if name in ("op", "exclude-file", "inside", "at"):
            return self.context_flag(name)
        if name in TEXTS:
            return self.list_flag(name)
        return self.id_flag(name) if name in (*IDS, "epoch", "step") else self.range_flag(name)

    def flag_names(self, count):
        return dict.fromkeys(self.rng.choices(list(self.flags), self.flags.values(), k=count))

    def take_durings(self):
        windows, self.durings = intervals.union(self.durings) or intervals.ALWAYS, []
        return windows

    def view(self):
        if self.rng.random() < 0.4:
            name = self.rng.choice(list(selection.VIEWS))
            return name, selection.holds("cat", selection.VIEWS[name].__contains__)
        entries, tests, windows = [], [], []
        for _ in range(self.rng.randint(1, 3)):
            flags = {name: self.flag(name) for name in self.flag_names(self.rng.randint(1, 2))}
            entries.append({name: text for name, (text, _) in flags.items()})
            tests.append(selection.all_of([test for _, test in flags.values()]))
            windows += self.take_durings()
        self.windows = [
            part
            for own in intervals.union(windows)
            for part in intervals.clipped(own, self.windows)
        ]
        path = self.folder / f"view-{self.rng.getrandbits(32)}.json"
        path.write_text(json.dumps({"name": "random", "any": entries}))
        return str(path), selection.any_of(tests)

    def draw(self):
        """The words, and the events that they select."""
        words, tests = [], []
        self.drawn = list(self.flag_names(self.rng.choice([0, 1, 1, 1, 2, 2])))
        for name in self.drawn:
            repeats = 2 if name != "where" and self.rng.random() < 0.2 else 1
            texts, parts = zip(*(self.flag(name) for _ in range(repeats)))
            words += [f"--{name}={text}" for text in texts]
            tests.append((selection.all_of if name == "exclude-file" else selection.any_of)(parts))
        self.windows = self.take_durings()
        if self.rng.random() < 0.15:
            text, test = self.view()
            words.append(f"--view={text}")
            tests.append(test)
        counters = self.rng.random() < 0.03
        events = self.run.counters if counters else self.run.events
        return words + ["--counters"] * counters, list(filter(selection.all_of(tests), events))
