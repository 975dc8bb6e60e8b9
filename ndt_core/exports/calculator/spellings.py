"""What the texts that may be typed stand for. The reader of new rows is asked, so that the two cannot disagree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.reading.cell_types.expected import BOOLEAN_SPELLINGS, ExpectedColumn, gap_texts
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.reading.spellings.markers import GAPS, INFINITIES
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.features import Input

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
_COLUMN = "cells"


def trimmed(text: str) -> str:
    """Return a text as the calculator has it after TRIM, which also leaves one space of several between words."""
    words = text.replace(NO_BREAK_SPACE, " ").split(" ")
    return " ".join(filter(None, words))


def place_of_level(source: Input, level: str) -> int:
    """Return a level's place, counted from 1, among a column's levels, any other level and a gap."""
    (code,) = source.codes(pd.Categorical([level]), slice(None))
    return int(code % source.n_codes) + 1


def _read(source: Input, texts: Sequence[str]) -> Any:
    """Return the typed cells that scoring makes of some texts in a column, each taken by itself."""
    column_format = source.format
    if column_format is not None:
        column_format = replace(column_format, filled_share=0.0, part="", part_of="")
    column = ExpectedColumn(_COLUMN, source.kind, source.levels, column_format)
    return read_new_frame(pd.DataFrame({_COLUMN: pd.Series(texts, dtype="str")}), [column]).cells[_COLUMN]


def _places(source: Input, texts: Sequence[str]) -> list[int]:
    codes = source.codes(_read(source, texts), slice(None))
    return (codes % source.n_codes + 1).tolist()


def _likely_spellings(source: Input) -> Iterable[str]:
    """Yield, in lower case, the texts that may stand for one of a category's levels or for a gap."""
    column_format = source.format or ColumnFormat()
    yield from sorted(GAPS)
    for spellings in BOOLEAN_SPELLINGS.values():
        yield from spellings
    texts = [spelling for level in source.levels for spelling in source.spellings(level)]
    texts += [code for code, _ in column_format.codes]
    texts += [*column_format.gap_codes, *column_format.found_codes]
    for text in texts:
        bare = trimmed(text).lower().removesuffix(".")
        yield bare
        yield f"{bare}."
        if bare.isdecimal():  # A spreadsheet drops the zeros of 00501.
            yield bare.lstrip("0") or "0"


def level_spellings(source: Input, labels: Mapping[str, str]) -> tuple[dict[str, int], dict[str, int]]:
    """Return the `place_of_level` for texts that must match exactly, and then for those that match in any case.

    The latter are in lower case. `labels` gives the text under which a level is offered.
    """
    column_format = source.format or ColumnFormat()
    exact_texts = [*source.levels, *column_format.kept_markers]

    # "na" must be asked about in another case than that of a level "NA" or "na", which the exact match takes.
    taken = {"", *exact_texts}
    probes: dict[str, str] = {}
    for text in _likely_spellings(source):
        for case in (text, text.upper(), text.title(), text.title().swapcase()):
            if case not in taken and case.lower() == text:
                probes.setdefault(text, case)
    places = _places(source, [*exact_texts, *probes.values()])

    exact = dict(zip(map(trimmed, exact_texts), places, strict=False))
    other_place = len(source.levels) + 1
    loose = {}
    for text, place in zip(probes, places[len(exact_texts) :], strict=True):
        if place != other_place:
            loose[text] = place
    for place, level in enumerate(source.levels, 1):
        label = trimmed(labels.get(level, level))
        if label != trimmed(level):
            exact[label] = place
            loose.setdefault(label.lower(), place)
    return exact, loose


def number_gap_texts(source: Input) -> list[str]:
    """Return, in lower case, the texts that mean a gap in a column of numbers or dates."""
    gaps = gap_texts(source.kind, format=source.format)
    return sorted((gaps.markers | gaps.codes) - {"", *INFINITIES})


def declared_gap_values(source: Input) -> list[Any]:
    """Return the numbers or moments that the analyst declared to mean a gap."""
    if source.format is None or not source.format.gap_codes:
        return []
    if source.kind == "numeric" and source.format.display == "number":
        return list(gap_texts(source.kind, format=source.format).numbers)
    without_codes = replace(source, format=replace(source.format, gap_codes=(), found_codes=()))
    values = _read(without_codes, source.format.gap_codes)
    return list(values[~np.isnan(values)])
