"""What a rules file may name in one run's table."""

import numpy as np

from ndt_core.models.rules_file.ambiguity import refuse_ambiguous_lines
from ndt_core.models.rules_file.reading import RulesReader
from ndt_core.study.problem import Problem
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.encoder import Encoder, fit_encoder

_LEFT_OUT = "is left out of this run, so its card cannot ask about it. Start a new run that includes it."
_UNUSABLE = (
    "is an identifier, free text, constant or empty. Set its kind to numeric or categorical, or ask about another."
)


def encoder_for(problem: Problem, with_left_out: bool, rules: str = "") -> Encoder:
    """With the table's levels, but for those of one row that the `rules` do not name.

    Today's policy may ask about columns that the run's models do not see.
    """
    cells = problem.all_cells if with_left_out else problem.cells
    return fit_encoder(
        cells, np.arange(len(problem.targets)), problem.formats, problem.derived, FEWEST_ROWS_OF_A_LEVEL, rules
    )


def reader_for(problem: Problem, encoder: Encoder) -> RulesReader:
    refused = {name: _LEFT_OUT if name in problem.spare else _UNUSABLE for name in problem.names}
    refused[problem.target] = "is the target, so no rule may ask about it. Remove this line."
    inputs = encoder.by_name
    return RulesReader(inputs, {name: why for name, why in refused.items() if name not in inputs}, problem.classes)


def check_unambiguous(problem: Problem, text: str) -> None:
    """Refuse rules that the analyst has just handed over if a line can be read two ways."""
    encoder = encoder_for(problem, with_left_out=True, rules=text)
    numeric = (source.name for source in encoder.inputs if source.kind == "numeric")
    fractional = {name for name in numeric if np.nan_to_num(problem.all_cells[name] % 1).any()}
    refuse_ambiguous_lines(text, reader_for(problem, encoder), fractional)
