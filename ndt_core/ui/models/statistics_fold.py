"""The statistics that lenders ask of a card, folded away below it."""

import streamlit as st

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.views.models.card_statistics import card_statistics_html


def statistics_fold(result: Result, candidate: Candidate) -> None:
    """Draw the fold, if the model is a card of two classes."""
    statistics = card_statistics_html(result, candidate)
    if statistics:
        with st.expander("Gini, KS and weights of evidence"):
            st.html(statistics)
