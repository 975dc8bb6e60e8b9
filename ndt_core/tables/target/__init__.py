"""Turns one column into what is to be predicted: classes, or numbers."""
