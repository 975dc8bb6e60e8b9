"""Grows the seed tree and the tuned tree."""
