"""The button on the Results page that mends a warning by running again."""

from typing import Any, NamedTuple

from ndt_core.notices import Notice
from ndt_core.preparation.proposals import remedy_of
from ndt_core.preparation.step import Remedy
from ndt_core.setting import settings_of
from ndt_core.study.settings import Settings

_SETTING_NAMES = {declared.name for declared in settings_of(Settings)}


class Rerun(NamedTuple):
    """A new run that accepts a remedy."""

    remedy: Remedy

    @property
    def label(self) -> str:
        """The words on the button."""
        return self.remedy.label

    def changes(self, settings: Settings) -> dict[str, Any]:
        """Return the settings in which the new run differs from one with `settings`."""
        changes = {}
        for name, value in self.remedy.flags.items():
            # A flag that can be repeated is given once more.
            if isinstance(value, tuple):
                value = (*getattr(settings, name), *value)
            changes[name] = value

        # A column that stops being a feature takes its direction along.
        set_aside = self.remedy.set_aside
        changes["increasing"] = tuple(name for name in settings.increasing if name not in set_aside)
        changes["decreasing"] = tuple(name for name in settings.decreasing if name not in set_aside)
        return changes


def rerun_for(notice: Notice) -> Rerun | None:
    """Return the new run that would mend a warning, or `None` if other settings alone would not."""
    remedy = remedy_of(notice)
    if remedy is None or not _SETTING_NAMES.issuperset(remedy.flags):
        return None
    return Rerun(remedy)
