"""All that a calculator holds, before it is laid out."""

import math
from dataclasses import dataclass

from ndt_core.exports.calculator.cells import TypedCells
from ndt_core.exports.calculator.derived import ColumnSteps, is_derived
from ndt_core.exports.calculator.example import Example, column_summaries, make_example
from ndt_core.exports.calculator.fields import OTHER_CHOICE, Field, filter_inputs, list_fields
from ndt_core.exports.calculator.questions import LiveCell, Question, QuestionSteps
from ndt_core.exports.calculator.results import Outcome, ResultSteps
from ndt_core.exports.calculator.working import GAP, Formula, Working, literal
from ndt_core.models.model import Model

_DECIMALS_SHOWN = 6  # of a derived number
_WHAT_TO_TYPE = {
    "number": "is not a number. Type a plain number, with no unit, or leave it blank.",
    "percent": "is not a percentage. Type one such as 12%, or leave it blank.",
    "duration": "is not a duration. Type it as hours:minutes:seconds, or leave it blank.",
    "time_of_day": "is not a time of day. Type one such as 14:05, or leave it blank.",
    "date": "is not a date. Type one such as 2024-01-31, or leave it blank.",
    "choice": "holds an error. Pick an answer, or leave it blank.",
    "text": "holds an error. Type an answer, or leave it blank.",
}


@dataclass(frozen=True)
class Calculator:
    """A model's fields, questions and outcomes, and the working between them.

    A case has outcomes only while its `obstacle` is an empty text. A `doubt` is said beside them.
    """

    model: Model
    working: Working
    fields: dict[str, Field]
    example: Example
    questions: list[Question]
    derived_values: dict[str, LiveCell]  # of the derived numbers that are asked about
    outcomes: list[Outcome]
    obstacle: LiveCell
    doubt: Formula


def _first_that_holds(working: Working, heading: str, texts_by_test: dict[Formula, str]) -> Formula:
    """Return a step with the text of the first test that holds, or with an empty text."""
    if not texts_by_test:
        return '""'
    none = len(texts_by_test) + 1
    places = [f"IF({test},{place},{none})" for place, test in enumerate(texts_by_test, 1)]
    first = working.add_step(f"{heading}: the first", f"MIN({','.join(places)})")
    texts = working.add_list(heading, list(texts_by_test.values()))
    return working.add_step(heading, f'IF({first}={none},"",INDEX({texts},{first}))')


def _obstacle(model: Model, columns: ColumnSteps, fields: dict[str, Field], example: Example) -> LiveCell:
    """Return why a case gets no result. Every field must have been read by now, or be one that the filter reads."""
    answers = [columns.number(test) for test in filter_inputs(model)]
    texts_by_test = {}
    for name, field in fields.items():
        if name in columns.typed.faults:
            texts_by_test[f"{columns.typed.faults[name]}=1"] = f"No result: “{field.label}” {_WHAT_TO_TYPE[field.kind]}"

    tests = [test.formulas[-1].text for test in model.formulas.row_tests]
    outside = f"No result: this is only for cases where {', and where '.join(tests)}."
    if answers:
        texts_by_test[f"OR({','.join(f'{answer}<>1' for answer in answers)})"] = outside
    formula = _first_that_holds(columns.working, "Why there is no result", texts_by_test)
    return LiveCell(formula, outside if example.is_outside else "")


def _doubt(model: Model, columns: ColumnSteps, fields: dict[str, Field]) -> Formula:
    """Return the first sign of a slip: a number far from those of training, or a level that is on no list."""
    summaries = column_summaries(model)
    texts_by_test = {}
    for source in model.encoder.inputs:
        label = model.words.column_label(source.name)
        summary = summaries.get(source.name)
        if source.name in fields and fields[source.name].kind == "choice":
            other_choice = columns.working.add_text("The choice for any other level", OTHER_CHOICE)
            is_other = f"{columns.place(source)}={len(source.levels) + 1}"
            is_unlisted = f"AND({is_other},{columns.typed.text(source)}<>{other_choice})"
            texts_by_test[is_unlisted] = f"Check “{label}”: it is not on the list, and counts as any other level."
        elif source.kind == "numeric" and summary and summary.low is not None and summary.high is not None:
            value = columns.number(source)
            is_far = f"AND(ISNUMBER({value}),OR({value}<{literal(summary.low)},{value}>{literal(summary.high)}))"
            texts_by_test[is_far] = f"Check “{label}”: it is far from all that the model has learnt from."
    return _first_that_holds(columns.working, "What to check", texts_by_test)


def _derived_values(model: Model, columns: ColumnSteps, example: Example) -> dict[str, LiveCell]:
    values = {}
    for source in model.encoder.inputs:
        if is_derived(source) and source.kind == "numeric":
            step = columns.number(source)
            shown = f"IF({step}={GAP},{GAP},ROUND({step},{_DECIMALS_SHOWN}))"
            value = example.row.cells[source.name].item()
            values[source.name] = LiveCell(shown, "" if math.isnan(value) else round(value, _DECIMALS_SHOWN))
    return values


def build_calculator(model: Model) -> Calculator:
    """Return the calculator of a model that `has_calculator`."""
    working = Working()
    fields = list_fields(model)
    example = make_example(model, fields)
    columns = ColumnSteps(working, TypedCells(working, fields))
    questions = QuestionSteps(model, columns, model.encoder.encode(example.row.cells, count=1)).all()
    outcomes = ResultSteps(model, columns, questions, example.row).outcomes()
    derived_values = _derived_values(model, columns, example)
    doubt = _doubt(model, columns, fields)
    obstacle = _obstacle(model, columns, fields, example)
    return Calculator(model, working, fields, example, questions, derived_values, outcomes, obstacle, doubt)
