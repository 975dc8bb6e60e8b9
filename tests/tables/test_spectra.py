import numpy as np
import pandas as pd
import pytest

from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.spectra import find_wavelengths


def table_of(names):
    values = np.random.default_rng(0).normal(size=(6, len(names) + 1))
    return table_from_frame(pd.DataFrame(values, columns=["fat", *names]))


@pytest.mark.parametrize("form", ["{}", "nm_{}", "{} nm", "X{}", "{}.0"])
@pytest.mark.parametrize("step", [1, -1])
def test_wavelengths_are_found_in_rising_order(form, step):
    positions = list(range(1100, 1124, 2))
    names = list(map(form.format, positions))
    table = table_of(names[::step])
    found = find_wavelengths(table)
    assert (list(found.names), list(found.positions)) == (names, positions)
    assert list(find_wavelengths(table, among=names[1:]).names) == names[1:]


@pytest.mark.parametrize(
    "names",
    [[f"x{n}" for n in range(30)], [str(400 + n) for n in range(9)], [str(400 + n * 7 % 20) for n in range(20)]],
)
def test_counted_few_or_jumbled_columns_are_no_spectrum(names):
    assert find_wavelengths(table_of(names)) is None
