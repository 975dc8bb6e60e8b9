"""The store and the queue."""
