"""A result's numbers, as sheets."""

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.exports.spreadsheets import safe_workbook
from ndt_core.views.decision import words
from ndt_core.views.figure import metric_title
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


def _summary(result: Result) -> pd.DataFrame:
    verdict, goal = result.verdict, result.decision.choices.goal
    about = [
        ("File", result.source.file_name),
        ("Target", result.plan.settings.target),
        ("Run", listings.overview(result)),
    ]
    about += [("Verdict", verdict.headline), *(("", each) for each in verdict.paragraphs)] if verdict else []
    if goal:
        final = result.decision.recommended
        about += [("Goal", words.headline(result, final, goal))]
        about += [("", each) for each in words.paragraphs(result, final, goal)]
    return pd.DataFrame([*about, *(("Notice", each.text) for each in result.notices)], columns=["Item", "Value"])


def workbook(result: Result) -> bytes:
    """The first three sheets are for reading. The last two have the columns of the CSV files, for programs."""
    board, titles = result.board, {name: each.title for name, each in result.board.contenders.items()}
    means = []
    for name in board.outcomes:
        gain = board.gain(name, board.seed_tree).as_json() if name != board.seed_tree else {}
        gains = dict(
            zip(("Gain over the seed tree", "90% interval: from", "90% interval: to"), gain.values(), strict=False)
        )
        means.append({"Model": titles[name], metric_title(result.plan.metric): board.mean(name), **gains})
    tests = [
        (titles[each.a], titles[each.b], each.p_value, each.reject, each.shapiro_p) for each in board.paired_tests()
    ]
    scores, curves = score_sheets(result).values()
    sheets = {
        "Summary": _summary(result),
        "Means": pd.DataFrame(means),
        "Wilcoxon": pd.DataFrame(tests, columns=["Model", "Against", "Wilcoxon p", "Differ at 0.05", "Shapiro-Wilk p"]),
        "Scores": scores.assign(model=scores["contender"].map(titles)),
        "Curves": curves,
    }
    return safe_workbook(
        {name: [list(frame), *frame.itertuples(index=False)] for name, frame in sheets.items()}, tidy=True
    )
