"""The typed table, its target, its audit and its encoding as numbers."""
