"""Which models have a calculator. The limits keep each formula within Excel's 8,192 characters and 255 arguments."""

from ndt_core.exports.calculator.fields import all_inputs, expressions_in, field_name, typed_inputs
from ndt_core.formulas import expressions as ex
from ndt_core.models.model import Model

MOST_QUESTIONS = 100  # and as many typed columns
MOST_CLASSES = 25
MOST_ANSWERS = 60  # of one question, with its stretches; and as many values after "is one of" on a number
MOST_FORMULA_PARTS = 500  # columns, numbers, signs and tests, in all the formulas together


def has_calculator(model: Model) -> bool:
    """Tell whether a model is a card or a rate sheet that a spreadsheet can work out as `predict` does."""
    description = model.description
    # A corrected spectrum needs every wavelength of a row, which nobody types.
    if not description.is_for_paper or model.encoder.derived:
        return False

    parts = expressions_in(model)
    names = {field_name(typed) for source in all_inputs(model) for typed in typed_inputs(source)}
    n_questions = max(len(description.terms), len(names))
    lengths = [len(table.bands) for table in description.tables]
    lengths += [len(line.bands) + len(line.stretches) for line in description.rate_lines]
    lengths += [len(part.values) for part in parts if isinstance(part, ex.IsAmong)]
    return (
        len(description.terms) > 0
        and n_questions <= MOST_QUESTIONS
        and len(model.classes) <= MOST_CLASSES
        and max(lengths) <= MOST_ANSWERS
        and len(parts) <= MOST_FORMULA_PARTS
    )
