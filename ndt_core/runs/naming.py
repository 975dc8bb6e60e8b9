"""The first name of a run, which tells it from its owner's other runs of the same file."""

from itertools import count

import sqlalchemy as sa

from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.errors import InputError
from ndt_core.runs import run_rows
from ndt_core.runs.codec import decode
from ndt_core.runs.run import Run
from ndt_core.runs.schema import jobs, runs
from ndt_core.setting import differing_settings, setting_in_words
from ndt_core.study.settings import Settings
from ndt_core.wording import shorten

# In characters. Together they leave room for a number within the longest name.
_LONGEST_PLAIN_NAME = 120
_LONGEST_DIFFERENCE = 60


def first_name(connection: sa.Connection, owner: str, settings: Settings, source: Source, choices: Choices) -> str:
    """Return a name such as "churn in june.csv". If the owner has that one, add how this run differs from it."""
    plain_name = f"{settings.target} in {source.file_name}"
    if choices.test is not None:
        plain_name += f", tested on {choices.test.name}"
    plain_name = shorten(run_rows.tidy_name(plain_name), _LONGEST_PLAIN_NAME)

    begins_alike = runs.c.name.startswith(plain_name, autoescape=True)
    namesakes = {run.name: run for run in run_rows.owned_runs(connection, owner, begins_alike)}
    if plain_name not in namesakes:
        return plain_name

    name = plain_name
    difference = _describe_difference(connection, namesakes[plain_name], settings)
    if difference:
        name = run_rows.tidy_name(f"{plain_name} ({shorten(difference, _LONGEST_DIFFERENCE)})")
    if name not in namesakes:
        return name
    numbered_names = (f"{name}, no. {number}" for number in count(2))
    return next(numbered for numbered in numbered_names if numbered not in namesakes)


def _describe_difference(connection: sa.Connection, other: Run, settings: Settings) -> str:
    """Return in words those of the settings that another run does not share."""
    stored_settings = connection.scalar(sa.select(jobs.c.settings).where(jobs.c.id == other.job))
    try:
        other_settings = decode(Settings, stored_settings)
    except InputError:  # A damaged run must not keep a new one from starting.
        return ""
    differences = differing_settings(settings, other_settings)
    return "; ".join(setting_in_words(setting, getattr(settings, setting.name)) for setting in differences)
