"""Formulas on untidy columns go through the command, the store and every output, and all that comes out agrees."""

import numpy as np
import pandas as pd
import pytest

from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.formulas.syntax import name_in_formula
from ndt_core.reading.reader import load_table
from ndt_core.study.formula_tables import with_formulas
from ndt_core.study.settings import Settings
from tests import stored_road, warts
from tests.exports import made_up
from tests.formulas.loans import LTV, loans
from tests.formulas.test_formula_values import as_numbers, echo

ROWS = 160


def formulas_on(name, cells):
    spelt = name_in_formula(name)
    if cells.dtype.kind == "f":
        return [f"{spelt} * 2", f"{spelt} > {cells.median():.6f}"]
    if cells.dtype.kind == "M":
        return [f"days from 2000-01-01 to {spelt}", f"{spelt} + 7"]
    level = cells.mode()[0].replace('"', '""')
    return [f'{spelt} is "{level}"', f"{spelt} is missing"]


@pytest.mark.parametrize("wart", warts.COLUMNS)
def test_an_untidy_parent_is_read_in_new_rows_as_in_training(wart, request):
    random = np.random.default_rng(0)
    name, make_cells = warts.COLUMNS[wart]
    frame = pd.DataFrame({"x": random.normal(size=ROWS).round(2), name: make_cells(random, ROWS)})
    data = frame.to_csv(index=False).encode()
    table = load_table(data)
    # A list has become a column for each item.
    parents = [column.name for column in table.columns[1:] if column.missing < ROWS]
    texts = [text for parent in parents for text in formulas_on(parent, table.frame[parent])]
    table = with_formulas(table, Settings("x", derive=tuple(f"f{place} = {text}" for place, text in enumerate(texts))))

    with made_up.connected("sqlite", request) as connection:
        made_up.fill(connection, {name: [None if pd.isna(cell) else cell for cell in frame[name]]})
        for place, text in enumerate(texts):
            model = echo(table, f"f{place}")
            expected = as_numbers(table.frame[f"f{place}"])
            np.testing.assert_allclose(score_file(model, data).added["prediction"], expected, 1e-9, err_msg=text)
            # The raw query gives NULL where it cannot be sure of a cell.
            from_sql = np.array(made_up.ask(connection, raw_sql(model))["prediction"], float)
            is_sure = ~np.isnan(from_sql)
            np.testing.assert_allclose(from_sql[is_sure], expected[is_sure], 1e-9, err_msg=text)


def test_all_that_comes_out_of_a_run_agrees(tmp_path, request):
    frame = loans(400)
    file = tmp_path / "loans.csv"
    frame.to_csv(file, index=False)
    frame.query("Age >= 25").to_csv(tmp_path / "adults.csv", index=False)
    flags = ["--derive", LTV, "--derive", "Start = date of year, month, day", "--derive", "Casual = Job is part-time"]
    flags += ["--where", "Age >= 25", "--drop", "Job", "--by", "Casual", "--decreasing", "Amount", "--repeats", 2]
    with made_up.connected("sqlite", request) as connection:
        journey = stored_road.travel(
            file, "status", flags, tmp_path, {"sqlite": connection}, True, tmp_path / "adults.csv"
        )
    assert (journey.refusal, journey.scoring_refusal, journey.crashes, journey.differences) == ("", "", [], [])
    assert journey.queries
    assert not any(journey.null_rows.values())
