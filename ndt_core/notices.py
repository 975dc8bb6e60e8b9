"""What the analyst is told about a table, as data that becomes words only when it is shown."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ndt_core.wording import count, listing, quote

# The setting that a button can change.
Remedy = Literal["transpose", "missing_in", "drop", "group", "metric", "weight", "count", "time"]

_LONGEST = 2_000  # characters of a text that is taken as it is, which may come from a run file
_FIELD = re.compile(r"([$#])([a-z_]+)(?:\[(or|raw|:?[0-9]{1,2})\])?")
_PRIVATE = re.compile(r"<([^<|>]*)\|?([^<|>]*)>")


@dataclass(frozen=True)
class Notice:
    """The `template` holds our own words alone. The analyst's text is in `column`, `names` and `quoted`.

    `names` are those of columns or classes, which any reader may see. `quoted` are cells, which a guest may not.

    | In the template | Becomes |
    |---|---|
    | `$column` | The column, in quotes |
    | `$names`, `$quoted` | The first four as a list. `[:3]` gives three, and `[or]` joins them by "or" |
    | `$quoted[1]`, `$quoted[raw]` | The second alone; the first as it is, with no quotes |
    | `$blank_rows`, `#blank_rows` | That count with its noun, as in "1 blank row"; the bare number |
    | `<these words|those>` | These words with the cells, and those, if there are any, without |

    >>> found = Notice("strays", "$column has $odd_cells<, such as $quoted>.", "age", {"odd_cells": 3}, ("n/a",))
    >>> found.text, found.without_cells().text
    ('"age" has 3 odd cells, such as "n/a".', '"age" has 3 odd cells.')
    """

    kind: str
    template: str
    column: str | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    quoted: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    remedy: Remedy | None = None

    @classmethod
    def from_text(cls, text: str, without_cells: str) -> "Notice":
        """A notice that an earlier release kept as a sentence."""
        return cls("text", "<$quoted[raw]|$names[raw]>", quoted=(text,), names=(without_cells,))

    @property
    def text(self) -> str:
        return _FIELD.sub(self._filled, _PRIVATE.sub(r"\1", self.template))

    def without_cells(self) -> "Notice":
        """The notice for someone who has no right to the rows. The cells are gone from it, not just from its words."""
        return replace(self, template=_PRIVATE.sub(r"\2", self.template), quoted=())

    def _filled(self, found: re.Match[str]) -> str:
        sign, name, style = found.groups("")
        if name in self.counts:
            noun = name.removesuffix("s").replace("_", " ")
            return f"{self.counts[name]:,}" if sign == "#" else count(self.counts[name], noun)
        texts = {"column": (self.column or "",), "names": self.names, "quoted": self.quoted}[name]
        if style == "raw":
            return texts[0][:_LONGEST]
        if style.isdecimal():
            return quote(texts[int(style)])
        return listing(texts, last="or") if style == "or" else listing(texts, int(style[1:] or 4))


def texts_of(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices]


def without_cells(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    return tuple(notice.without_cells() for notice in notices)


def each_once(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Without those that would repeat another's words."""
    return tuple({notice.text: notice for notice in notices}.values())
