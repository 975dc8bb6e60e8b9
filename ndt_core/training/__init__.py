"""Trains many small networks at once: the lane kernel, and torch as its oracle."""
