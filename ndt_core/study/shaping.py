"""From the analyst's words for a card's shape to the columns that they mean, and whether a card can have it."""

from dataclasses import replace

from ndt_core.errors import InputError
from ndt_core.models.registry import families_for
from ndt_core.models.shape import Shape
from ndt_core.study.fold import fit_encoder_on
from ndt_core.study.problem import Problem
from ndt_core.study.splits import draw_split, final_split
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.table import match_name
from ndt_core.wording import count, listing, quote


def shape_of(problem: Problem) -> Shape:
    """Return the shape that the settings ask for, with each column once and as the table spells it."""
    shape = problem.settings.shape
    names = [match_name(name, problem.names) for name in shape.must]
    return replace(shape, must=tuple(dict.fromkeys(names)))


def check_shape(problem: Problem) -> None:
    """Refuse a column that the card must ask about, if it cannot."""
    for name in shape_of(problem).must:
        _check_is_feature(name, problem)
        _check_has_rows(name, problem)


def check_room(problem: Problem, most_questions: int | None) -> None:
    """Refuse a limit on questions that leaves no room for the columns which the card must ask about."""
    n_required = len(shape_of(problem).must)
    if most_questions is not None and most_questions < n_required:
        raise InputError(
            f"The card must ask about {n_required} columns, but may have only {count(most_questions, 'question')}. "
            f"Allow at least {n_required} questions, or require fewer columns."
        )


def _check_is_feature(name: str, problem: Problem) -> None:
    if name in problem.cells:
        return
    refusal = f"The card cannot ask about {quote(name)}"
    if name == problem.target:
        raise InputError(f"{refusal}, as that is the column to predict. Require another.")
    parts = [feature for feature in problem.cells if raw_name(feature, problem.formats[feature]) == name]
    if parts:
        raise InputError(f"{refusal} as a whole, as the models read it in parts. Require {listing(parts, last='or')}.")
    why_by_name = {entry.column: entry.why for entry in problem.left_out}
    why = why_by_name.get(name, "")
    raise InputError(f"{refusal}, as no model reads it. {why} Make it a feature, or do not require it.")


def _check_has_rows(name: str, problem: Problem) -> None:
    """Refuse a column in which too few rows differ, among those of the first repetition or of the final models."""
    families = [family for family in families_for(problem.task).values() if family.can_be_shaped]
    one_column = replace(problem, cells={name: problem.cells[name]}, derived=())
    for rows in (draw_split(problem, 0).train, final_split(problem).train):
        encoder = fit_encoder_on(one_column, rows, pools_rare_levels=True)
        column = encoder.encode(one_column.cells, rows)
        if not all(family.can_ask_about(column, problem.directions) for family in families):
            raise InputError(
                f"The card cannot ask about {quote(name)}: too few of the {len(rows):,} rows that it learns from "
                "differ in it, and an answer needs up to ten. Add rows, pool its rare values, or do not require it."
            )
