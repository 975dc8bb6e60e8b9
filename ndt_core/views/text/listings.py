"""A result's tables, as text that is ready to show."""

import numpy as np
import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.arrays import Floats
from ndt_core.models.words.phrases import path_phrases, phrase
from ndt_core.numerals import amount, points
from ndt_core.study.directing import direction_sentences
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.views.figure import metric_title
from ndt_core.wording import TitledTable, count

_MOST_LEAVES = 10


def _spread(values: Floats) -> str:
    return f"{values.mean():.3f} ({values.std():.3f})".replace("-", "−") if len(values) else "undefined"


def _p(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.1e}" if value < 0.001 else f"{value:.3f}"


def contenders(board: Scoreboard) -> TitledTable:
    plan, rows = board.plan, []
    measured = [metric for metric in plan.task.metrics if metric in board.typical(board.seed_tree).metrics]
    metrics = sorted(measured, key=lambda metric: metric != plan.metric)
    for name in board.outcomes:
        gain, typical = board.gain(name, board.seed_tree), board.typical(name)
        rows.append(
            {
                "Model": board.contenders[name].title,
                "Gain in points": "" if name == board.seed_tree else gain.text(points),
                **{metric_title(metric): f"{board.mean(name, metric):z.3f}".replace("-", "−") for metric in metrics},
                **({} if plan.classes else {"Typical error": amount(board.mean(name, TYPICAL_ERROR))}),
                **({} if typical.questions is None else {"Questions": f"{typical.questions:,}"}),
                "Size": f"{typical.size:,}",
                "Usual setting": board.usual_setting(name),
            }
        )
    error = "" if plan.classes else " The typical error is the mean absolute error, in the target's own units."
    return TitledTable(
        "Every contender on the same test rows",
        f"Means over {count(len(board.records), 'repetition')}, each model tuned for its best score. The gain is in "
        f"{plan.scoring.title} over the seed tree, with its 90% interval. Size counts the numbers that a reader must "
        f"take in, in the repetition where that was middling.{error}",
        pd.DataFrame(rows),
    )


def paper_summary(board: Scoreboard) -> TitledTable:
    tree, ndt = board.scores(board.seed_tree), board.scores(board.smoothed)
    row = {
        "gamma*": f"{board.gamma_star:g}",
        "Seed tree": _spread(tree),
        "NDT": _spread(ndt),
        "Tree − NDT": _spread(tree - ndt),
        "Improved": "yes" if np.mean(ndt - tree) > 1e-12 else "no",
        "Agreement": _spread(board.agreements[:, board.star].compressed()),
    }
    if (network := board.plan.playing("network")) in board.outcomes:
        row["Network"] = _spread(board.scores(network))
    picked = (
        "Each repetition picks its own gamma on its validation rows, and the NDT's score comes from those "
        "gammas. Gamma* is their median, so it need not lie at the curve's peak."
        if board.plan.picks_on_validation
        else "Gamma* has the best mean test score."
    )
    reading = f"Mean {board.plan.scoring.title}, with the standard deviation in brackets. {picked}"
    return TitledTable("The paper's Table 2, for this data", reading, pd.DataFrame([row]))


def wilcoxon(board: Scoreboard) -> TitledTable:
    rows = [
        {
            "Pair": f"{board.contenders[test.a].title} against {board.contenders[test.b].title.lower()}",
            "Difference in points": points(board.gain(test.a, test.b).mean),
            "Wilcoxon p": _p(test.p_value),
            "Differ at 0.05": "yes" if test.reject else "no",
            "Shapiro-Wilk p": _p(test.shapiro_p),
        }
        for test in board.paired_tests()
    ]
    return TitledTable(
        "The paper's Table 3: Wilcoxon signed-rank tests",
        "This is the paper's test. It can disagree with the verdict, because it treats overlapping resamples as "
        "independent and so calls tiny or chance differences significant. The paper prefers it to a t-test since "
        "the differences need not be normal; a small Shapiro-Wilk p says that they are not.",
        pd.DataFrame(rows),
    )


def losing_leaves(result: Result) -> TitledTable:
    if result.decision.choices.refit_all:
        why = "The seed tree was refitted on all rows, so none are left to show this."
        return TitledTable("Where the seed tree loses", why, pd.DataFrame())
    model, leaves = result.decision.best(result.board.seed_tree).model, result.decision.leaves
    (tree,), corrected, rows = model.description.trees, [loss for loss in leaves if loss.corrected], []
    conditions = [decision.condition for decision in tree.decisions]
    for loss in corrected[:_MOST_LEAVES]:
        path = path_phrases(tree.steps_to(loss.leaf), model.words.encoder, complete=model.words.complete)
        near = [
            f"{close} at the edge of {phrase(conditions[place], model.words.encoder)}" for place, close in loss.near[:2]
        ]
        (says,) = model.decision.predict(tree.values[[loss.leaf]])
        rows.append(
            {
                "Leaf": " and ".join(path) or "all rows",
                "Tree says": says if model.classes else amount(says),
                "Held-out rows": f"{loss.rows:,}",
                "NDT corrects": f"{loss.corrected:,}",
                "NDT spoils": f"{loss.spoiled:,}",
                "Where the corrected rows lie": "; ".join(near) or "near none of its thresholds",
            }
        )
    listed = f" Only {len(rows)} of its {len(leaves)} leaves are listed: those with the most corrections."
    clearly = "" if model.classes else " A row counts if its error changes by over half of the tree's typical error."
    return TitledTable(
        "Where the seed tree loses",
        f"Of {count(result.decision.held_out_rows, 'row')} that neither model learnt from, the NDT corrects "
        f"{sum(loss.corrected for loss in leaves):,} and spoils {sum(loss.spoiled for loss in leaves):,}.{clearly}"
        f"{listed * (0 < len(rows) < len(leaves))} Corrections within half a standard deviation of a threshold suggest "
        "that the cut is too sharp or should slant; those far from any, that another column matters there.",
        pd.DataFrame(rows),
    )


def overview(result: Result) -> str:
    plan = result.plan
    target = count(len(plan.classes), "class", "classes") if plan.classes else "a numeric target"
    return (
        f"{count(plan.rows, 'row')}, {count(len(plan.columns), 'column')}, {target} · depth {plan.depth} · "
        f"{count(len(result.study.records), 'repetition')} · {plan.settings.protocol} protocol · {plan.scoring.title}"
    )


def side_by_side(first: Result, second: Result) -> pd.DataFrame:
    def facts(result: Result, other: Result) -> dict[str, str]:
        board, verdict = result.board, result.verdict
        own = [name for name in result.plan.columns if name not in other.plan.columns]
        return {
            "Verdict": verdict.headline if verdict else "Sweep only",
            "Price of plain rules, in points": points(verdict.price.gain.mean) if verdict else "",
            "Model to take": result.model().title if verdict and verdict.answer != "no_signal" else "none",
            "Target": result.plan.settings.target,
            "Run": overview(result),
            "Columns that only it uses": ", ".join(own[:8]) + ("…" if len(own) > 8 else "") or "none",
            "Directions": " ".join(direction_sentences(result.plan.settings, result.plan.classes)) or "none",
            "Gamma*": f"{board.gamma_star:g}",
            **{
                f"{each.title}, tuned": f"{board.mean(name):.3f}" if name in board.outcomes else ""
                for name, each in (first.board.contenders | second.board.contenders).items()
            },
        }

    return pd.DataFrame({"Run A": facts(first, second), "Run B": facts(second, first)}).reset_index(names="What")
