"""Vega-Lite charts of a result and of its models."""
