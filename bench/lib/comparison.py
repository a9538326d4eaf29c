"""Questions timed beside the faster of DuckDB and ClickHouse, and the goals that they must meet."""

import hashlib
import json
import shlex
import shutil
import statistics
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.lib import answers, databases, runs, tables
from bench.lib.builds import Build
from bench.lib.databases import ClickHouse, Database, DuckDB
from bench.lib.harness import Bench, BenchError, output, warm_seconds
from bench.lib.question import Question
from bench.lib.results import Figure, beside_peer

RUNS = ("big", "second", "wordy")
LEAST_SPEEDUP = 2
LEAST_MEAN_SPEEDUP = 3.5
# A question that takes at most this many times start-up need not beat a peer, which has none.
MOST_STARTUPS = 2


def startup_seconds(bench: Bench, run: Path) -> float:
    return warm_seconds(bench.tool("pfw-query", "--count", *bench.place(run)))


class Comparison:
    """One run. What pfw printed when the peers last agreed is kept, with their last times."""

    def __init__(self, bench: Bench, run: Path):
        self.bench, self.run = bench, run
        self.values = tables.values(bench, run)
        self.kept = bench.dataset(tables.folder_name(run, "answers"), lambda _: None)
        self.opened: list[Database] = []

        # An index that an earlier build of the tools left would not show what these write.
        Build(bench, run).repeat()
        self.startup = startup_seconds(bench, run)

    def close(self) -> None:
        for peer in self.opened:
            peer.close()

    def peers(self) -> list[Database]:
        if not self.opened:
            self.opened = [DuckDB(self.bench, self.run), ClickHouse(self.bench, self.run)]
        return self.opened

    def asked(self, question: Question) -> list[Database]:
        return [peer for peer in self.peers() if any(peer.name in f.peers for f in question.forms)]

    def kept_path(self, question: Question, kind: str) -> Path:
        facts = (question, self.bench.threads, Path(databases.__file__).read_text())
        return self.kept / f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}.{kind}"

    def compare_answers(self, question: Question, ours: Path, rows: int) -> None:
        expected = answers.checksum(question, ours, answers.header_lines(question))
        agreed: set[answers.Printed] = set()
        for peer in self.peers():
            theirs = ours.with_name(peer.name)
            for way in peer.ways(question, rows, theirs):
                theirs.write_bytes(b"")
                way()
                printed = answers.summarize(theirs)
                if printed not in agreed and answers.checksum(question, theirs) != expected:
                    raise BenchError(f"{ours} and {theirs} differ")
                agreed.add(printed)
        if not agreed or rows <= 0:
            raise BenchError("there is no answer to compare")

    def check(self, question: Question, command: list[str]) -> int:
        """Returns the number of rows. The outputs of a failed check stay for a person to read."""
        kept = self.kept_path(question, "checked")
        ours = self.bench.scratch(f"answer-{self.bench.tools_id()}-{kept.stem}") / "pfw"
        output(command, into=ours)
        printed = answers.summarize(ours)
        rows = printed.lines - answers.header_lines(question)
        if not kept.exists() or kept.read_text() != printed.digest:
            self.compare_answers(question, ours, rows)
            kept.write_text(printed.digest)
        shutil.rmtree(ours.parent)
        return rows

    def peer_seconds(self, question: Question, rows: int) -> dict[str, Any]:
        kept = self.kept_path(question, "times")
        if not (self.bench.reuse_peers and kept.exists()):
            times = {peer.name: peer.seconds(question, rows) for peer in self.asked(question)}
            kept.write_text(json.dumps(times))
        return dict(json.loads(kept.read_text()))

    def measure(self, question: Question) -> Figure:
        question = question.filled(self.values)
        command = self.bench.tool("pfw-query", *question.words(), *self.bench.place(self.run))
        try:
            rows = self.check(question, command)
        except BenchError as error:
            raise BenchError(f"{question.name}: {shlex.join(command)}: {error}") from error

        ours, peers = warm_seconds(command), self.peer_seconds(question, rows)
        faster = min(peers, key=peers.__getitem__)
        return Figure(
            question.name + ("" if question.needs_rows() else " (not in the mean)"),
            ours,
            faster,
            peers[faster],
            goal=1 / LEAST_SPEEDUP,
            or_most=MOST_STARTUPS * self.startup,
            table=runs.TITLES[self.run.name].capitalize(),
            flags=question.pfw,
            peers=peers,
        )


def comparisons(bench: Bench) -> Iterator[Comparison]:
    for name in RUNS:
        if name in (bench.only_runs or RUNS):
            with closing(Comparison(bench, runs.NAMED[name](bench))) as comparison:
                yield comparison


def mean_figure(name: str, figures: list[Figure], against: str) -> Figure:
    """The ratio of the geometric means is the geometric mean of the ratios."""
    ours = statistics.geometric_mean(figure.value for figure in figures)
    theirs = statistics.geometric_mean(figure.against_value for figure in figures)
    return beside_peer(name, ours, against, theirs)


def mean_of_questions(measured: dict[Question, Figure]) -> Figure:
    figures = [figure for question, figure in measured.items() if question.needs_rows()]
    name = f"**geometric mean of the {len(figures)} that need events**"
    mean = mean_figure(name, figures, "the faster peer")
    return replace(mean, goal=1 / LEAST_MEAN_SPEEDUP)
