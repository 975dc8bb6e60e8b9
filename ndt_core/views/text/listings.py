"""A result's tables, as text that is ready to show."""

from functools import partial

import numpy as np
import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.arrays import Floats
from ndt_core.decision.leaf_losses import LeafLoss
from ndt_core.decision.score_words import margin_text
from ndt_core.models.model import Model
from ndt_core.models.words.phrases import path_phrases, phrase
from ndt_core.numerals import amount, score_text
from ndt_core.study.differences import PairedTest
from ndt_core.study.directing import direction_sentences
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import MARGIN
from ndt_core.views.figure import metric_title
from ndt_core.views.targets.choice import display_of, display_of_run
from ndt_core.wording import TitledTable, count

_MAX_LEAVES = 10
_MAX_THRESHOLDS_NAMED = 2
_MAX_COLUMNS_NAMED = 8
_ROUNDING_ERROR = 1e-12  # A gain of no more than this is a tie.
_SMALLEST_P_IN_FULL = 0.001
# If all of n differences have one sign, the two-sided p is 2 / 2**n. That is first below 0.05 at this n.
_FEWEST_TO_REJECT = 6


def overview(result: Result) -> str:
    """Return one line on a run's table and its main settings."""
    plan = result.plan
    table = f"{count(plan.rows, 'row')}, {count(len(plan.columns), 'column')}, {display_of_run(plan).summary()}"
    repetitions = count(len(result.study.records), "repetition")
    return f"{table} · depth {plan.depth} · {repetitions} · {plan.settings.protocol} protocol · {plan.scoring.title}"


def settled_early(result: Result) -> str:
    """Return a sentence on how many repetitions settled the answer, or no text if the run has done them all."""
    n_repeats = len(result.study.records)
    most_repeats = result.plan.settings.most_repeats
    if n_repeats >= most_repeats:
        return ""
    margin = margin_text(result.plan.metric, MARGIN)
    return f"At a margin of {margin}, the answer was settled after {n_repeats} of {most_repeats} repetitions."


# The contenders


def contenders(board: Scoreboard) -> TitledTable:
    """Return the table of each contender's mean scores and usual size."""
    plan = board.plan
    measured = board.typical(board.seed_tree).metrics
    metrics = [metric for metric in plan.task.metrics if metric in measured]
    metrics.sort(key=lambda metric: metric != plan.metric)  # The run's own metric comes first.
    rows = [_contender_row(board, name, metrics) for name in board.outcomes]

    reading = _join_sentences(
        f"Means over {count(len(board.records), 'repetition')}, each model tuned for its best score.",
        f"The gain is in {plan.scoring.title} over the seed tree, with its 90% interval.",
        "Size counts the numbers that a reader must take in, in the repetition where that was middling.",
        display_of_run(plan).errors_note,
    )
    return TitledTable("Every contender on the same test rows", reading, pd.DataFrame(rows))


def _contender_row(board: Scoreboard, name: str, metrics: list[str]) -> dict[str, str]:
    row = {"Model": board.contenders[name].title, "Gain": ""}
    if name != board.seed_tree:
        row["Gain"] = board.gain(name, board.seed_tree).text(partial(score_text, board.plan.metric))
    for metric in metrics:
        row[metric_title(metric)] = f"{board.mean(name, metric):z.3f}".replace("-", "−")
    for metric, title in display_of_run(board.plan).errors_in_units.items():
        row[title] = amount(board.mean(name, metric))

    typical = board.typical(name)
    if typical.questions is not None:
        row["Questions"] = f"{typical.questions:,}"
    row["Size"] = f"{typical.size:,}"
    row["Usual setting"] = board.usual_setting(name)
    return row


# The paper's tables


def paper_summary(board: Scoreboard) -> TitledTable:
    """Return this run's line of the paper's Table 2."""
    tree_scores = board.scores(board.seed_tree)
    ndt_scores = board.scores(board.smoothed)
    is_improved = np.mean(ndt_scores - tree_scores) > _ROUNDING_ERROR
    row = {
        "gamma*": f"{board.gamma_star:g}",
        "Seed tree": _mean_and_deviation(tree_scores),
        "NDT": _mean_and_deviation(ndt_scores),
        "Tree − NDT": _mean_and_deviation(tree_scores - ndt_scores),
        "Improved": "yes" if is_improved else "no",
        "Agreement": _mean_and_deviation(board.agreements[:, board.gamma_star_step].compressed()),
    }
    network = board.plan.contender_in_role("network")
    if network in board.outcomes:
        row["Network"] = _mean_and_deviation(board.scores(network))

    about_gamma = "Gamma* has the best mean test score."
    if board.plan.picks_on_validation:
        about_gamma = (
            "Each repetition picks its own gamma on its validation rows, and the NDT's score comes from those "
            "gammas. Gamma* is their median, so it need not lie at the curve's peak."
        )
    reading = f"Mean {board.plan.scoring.title}, with the standard deviation in brackets. {about_gamma}"
    return TitledTable("The paper's Table 2, for this data", reading, pd.DataFrame([row]))


