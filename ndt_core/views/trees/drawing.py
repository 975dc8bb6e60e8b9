"""Lays boxes out from left to right, which leaves room for long names, and writes them as SVG."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache

from ndt_core.views.templating import render
from ndt_core.views.trees.diagram import Box

_FONT, _SMALL_FONT, _LINE, _SMALL_LINE, _PAD, _BADGE, _GAP = 13, 11, 16, 14, 8, 26, 8
_DECISION_WIDTH, _VALUE_WIDTH = 290, 170  # at which their text wraps
_MOST_DROP = 160
_PIXELS, _SMALLEST_SCALE = 3e6, 0.9  # a large PNG is drawn less finely, but its small type can still be read
# What a page of A4 holds at the scale that makes the small font 7 pt. A pixel is 0.75 pt.
_PRINTED_WIDTH, _PRINTED_HEIGHT = (millimetres * 96 / 25.4 * _SMALL_FONT * 0.75 / 7.05 for millimetres in (178, 185))


@lru_cache(1024)
def _letter_width(letter: str) -> float:
    """Widths that are enough for Arial and its wider stand-ins, as the reader's font cannot be measured here."""
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.25
    if letter in " .,:;!|'ijlftrI()[]-/·":
        return 0.35
    return 1.0 if letter in "mwMW%@…" else 0.78 if letter.isupper() else 0.62 if letter.isalnum() else 0.8


def text_width(text: str, size: float = _FONT) -> float:
    return size * sum(map(_letter_width, text))


def _pieces(text: str, width: float, size: float) -> list[str]:
    """Items of a list, or words, or letters: the largest pieces of `text` that each fit on a line."""
    if len(text) == 1 or text_width(text.rstrip(), size) <= width:
        return [text]
    splits = (re.split(after, text) for after in (r"(?<=, )(?=.)", r"(?<=[ _])(?=.)"))
    return [piece for part in next((each for each in splits if each[1:]), text) for piece in _pieces(part, width, size)]


def wrap(text: str, width: float, size: float = _FONT) -> list[str]:
    """`text` as lines. Nothing is left out, and a level in a list stays whole where it can."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    lines: list[str] = []
    for piece in _pieces(text, width, size) if text else ():
        if lines and text_width(lines[-1] + piece.rstrip(), size) <= width:
            lines[-1] += piece
        else:
            lines.append(piece)
    return [line.strip() for line in lines]


@dataclass
class Placed:
    """A box with its lines of text and its place. `span` is the height of the band that it and its subtree take."""

    box: Box
    headings: list[str]
    lines: list[str]
    notes: list[str]
    width: float
    height: float
    span: float
    children: list["Placed"] = field(default_factory=list)
    x: float = 0
    y: float = 0  # of the middle

    def walk(self) -> list["Placed"]:
        return [self, *(placed for child in self.children for placed in child.walk())]


def _measure(box: Box, folded: Collection[str], decision_width: float) -> Placed:
    limit, hidden = decision_width if box.is_decision else _VALUE_WIDTH, box.key in folded and bool(box.children)
    whole = " ".join(box.parts)
    limit = max(limit, min(max(map(text_width, whole.split()), default=0), _DECISION_WIDTH))  # keeps words whole
    if len(whole) > 300 and len(box.parts) == 1:  # a long list of levels
        limit *= 1.6
    lines = [line for part in ([whole] if text_width(whole) <= limit else box.parts) for line in wrap(part, limit)]
    notes = wrap(
        " · ".join(filter(None, [box.note, f"{len(box.walk()) - 1} folded" if hidden else ""])), limit, _SMALL_FONT
    )
    headings = [] if box.is_decision else wrap(box.heading, limit, _FONT + 2)
    sized = ((headings, _FONT + 2), (lines, _FONT), (notes, _SMALL_FONT))
    width = max([24, *(text_width(line, size) for texts, size in sized for line in texts)])
    width += 2 * _PAD + (_BADGE + 4) * box.is_decision
    height = max(_LINE * len(headings + lines) + _SMALL_LINE * len(notes) + 10, 32 if box.is_decision else 26)
    children = [] if hidden else [_measure(child, folded, decision_width) for child in box.children]
    span = max(height + _GAP, sum(child.span for child in children))
    return Placed(box, headings, lines, notes, width, height, span, children)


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


def layout(root: Box, folded: Collection[str] = (), decision_width: float = _DECISION_WIDTH) -> list[Placed]:
    placed = _measure(root, folded, decision_width)
    _place(placed, 12, 8)
    return placed.walk()


def _size(nodes: list[Placed]) -> tuple[int, int]:
    return round(max(node.x + node.width for node in nodes) + 20), round(nodes[0].span + 16)


def _svg(
    nodes: list[Placed], caption: str = "", lit: Collection[str] | None = None, live: bool = False, opens: bool = False
) -> str:
    width, height = _size(nodes)
    width = max(width, 420 if caption else 0)
    captions = wrap(caption, min(width, 900) - 24, _SMALL_FONT)
    return render(
        "tree.svg",
        nodes=nodes,
        width=width,
        height=height + (_SMALL_LINE * len(captions) + 8 if captions else 0),
        captions=captions,
        caption_top=height + 6,
        lit=lit,
        live=live,
        opens=opens,
        font=_FONT,
        small_font=_SMALL_FONT,
        line=_LINE,
        small_line=_SMALL_LINE,
        pad=_PAD,
        badge=_BADGE,
    )


def tree_svg(root: Box, caption: str = "") -> str:
    """A drawing that stands alone, with `caption` below the tree."""
    return _svg(layout(root), caption)


def live_svg(root: Box, folded: Collection[str], lit: Collection[str] | None) -> str:
    """A drawing for the page's viewer. `lit` dims all other boxes; without it, decisions can be clicked."""
    return _svg(layout(root, folded), lit=lit, live=True, opens=lit is None)


def printable_svg(root: Box) -> str | None:
    """A drawing that fits a page of A4 with no type under 7 pt, or None if even narrow boxes cannot give one."""
    for decision_width in (_DECISION_WIDTH, 230, 180, 130, 95):
        width, height = _size(nodes := layout(root, decision_width=decision_width))
        if width <= _PRINTED_WIDTH and height <= _PRINTED_HEIGHT:
            return _svg(nodes)
    return None


def tree_png(root: Box, caption: str = "") -> bytes:
    import vl_convert  # slow to import

    nodes = layout(root)
    width, height = _size(nodes)
    scale = min(2, max((_PIXELS / (width * height)) ** 0.5, _SMALLEST_SCALE), 16_000 / max(width, height))
    return vl_convert.svg_to_png(_svg(nodes, caption), scale=scale)
