"""A result's numbers, as sheets."""

from typing import Any

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.exports.spreadsheets import safe_workbook
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.decision import words
from ndt_core.views.figure import metric_title
from ndt_core.views.text import listings


def score_sheets(result: Result) -> dict[str, pd.DataFrame]:
    """Return every repetition's scores in two sheets: by contender, and by gamma."""
    return {"scores": _scores_sheet(result.board), "curves": _curves_sheet(result.board)}


def workbook(result: Result) -> bytes:
    """Return an Excel file with three sheets for reading, and two with the columns of the CSV files for programs.

    It gets passed on, so its notices quote no cell, whoever asks.
    """
    result = result.without_cells()
    board = result.board
    titles = {name: contender.title for name, contender in board.contenders.items()}
    scores = _scores_sheet(board)
    scores["model"] = scores["contender"].map(titles)
    frames = {
        "Summary": _summary_sheet(result),
        "Means": _means_sheet(board),
        "Wilcoxon": _wilcoxon_sheet(board),
        "Scores": scores,
        "Curves": _curves_sheet(board),
    }
    sheets = {name: [list(frame.columns), *frame.itertuples(index=False)] for name, frame in frames.items()}
    return safe_workbook(sheets, tidy=True)


def _scores_sheet(board: Scoreboard) -> pd.DataFrame:
    rows = []
    for name, outcomes in board.outcomes.items():
        for record, outcome in zip(board.records, outcomes, strict=True):
            row = {
                "target": board.plan.settings.target,
                "repetition": record.index + 1,
                "contender": name,
                **outcome.metrics,
                "size": outcome.size,
                "setting": outcome.setting,
            }
            rows.append(row)
    return pd.DataFrame(rows)


def _curves_sheet(board: Scoreboard) -> pd.DataFrame:
    rows = []
    for record, picked_place in zip(board.records, board.picks, strict=True):
        for place, gamma in enumerate(board.plan.gammas):
            row = {
                "repetition": record.index + 1,
                "gamma": gamma,
                **record.by_gamma[place].metrics,
                "agreement": record.agreement[place],
                "picked": place == picked_place,
            }
            rows.append(row)
    return pd.DataFrame(rows)


def _summary_sheet(result: Result) -> pd.DataFrame:
    rows = [
        ("File", result.source.file_name),
        ("Target", result.plan.settings.target),
        ("Run", listings.overview(result)),
    ]
    if result.verdict:
        rows.append(("Verdict", result.verdict.headline))
        rows += [("", paragraph) for paragraph in result.verdict.paragraphs]
    goal = result.decision.choices.goal
    if goal:
        candidate = result.decision.recommended
        rows.append(("Goal", words.headline(result, candidate, goal)))
        rows += [("", paragraph) for paragraph in words.paragraphs(result, candidate, goal)]
    rows += [("Notice", notice.text) for notice in result.notices]
    return pd.DataFrame(rows, columns=["Item", "Value"])


def _means_sheet(board: Scoreboard) -> pd.DataFrame:
    score_title = metric_title(board.plan.metric)
    rows = []
    for name in board.outcomes:
        row: dict[str, Any] = {"Model": board.contenders[name].title, score_title: board.mean(name)}
        if name != board.seed_tree:
            gain = board.gain(name, board.seed_tree).as_json()
            row["Gain over the seed tree"] = gain["mean"]
            row["90% interval: from"] = gain["low"]
            row["90% interval: to"] = gain["high"]
        rows.append(row)
    return pd.DataFrame(rows)


def _wilcoxon_sheet(board: Scoreboard) -> pd.DataFrame:
    rows = [
        {
            "Model": board.contenders[test.a].title,
            "Against": board.contenders[test.b].title,
            "Wilcoxon p": test.p_value,
            "Differ at 0.05": test.reject,
            "Shapiro-Wilk p": test.shapiro_p,
        }
        for test in board.paired_tests()
    ]
    return pd.DataFrame(rows)
