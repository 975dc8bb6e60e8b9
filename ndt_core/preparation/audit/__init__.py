"""Finds what in a table would make the answer misleading, and repairs it or asks about it before the run.

Each detector has a module, which says what it compares. `study/auditing.py` runs them in order.
"""
