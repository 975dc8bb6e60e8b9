"""The settings and choices in which two runs differ."""

from typing import Any

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.decision.goal import Goal
from ndt_core.setting import differing_settings, value_in_words
from ndt_core.wording import capital

_NO_GOAL = Goal(event="none")


def _holders_of_settings(result: Result) -> list[Any]:
    choices = result.decision.choices
    return [result.plan.settings, result.source.options, choices.goal or _NO_GOAL, choices]


def differences(first: Result, second: Result) -> pd.DataFrame:
    """Return a table with a row for each thing that was set differently, and a column for each run."""
    rows = []
    if first.source.sha256 != second.source.sha256:
        rows.append(_row("File", first.source.file_name, second.source.file_name))
    for in_first, in_second in zip(_holders_of_settings(first), _holders_of_settings(second), strict=True):
        for setting in differing_settings(in_first, in_second):
            first_value = value_in_words(setting, getattr(in_first, setting.name))
            second_value = value_in_words(setting, getattr(in_second, setting.name))
            rows.append(_row(capital(setting.label), first_value, second_value))
    return pd.DataFrame(rows, columns=["They differ in", "Run A", "Run B"])


def _row(label: str, first_value: str, second_value: str) -> tuple[str, str, str]:
    """Return one row of the table. Two files of one name, or two policies, would read alike without a remark."""
    if first_value == second_value:
        second_value += ", with other content"
    return label, first_value, second_value
