"""The columns that an answer rests on, a button to do without each, and the answers with and without it."""

import streamlit as st

from ndt_core.runs.access import Answered
from ndt_core.ui import links, services
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, escape_markdown, friendly_errors, heading
from ndt_core.views.text import reliance
from ndt_core.wording import shorten

_BUTTON_HELP = (
    "Runs it again without this column, and shows both answers. Your goal and margin stay. A direction, a policy or "
    "an edited model that needs the column stays behind with this run."
)


def _run_without(opened: OpenRun, column: str) -> None:
    run = opened.handle.relaunch_without(column)
    services.queue().wake()
    links.go_to("results", run.link)


def _show_columns(opened: OpenRun) -> None:
    """Draw each column with its share and, for the owner, its button."""
    rests_on = opened.result.decision.rests_on
    if not rests_on:
        return
    can_be_changed = opened.can_be_changed
    introduction = "**This answer rests on these columns.**"
    if can_be_changed:
        introduction += f" {reliance.QUESTION}"
    st.markdown(introduction, help=reliance.SHARES_READING)

    pressed = None
    # `app.css` styles the container by its key.
    with st.container(horizontal=True, gap="xsmall", key="rests_on"):
        for place, (label, share) in enumerate(reliance.shares_in_words(opened.result)):
            with st.container(horizontal=True, border=True, width="content", vertical_alignment="center"):
                st.markdown(f"**{escape_markdown(shorten(label))}** {share}")
                key = f"not known {opened.run.id} {place}"
                if can_be_changed and st.button("Not known in time", key=key, help=_BUTTON_HELP):
                    pressed = rests_on[place].column
    if pressed is not None:
        with friendly_errors():
            _run_without(opened, pressed)


def _show_earlier_answers(opened: OpenRun) -> None:
    """Draw this answer beside the first that the owner had with more columns, and beside the last of those."""
    earlier = opened.handle.earlier_answers(opened.margin)
    if not earlier:
        return
    this = Answered(opened.run.link, opened.result)
    shown = [earlier[0], *earlier[1:][-1:], this]
    first = earlier[0].result

    for column, answer in zip(st.columns(len(shown), border=True), shown, strict=True):
        result = answer.result
        assert result.verdict is not None
        with column:
            st.caption(escape_markdown(reliance.answer_title(result, first, this.result)))
            heading(result.verdict.headline, small=True)
            bullets(reliance.answer_in_brief(result))
            if answer is this:
                st.badge("This run")
            else:
                st.page_link(page_file("results"), label="Open that run", query_params={"run": answer.link})
    left_behind = reliance.left_behind(first, this.result)
    if left_behind:
        st.info(escape_markdown(left_behind))


def show(opened: OpenRun) -> None:
    """Draw what goes right under an answer's headline."""
    _show_columns(opened)
    _show_earlier_answers(opened)
