"""Query DFTracer traces of any size.

>>> import pfw
>>> pfw.open("run/").query(name="compute", ts="10s..20s").to_pandas()
"""

from pfw._errors import Error, TraceWarning, UsageError
from pfw._native import VERSION
from pfw._requests import Selection, Then
from pfw._results import Query, Report, Result, Table, Times
from pfw._run import Facts, Run, open

__version__ = VERSION

__all__ = [
    "Error",
    "Facts",
    "Query",
    "Report",
    "Result",
    "Run",
    "Selection",
    "Table",
    "Then",
    "Times",
    "TraceWarning",
    "UsageError",
    "open",
]
