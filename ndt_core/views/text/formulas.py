"""A run's formulas and its filter, for those who read its brief."""

from ndt_core.analysis.result import Result
from ndt_core.notices import texts_of
from ndt_core.preparation.formula_steps import FILTER, FORMULA


def formula_sentences(result: Result) -> list[str]:
    """Return each formula, and how many rows the filter left out."""
    return texts_of(notice for notice in result.plan.notices if notice.kind in (FORMULA, FILTER))


def whom_it_is_not_for(result: Result) -> list[str]:
    """Return the limit of use that a filter sets, if the run has one."""
    where = result.plan.settings.where
    if where is None:
        return []
    text = f"It has learnt only from cases where {where.strip()}. It is not for any others"
    summary = result.decision.in_hand.model.formulas
    if summary.row_tests:
        checked = "; ".join(test.formulas[-1].text for test in summary.row_tests)
        return [f"{text}, and gives no prediction for a case that fails this test: {checked}."]
    if summary.outcome_tests:
        return [f"{text}. A new case cannot be checked for that, as the test asks about its outcome."]
    return [f"It has learnt only from the period in which {where.strip()}, and has not been tried on any other."]
