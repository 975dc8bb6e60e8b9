"""Whom a model fails: its results for each group of the columns that the owner picks."""

from collections.abc import Sequence

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.subgroups import MOST_COLUMNS, group_columns, subgroups_of
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown, heading, showing, text_table
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView


def show_groups(views: Sequence[GroupView], key: str) -> None:
    for place, each in enumerate(views):
        table = each.table()
        heading(table.title)
        st.write("\n\n".join(map(escape_markdown, each.sentences())))
        if figure := each.figure():
            with st.container(width=760):
                draw(figure, small=True, key=f"{key} groups {place}")
        text_table(table.frame.map(lambda cell: cell.replace(" to ", "\u00a0to\u00a0")))
        st.caption(escape_markdown(table.reading))
    if views:
        st.caption(NO_JUDGEMENT)


def groups_tab(view: OpenRun, final: Candidate) -> None:
    run, result, by = view.run, view.result, view.result.decision.choices.by
    if run.owned and (refitter := view.handle.refitter()):
        st.multiselect(
            "Give the results for each level, or band, of",
            sorted(refitter.problem.all_cells),
            max_selections=MOST_COLUMNS,
            placeholder="Pick columns, whether or not the model reads them",
            help="It needs no new run. It is kept with this run, and goes into its report and its brief.",
            **showing(
                "group columns",
                list(group_columns(refitter.problem, by)),
                lambda new: view.handle.set_choices(by=tuple(new)),
            ),
        )
    elif not by:
        st.info("No groups have been asked for. Only the run's owner can ask, and that takes its rows.")
    if not by:
        return
    kept = [*result.decision.offered.values(), result.decision.at(final.model.identity.name, final.step)]
    if not (found := final.subgroups if final in kept else ()):
        if not final.held_out or (refitter := view.handle.refitter()) is None:
            st.info(
                "This model learnt from every row, so none are left to judge it by group. Evaluate it on a later file."
            )
            return
        found = view.cached(("groups", final.key, final.model.title), lambda: subgroups_of(refitter, final, by))
    show_groups(GroupView.for_each_column(found, final.model.words, result.plan.metric), "held out")
