"""The computations in the store: their tasks, their cost and their order in the queue."""
