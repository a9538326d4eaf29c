"""Arguments of every stored form give the reference's answers, from chunks, groups and roots.

PFW_SEEDS=0-500 tries more seeds than usual. A failure prints the command that repeats it.
"""

import decimal
import json
import os
import random
import re
import shlex

import pytest

from reference import answers, selection
from reference.events import argument_value, value_of
from reference.reader import Run
from support import random_arguments as forms
from support import tools
from support.traces import event, write_trace

USUAL_SEEDS = {"": "0-5", "address": "6-7", "thread": "8-8"}[tools.SANITIZER]
FIRST_SEED, LAST_SEED = map(int, os.environ.get("PFW_SEEDS", USUAL_SEEDS).split("-"))
QUESTIONS_A_RUN = 50

# The chunk size and the number of names: several extents, row groups, or over 256 series a chunk.
LAYOUTS = [("200B", 2), ("4KiB", 2), ("4KiB", 5), ("24KiB", 3), ("100KiB", 2), ("512KiB", 400)]
KEYS = "step few real mode label any any phased whole loss cfg cfg.io note twice rare absent"
ARGUMENTS = [f"args.{key}" for key in [*KEYS.split(), "fname", "hostname"]]
SPELLINGS = [*forms.INTEGERS, *forms.REALS, *forms.FINE, *forms.EDGES, *forms.HUGE, *forms.WORDS]
SPELLINGS += ["2.4999", "6", "-1e99", "1e99", '"zebra"', '"item-9"']
PATTERNS = ["^5$", r"\.5$", "^-", "a", "^$", "000$", "item-1.*7", "^x+$"]


def is_number(value):
    return not isinstance(value, str)


def spelt(value):
    """As --where takes it."""
    return str(value) if is_number(value) else "'" + value + "'"


def plain(value):
    """As a regular expression sees it."""
    if not is_number(value):
        return value
    number = decimal.Decimal(value).normalize() + 0
    has_exponent = not -31 <= number.adjusted() <= 30
    return f"{number.normalize():e}".replace("+", "") if has_exponent else f"{number:f}"


class Trial:
    def __init__(self, seed, folder):
        self.rng, self.folder = random.Random(seed), folder
        chunk_size, name_count = LAYOUTS[seed % len(LAYOUTS)]
        write_trace(folder / "a.pfw", forms.draw_lines(self.rng, 2400, name_count))
        write_trace(folder / "b.pfw.gz", forms.draw_lines(self.rng, 100, name_count))
        self.events = Run(folder).events
        tools.index("build", "--chunk-size", chunk_size, folder, env=self.setting())

    def setting(self):
        return {"PFW_PARSER": self.rng.choice(tools.PARSERS)}

    def ask(self, *words):
        way = ["--no-index"] * (self.rng.random() < 0.15)
        arguments, setting = (
            [*words, *way, "-j", self.rng.choice("13"), self.folder],
            self.setting(),
        )
        print(setting, shlex.join(tools.command("pfw-query", *arguments)))
        return tools.query(*arguments, env=setting).stdout

    def rows(self, *words):
        return tools.json_lines(self.ask("--format=json", *words))

    def value_for(self, field):
        recorded = value_of(self.rng.choice(self.events), field)
        if recorded is not None and self.rng.random() < 0.6:
            return recorded
        return argument_value(json.loads(self.rng.choice(SPELLINGS), parse_float=decimal.Decimal))

    def draw_leaf(self, field):
        rng, sign = self.rng, self.rng.choice([*selection.SIGNS, "==", "=="])
        value, other, pattern = self.value_for(field), rng.choice(ARGUMENTS), rng.choice(PATTERNS)
        values = [self.value_for(field) for _ in range(rng.choice([2, 12]))]
        listed, small = ", ".join(map(spelt, values)), rng.randrange(9)
        comparison = f"{field} {sign} {spelt(value)}", selection.compare(field, sign, value)
        leaves = [
            *[comparison] * 9,
            (f"has({field})", selection.has(field)),
            (f"{field} in ({listed})", selection.holds(field, lambda v: v in values)),
            (f"{field} not in ({listed})", selection.holds(field, lambda v: v not in values)),
            (
                f"{field} ~ '{pattern}'",
                selection.holds(field, lambda v: re.search(pattern, plain(v))),
            ),
            (f"{field} {sign} {other}", selection.compare_fields(field, sign, other)),
            (f"args.level {sign} {small}", selection.compare("args.level", sign, small)),
            (f"dur {sign} {small}us", selection.compare_number("dur", sign, 1000 * small)),
            (f"name {sign} n1", selection.compare("name", sign, "n1")),
            (f"file {sign} '/data/{small}'", selection.compare("file", sign, f"/data/{small}")),
        ]
        return rng.choice(leaves)

    def draw_test(self, fields, depth):
        kind = self.rng.choice(["leaf", "leaf", "not", "and", "or"]) if depth else "leaf"
        if kind == "leaf":
            return self.draw_leaf(self.rng.choice(fields))
        if kind == "not":
            text, test = self.draw_test(fields, depth - 1)
            return f"not ({text})", selection.negation(test)
        texts, tests = zip(*(self.draw_test(fields, depth - 1) for _ in range(2)))
        join = selection.all_of if kind == "and" else selection.any_of
        return f" {kind} ".join(f"({text})" for text in texts), join(tests)

    def check_count(self, _, words, events):
        assert int(self.ask("--count", *words)) == answers.count(events)

    def check_lines(self, _, words, events):
        assert self.ask(*words).splitlines() == [one["text"] for one in events]

    def check_fields(self, fields, words, events):
        fields = list(dict.fromkeys([*fields, *self.rng.sample([*ARGUMENTS, "name", "ts"], 2)]))
        sort = [self.rng.choice(["", "-"]) + field for field in fields[: self.rng.randrange(3)]]
        limit = self.rng.choice([5, 10**6])
        order = [f"--sort={','.join(sort)}"] * bool(sort) + [f"--limit={limit}"]
        wanted = answers.listing(answers.sorted_events(events, sort)[:limit], fields)
        assert self.rows(f"--fields={','.join(fields)}", *words, *order) == wanted

    def check_groups(self, fields, words, events):
        rng = self.rng
        keys = list(dict.fromkeys(rng.sample([*fields, "name"], rng.randrange(3))))
        choices = [f"{function}:{fields[0]}" for function in ("min", "max", "distinct", "p50")]
        choices += ["sum:args.real", "sum:args.few", "p90:dur", "sum:dur", "distinct:tid"]
        aggregates = ["count", *rng.sample(choices, rng.randrange(3))]

        wanted = answers.grouped(events, keys, aggregates)
        shape = [f"--group-by={','.join(keys)}"] * bool(keys)
        assert self.rows(f"--agg={','.join(aggregates)}", *shape, *words) == wanted

    def check_any(self):
        # Value counts answer only a question about one column.
        fields = self.rng.sample(ARGUMENTS, self.rng.choice([1, 1, 3]))
        text, test = self.draw_test(fields, self.rng.randrange(4))
        words, events = ["--where", text], [one for one in self.events if test(one)]
        if self.rng.random() < 0.15:
            words, events = [], self.events
        checks = [self.check_count, self.check_lines, self.check_fields, *[self.check_groups] * 2]
        self.rng.choice(checks)(fields, words, events)


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_random_questions_about_arguments(seed, tmp_path, capsys):
    with decimal.localcontext(decimal.Context(prec=200)):
        trial = Trial(seed, tmp_path)
        for _ in range(QUESTIONS_A_RUN):
            capsys.readouterr()
            trial.check_any()


