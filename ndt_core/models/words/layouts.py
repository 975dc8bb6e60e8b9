"""The wording for each layout of a description."""

from ndt_core.models.description.description import Description, ModelLayout
from ndt_core.models.words.card_wording import CardWording
from ndt_core.models.words.checklist_wording import ChecklistWording
from ndt_core.models.words.formula_wording import FormulaWording
from ndt_core.models.words.model_wording import EnsembleWording, ModelWording
from ndt_core.models.words.rate_sheet_wording import RateSheetWording
from ndt_core.models.words.tree_wording import LeafTreeWording, RuleListWording
from ndt_core.models.words.vocabulary import Vocabulary

_WORDINGS: dict[ModelLayout, type[ModelWording]] = {
    "card": CardWording,
    "rate_sheet": RateSheetWording,
    "leaf_tree": LeafTreeWording,
    "rule_list": RuleListWording,
    "formula": FormulaWording,
    "ensemble": EnsembleWording,
    "opaque": ModelWording,
}


def wording_of(description: Description, words: Vocabulary) -> ModelWording:
    """Return what puts a description into these words."""
    if description.is_checklist:
        return ChecklistWording(description, words)
    return _WORDINGS[description.layout](description, words)
