"""A model in few enough lines to stand right under the answer in a terminal."""

from ndt_core.models.model import Model
from ndt_core.models.words.sheet import CardSheet
from ndt_core.views.plain_text import paragraph
from ndt_core.wording import count

_MOST_LINES = 60


def model_block(model: Model, heading: str) -> str:
    """Return a readable model under a heading that names it with its size. A long one is cut short."""
    lines = _lines_of(model)
    shown = [_wrapped(line) for line in lines[:_MOST_LINES] if line]
    if len(lines) > _MOST_LINES:
        shown.append(f"And {count(len(lines) - _MOST_LINES, 'more line')}. --export FOLDER writes all of it.")
    return "\n".join([f"{heading}: {model.title}", *shown])


def _lines_of(model: Model) -> list[str]:
    sheet = model.wording.sheet()
    if sheet is None or model.form.name == "checklist":  # A checklist is short as it is.
        return model.wording.lines()
    return _card_lines(sheet)


def _card_lines(sheet: CardSheet) -> list[str]:
    """Return a card with one line for each question, and without the table of its totals."""
    lines = sheet.text()[:1]  # what the points are for, and how to use them
    if any(sheet.start):
        lines.append(f"Start with {sheet.worth(sheet.start)}.")
    for number, question in enumerate(sheet.questions, 1):
        title = question.title
        if question.only_if:
            title += f", only if {' and '.join(question.only_if)}"
        answers = []
        for line in question.lines:
            worth = sheet.worth(line.points).removesuffix(" points").removesuffix(" point")
            answers.append(f"{line.words} [{worth}]")
        lines.append(f"{number}. {title}: {'; '.join(answers)}")
    return lines


def _wrapped(line: str) -> str:
    """Break a long line, and keep its indent and any number in front of it clear of the lines that follow."""
    text = line.lstrip()
    lead = line.removesuffix(text)
    number, dot, rest = text.partition(". ")
    if number.isdigit():
        return paragraph(rest, lead + number + dot)
    return paragraph(text, lead)
