"""Signing in and out, on servers that ask for it."""

import streamlit as st

from ndt_core.runs import accounts
from ndt_core.ui import identity, services
from ndt_core.ui.widgets import escape_markdown
from ndt_core.wording import some


def bar() -> None:
    """Say who is signed in, at the top of every page."""
    if not services.sign_in_offered():
        return
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if identity.signed_in():
            st.text(st.user.get("email") or "Signed in")
            st.button("Sign out", on_click=st.logout, type="tertiary", icon=":material/logout:")
        else:
            st.button("Sign in", on_click=st.login, type="tertiary", icon=":material/login:", key="sign in at the top")


def ask_to_sign_in(reason: str) -> None:
    """Tell a visitor who is not an allowed account what stands in their way."""
    if not services.sign_in_offered():
        st.warning("This needs a sign-in, and this server has none set up. Ask its operator.")
    elif identity.signed_in():
        st.warning(escape_markdown(accounts.refusal(st.user.to_dict()) or reason))
    else:
        st.info(reason)
        st.button("Sign in", on_click=st.login, type="primary", icon=":material/login:")


def offer_to_claim() -> None:
    """Offer an account the runs that this browser made without it. A browser may be shared, so they must ask."""
    browser, owner, store = identity.browser(), identity.owner(), services.store()
    if owner == browser or not (runs := store.owned_by(browser)):
        return
    with st.container(border=True):
        st.write("This browser made these runs before you signed in. Claim them, and they follow your account instead.")
        st.caption(escape_markdown(some([run.name for run in runs], 5, "; ")))
        if st.button("Claim them", icon=":material/move_down:"):
            store.claim(browser, owner)
            st.rerun()
