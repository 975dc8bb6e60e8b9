"""Checks a model on a later file: its scores beside those promised, and what has changed in the columns.

| When | Start at | Which uses |
|---|---|---|
| A model is fitted, and notes what its rows were like | `training_summary.py` | `column_summary.py`, `target.py` |
| New rows are scored | `unusual_rows.py` | |
| New rows are evaluated | `evaluation.py` | `drift.py`, `rule_rates.py`, `further_columns.py` |
| Results are asked for by group | `subgroups.py` | `grouping.py`, `proxies.py` |
"""
