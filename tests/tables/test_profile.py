import numpy as np
import pandas as pd
import pytest

from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.profile import describe, distribution


@pytest.mark.parametrize(
    ("cells", "bars", "words"),
    [
        ([*np.arange(24) / 2, None], [2] * 12, "0 to 11.5"),
        ([2020, 1999, 2020], [1, 2], "1999 to 2020"),
        ([125_000.4] * 3, [3], "125,000"),
        (pd.date_range("2024-01-01", periods=24), [2] * 12, "2024-01-01 to 2024-01-24"),
        (list("abbcccdddd"), [4, 3, 2, 1], "d, c, b and 1 more"),
        ([f"k{index:02}" for index in range(30)], [1] * 12, "k00, k01, k02 and 27 more"),
        ([None, None], [], "no values"),
    ],
)
def test_a_glance_at_a_column(cells, bars, words):
    table = table_from_frame(pd.DataFrame({"x": cells}))
    assert (distribution(table, "x"), describe(table, "x")) == (bars, words)
