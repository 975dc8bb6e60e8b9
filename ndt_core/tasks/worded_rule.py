"""A decision rule that speaks in the analyst's words. It decides as the plain one does, and is never stored."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import USUAL_ACTIONS, ActionNames, DecisionRule
from ndt_core.tasks.number_rule import NumberRule


@dataclass(frozen=True)
class _WordedClassRule(ClassRule):
    actions: ActionNames = USUAL_ACTIONS


def worded_rule(
    rule: DecisionRule, class_labels: tuple[str, ...], actions: ActionNames, column_label: Callable[[str], str]
) -> DecisionRule:
    """Return the rule with labels in place of its classes and of any exposure, and with these names for its actions."""
    if isinstance(rule, ClassRule):
        values = {field.name: getattr(rule, field.name) for field in fields(rule)}
        return _WordedClassRule(**(values | {"classes": class_labels, "actions": actions}))
    if isinstance(rule, NumberRule) and rule.exposure is not None:
        return replace(rule, exposure=replace(rule.exposure, column=column_label(rule.exposure.column)))
    return rule
