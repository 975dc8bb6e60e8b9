"""What a rules file may name in one run's table."""

import numpy as np

from ndt_core.models.rules_file.ambiguity import refuse_ambiguous_lines
from ndt_core.models.rules_file.reading import RulesFile, RulesReader
from ndt_core.study.problem import Problem
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.encoder import Encoder, fit_encoder

# Why a rule may not ask about a column. Each follows the column's name.
_TARGET = "is the target, so no rule may ask about it. Remove this line."
_LEFT_OUT = "is left out of this run, so its card cannot ask about it. Start a new run that includes it."
_UNUSABLE = (
    "is an identifier, free text, constant or empty. Set its kind to numeric or categorical, or ask about another."
)


def encoder_for(problem: Problem, with_left_out: bool, rules: str = "") -> Encoder:
    """Return an encoder that is fitted on all the table's rows.

    It knows the table's levels, but for those of one row that the text of the `rules` does not name. `with_left_out`
    adds the columns that the run's models do not see, as today's policy may ask about those.
    """
    cells = problem.all_cells if with_left_out else problem.cells
    all_rows = np.arange(len(problem.targets))
    return fit_encoder(cells, all_rows, problem.formats, problem.derived, FEWEST_ROWS_OF_A_LEVEL, rules)


def reader_for(problem: Problem, encoder: Encoder) -> RulesReader:
    """Return a reader of rules on the encoder's columns. It says why it refuses any other column of the table."""
    inputs = encoder.by_name
    refusals = {}
    for name in problem.names:
        refusals[name] = _LEFT_OUT if name in problem.spare else _UNUSABLE
    refusals[problem.target] = _TARGET
    refusals = {name: reason for name, reason in refusals.items() if name not in inputs}
    return RulesReader(inputs, refusals, problem.classes)


def columns_asked_about(rules: RulesFile) -> list[str]:
    """Return the column of every test in the rules."""
    return [test.bands.column for line in rules.lines for test in line.tests]


def check_unambiguous(problem: Problem, text: str) -> None:
    """Refuse rules that the analyst has just handed over if a line can be read two ways."""
    encoder = encoder_for(problem, with_left_out=True, rules=text)
    numeric_columns = [source.name for source in encoder.inputs if source.kind == "numeric"]
    with_fractions = {name for name in numeric_columns if np.nan_to_num(problem.all_cells[name] % 1).any()}
    refuse_ambiguous_lines(text, reader_for(problem, encoder), with_fractions)
