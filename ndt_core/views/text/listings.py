"""A result's tables, as text that is ready to show."""

import math

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.models.phrases import feature_name, number, path_phrases, phrase
from ndt_core.models.seed_tree import SeedTree
from ndt_core.study.contenders import CONTENDERS
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.metrics import METRICS
from ndt_core.study.result import Result
from ndt_core.study.verdict.verdict import decide, points
from ndt_core.tables.encoding import Cells
from ndt_core.views.figure import Listing, metric_title


def _spread(values: Floats) -> str:
    return f"{values.mean():.3f} ({values.std():.3f})".replace("-", "−") if len(values) else "undefined"


def _p(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.1e}" if value < 0.001 else f"{value:.3f}"


def contenders(board: Scoreboard) -> Listing:
    metrics = sorted(METRICS, key=lambda metric: metric != board.plan.metric)
    rows = []
    usual = {"tree": f"depth {board.plan.depth}", "ndt": f"gamma {board.gamma_star:g}"}
    for name in board.outcomes:
        gain = board.gain(name)
        interval = f" ({points(gain.low)} to {points(gain.high)})" if math.isfinite(gain.half_width) else ""
        rows.append(
            {
                "Model": CONTENDERS[name].title,
                "Gain in points": "" if name == "tree" else points(gain.mean) + interval,
                **{metric_title(metric): f"{board.mean(name, metric):.3f}" for metric in metrics},
                "Size": f"{board.typical(name).size:,}",
                "Usual setting": usual.get(name, board.typical(name).choice),
            }
        )
    return Listing(
        "Every contender on the same test rows",
        f"Means over {len(board.records)} repetitions, simplest model first. The gain is in "
        f"{METRICS[board.plan.metric]} over the seed tree, with its corrected 90% interval. Size is the median "
        "count of splits, terms or weights.",
        pd.DataFrame(rows),
    )


def paper_summary(board: Scoreboard) -> Listing:
    tree, ndt = board.scores("tree"), board.scores("ndt")
    row = {
        "gamma*": f"{board.gamma_star:g}",
        "Seed tree": _spread(tree),
        "NDT": _spread(ndt),
        "Tree − NDT": _spread(tree - ndt),
        "Improved": "yes" if np.mean(ndt - tree) > 1e-12 else "no",
        "Agreement": _spread(board.agreements[:, board.star].compressed()),
    }
    if "network" in board.outcomes:
        row["Network"] = _spread(board.scores("network"))
    picked = (
        "Each repetition picks its own gamma on its validation rows, and gamma* is their median."
        if board.plan.picks_on_validation
        else "Gamma* has the best mean test score."
    )
    reading = f"Mean {METRICS[board.plan.metric]}, with the standard deviation in brackets. {picked}"
    return Listing("The paper's Table 2, for this data", reading, pd.DataFrame([row]))


def wilcoxon(board: Scoreboard) -> Listing:
    rows = [
        {
            "Pair": f"{CONTENDERS[test.a].title} against {CONTENDERS[test.b].title.lower()}",
            "Difference in points": points(board.gain(test.a, test.b).mean),
            "Wilcoxon p": _p(test.p_value),
            "Differ at 0.05": "yes" if test.reject else "no",
            "Shapiro-Wilk p": _p(test.shapiro_p),
        }
        for test in board.paired_tests()
    ]
    return Listing(
        "The paper's Table 3: Wilcoxon signed-rank tests",
        "This is the paper's test. It can disagree with the verdict, because it treats overlapping resamples as "
        "independent and so calls tiny or chance differences significant. The paper prefers it to a t-test since "
        "the differences need not be normal; a small Shapiro-Wilk p says that they are not.",
        pd.DataFrame(rows),
    )


