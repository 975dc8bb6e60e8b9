"""What is said of the analyst's own test rows."""

from functools import partial

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.numerals import amount, score_text
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.wording import TitledTable, capital


def file_facts(result: Result) -> dict[str, str]:
    """Return what tells a reader which test file a run had, item by item. A run without one has no items."""
    test_file = result.decision.choices.test
    if test_file is None:
        return {}
    return {"Test file": test_file.name, "SHA-256 of the test file": test_file.sha256}


def score_tables(result: Result) -> list[TitledTable]:
    """Return the table of each final model's score on the test rows, or no table if the run has no test file."""
    decision = result.decision
    if decision.choices.test is None:
        return []
    plan = result.plan
    write_score = partial(score_text, plan.metric)
    has_model_to_take = result.verdict is not None and result.verdict.has_model_to_take

    rows: list[dict[str, str]] = []
    for candidate in decision.judged.values():
        assert candidate.model.training is not None
        promised = candidate.model.training.promised
        title = candidate.model.title
        if candidate is decision.guess:  # It has no size to name.
            title = candidate.model.identity.title
        row = {"Model": title, capital(plan.scoring.title): promised[plan.metric].text(write_score)}
        if TYPICAL_ERROR in promised:
            row["Typical error"] = amount(promised[TYPICAL_ERROR].mean)
        if has_model_to_take and candidate is decision.recommended:
            row["Model"] += ": the model to take"
            rows.insert(0, row)
        else:
            rows.append(row)

    reading = (
        f"Each model learnt from all {plan.rows:,} rows of the table, and has its 90% interval. Wherever this run "
        "speaks of held-out rows, it means these. They chose nothing, and the answer does not use them. If you pick "
        "a model by this table, its score here will flatter it a little."
    )
    return [TitledTable(f"On {decision.held_out_in_words}", reading, pd.DataFrame(rows))]
