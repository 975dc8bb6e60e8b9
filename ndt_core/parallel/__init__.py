"""Runs repetitions side by side, in threads and processes."""
