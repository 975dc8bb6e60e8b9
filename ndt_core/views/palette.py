"""Colours that colour-blind readers can tell apart, and that hold on white and on near-black."""

ACCENT = "#2f7fd8"
CONTRAST = "#d9820b"
MUTED = "#868d98"

# With two classes, the accent goes to the second, which is the one that a positive value favours.
_CLASS_COLOURS = (
    CONTRAST, ACCENT, "#009e73", "#cc79a7", "#56b4e9", "#8c6d31", "#7b61c9", "#d5c000", "#c44e52", "#6b8e9b",
    "#99bb55", "#aa4499", "#44aa99", "#ee9988", "#777733",
)  # fmt: skip

# The page's background, as the level of red, green and blue alike.
_DARK_BACKGROUND = 20
_LIGHT_BACKGROUND = 255


def class_colours(n_classes: int) -> list[str]:
    """Return a colour for each class. They start again from the first when they run out."""
    return [_CLASS_COLOURS[place % len(_CLASS_COLOURS)] for place in range(n_classes)]


def tint(colour: str, strength: float, dark: bool) -> str:
    """Return an opaque blend of the page's background, at a `strength` of 0, and `colour`, at 1."""
    background = _DARK_BACKGROUND if dark else _LIGHT_BACKGROUND
    levels = bytes.fromhex(colour.removeprefix("#"))
    blended = [round(background + (level - background) * strength) for level in levels]
    return "#" + "".join(f"{level:02x}" for level in blended)
