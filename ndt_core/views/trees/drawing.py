"""Lays boxes out from left to right, which leaves room for long names, and writes them as SVG. Sizes are in pixels."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ndt_core.views.templating import render
from ndt_core.views.trees.diagram import Box
from ndt_core.views.trees.text_lines import FONT_SIZE, text_width, wrap

_HEADING_SIZE = FONT_SIZE + 2
_NOTE_SIZE = 11
_LINE_HEIGHT = 16
_NOTE_LINE_HEIGHT = 14

# Within a box.
_SIDE_PADDING = 8
_VERTICAL_PADDING = 10  # above and below together
_BADGE_WIDTH = 26  # for a decision's number
_LEAST_TEXT_WIDTH = 24
_LEAST_DECISION_HEIGHT = 32
_LEAST_VALUE_HEIGHT = 26
_DECISION_WIDTH = 290  # at which its text wraps
_VALUE_WIDTH = 170
_LONG_LIST = 300  # letters, beyond which a list of levels gets a wider box
_LONG_LIST_WIDENING = 1.6

# Between boxes.
_ROW_GAP = 8
_EDGE_LENGTH = 34
_ANSWERED_EDGE_LENGTH = 52  # with room for "yes" or "no"
_MOST_DROP = 160  # of a box below its first child

# Round the whole drawing.
_LEFT_MARGIN = 12
_RIGHT_MARGIN = 20
_TOP_MARGIN = 8
_NARROWEST_CAPTION = 420
_WIDEST_CAPTION = 900

# A large PNG is drawn less finely, but its small type can still be read.
_FINEST_SCALE = 2
_SMALLEST_SCALE = 0.9
_USUAL_PIXELS = 3e6
_LONGEST_SIDE = 16_000

# What a page of A4 holds, 178 by 185 mm, at the scale that makes a note 7 pt. A pixel is 1/96 inch, or 0.75 pt.
_PRINTED_WIDTH = 178 * 96 / 25.4 * _NOTE_SIZE * 0.75 / 7.05
_PRINTED_HEIGHT = 185 * 96 / 25.4 * _NOTE_SIZE * 0.75 / 7.05
_PRINTED_DECISION_WIDTHS = (_DECISION_WIDTH, 230, 180, 130, 95)


@dataclass
class PlacedBox:
    """A box with its lines of text and its place. `span` is the height of the band that it and its subtree take."""

    box: Box
    headings: list[str]
    lines: list[str]
    notes: list[str]
    width: float
    height: float
    span: float
    children: list["PlacedBox"] = field(default_factory=list)
    x: float = 0
    y: float = 0  # of the middle

    def walk(self) -> list["PlacedBox"]:
        """Return this box and all that are drawn below it."""
        return [self, *(placed for child in self.children for placed in child.walk())]


def _wrapping_width(box: Box, decision_width: float) -> float:
    text = " ".join(box.parts)
    width = decision_width if box.is_decision else _VALUE_WIDTH
    # A box widens, up to a point, to keep its words whole.
    widest_word = max((text_width(word) for word in text.split()), default=0)
    width = max(width, min(widest_word, _DECISION_WIDTH))
    if len(text) > _LONG_LIST and len(box.parts) == 1:
        width *= _LONG_LIST_WIDENING
    return width


def _wrap_parts(parts: list[str], width: float) -> list[str]:
    """Put all the parts on one line if they fit, and else start a line for each."""
    text = " ".join(parts)
    if text_width(text) <= width:
        return wrap(text, width)
    return [line for part in parts for line in wrap(part, width)]


def _measure(box: Box, folded: Collection[str], decision_width: float) -> PlacedBox:
    """Work out the lines and the size of a box and of all that hang from it."""
    note_parts = [box.note] if box.note else []
    children = []
    if box.key in folded and box.children:
        note_parts.append(f"{len(box.walk()) - 1} folded")
    else:
        children = [_measure(child, folded, decision_width) for child in box.children]

    # A decision's heading is its number, which stands in the badge.
    wrapping_width = _wrapping_width(box, decision_width)
    headings = [] if box.is_decision else wrap(box.heading, wrapping_width, _HEADING_SIZE)
    lines = _wrap_parts(box.parts, wrapping_width)
    notes = wrap(" · ".join(note_parts), wrapping_width, _NOTE_SIZE)

    text_widths: list[float] = [_LEAST_TEXT_WIDTH]
    for texts, size in ((headings, _HEADING_SIZE), (lines, FONT_SIZE), (notes, _NOTE_SIZE)):
        text_widths += [text_width(text, size) for text in texts]
    padding = 2 * _SIDE_PADDING
    least_height = _LEAST_VALUE_HEIGHT
    if box.is_decision:
        padding += _BADGE_WIDTH + 4
        least_height = _LEAST_DECISION_HEIGHT
    text_height = _LINE_HEIGHT * (len(headings) + len(lines)) + _NOTE_LINE_HEIGHT * len(notes)
    height = max(text_height + _VERTICAL_PADDING, least_height)
    span = max(height + _ROW_GAP, sum(child.span for child in children))
    return PlacedBox(
        box, headings, lines, notes, width=max(text_widths) + padding, height=height, span=span, children=children
    )


def _place(node: PlacedBox, x: float, top: float) -> None:
    """Place a box and its subtree within a band of the height. Each has a band to itself, so nothing can overlap."""
    node.x = x
    child_top = top + (node.span - sum(child.span for child in node.children)) / 2
    for child in node.children:
        edge_length = _ANSWERED_EDGE_LENGTH if child.box.answer else _EDGE_LENGTH
        _place(child, x + node.width + edge_length, child_top)
        child_top += child.span

    middle = top + node.span / 2
    if node.children:  # A tall tree opens at its top, so its root stays near there.
        first_y = node.children[0].y
        middle = min((first_y + node.children[-1].y) / 2, first_y + _MOST_DROP)
    half_height = (node.height + _ROW_GAP) / 2
    node.y = min(max(middle, top + half_height), top + node.span - half_height)


def layout(root: Box, folded: Collection[str] = (), decision_width: float = _DECISION_WIDTH) -> list[PlacedBox]:
    """Return every box with its place, the root first. Nothing is drawn below the boxes whose keys are `folded`."""
    placed = _measure(root, folded, decision_width)
    _place(placed, _LEFT_MARGIN, _TOP_MARGIN)
    return placed.walk()


def _drawing_size(nodes: list[PlacedBox]) -> tuple[int, int]:
    width = max(node.x + node.width for node in nodes) + _RIGHT_MARGIN
    height = nodes[0].span + 2 * _TOP_MARGIN
    return round(width), round(height)


def _write_svg(
    nodes: list[PlacedBox], caption: str = "", lit: Collection[str] | None = None, live: bool = False
) -> str:
    width, tree_height = _drawing_size(nodes)
    if caption:
        width = max(width, _NARROWEST_CAPTION)
    captions = wrap(caption, min(width, _WIDEST_CAPTION) - 2 * _LEFT_MARGIN, _NOTE_SIZE)
    height = tree_height
    if captions:
        height += _NOTE_LINE_HEIGHT * len(captions) + _TOP_MARGIN
    return render(
        "tree.svg",
        nodes=nodes,
        width=width,
        height=height,
        captions=captions,
        caption_top=tree_height + 6,
        lit=lit,
        live=live,
        opens=live and lit is None,
        font=FONT_SIZE,
        small_font=_NOTE_SIZE,
        line=_LINE_HEIGHT,
        small_line=_NOTE_LINE_HEIGHT,
        pad=_SIDE_PADDING,
        badge=_BADGE_WIDTH,
    )


def tree_svg(root: Box, caption: str = "") -> str:
    """Return a drawing that stands alone, with `caption` below the tree."""
    return _write_svg(layout(root), caption)


def live_svg(root: Box, folded: Collection[str], lit: Collection[str] | None) -> str:
    """Return a drawing for the page's viewer. `lit` dims all other boxes; without it, decisions can be clicked."""
    return _write_svg(layout(root, folded), lit=lit, live=True)


def printable_svg(root: Box) -> str | None:
    """Return a drawing that fits a page of A4 with no type under 7 pt, or None if even narrow boxes cannot give one."""
    for decision_width in _PRINTED_DECISION_WIDTHS:
        nodes = layout(root, decision_width=decision_width)
        width, height = _drawing_size(nodes)
        if width <= _PRINTED_WIDTH and height <= _PRINTED_HEIGHT:
            return _write_svg(nodes)
    return None


def tree_png(root: Box, caption: str = "") -> bytes:
    """Return the drawing of `tree_svg` as a picture."""
    import vl_convert  # slow to import

    nodes = layout(root)
    width, height = _drawing_size(nodes)
    scale = max((_USUAL_PIXELS / (width * height)) ** 0.5, _SMALLEST_SCALE)
    scale = min(_FINEST_SCALE, scale, _LONGEST_SIDE / max(width, height))
    return vl_convert.svg_to_png(_write_svg(nodes, caption), scale=scale)
