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
    """These columns as the table spells them."""
    names = tuple(dict.fromkeys(named(each, problem.names, "There is no column", "columns") for each in by))
    if len(names) > MOST_COLUMNS:
        raise InputError(f"Results can be given by up to {MOST_COLUMNS} columns. Name fewer.")
    for name in (each for each in names if each not in problem.all_cells):
        why = "is the target" if name == problem.target else "is an identifier, free text, constant or empty"
        raise InputError(
            f"{quote(name)} {why}, so it makes no groups to compare. Choose another column, or set its kind."
        )
    return names


def _groups_and_proxies(refitter: Refitter, name: str) -> tuple[Grouping, ProxyFinder]:
    problem = refitter.problem
    held_out = np.isin(np.arange(len(problem.targets)), refitter.fold.split.test)
    groups = group_rows(name, problem.all_cells[name], problem.formats[name], held_out)
    return groups, ProxyFinder(
        groups, encoder_for(problem, with_left_out=True).encode(problem.all_cells), problem.weights
    )


def subgroups_of(refitter: Refitter, final: Candidate, by: Sequence[str]) -> tuple[Breakdown, ...]:
    """For a model that has not learnt from the held-out rows."""
    problem, fold, model, found = refitter.problem, refitter.fold, final.model, []
    scores = model.scores_at(problem.all_cells, fold.split.test)
    outcomes = Outcomes(
        model.decision, problem.metric, fold.test.targets, scores, fold.test.importance, refitter.held_out_groups
    )
    for name in group_columns(problem, by):
        groups, proxies = fold.data.shared(("groups", name), partial(_groups_and_proxies, refitter, name))
        proxy = proxies.find_for_model({feature.column for feature in model.form.features})
        found.append(measure_groups(groups, groups.codes[fold.split.test], outcomes, proxy))
    return tuple(found)
