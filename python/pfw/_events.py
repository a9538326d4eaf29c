"""The table `events`: the columns that a statement gets, their types, and their rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pfw import _native
from pfw._errors import UsageError
from pfw._pushdown import string
from pfw._requests import Question, stage_of
from pfw._results import times_number
from pfw._statement import FIELDS, Statement

if TYPE_CHECKING:
    from pfw._run import Run

Fact = TypeVar("Fact")

FIRST_DATED_NS = 10**18
NANOSECONDS = times_number("ns")
# Arrow's letters.
INTEGERS, REALS, TEXTS = "l", "g", "U"
# On any other field, pfw tests an aggregated row by its calls, and SQL by the row that it sees.
FIELDS_OF_SERIES = ("name", "cat", "op", "host", "process", "trace", "kind", "pid", "rank")


class Reading(NamedTuple):
    """The run as one answer finds it."""

    session: _native.Session
    columns: dict[str, str]  # the fields to read, each with its format if it is an argument
    kinds: dict[str, str]  # of those that pfw compares as SQL does
    has_aggregated_rows: bool


def key_of(field: str) -> str | None:
    first, _, rest = field.partition(".")
    return key_of(rest) if first == "parent" else rest or None


def learnt(run: Run, session: _native.Session, find: Callable[[_native.Session], Fact]) -> Fact:
    """What find gives, which is kept until the run changes."""
    state = (_native.describe(session), _native.selects_counters(session))
    kept = run._learnt.get(find)
    if not kept or kept[0] != state:
        run._learnt[find] = kept = (state, find(session))
    fact: Fact = kept[1]
    return fact


def has_colliding_files(session: _native.Session) -> bool:
    """Such a file is the text "A | B" in SQL, while pfw's tests match either path."""
    _native.ask(session, Question((), (stage_of({"where": "file ~ ' [|] '", "limit": 1}),)))
    return _native.count_rows(_native.collect(session)[0]) > 0


class Keys:
    """The types of a run's arguments. They are of the whole run, so that no test changes them."""

    def __init__(self, session: _native.Session):
        self._everything = ((("counters",),),) if _native.selects_counters(session) else ()
        _native.ask(session, Question(self._everything))
        self.types = {
            key: kind for key, kind, _ in _native.list_rows(_native.outline_keys(session))
        }
        self._real_formats: dict[str, str] = {}

    def format(self, session: _native.Session, key: str) -> str:
        if self.types[key] != "real":
            return INTEGERS if self.types[key] == "integer" else TEXTS
        if key not in self._real_formats:
            # A double would change a 64-bit address or hash, so those are texts, as in a query.
            field = string(f"args.{key}")
            stage = stage_of({"agg": f"least=min({field}),most=max({field})"})
            _native.ask(session, Question(self._everything, (stage,)))
            self._real_formats[key] = TEXTS if TEXTS in _native.find_formats(session) else REALS
        return self._real_formats[key]

    def spelled(self, field: str) -> str | None:
        """The field as the run spells its key, or None if no event has that."""
        key = key_of(field)
        if key is None or key in self.types:
            return field
        alike = [other for other in self.types if other.lower() == key.lower()]
        return field[: -len(key)] + alike[0] if len(alike) == 1 else None


def check_case(fields: list[str], named: Sequence[str | None]) -> None:
    """SQL would silently take the first of two columns whose names differ only in case."""
    firsts: dict[str, str] = {}
    for field in fields:
        first = firsts.setdefault(field.lower(), field)
        if first != field and field in named:
            raise UsageError(f"SQL cannot tell {field!r} from {first!r}; name one, and use no *")


def find_columns(run: Run, session: _native.Session, statement: Statement) -> dict[str, str]:
    if not statement.reads_all and not any(map(key_of, statement.fields)):
        return dict.fromkeys(statement.fields, INTEGERS)

    keys = learnt(run, session, Keys)
    named = list(map(keys.spelled, statement.fields))
    every = [*FIELDS, *(f"args.{key}" for key in keys.types)] if statement.reads_all else []
    fields = list(dict.fromkeys([*every, *filter(None, named)]))
    check_case(fields, named)
    return {
        field: keys.format(session, key) if (key := key_of(field)) else INTEGERS for field in fields
    }


def open_reading(run: Run, question: Question, statement: Statement, times: int) -> Reading:
    session = run._start(question)
    (*_, origin_ns, _, _), aggregated_calls, _ = _native.describe(session)
    columns = find_columns(run, session, statement) or {"calls": INTEGERS}
    kinds = {}
    for field, letter in columns.items():
        kind = "text argument" if letter == TEXTS else _native.field_type(field)
        is_rounded = letter == REALS or (kind.startswith("time") and times != NANOSECONDS)
        if not is_rounded and (field in FIELDS_OF_SERIES or not aggregated_calls):
            is_date = kind == "timestamp" and (origin_ns or 0) >= FIRST_DATED_NS
            kinds[field] = "date" if is_date else kind

    for field in columns:
        if field.replace("parent.", "") == "file" and learnt(run, session, has_colliding_files):
            kinds.pop(field, None)
    return Reading(session, columns, kinds, aggregated_calls > 0)


class Events:
    """DuckDB asks it for a stream at each scan."""

    def __init__(self, run: Run, question: Question, reading: Reading, times: int):
        self._run = run
        self._question = question
        self._fields = tuple(reading.columns)
        self._types = (times, "".join(reading.columns.values()))
        self._started: list[object] = []
        self.sessions: list[_native.Session] = []

    def _stream(self, session: _native.Session) -> object:
        self.sessions.append(session)
        return _native.stream_query(session, *self._types)

    def cancel(self) -> None:
        for session in self.sessions:
            _native.cancel(session)

    def start(self, session: _native.Session) -> None:
        """The first scan then runs while DuckDB plans."""
        self._started.append(self._stream(session))

    def __arrow_c_schema__(self) -> object:
        return _native.schema_of_fields(self._fields, *self._types)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        try:
            return self._started.pop()
        except IndexError:
            return self._stream(self._run._start(self._question))
