"""Reads the cut points that an analyst types, and suggests one."""

import re

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.wording import number_label, quote

_FORMS = {
    "point": r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?",
    "comma": r"[+-]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d+",
    "thousands comma": r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?",
    "thousands point": r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+",
}


def parse_cut_points(text: str, values: Floats | None = None) -> tuple[float, ...]:
    """The numbers in `text`, in rising order. Semicolons, spaces, or commas with a space set them apart.

    A number may have a decimal comma or thousands marks. Where it reads two ways, as "200,000" and
    "100 200" do, the reading that lies within the target's `values` is taken.

    >>> parse_cut_points("2,5; 200 000"), parse_cut_points("100 200", np.array([0, 500]))
    ((2.5, 200000.0), (100.0, 200.0))
    """
    known = np.empty(0) if values is None else values[~np.isnan(values)]
    span = (float(known.min()), float(known.max())) if len(known) else (-np.inf, np.inf)
    cuts: list[float] = []
    for piece in re.split(r";|,\s|,$|\band\b", re.sub("['’$€£¥%]", "", text).replace("−", "-")):
        for word in _join_thousands(piece.split(), span):
            readings = _readings(word)
            if not readings:
                raise InputError(
                    f"The cut point {quote(word)} is not a number. Write numbers with semicolons between, "
                    "such as 10; 25.5."
                )
            cuts += next((each for each in readings if span[0] <= min(each) and max(each) <= span[1]), readings[0])
    return tuple(sorted(set(cuts)))


def cut_points_text(cuts: tuple[float, ...]) -> str:
    """The cut points as text that `parse_cut_points` reads back."""
    return "; ".join(map(number_label, cuts))


def _join_thousands(words: list[str], span: tuple[float, float]) -> list[str]:
    """Joins "200" and "000". It joins "200" and "500" only if the target reaches 200500."""
    joined: list[str] = []
    can_grow = False
    for word in words:
        if can_grow and re.fullmatch(r"\d{3}(?:[.,]\d+)?", word):
            whole = float(joined[-1] + word[:3])
            if word.startswith("0") or (np.isfinite(span[1]) and abs(whole) <= max(map(abs, span))):
                joined[-1] += word
                can_grow = word.isdecimal()
                continue
        joined.append(word)
        can_grow = bool(re.fullmatch(r"[+-]?[1-9]\d{0,2}", word))
    return joined


def _readings(word: str) -> list[list[float]]:
    """The numbers that one word could stand for, likeliest first."""
    fits = {form for form, pattern in _FORMS.items() if re.fullmatch(pattern, word)}
    spellings = {
        "point": word,
        "thousands comma": word.replace(",", ""),
        "comma": word.replace(".", "").replace(",", "."),
        "thousands point": word.replace(".", ""),
    }
    readings = [[float(spelling)] for form, spelling in spellings.items() if form in fits]
    if "," in word and all(re.fullmatch(_FORMS["point"], part) for part in word.split(",")):
        is_list = re.fullmatch(r"\d{4,},\d+00", word)  # 2000,4500: nobody types those zeros after a decimal comma
        readings.insert(0 if is_list else len(readings), [float(part) for part in word.split(",")])
    return [each for each in readings if np.isfinite(each).all()]


def middle_cuts(values: Floats) -> list[float]:
    """Cuts that may halve the values, best first: the median, rounded and exact, and then its neighbours."""
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    median = float(np.quantile(known, 0.5, method="higher"))
    rounded = float(f"{median:.3g}")
    close = [rounded] if abs((known < rounded).mean() - (known < median).mean()) <= 0.01 else []
    neighbours = [*np.sort(known[known > median])[:1], *np.sort(known[known < median])[-1:]]
    return list(dict.fromkeys([*close, median, *map(float, neighbours)]))
