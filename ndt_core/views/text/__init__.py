"""Sentences and tables of text."""
