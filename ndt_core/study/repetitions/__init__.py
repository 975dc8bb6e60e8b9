"""One repetition: a split of the rows, the sweep, and every contender's scores."""
