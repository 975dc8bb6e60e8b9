"""Gradient boosting, as the reference for what a model that nobody can read would score."""
