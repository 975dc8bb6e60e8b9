"""The warts of real tables, each as a generated column with the kinds of notice that it draws."""

import numpy as np
import pandas as pd

# Names that the queries, the rules file or the scored file also use, or that they must quote.
AWKWARD_NAMES = [
    *("Score", "Rule", "Chance", "Prediction", "points", "model_score", "model_leaf", "w0_blanks", "data", "step_1"),
    *("доход", "возраст", "مرحبا\u200f بك", 'the "best"', "it's /* odd", "# of calls", "act from", "a, b: c", "low"),
]


def _pick(random, choices, rows):
    return random.choice(choices, rows).astype(object)


def _with(cells, *odd):
    """Put some odd cells among the usual ones."""
    cells = list(cells)
    cells[5 : 5 + len(odd)] = odd
    return cells


def _days(random, rows, spelling, first="2019-01-01"):
    return list((pd.Timestamp(first) + pd.to_timedelta(random.integers(0, 1500, rows), "D")).strftime(spelling))


def _amounts(random, rows, spelling="{:.2f}"):
    return [spelling.format(amount) for amount in random.uniform(1, 900, rows)]


def _lists(random, rows):
    items = np.array(["Email", "Chat", "Phone", "Shop", "Post"])
    return [", ".join(items[random.random(5) < 0.4]) or "Email" for _ in range(rows)]


# For each kind of notice, a column's name and how to make its cells.
COLUMNS = {
    "gap marker": ("asked", lambda random, rows: _pick(random, ["?", "n/a", "left", "right"], rows)),
    "a level that looks like a gap": ("region", lambda random, rows: _pick(random, ["NA", "EU", "APAC"], rows)),
    "spellings that were merged": (
        "tier",
        lambda random, rows: _pick(random, ["Gold", "GOLD", " gold.", "Élan vital", "ÉLAN  VITAL", "Zinc"], rows),
    ),
    "levels that are read in order": ("risk", lambda random, rows: _pick(random, ["Low", "Medium", "High"], rows)),
    "lists of items": ("channels", _lists),
    "units, currency or percent signs": ("price", lambda random, rows: _amounts(random, rows, "${:.2f}")),
    "numbers with words": (
        "likely",
        lambda random, rows: _pick(random, ["0 - Not at all", *map(str, range(1, 10)), "10 - Extremely"], rows),
    ),
    "another decimal mark": ("dose", lambda random, rows: [x.replace(".", ",") for x in _amounts(random, rows)]),
    "both decimal marks": ("width", lambda random, rows: _with(_amounts(random, rows), "3,5")),
    "values beyond a limit": ("lead", lambda random, rows: _with(_amounts(random, rows), "<0.4")),
    "cells that do not fit their kind": ("depth", lambda random, rows: _with(_amounts(random, rows), "broken")),
    "numbers mixed with text": (
        "room",
        lambda random, rows: _pick(random, [*map(str, range(20)), *(f"hall {each}" for each in "abcdefgh")], rows),
    ),
    "durations or times of day": ("wait", lambda random, rows: [f"{n // 60}:{n % 60:02}:30" for n in range(rows)]),
    "dates that read two ways": ("seen", lambda random, rows: [f"0{n % 9 + 1}/0{n % 7 + 1}/2021" for n in range(rows)]),
    "dates in both orders": ("paid", lambda random, rows: _with(_days(random, rows, "%d/%m/%Y"), "12/31/2020")),
    "years of two digits": ("born", lambda random, rows: _days(random, rows, "%d-%b-%y", "1960-01-01")),
    "numbers that are read as dates": ("order date", lambda random, rows: _days(random, rows, "%Y%m%d")),
    "numbers that could be dates": ("stamp", lambda random, rows: random.integers(44_000, 45_000, rows)),
    "gap codes": ("debt", lambda random, rows: _with(_amounts(random, rows), *["-999"] * 12)),
}
