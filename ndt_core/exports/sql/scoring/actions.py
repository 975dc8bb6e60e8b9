"""What to do with each row, in the analyst's words, as `ClassRule.named_actions` gives it in Python."""

from collections.abc import Mapping

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.expressions import Sql
from ndt_core.models.description.zones import review_of, review_totals
from ndt_core.models.model import Model


def action_results(model: Model, results: Mapping[str, Sql]) -> dict[str, Sql]:
    """Return the column `action` from a query's other `results`, or nothing if the model has no cut-off.

    A row that has no prediction gets NULL.
    """
    rule = model.decision_rule
    if rule.event is None or rule.cutoff is None:
        return {}
    words = model.words
    label = sql.exact_text(sql.shared(results["prediction"]), is_text_already=True)
    is_event = label.equals(rule.classes[rule.event])
    is_other = label.differs_from(rule.classes[rule.event])
    by_cutoff = [(is_event, words.act), (is_other, words.leave)]

    review = review_of(rule)
    if review is None:
        return {"action": sql.case(by_cutoff)}

    # Where a query gives a card's points, the zone stands in it as it does on paper.
    totals = review_totals(model.description, rule)
    if totals is not None and "points" in results:
        return {"action": sql.case([(results["points"].is_between(*totals), words.refer), *by_cutoff])}

    # An end that is the cut-off itself needs no test. The prediction has made that one, with its care for rounding.
    low, high = review
    chance = sql.shared(results["event_probability"])
    referrals = []
    if high > rule.cutoff:
        referrals.append((sql.all_of(is_event, chance < sql.number(high)), words.refer))
    if low < rule.cutoff:
        referrals.append((sql.all_of(is_other, chance >= sql.number(low)), words.refer))
    return {"action": sql.case([*referrals, *by_cutoff])}
