"""Query DFTracer traces of any size.

>>> import pfw
>>> pfw.open("run/").query(name="compute", ts="10s..20s").to_pandas()
"""

from pfw._errors import Error, TraceWarning, UsageError
from pfw._follow import Follower
from pfw._native import VERSION
from pfw._query import Query
from pfw._report import Finding, Report
from pfw._requests import Selection, Then
from pfw._results import Result, Table, Times
from pfw._run import Facts, Run, open
from pfw._sql import Sql

__version__ = VERSION

__all__ = [
    "Error",
    "Facts",
    "Finding",
    "Follower",
    "Query",
    "Report",
    "Result",
    "Run",
    "Selection",
    "Sql",
    "Table",
    "Then",
    "Times",
    "TraceWarning",
    "UsageError",
    "open",
]
