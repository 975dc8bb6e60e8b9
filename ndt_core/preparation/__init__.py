"""What is done to a table before it becomes a problem, as a list of steps.

    flags ──▶ steps ──▶ audit ──▶ Preparation: the steps, and the repairs ──▶ prepared rows ──▶ Problem
      ▲                   │
      └───────────────────┘ the analyst answers a question, or undoes a repair

| to find | read |
|---|---|
| What a step must supply | `step.py` |
| Every step | `steps.py`, and `cell_steps.py` for those that mend cells |
| What the steps work on | `prepared.py` |
| The list, and how it is applied | `preparation.py` |
| A repair and a question | `repair.py` |
| The detectors that make those | `audit/` |
| Why a column is no feature | `left_out.py` |
| A warning that carries its remedy | `proposals.py` |
| What a model keeps, so that it can prepare new rows | `tables/encoding/derived.py` |
"""
