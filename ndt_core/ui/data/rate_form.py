"""The exposure and the link, which are for a target that holds numbers."""

from dataclasses import replace

import streamlit as st

from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table
from ndt_core.ui.data.binding import Binding, bound, if_among
from ndt_core.ui.data.choices import TargetChoices
from ndt_core.ui.data.target_form import holds_numbers

_LINK_TITLES = {"auto": "Add or multiply, as suits", "identity": "Add amounts", "log": "Multiply, by percentages"}
_ABOUT_EXPOSURE = (
    "For how long, or over how many, each row's events were counted, such as the years insured. The models then "
    "predict a rate, such as claims a year."
)
_ABOUT_LINK = (
    "How the card and the rate sheet combine their lines. By default validation chooses, and a rate multiplies."
)


def rate_form(scope: str, table: Table, choices: TargetChoices, settings: Settings) -> Settings:
    """Show the two boxes, and return `settings`, whose task is settled, with what they hold.

    A count of few values is taken for classes at first, so the exposure is offered then too, and makes it a number.
    """
    if not holds_numbers(table, settings.target):
        return settings
    is_number = settings.task == "regression"

    def take_exposure(name: str | None) -> None:
        choices.exposure = name
        if name is not None:
            choices.task = "regression"

    names = [name for name, dtype in table.frame.dtypes.drop(settings.target).items() if dtype.kind == "f"]
    shown = if_among(choices.exposure, names) if is_number else None
    binding = Binding(f"{scope} exposure", shown, take_exposure)
    left, middle, _ = st.columns(3)
    exposure = left.selectbox(
        "Exposure column", names, index=None, placeholder="None", help=_ABOUT_EXPOSURE, **binding.clearable()
    )
    if not is_number:
        return settings

    links = bound(scope, choices, "link").among(list(_LINK_TITLES))
    middle.selectbox("Card and rate sheet", format_func=_LINK_TITLES.__getitem__, help=_ABOUT_LINK, **links)
    return replace(settings, exposure=exposure, link=choices.link)
