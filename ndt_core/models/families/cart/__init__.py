"""Grows the seed tree and the tuned tree by CART: split a node where that makes it purest, then split its two sides.

Read the files in this order:

- `growth.py`: the loop over the nodes, and which of their splits are worth keeping.
- `tallies.py`: the sums that stand for a group of rows, and the purity that a split is judged by.
- `splitter.py`: holds the rows in sorted orders, asks the two searches, and divides a node.
- `cut_search.py`: the best threshold on a number, with the side that gaps go to.
- `set_search.py`: the best set of a category's levels.
- `node_values.py`: from a node's tally to its scores, for classes or for a number.
- `prunable.py`: the grown tree, which can be cut to any depth.

Three files hold variations: `two_levels.py` looks ahead for the first split, `one_way.py` holds a tree's values to the
analyst's directions, and `published.py` grows the paper's own seed tree with scikit-learn.
"""
