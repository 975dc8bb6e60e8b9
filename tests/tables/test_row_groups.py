import numpy as np
import pandas as pd
import pytest

from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.row_groups import group_codes, join_groups, number_alike_rows


@pytest.mark.parametrize(
    ("cells", "codes", "notice"),
    [
        (["a", None, "b", "a", None], [0, 2, 1, 0, 3], "missing in 2 rows"),
        (["ann_1", "ann_2", "bob_1", "bob_2"], [0, 0, 1, 1], '"ann_1" is in group "ann"'),
        (["row_1", "row_2", "row_3"], [0, 1, 2], "changes nothing"),
    ],
)
def test_group_codes(cells, codes, notice):
    groups, notices = group_codes(table_from_frame(pd.DataFrame({"who": cells})), "who")
    assert groups.tolist() == codes
    assert notice in notices[0].text


@pytest.mark.parametrize("seed", range(10))
def test_alike_rows_are_those_that_pandas_groups(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice([0.5, 1.5, np.nan], (300, 9), p=[0.8, 0.1, 0.1])).add_prefix("x")
    frame["kind"] = random.choice(["a", "b", None], 300)
    frame["day"] = pd.to_datetime(random.choice(["2024-01-01", "2024-01-02", None], 300))
    numbers = number_alike_rows(table_from_frame(frame), list(frame), np.arange(300))
    expected = frame.groupby(list(frame), dropna=False).ngroup()
    assert pd.factorize(numbers)[0].tolist() == pd.factorize(expected)[0].tolist()
    assert numbers.max() + 1 == expected.nunique()


def test_groups_are_joined_along_a_chain():
    joined = join_groups(np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 2, 2, 3]))
    assert pd.factorize(joined)[0].tolist() == [0, 0, 0, 0, 0, 1]
