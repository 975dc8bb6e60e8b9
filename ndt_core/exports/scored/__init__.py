"""Writes the scored file: the analyst's own file with new columns. Start at `writer.py`."""
