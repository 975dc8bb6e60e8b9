"""Whom a model fails: its results for each group of the columns that the owner picks."""

from collections.abc import Sequence

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.subgroups import MOST_COLUMNS, group_columns, subgroups_of
from ndt_core.models.evaluation.subgroups import Breakdown
from ndt_core.study.problem import Problem
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bind_to_value, escape_markdown, heading, show_figure, show_paragraphs, text_table
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView


def _keep_ranges_whole(cell: str) -> str:
    """Return a cell with no-break spaces in each range, such as "3 to 5", so that the range stays on one line."""
    return cell.replace(" to ", "\u00a0to\u00a0")


def show_groups(group_views: Sequence[GroupView], key: str) -> None:
    """Draw the sentences, the chart and the table for each column's groups. `key` keeps two sets of charts apart."""
    for index, group_view in enumerate(group_views):
        table = group_view.table()
        heading(table.title)
        show_paragraphs(group_view.sentences())
        figure = group_view.figure()
        if figure:
            with st.container(width=760):
                show_figure(figure, small=True, key=f"{key} groups {index}")
        text_table(table.frame.map(_keep_ranges_whole))
        st.caption(escape_markdown(table.reading))
    if group_views:
        st.caption(NO_JUDGEMENT)


def _columns_box(opened: OpenRun, problem: Problem, by: tuple[str, ...]) -> None:
    """Draw the box in which the owner picks the columns to give the results by."""

    def keep(columns: list[str]) -> None:
        opened.handle.set_choices(by=tuple(columns))

    st.multiselect(
        "Give the results for each level, or band, of",
        sorted(problem.all_cells),
        max_selections=MOST_COLUMNS,
        placeholder="Pick columns, whether or not the model reads them",
        help="It needs no new run. It is kept with this run, and goes into its report and its brief.",
        **bind_to_value("group columns", list(group_columns(problem, by)), keep),
    )


def _find_breakdowns(opened: OpenRun, candidate: Candidate, by: tuple[str, ...]) -> Sequence[Breakdown] | None:
    """Return a model's results by these columns, or None if there are no held-out rows to measure them on."""
    decision = opened.result.decision
    kept_candidates = [*decision.offered.values(), decision.at(candidate.name, candidate.step)]
    if candidate in kept_candidates and candidate.subgroups:
        return candidate.subgroups

    if not candidate.held_out:
        return None
    refitter = opened.handle.refitter()
    if refitter is None:
        return None
    cache_key = ("groups", candidate.key, candidate.model.title)
    return opened.cached(cache_key, lambda: subgroups_of(refitter, candidate, by))


def groups_tab(opened: OpenRun, candidate: Candidate) -> None:
    """Draw a model's results by group on the held-out rows and, for the owner, the box that picks the columns."""
    result = opened.result
    by = result.decision.choices.by
    refitter = opened.handle.refitter() if opened.run.owned else None
    if refitter:
        _columns_box(opened, refitter.problem, by)
    elif not by:
        st.info("No groups have been asked for. Only the run's owner can ask, and that takes its rows.")
    if not by:
        return

    breakdowns = _find_breakdowns(opened, candidate, by)
    if breakdowns is None:
        st.info("This model learnt from every row, so none are left to judge it by group. Evaluate it on a later file.")
        return
    show_groups(GroupView.for_each_column(breakdowns, candidate.model.words, result.plan.metric), "held out")
