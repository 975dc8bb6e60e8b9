"""Lays boxes out from left to right, which leaves room for long names, and writes them as SVG."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

from ndt_core.views.templating import render
from ndt_core.views.trees.diagram import Box

_FONT, _LINE, _PAD, _BADGE, _GAP = 13, 16, 8, 26, 8
_WRAP = {True: 262, False: 135}  # for decisions and for predictions
_MOST_DROP = 300
_MAX_LINES = 5  # of one part; the tooltip holds the rest


def _letter_width(letter: str) -> float:
    """Arial's widths, rounded up, as the reader's own font cannot be measured here."""
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.25
    if letter in " .,:;!|'ijlftrI()[]-/·":
        return 0.33
    return 1.0 if letter in "mwMW%@…" else 0.76 if letter.isupper() else 0.58 if letter.isascii() else 0.7


def text_width(text: str, size: float = _FONT) -> float:
    return size * sum(map(_letter_width, text))


def wrap(text: str, width: float) -> list[str]:
    """Break at a space where there is one, and inside a word where not."""
    lines, line = [], ""
    for letter in " ".join("".join(c if c.isprintable() else " " for c in text).split()):
        line += letter
        if text_width(line) > width:
            cut = max(line.rfind(" "), line.rfind("_", 0, -1) + 1)
            cut = cut if cut > 2 else len(line) - 1
            lines.append(line[:cut].rstrip())
            line = line[cut:].lstrip()
    lines += [line] * bool(line)
    return lines if len(lines) <= _MAX_LINES else [*lines[: _MAX_LINES - 1], lines[_MAX_LINES - 1][:-2] + "…"]


@dataclass
class Placed:
    box: Box
    lines: list[str]
    note: str
    width: float
    height: float
    children: list["Placed"] = field(default_factory=list)
    x: float = 0
    y: float = 0  # of the middle

    @property
    def span(self) -> float:
        return max(self.height + _GAP, sum(child.span for child in self.children))

    def walk(self) -> list["Placed"]:
        return [self, *(placed for child in self.children for placed in child.walk())]


def _measure(box: Box, folded: Collection[str]) -> Placed:
    limit, hidden = _WRAP[box.is_decision], box.key in folded and bool(box.children)
    whole = " ".join(box.parts)
    lines = [line for part in ([whole] if text_width(whole) <= limit else box.parts) for line in wrap(part, limit)]
    note = " · ".join(filter(None, [box.note, f"{len(box.walk()) - 1} folded" * hidden]))
    heading = "" if box.is_decision else box.heading
    width = max(text_width(note, 11), text_width(heading, 15), *map(text_width, lines), 24)
    height = _LINE * (len(lines) + bool(heading)) + 14 * bool(note) + 10
    children = [] if hidden else [_measure(child, folded) for child in box.children]
    return Placed(box, lines, note, width + 2 * _PAD + (_BADGE + 4) * box.is_decision, max(height, 32), children)


def _place(node: Placed, x: float, top: float) -> None:
    """Each subtree has a band of the height to itself, so nothing can overlap."""
    node.x, below = x, top + (node.span - sum(child.span for child in node.children)) / 2
    for child in node.children:
        _place(child, x + node.width + (52 if child.box.answer else 34), below)
        below += child.span
    middle = top + node.span / 2
    if node.children:  # a tall tree opens at its top, so its root stays near there
        middle = min((node.children[0].y + node.children[-1].y) / 2, node.children[0].y + _MOST_DROP)
    room = (node.height + _GAP) / 2
    node.y = min(max(middle, top + room), top + node.span - room)


def layout(root: Box, folded: Collection[str] = ()) -> list[Placed]:
    placed = _measure(root, folded)
    _place(placed, 12, 8)
    return placed.walk()


def tree_svg(
    root: Box,
    *,
    folded: Collection[str] = (),
    lit: Collection[str] | None = None,
    selected: str = "",
    live: bool = False,
) -> str:
    """`lit` dims all other nodes. `live` adds the handles that the page's viewer listens to."""
    nodes = layout(root, folded)
    return render(
        "tree.svg",
        nodes=nodes,
        width=round(max(node.x + node.width for node in nodes) + 20),
        height=round(nodes[0].span + 16),
        lit=lit,
        selected=selected,
        live=live,
        font=_FONT,
        line=_LINE,
        pad=_PAD,
        badge=_BADGE,
    )


def tree_png(root: Box) -> bytes:
    import vl_convert  # slow to import

    nodes = layout(root)
    longest = max(nodes[0].span, *(node.x + node.width for node in nodes))
    return vl_convert.svg_to_png(tree_svg(root), scale=min(2, 16_000 / longest))
