"""What pfw-query should answer, from pfw-query(1) alone: slow, plain, and sharing no code with it.

reader turns traces into events, to which nesting, periods and offsets add their context. selection
picks some, expressions computes with them, and stages groups, sorts and lists them.
Times are integers of nanoseconds until they are shown. None is a missing value.
"""
