"""Fits rate sheets. Start at `selection.py`, which adds one line after another.

| file | job |
|---|---|
| `drafts.py` | The finest line that each column can bear, and each "only if" that it offers |
| `fit.py` | The best coefficients for given terms |
| `screening.py` | A quick guess at which lines are worth a closer look |
| `shaping.py` | That closer look: a line's bends or its shrinkage, and what it would gain |
| `rounding.py` | From coefficients to the round numbers that are printed |
"""
