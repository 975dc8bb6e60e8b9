"""The button that mends a warning, on the Data page and on the Results page."""

from typing import Any, NamedTuple

from ndt_core.notices import Notice
from ndt_core.study.settings import Settings
from ndt_core.wording import listing, quote

_LABELS = {
    "group": "Group the rows by {}",
    "weight": "Use {} as the weight",
    "count": "Use {} as the count",
    "time": "Test on later rows by {}",
}


class Remedy(NamedTuple):
    label: str
    setting: str
    value: Any

    def changes(self, settings: Settings) -> dict[str, Any]:
        """A column that stops being a feature takes its direction along."""
        gone = self.value if self.setting == "drop" else (self.value,)
        kept = {
            name: tuple(each for each in getattr(settings, name) if each not in gone)
            for name in ("increasing", "decreasing")
        }
        return kept | {self.setting: (*settings.drop, *gone) if self.setting == "drop" else self.value}


def remedy_for(notice: Notice) -> Remedy | None:
    if notice.remedy == "drop":
        names = (notice.column,) if notice.column else notice.names
        return Remedy(f"Leave {listing(names, 3)} out", "drop", tuple(names))
    if notice.remedy == "metric":
        return Remedy("Use the absolute-error score", "metric", "d2_absolute_error")
    if notice.remedy in _LABELS and notice.column:
        return Remedy(_LABELS[notice.remedy].format(quote(notice.column)), notice.remedy, notice.column)
    return None
