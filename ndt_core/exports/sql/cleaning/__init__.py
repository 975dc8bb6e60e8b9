"""The first half of a query, which turns the table's cells into numbers, dates and levels. Start at `table.py`."""
