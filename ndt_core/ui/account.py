"""Signing in and out, on servers that ask for it."""

import streamlit as st

from ndt_core.runs import accounts
from ndt_core.ui import identity, services
from ndt_core.ui.widgets import escape_markdown
from ndt_core.wording import unquoted_listing


def bar() -> None:
    """Say who is signed in, at the top of every page."""
    if not services.sign_in_offered():
        return
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if identity.signed_in():
            st.text(accounts.address_of(st.user.to_dict()) or "Signed in")
            st.button("Sign out", on_click=identity.sign_out, type="tertiary", icon=":material/logout:")
        else:
            st.button("Sign in", on_click=st.login, type="tertiary", icon=":material/login:", key="sign in at the top")
    with st.empty():
        if identity.signed_in() and (refused := accounts.refusal(st.user.to_dict())):
            st.warning(escape_markdown(refused))
        elif identity.reported("failed") and not identity.signed_in():
            st.warning("The sign-in was refused, or did not finish. Try again, or ask this server's operator.")


def ask_to_sign_in(reason: str) -> None:
    """Tell a visitor who is not an allowed account what stands in their way."""
    if not services.sign_in_offered():
        st.warning("This needs a sign-in, and this server has none set up. Ask its operator.")
        return
    st.info(reason)
    if not identity.signed_in():
        st.button("Sign in", on_click=st.login, type="primary", icon=":material/login:", key="sign in here")


def offer_to_claim() -> None:
    """Offer an account the runs that this browser made without it. A browser may be shared, so they must ask."""
    browser, owner, store = identity.browser(), identity.owner(), services.store()
    if owner == browser or not (runs := store.owned_by(browser)):
        return
    with st.container(border=True):
        st.write("This browser made these runs before you signed in. Claim them, and they follow your account instead.")
        st.caption(escape_markdown(unquoted_listing([run.name for run in runs], 5, "; ")))
        if st.button("Claim them", icon=":material/move_down:"):
            store.claim(browser, owner)
            st.rerun()
