"""Where a formula is said to move only one way with a column, no row says otherwise."""

import numpy as np
import pytest

from ndt_core.formulas.computing import compute_column
from ndt_core.formulas.deriving import compute_on
from ndt_core.formulas.ways import BOTH_WAYS, moves_with
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.encoding.encoder import cells_of
from ndt_core.tables.read_options import ReadOptions
from tests.formulas.random_formulas import GRADES, Maker, made_up_frame


def as_numbers(cells):
    if cells.dtype == "category":
        return np.where(cells.isna(), np.nan, cells.codes)
    if cells.dtype.kind == "M":
        return (cells - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return cells


@pytest.mark.parametrize("column", ["Amount", "Loan price", "2020"])
def test_the_way_that_is_shown_holds_in_every_row(column):
    random = np.random.default_rng(len(column))
    frame = made_up_frame(random, 200)
    frame["Amount"] = frame["Amount"].abs() + 1
    table = table_from_frame(frame, ReadOptions(order={"Grade": tuple(GRADES)}))
    cells = cells_of(table.frame, frame)
    raised = cells | {column: cells[column] + random.integers(1, 4, len(frame))}

    n_one_way = 0
    for _ in range(200):
        formulas = compute_on(table, Maker(random, frame).formula("X").text, "X").format.formulas
        moves = moves_with(column, formulas, cells)
        if moves == BOTH_WAYS:
            continue
        before = as_numbers(compute_column(formulas, lambda parent: cells[parent.name]))
        after = as_numbers(compute_column(formulas, lambda parent: raised[parent.name]))
        assert (np.isnan(before) == np.isnan(after)).all(), formulas[-1].text
        steps = np.nan_to_num(after - before)
        assert set(np.sign(steps[np.abs(steps) > 1e-6])) <= moves, formulas[-1].text
        n_one_way += bool(moves)
    assert n_one_way >= 5
