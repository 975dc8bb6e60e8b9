"""Finds the table inside a file: its header, and the titles, notes and totals around it."""
