"""The Results page: the answer and its evidence."""
