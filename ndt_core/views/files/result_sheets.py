"""A result's numbers, as sheets."""

import pandas as pd

from ndt_core.exports.spreadsheets import safe_workbook
from ndt_core.study.result import Result
from ndt_core.views.text import listings


def score_sheets(result: Result) -> dict[str, pd.DataFrame]:
    """Every repetition's scores: by contender, and by gamma."""
    board, target = result.board, result.plan.settings.target
    scores = [
        {
            "target": target,
            "repetition": record.index + 1,
            "contender": name,
            **outcome.metrics,
            "size": outcome.size,
            "setting": outcome.setting,
        }
        for name, outcomes in board.outcomes.items()
        for record, outcome in zip(board.records, outcomes, strict=True)
    ]
    curves = [
        {
            "repetition": record.index + 1,
            "gamma": gamma,
            **outcome.metrics,
            "agreement": agreement,
            "picked": place == pick,
        }
        for record, pick in zip(board.records, board.picks, strict=True)
        for place, (gamma, outcome, agreement) in enumerate(
            zip(result.plan.gammas, record.by_gamma, record.agreement, strict=True)
        )
    ]
    return {"scores": pd.DataFrame(scores), "curves": pd.DataFrame(curves)}


def workbook(result: Result) -> bytes:
    summary, verdict = result.summary(), result.verdict
    about = [
        ("File", result.source.file_name),
        ("Target", result.plan.settings.target),
        ("Run", listings.overview(result)),
        *([("Verdict", verdict.headline), ("In full", verdict.text)] if verdict else []),
        *(("Notice", notice.text) for notice in result.notices),
    ]
    means = [
        {"contender": name, summary["metric"]: score}
        | {f"gain_{k}": v for k, v in summary["gains"].get(name, {}).items()}
        for name, score in summary["scores"].items()
    ]
    sheets = {
        "summary": pd.DataFrame(about, columns=["item", "value"]),
        "means": pd.DataFrame(means),
        "wilcoxon": pd.DataFrame(summary["wilcoxon"]),
        **score_sheets(result),
    }
    rows = {name.capitalize(): [list(frame), *frame.itertuples(index=False)] for name, frame in sheets.items()}
    return safe_workbook(rows, tidy=True)
