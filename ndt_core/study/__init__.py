"""Protocols, splits, the sweep, contenders, statistics and the verdict."""
