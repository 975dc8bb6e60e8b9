"""Alternating decision trees, with one-column or sparse decisions.

Start at `boosting`, which holds the loop. In each round `split_search` finds a decision, and one of `value_fitters`
gives the nodes their values. `one_column` and `readable_sums` turn a cut into a condition that can be read aloud.
`search_rows` prepares the rows, and `split_scan` and `joint_fit` hold the compiled loops.

A cut is judged by the squared error, or for AdaBoost by a quantity called Z. `split_scan.Criterion` defines both.
"""
