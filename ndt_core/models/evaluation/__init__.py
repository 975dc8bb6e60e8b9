"""Checks a model on a later file: its scores beside those promised, and what has changed in the columns."""
