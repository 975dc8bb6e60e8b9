"""The second half of a query: a visitor of the model's description, on clean columns. Start at `results.py`."""
