"""A report's tables, sentences and findings."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pfw import _native, _notebook
from pfw._errors import shown
from pfw._results import Table

# As pfw_note_kind.
FINDING, METHOD, WARNING, COMMAND = range(4)


class Finding(NamedTuple):
    """A sentence. Those of diagnose also have the columns of its table, with time in µs."""

    what: str
    kind: str | None = None
    time: float | None = None
    percent: float | None = None
    rank: int | None = None
    host: str | None = None
    name: str | None = None
    file: str | None = None
    epoch: int | None = None
    step: int | None = None
    advice: str | None = None
    command: str | None = None


def finding_of(row: Mapping[str, Any]) -> Finding:
    return Finding(**{column: row[column] for column in Finding._fields})


class Report(Mapping[str, Table]):
    """A report's tables by name, the sentences that go with them, and dlio's YAML.

    has_regressed is whether "compare" found run B slower by more than fail_on.
    """

    def __init__(self, made: "_native.MadeReport", times: int, subject: str, selection: str | None):
        self._report, tables, self._notes, workload, has_regressed = made
        self._tables = {name: Table(cells, times) for name, cells in tables}
        self._subject = subject
        self._selection = selection
        self.notes = [shown(text) for _, text in self._notes]
        self.workload = workload.decode(errors="replace") if workload else None
        self.has_regressed = bool(has_regressed)

    @functools.cached_property
    def findings(self) -> list[Finding]:
        """The rows of the table findings, or in a report without one, what its tables come to."""
        if "findings" in self._tables:
            return list(map(finding_of, self["findings"].to_pylist()))
        found: list[Finding] = []
        for (kind, _), text in zip(self._notes, self.notes):
            if kind == FINDING:
                found.append(Finding(text))
            elif kind == COMMAND and found:
                found[-1] = found[-1]._replace(command=text)
        return found

    def to_html(self) -> str:
        """The page of `pfw-report -o FILE.html`, with its plots."""
        return _native.render_page(self._report, self._subject, self._selection)

    def _repr_html_(self) -> str:
        return _notebook.frame(self.to_html())

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            raise KeyError(f"no table is named {name!r}; this report has {', '.join(self)}")
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return "\n\n".join([*(f"{name}\n{table}" for name, table in self.items()), *self.notes])
