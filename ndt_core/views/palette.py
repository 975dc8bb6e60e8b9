"""Colours that colour-blind readers can tell apart, and that hold on white and on near-black."""

ACCENT = "#2f7fd8"
CONTRAST = "#d9820b"
MUTED = "#868d98"
_MORE = (
    "#009e73", "#cc79a7", "#56b4e9", "#8c6d31", "#7b61c9", "#d5c000", "#c44e52", "#6b8e9b",
    "#99bb55", "#aa4499", "#44aa99", "#ee9988", "#777733",
)  # fmt: skip


def class_colours(count: int) -> list[str]:
    """With two classes, the accent goes to the one that a positive value favours."""
    colours = (CONTRAST, ACCENT, *_MORE)
    return [colours[index % len(colours)] for index in range(count)]


def tint(colour: str, strength: float, dark: bool) -> str:
    """An opaque blend with the page's background."""
    ground = 20 if dark else 255
    return "#" + "".join(f"{round(ground + (part - ground) * strength):02x}" for part in bytes.fromhex(colour[1:]))
