"""Decides whether a column holds numbers, dates or labels, and reads its cells."""
