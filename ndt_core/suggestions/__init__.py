"""Finds the few formulas of two columns that would make the scorecard better or shorter.

`search.py` leads. Half of the rows, the *search rows*, choose the formulas. The other half only confirm them.

1. `operands.py` picks the columns that can be calculated with, and tells what each measures.
2. `pairs.py` lists the ratios, products, sums, differences and spans of days that make sense.
3. `shortlisting.py` chooses a few, once `screening.py` has ranked them all and `weighing.py` has tested the best.
4. `vetting.py` turns down one that restates a column, would break a direction, or gives the target away.
5. `lengths.py` picks how long the cards are to be.
6. `trials.py` fits such cards with and without each formula, and measures the gain on the other rows.
"""
