"""The two protocols: the standard one, and the method as it was published."""

from dataclasses import dataclass

from ndt_core.models.recipes import RECIPES, Recipe


@dataclass(frozen=True)
class Protocol:
    """How a study treats its rows, splits them, and picks its models' settings."""

    recipe: Recipe  # how the models are fitted
    keeps_incomplete_rows: bool  # or else a row with a gap in any feature is left out
    adapts_to_skew: bool  # whether skewed classes get class weights and balanced accuracy
    rotates_quarters: bool  # or else each repetition draws its split afresh
    picks_on_validation: bool  # or else gamma* and the network are picked once, on held-out scores
    pools_rare_levels: bool  # or else only the models that are passed on do


PROTOCOLS = {
    "standard": Protocol(
        RECIPES["standard"],
        keeps_incomplete_rows=True,
        adapts_to_skew=True,
        rotates_quarters=True,
        picks_on_validation=True,
        pools_rare_levels=True,
    ),
    "paper": Protocol(
        RECIPES["paper"],
        keeps_incomplete_rows=False,
        adapts_to_skew=False,
        rotates_quarters=False,
        picks_on_validation=False,
        pools_rare_levels=False,
    ),
}
