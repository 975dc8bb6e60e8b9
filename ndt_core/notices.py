"""What the analyst is told about a table, as data that becomes words only when it is shown."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from ndt_core.wording import count, listing, quote

# A raw text may come from a run file, so it is cut off after this many characters.
_MAX_RAW_LENGTH = 2_000
# A place in a template that is filled in, such as `$column`, `#rows` or `$names[:3]`.
_PLACEHOLDER = re.compile(r"(?P<sign>[$#])(?P<name>[a-z_]+)(?:\[(?P<style>or|raw|:?[0-9]{1,2})\])?")
# A part of a template that has one wording with the cells, and another or none without.
_TWO_WORDINGS = re.compile(r"<(?P<with_cells>[^<|>]*)\|?(?P<without_cells>[^<|>]*)>")


@dataclass(frozen=True)
class Notice:
    """One thing to tell the analyst, as a template and the values that fill it in.

    The `template` holds the program's words alone. The analyst's text is in `column`, `names` and `quoted`. `names`
    are those of columns or classes, which any reader may see. `quoted` are cells, which a guest may not see.
    A warning that says how it can be mended is a `preparation.proposals.Proposal`.

    | In the template | Becomes |
    |---|---|
    | `$column` | The column, in quotes |
    | `$names`, `$quoted` | The first four as a list. `[:3]` gives three, and `[or]` joins them by "or" |
    | `$quoted[1]`, `$quoted[raw]` | The second alone; the first as it is, with no quotes |
    | `$blank_rows`, `#blank_rows` | That count with its noun, as in "1 blank row"; the bare number |
    | `<these words|those>` | These words with the cells, and those, if there are any, without |

    >>> notice = Notice("strays", "$column has $odd_cells<, such as $quoted>.", "age", {"odd_cells": 3}, ("n/a",))
    >>> notice.text, notice.without_cells().text
    ('"age" has 3 odd cells, such as "n/a".', '"age" has 3 odd cells.')
    """

    kind: str
    template: str
    column: str | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    quoted: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    @classmethod
    def from_text(cls, text: str, without_cells: str) -> "Notice":
        """Return a notice for a finished sentence, with another to show to those who may see no cell."""
        return cls("text", "<$quoted[raw]|$names[raw]>", quoted=(text,), names=(without_cells,))

    @property
    def text(self) -> str:
        """The notice in words, with any cells that it quotes."""
        template = _TWO_WORDINGS.sub(r"\g<with_cells>", self.template)
        return _PLACEHOLDER.sub(self._fill_placeholder, template)

    def without_cells(self) -> Self:
        """Return the notice for someone who has no right to the rows.

        The cells are gone from its data, and not just from its words.
        """
        template = _TWO_WORDINGS.sub(r"\g<without_cells>", self.template)
        return replace(self, template=template, quoted=())

    def _fill_placeholder(self, placeholder: re.Match[str]) -> str:
        """Return the words that take the place of one match of `_PLACEHOLDER`."""
        name = placeholder["name"]
        if name in self.counts:
            if placeholder["sign"] == "#":
                return f"{self.counts[name]:,}"
            noun = name.removesuffix("s").replace("_", " ")
            return count(self.counts[name], noun)

        texts_by_name = {"column": (self.column or "",), "names": self.names, "quoted": self.quoted}
        return _format_texts(texts_by_name[name], placeholder["style"])


def _format_texts(texts: tuple[str, ...], style: str | None) -> str:
    """Return the analyst's texts in the `style` that a placeholder gives between its square brackets."""
    if style is None:
        return listing(texts)
    if style == "raw":
        return texts[0][:_MAX_RAW_LENGTH]
    if style == "or":
        return listing(texts, last="or")
    if style.startswith(":"):
        return listing(texts, most=int(style[1:]))
    return quote(texts[int(style)])


def texts_of(notices: Iterable[Notice]) -> list[str]:
    """Return the words of each notice."""
    return [notice.text for notice in notices]


def without_cells(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Return the notices for someone who has no right to the rows."""
    return tuple(notice.without_cells() for notice in notices)


def without_repeats(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Return the notices without any that would repeat another's words."""
    by_text = {notice.text: notice for notice in notices}
    return tuple(by_text.values())
