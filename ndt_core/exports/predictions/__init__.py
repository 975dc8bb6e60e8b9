"""Scores a file: its new columns, the reasons for each prediction, and notices of what was unusual."""
