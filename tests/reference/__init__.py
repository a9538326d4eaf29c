"""What pfw-query should answer, from pfw-query(1) alone: slow, plain, and sharing no code with it.

reader turns traces into events, selection picks some, and answers lists or aggregates them.
Times are integers of nanoseconds until they are shown. None is a missing value.
"""
