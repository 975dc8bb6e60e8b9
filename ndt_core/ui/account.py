"""Signing in and out, on servers that ask for it.

The key of each button that signs in starts with "sign in". By that, `identity.js` notices a press, and leads the
visitor back to the same address afterwards.
"""

import streamlit as st

from ndt_core.runs import accounts
from ndt_core.ui import identity, services
from ndt_core.ui.widgets import escape_markdown
from ndt_core.wording import unquoted_listing

_MOST_RUNS_NAMED = 5


def show_bar() -> None:
    """Say who is signed in, at the top of every page."""
    if not services.sign_in_offered():
        return
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if identity.signed_in():
            st.text(accounts.name_to_show(st.user.to_dict()) or "Signed in")
            st.button("Sign out", on_click=identity.sign_out, type="tertiary", icon=":material/logout:")
        else:
            st.button("Sign in", on_click=st.login, type="tertiary", icon=":material/login:", key="sign in at the top")

    # Streamlit draws an element anew when its position changes, so the warning has its place even when there is none.
    with st.empty():
        _warn_of_refused_sign_in()


def _warn_of_refused_sign_in() -> None:
    """Say so if this server does not allow the visitor's address, or if the sign-in itself failed."""
    if identity.signed_in():
        refusal = accounts.refusal(st.user.to_dict())
        if refusal:
            st.warning(escape_markdown(refusal))
    elif identity.sign_in_failed():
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
    """Offer an account the runs that this browser made before the sign-in.

    A browser may be shared, so its runs move to an account only when the visitor asks.
    """
    browser = identity.browser_secret()
    owner = identity.owner()
    if owner == browser:
        return
    store = services.store()
    runs = store.owned_by(browser)
    if not runs:
        return

    names = [run.name for run in runs]
    with st.container(border=True):
        st.write("This browser made these runs before you signed in. Claim them, and they follow your account instead.")
        st.caption(escape_markdown(unquoted_listing(names, _MOST_RUNS_NAMED, "; ")))
        if st.button("Claim them", icon=":material/move_down:"):
            store.move_to_account(browser, owner)
            st.rerun()
