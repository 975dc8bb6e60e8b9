"""What is done to a table before it becomes a problem, as a list of steps.

    flags ──▶ Preparation: (step, step, ...) ──▶ prepared rows ──▶ Problem ──▶ audit
      ▲                                                                          │
      └──────────────── the analyst accepts a proposal's remedy ◀────────────────┘

| to find | read |
|---|---|
| What a step and a remedy must supply | `step.py` |
| Every step | `steps.py` |
| What the steps work on | `prepared.py` |
| The list, and how it is applied | `preparation.py` |
| A warning that carries its remedy | `proposals.py` |
| The detectors that propose steps | `audit/` |
| What a model keeps, so that it can prepare new rows | `tables/encoding/derived.py` |
"""
