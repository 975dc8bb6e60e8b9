"""A model as one SELECT. Start at `typed.py`, and then read `statement.py` for the raw query.

A query has two halves. `cleaning/` turns the table's cells into numbers, dates and levels, and `scoring/` turns those
into the model's results. The raw and the typed query share the second half, and differ in how much the first must do.

Both halves build sqlglot's trees with `expressions.py`, and know no dialect's spelling: `writers.py` has those. Only
`dialects.py` can be imported without loading sqlglot.
"""