@pytest.mark.parametrize("parser", tools.PARSERS)
def test_a_number_is_one_value_whether_a_chunk_scales_it_or_spells_it(parser, tmp_path):
    large = 10**18
    values = [large] * 100 + [large, 0.25] * 100 + [large, 0.5, "word"] * 100
    write_trace(tmp_path / "a.pfw", [event("a", at, x=value) for at, value in enumerate(values)])
    tools.index("build", "--chunk-size=4KiB", tmp_path, env={"PFW_PARSER": parser})

    groups = tools.rows("--group-by=args.x", "--count", tmp_path)
    assert [(str(row["args.x"]), row["count"]) for row in groups] == [
        (str(large), 300),
        *((text, 100) for text in ("0.25", "0.5", "word")),
    ]
    for where, wanted in {
        "== 1e18": 300,
        "!= 1e18": 300,
        "> 0.25": 400,
        "in (0.50, 1e18)": 400,
    }.items():
        assert tools.count("--where", f"args.x {where}", tmp_path) == wanted


def test_a_word_is_found_after_many_reals_that_are_kept_as_texts(tmp_path):
    values = [0.5, *(at * 1e-30 for at in range(1, 200)), "nan"]
    write_trace(tmp_path / "a.pfw", [event("a", at, x=value) for at, value in enumerate(values)])
    assert tools.count("--where", "args.x == nan", tmp_path) == 1


def test_a_chunk_with_more_series_than_two_bytes_number(tmp_path):
    names = [f"n{at}" for at in range(66_000)] + ["n65999", "n0", "n256"]
    write_trace(tmp_path / "a.pfw", [{"name": name, "ts": 1} for name in names])
    tools.index("build", "--chunk-size=4MiB", tmp_path)
    assert [row["name"] for row in tools.rows("--fields=name", tmp_path)] == names


def test_an_argument_that_equals_dur_has_totals_of_its_own(tmp_path):
    calls = [event("read", at, at % 2 + 1, ns=(at % 2 + 1) * 1000) for at in range(200)]
    write_trace(tmp_path / "t.pfw", calls)
    tools.index("build", "--chunk-size", "4KiB", tmp_path)
    result = tools.query(tmp_path, "--group-by", "args.ns", "--agg", "sum:dur,max:dur")
    assert result.stdout == "args.ns\tsum_dur\tmax_dur\n2000\t200\t2\n1000\t100\t1\n"
    assert not result.stderr
