"""Turns the bytes of a file, or a data frame, into a typed table."""
