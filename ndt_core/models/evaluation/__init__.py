"""Checks a model on a later file: its scores beside those promised, and what has changed in the columns.

| When | Start at | Which uses |
|---|---|---|
| A model is fitted | `training_summary.py` | `column_summary.py`, `magnitudes.py`, `score_summary.py`, `target.py` |
| New rows are scored, or refused | `unusual_rows.py` | `batch_faults.py`, `other_scale.py`, `periods.py`, `chance.py` |
| New rows are evaluated | `evaluation.py` | `drift.py`, `rule_rates.py`, `outcome_rate.py`, `further_columns.py` |
| Results are asked for by group | `subgroups.py` | `grouping.py`, `proxies.py` |
"""
