"""The results of a run's models for each group of the columns that the analyst names, on the held-out rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.own.columns import encoder_for
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.evaluation.grouping import Grouping, group_rows
from ndt_core.models.evaluation.proxies import ProxyFinder
from ndt_core.models.evaluation.subgroups import Breakdown, Outcomes, measure_groups
from ndt_core.models.rules_file.values import named
from ndt_core.study.problem import Problem
from ndt_core.wording import quote

MOST_COLUMNS = 10


def group_columns(problem: Problem, by: Sequence[str]) -> tuple[str, ...]:
    """Return the columns in `by` as the table spells them, each once. Refuse any that makes no groups."""
    spelt = [named(text, problem.names, "There is no column", "columns") for text in by]
    names = tuple(dict.fromkeys(spelt))
    if len(names) > MOST_COLUMNS:
        raise InputError(f"Results can be given by up to {MOST_COLUMNS} columns. Name fewer.")
    for name in names:
        if name in problem.all_cells:
            continue
        reason = "is an identifier, free text, constant or empty"
        if name == problem.target:
            reason = "is the target"
        raise InputError(
            f"{quote(name)} {reason}, so it makes no groups to compare. Choose another column, or set its kind."
        )
    return names


def _groups_and_proxies(refitter: Refitter, name: str) -> tuple[Grouping, ProxyFinder]:
    """Return the groups that one column makes, and a finder of the other columns that give those groups away."""
    problem = refitter.held_out.problem
    is_held_out = np.isin(np.arange(len(problem.targets)), refitter.held_out.rows)
    groups = group_rows(name, problem.all_cells[name], problem.formats[name], is_held_out)
    all_columns = encoder_for(refitter.problem, with_left_out=True).encode(problem.all_cells)
    return groups, ProxyFinder(groups, all_columns, problem.weights)


def subgroups_of(refitter: Refitter, candidate: Candidate, by: Sequence[str]) -> tuple[Breakdown, ...]:
    """Return a candidate's results by each of the columns in `by`. It must not have learnt from the held-out rows."""
    problem = refitter.problem
    fold = refitter.fold
    model = candidate.model
    outcomes = Outcomes(
        rule=model.decision_rule,
        metric=problem.metric,
        truth=fold.test.targets,
        scores=refitter.held_out.scores_of(model),
        weights=fold.test.sample_weight,
        clusters=refitter.held_out_groups,
    )
    columns_read = {feature.column for feature in model.form.features}

    columns = group_columns(problem, by)
    if refitter.holdout is not None:
        refitter.holdout.require(columns)

    breakdowns = []
    for name in columns:
        # A column's groups are the same for all the candidates, so they are made once.
        groups, proxy_finder = fold.data.shared(("groups", name), partial(_groups_and_proxies, refitter, name))
        proxy = proxy_finder.find_for_model(columns_read)
        breakdowns.append(measure_groups(groups, groups.codes[refitter.held_out.rows], outcomes, proxy))
    return tuple(breakdowns)
