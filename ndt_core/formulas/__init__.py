"""Formulas and filters: text that is parsed, and never evaluated as code.

text → `syntax.py` → a tree → `meaning.py` → an `Expression` → `computing.py` → cells. Start at `deriving.py`.
"""
