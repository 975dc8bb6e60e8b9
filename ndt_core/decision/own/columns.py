"""What a rules file may name in one run's table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ndt_core.formulas.names import loosely, match, name_of
from ndt_core.models.rules_file.ambiguity import refuse_ambiguous_lines
from ndt_core.models.rules_file.reading import RulesFile, RulesReader
from ndt_core.models.rules_file.syntax import statements, tests_of
from ndt_core.preparation.audit.persons import names_persons
from ndt_core.study.problem import Problem
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.encoder import Encoder, category_input, fit_encoder

_SIGNS_OF_ORDER = frozenset("<>≤≥")

# Why a rule may not ask about a column. Each follows the column's name.
_TARGET = "is the target, so no rule may ask about it. Remove this line."
_FROM_TARGET = "is worked out from the target, so no rule may ask about it. Remove this line."
_LEFT_OUT = "is left out of this run, so its card cannot ask about it. Start a new run that includes it."
_UNUSABLE = (
    "is an identifier, free text, constant or empty. Set its kind to numeric or categorical, or ask about another."
)


class _TypedTest(NamedTuple):
    """One test of a rules file, before its names are looked up."""

    names: list[str]  # of its column and its values, in any order
    compares_by_order: bool


def encoder_for(problem: Problem, with_left_out: bool, rules: str = "") -> Encoder:
    """Return an encoder that is fitted on all the table's rows.

    `with_left_out` adds the columns that the run's models do not see, as today's policy may ask about those. A rare
    level, or a person in a column that is left out, is known only if the `rules` ask for it: that is the analyst's own
    word.
    """
    cells = problem.all_cells if with_left_out else problem.cells
    cells = {name: column for name, column in cells.items() if not _reads_target(name, problem)}
    all_rows = np.arange(len(problem.targets))
    encoder = fit_encoder(
        cells, all_rows, problem.formats, problem.derived, FEWEST_ROWS_OF_A_LEVEL, groups=problem.groups
    )
    tests = _typed_tests(rules) if rules else []

    inputs = []
    for source in encoder.inputs:
        name = source.name
        if source.kind != "categorical":
            inputs.append(source)
            continue
        levels = _levels_asked_for(name, cells[name], tests)
        if name in problem.cells or not names_persons(name, pd.Series(cells[name])):
            levels += source.levels
        inputs.append(category_input(name, cells[name], levels, problem.formats.get(name)))
    return replace(encoder, inputs=tuple(inputs))


def _reads_target(name: str, problem: Problem) -> bool:
    return name in problem.formats and problem.target in problem.formats[name].ancestors


def _typed_tests(rules: str) -> list[_TypedTest]:
    """Return every test in the text of a rules file."""
    tests = []
    for _, statement in statements(rules):
        if statement.data != "rule":
            continue
        for node in tests_of(statement):
            names = [name_of(part).text for part in node.children if hasattr(part, "children")]
            words = [part for part in node.children if isinstance(part, str)]
            if any(word.lower() == "not" for word in words):  # It may be the first word of a level.
                names.append(f"not {names[-1]}")
            tests.append(_TypedTest(names, compares_by_order=not _SIGNS_OF_ORDER.isdisjoint("".join(words))))
    return tests


def _levels_asked_for(name: str, column: pd.Categorical, tests: Sequence[_TypedTest]) -> list[str]:
    """Return the levels that the tests on one column name. A comparison along a scale needs all its steps."""
    tests_of_column = [test for test in tests if loosely(name) in map(loosely, test.names)]
    if not tests_of_column:
        return []
    levels = column.categories.tolist()
    if column.ordered and any(test.compares_by_order for test in tests_of_column):
        return levels
    known = set(levels)
    matches = [match(text, known) for test in tests_of_column for text in test.names]
    return [level for level in matches if level is not None]


def reader_for(problem: Problem, encoder: Encoder) -> RulesReader:
    """Return a reader of rules on the encoder's columns. It says why it refuses any other column of the table."""
    inputs = encoder.by_name
    refusals = {}
    for name in problem.names:
        refusals[name] = _LEFT_OUT if name in problem.spare else _UNUSABLE
        if _reads_target(name, problem):
            refusals[name] = _FROM_TARGET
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
    with_fractions = {name for name in numeric_columns if (np.nan_to_num(problem.all_cells[name]) % 1).any()}
    refuse_ambiguous_lines(text, reader_for(problem, encoder), with_fractions)
