"""Warns, before a run, of what in a table would make the answer misleading."""
