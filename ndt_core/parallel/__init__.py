"""The threads in which work is done side by side, and what ties a worker process to its parent."""
