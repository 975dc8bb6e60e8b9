"""Up to version 3 a plan had settings but no steps, and a notice named its remedy by a word."""

from typing import Any

Json = dict[str, Any]

# The settings that give a column a part to play, in the order of their steps. Each is also its step's kind.
_COLUMN_ROLES = ("count", "weight", "time", "group")
_REGROUPING = ("cuts", "drop_classes", "merge_classes", "positive")


def preparation_from(settings: Json) -> Json:
    """Return the steps that an old run took for its settings."""
    steps: list[Json] = []
    regrouping = {name: settings.get(name, []) for name in _REGROUPING}
    if any(regrouping.values()):
        steps.append({"kind": "regroup", "regrouping": regrouping})
    for name in settings.get("drop", ()):
        steps.append({"kind": "drop", "columns": [name]})
    if settings.get("protocol") == "paper":
        steps.append({"kind": "complete_rows"})
    for role in _COLUMN_ROLES:
        if settings.get(role) is not None:
            steps.append({"kind": role, "column": settings[role]})
    if settings.get("spectra") is not None:
        steps.append({"kind": "spectra", "method": settings["spectra"]})
    return {"steps": steps}


def upgrade_notice(old: Json) -> Json:
    """Return a notice of version 3 with its remedy as a value, or with no such field.

    Another metric is the only remedy that stays. The others are repairs or questions of any new run.
    """
    notice = dict(old)
    if notice.pop("remedy", None) == "metric":
        notice["remedy"] = {"kind": "metric"}
    return notice
