"""Turns typed columns into the numbers that models read, in the analyst's own units."""
