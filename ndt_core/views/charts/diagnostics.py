"""Where a model goes wrong: a confusion matrix for classes, and predicted against actual with residuals for numbers."""

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, figure
from ndt_core.views.targets.choice import display_of, display_of_run


def diagnostics_heading(board: Scoreboard) -> tuple[str, str]:
    """Return the title above the charts from `diagnostics`, and how to read them."""
    display = display_of_run(board.plan)
    return display.diagnostics_title, display.diagnostics_reading


def diagnostics_title(result: Result, name: str) -> str:
    """Return the title of one contender's chart, which says whose errors it shows."""
    candidate = _find_tested_candidate(result, name)
    if candidate:
        return candidate.model.title
    return f"{result.board.contenders[name].title}, tuned anew in each repetition"


def diagnostics(result: Result, name: str) -> Figure:
    """Return the chart of one contender's errors.

    A model that the run offers is shown itself, on its held-out rows. Any other is shown as the repetitions tuned it.
    """
    candidate = _find_tested_candidate(result, name)
    tested = [candidate] if candidate else result.board.outcomes[name]
    tables = [model.diagnostics for model in tested]
    display = display_of(result.decision.recommended.model.words)
    return figure(diagnostics_title(result, name), display.diagnostics_reading, display.draw_diagnostics(tables))


def contrasted_contenders(result: Result) -> tuple[str, str]:
    """Return the contenders whose errors are set side by side: the seed tree, and the model to take or else its NDT."""
    board = result.board
    taken = result.decision.recommended.name
    if taken == board.seed_tree:
        return board.seed_tree, board.smoothed
    return board.seed_tree, taken


def _find_tested_candidate(result: Result, name: str) -> Candidate | None:
    """Return the contender's offered model, if it has one that was tested on held-out rows."""
    candidate = result.decision.offered.get(name)
    if candidate and candidate.diagnostics:
        return candidate
    return None