def wilcoxon(board: Scoreboard) -> TitledTable:
    """Return this run's paired tests, as in the paper's Table 3."""
    n_repeats = len(board.records)
    rows = [
        {
            "Pair": f"{board.contenders[test.a].title} against {board.contenders[test.b].title.lower()}",
            "Difference": score_text(board.plan.metric, board.gain(test.a, test.b).mean),
            "Wilcoxon p": _p_value_text(test.p_value),
            "Differ at 0.05": _outcome_of(test, n_repeats),
            "Shapiro-Wilk p": _p_value_text(test.shapiro_p),
        }
        for test in board.paired_tests()
    ]
    reading = (
        "This is the paper's test. It can disagree with the verdict, because it treats overlapping resamples as "
        "independent and so calls tiny or chance differences significant. The paper prefers it to a t-test since "
        "the differences need not be normal; a small Shapiro-Wilk p says that they are not."
    )
    if n_repeats < _FEWEST_TO_REJECT:
        reading = (
            f"With {count(n_repeats, 'repetition')} this test cannot reject, however large the difference: its p is "
            f"never below {2 / 2**n_repeats:g}. It needs at least {_FEWEST_TO_REJECT}. {reading}"
        )
    return TitledTable("The paper's Table 3: Wilcoxon signed-rank tests", reading, pd.DataFrame(rows))


def _outcome_of(test: PairedTest, n_repeats: int) -> str:
    if test.reject:
        return "yes"
    if n_repeats < _FEWEST_TO_REJECT:
        return "cannot tell"
    return "no"


def _mean_and_deviation(values: Floats) -> str:
    if not len(values):
        return "undefined"
    return f"{values.mean():.3f} ({values.std():.3f})".replace("-", "−")


def _p_value_text(p_value: float | None) -> str:
    if p_value is None:
        return "undefined"
    if p_value < _SMALLEST_P_IN_FULL:
        return f"{p_value:.1e}"
    return f"{p_value:.3f}"


# The seed tree's leaves


def losing_leaves(result: Result) -> TitledTable:
    """Return the table of the seed tree's leaves in which its smoothed form corrects the most rows."""
    title = "Where the seed tree loses"
    decision = result.decision
    if decision.choices.refit_all:
        reading = "The seed tree was refitted on all rows, so none are left to show this."
        return TitledTable(title, reading, pd.DataFrame())

    model = decision.best(result.board.seed_tree).model
    leaves = decision.leaves
    with_corrections = [leaf for leaf in leaves if leaf.corrected]
    rows = [_leaf_row(model, leaf) for leaf in with_corrections[:_MAX_LEAVES]]

    n_corrected = sum(leaf.corrected for leaf in leaves)
    n_spoiled = sum(leaf.spoiled for leaf in leaves)
    about_unlisted = ""
    if 0 < len(rows) < len(leaves):
        about_unlisted = f"Only {len(rows)} of its {len(leaves)} leaves are listed: those with the most corrections."
    reading = _join_sentences(
        f"Of {count(decision.held_out_rows, 'row')} that neither model learnt from, the NDT corrects "
        f"{n_corrected:,} and spoils {n_spoiled:,}.",
        display_of(model.words).corrections_note,
        about_unlisted,
        "Corrections within half a standard deviation of a threshold suggest that the cut is too sharp or should "
        "slant; those far from any, that another column matters there.",
    )
    return TitledTable(title, reading, pd.DataFrame(rows))


def _leaf_row(model: Model, loss: LeafLoss) -> dict[str, str]:
    (tree,) = model.description.trees
    encoder = model.words.encoder
    path = path_phrases(tree.steps_to(loss.leaf), encoder, complete=model.words.complete)
    (prediction,) = model.decision_rule.predict(tree.values[[loss.leaf]])
    edges = [
        f"{n_rows} at the edge of {phrase(tree.decisions[place].condition, encoder)}"
        for place, n_rows in loss.near[:_MAX_THRESHOLDS_NAMED]
    ]
    return {
        "Leaf": " and ".join(path) or "all rows",
        "Tree says": display_of(model.words).prediction_text(prediction),
        "Held-out rows": f"{loss.rows:,}",
        "NDT corrects": f"{loss.corrected:,}",
        "NDT spoils": f"{loss.spoiled:,}",
        "Where the corrected rows lie": "; ".join(edges) or "near none of its thresholds",
    }


def _join_sentences(*sentences: str) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


# Two runs


def side_by_side(first: Result, second: Result) -> pd.DataFrame:
    """Return a table with a column for each of two runs, and a row for each fact about them."""
    all_contenders = first.board.contenders | second.board.contenders
    titles = {name: contender.title for name, contender in all_contenders.items()}
    columns = {"Run A": _run_facts(first, second, titles), "Run B": _run_facts(second, first, titles)}
    return pd.DataFrame(columns).reset_index(names="What")


def _run_facts(result: Result, other: Result, contender_titles: dict[str, str]) -> dict[str, str]:
    """Return one run's cells, by the titles of their rows."""
    plan = result.plan
    board = result.board
    verdict = result.verdict
    facts = {
        "Verdict": "Sweep only",
        "Price of plain rules": "",
        "Model to take": "none",
        "Target": plan.predicted,
        "Run": overview(result),
        "Columns that only it uses": _name_unshared_columns(result, other) or "none",
        "Directions": " ".join(direction_sentences(plan.settings, plan.classes)) or "none",
        "Gamma*": f"{board.gamma_star:g}",
    }
    if verdict:
        facts["Verdict"] = verdict.headline
        if not verdict.obstacle:
            facts["Price of plain rules"] = score_text(plan.metric, verdict.price.gain.mean)
        if verdict.has_model_to_take:
            facts["Model to take"] = result.model().title
    for name, title in contender_titles.items():
        facts[f"{title}, tuned"] = f"{board.mean(name):.3f}" if name in board.outcomes else ""
    return facts


def _name_unshared_columns(result: Result, other: Result) -> str:
    """Return the names of the first few columns that one run uses and the other does not."""
    columns = [name for name in result.plan.columns if name not in other.plan.columns]
    text = ", ".join(columns[:_MAX_COLUMNS_NAMED])
    if len(columns) > _MAX_COLUMNS_NAMED:
        text += "…"
    return text