def losing_leaves(result: Result) -> Listing:
    model = result.showcase.models["tree"].model
    tree, rows = model.body, []
    assert isinstance(tree, SeedTree)
    conditions = {index: node.condition for index, node in enumerate(tree.nodes) if node.condition}
    for loss in [loss for loss in result.showcase.leaves if loss.corrected][:10]:
        path = path_phrases([(conditions[node], answer) for node, answer in tree.paths[loss.leaf]], model.encoder)
        near = []
        for node, count in loss.near[:2]:
            feature, threshold = (model.encoder.features[conditions[node].features[0]], conditions[node].threshold)
            where = (
                f"{feature_name(feature)} = {number(threshold)}"
                if feature.role == "value"
                else phrase(conditions[node], model.encoder)
            )
            near.append(f"{count} near {where}")
        rows.append(
            {
                "Leaf": " and ".join(path) or "all rows",
                "Tree says": model.classes[tree.node_scores[loss.leaf].argmax()],
                "Held-out rows": f"{loss.rows:,}",
                "NDT corrects": f"{loss.corrected:,}",
                "NDT spoils": f"{loss.spoiled:,}",
                "Where the corrected rows lie": "; ".join(near) or "near none of its thresholds",
            }
        )
    corrected, spoiled = (
        sum(getattr(loss, what) for loss in result.showcase.leaves) for what in ("corrected", "spoiled")
    )
    return Listing(
        "Where the seed tree loses",
        f"Of {result.showcase.held_out_rows:,} rows that neither model learnt from, the NDT corrects {corrected:,} and "
        f"spoils {spoiled:,}. Corrections within half a standard deviation of a threshold suggest that the cut is too "
        "sharp or should slant; those far from any, that another column matters there.",
        pd.DataFrame(rows),
    )


def fitted_on(result: Result) -> str:
    showcase, settings = result.showcase, result.plan.settings
    which = "the earliest" if settings.time else "whole groups with" if settings.group else "a random"
    return (
        f"Fitted on {which} {showcase.fitted_rows:,} of the {result.plan.rows:,} rows; "
        f"{showcase.held_out_rows:,} others are held out to check it."
    )


def overview(result: Result) -> str:
    plan = result.plan
    return (
        f"{plan.rows:,} rows, {len(plan.columns):,} columns, {len(plan.classes)} classes · depth {plan.depth} · "
        f"{len(result.records)} repetitions · {plan.settings.protocol} protocol · {METRICS[plan.metric]}"
    )


def quality(result: Result, name: str, shown: FinalModel) -> str:
    text = f"Its {METRICS[result.plan.metric]} on them is {shown.held_out_score:.3f}"
    if name not in result.board.outcomes:
        return f"{text}."
    return (
        f"{text}; a steadier guide is this kind of model's mean of {result.board.mean(name):.3f} over the repetitions."
    )


def _cell_text(cell: object) -> str:
    if pd.isna(cell):
        return "missing"
    if isinstance(cell, np.datetime64):
        return np.datetime_as_string(cell, "D").item()
    return number(cell) if isinstance(cell, float) else str(cell)


def held_values(held: Cells) -> str:
    if not held:
        return ""
    values = [f"{name} = {_cell_text(cell[0])}" for name, cell in list(held.items())[:6]]
    more = f", and {len(held) - 6:,} more" if len(held) > 6 else ""
    return f"The other columns are held at their median or commonest level: {', '.join(values)}{more}."


def side_by_side(first: Result, second: Result) -> pd.DataFrame:
    def facts(result: Result, other: Result) -> dict[str, str]:
        board, verdict = result.board, decide(result.board, result.margin)
        own = [name for name in result.plan.columns if name not in other.plan.columns]
        return {
            "Verdict": verdict.headline if verdict else "Sweep only",
            "Simplest good model": CONTENDERS[verdict.recommended].title if verdict else "",
            "Run": overview(result),
            "Columns that only it uses": ", ".join(own[:8]) + ("…" if len(own) > 8 else "") or "none",
            "Gamma*": f"{board.gamma_star:g}",
            **{
                each.title: f"{board.mean(name):.3f}" if name in board.outcomes else ""
                for name, each in CONTENDERS.items()
            },
        }

    return pd.DataFrame({"Run A": facts(first, second), "Run B": facts(second, first)}).reset_index(names="What")
