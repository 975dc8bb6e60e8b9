"""Conducts a whole analysis, from a request through a study and a decision to the result."""
