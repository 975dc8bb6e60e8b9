import numpy as np
import pandas as pd

from ndt_core.tables.encoding import cells_of, fit_encoder, fit_scaling


def encode(frame, rows=None, **options):
    cells = cells_of(frame, frame.columns)
    encoder = fit_encoder(cells, np.arange(len(frame)) if rows is None else rows, **options)
    names = [(feature.role, feature.level) for feature in encoder.features]
    return dict(zip(names, encoder.transform(cells).T.tolist(), strict=True))


def test_a_gap_gets_the_training_median_and_a_flag():
    found = encode(pd.DataFrame({"x": [1, 2, 9, np.nan, 1000, 1000]}), rows=np.arange(4))
    assert found == {("value", ""): [1, 2, 9, 2, 1000, 1000], ("gap", ""): [0, 0, 0, 1, 0, 0]}


def test_rare_and_unseen_levels_are_pooled():
    found = encode(pd.DataFrame({"x": pd.Categorical([*"aabbcd", "new"])}), rows=np.arange(6))
    assert found.keys() == {("level", "a"), ("level", "b"), ("other", "")}
    assert found["other", ""] == [0, 0, 0, 0, 1, 1, 1]


def test_two_levels_take_one_flag():
    assert encode(pd.DataFrame({"x": pd.Categorical(["no", "yes"] * 2)})) == {("level", "yes"): [0, 1, 0, 1]}


def test_the_paper_numbers_sorted_levels():
    assert encode(pd.DataFrame({"x": pd.Categorical(list("cab"), list("bca"))}), one_hot=False) == {
        ("code", ""): [2, 0, 1]
    }


def test_date_parts_match_pandas():
    moments = pd.date_range("1967-02-03", periods=300, freq="137h", unit="us")
    found = encode(pd.DataFrame({"x": moments}))
    assert found["date", ""] == (moments.floor("D") - pd.Timestamp("1970-01-01")).days.tolist()
    assert found["month", ""] == moments.month.tolist()
    assert found["weekday", ""] == (moments.day_of_week + 1).tolist()
    assert found["hour", ""] == moments.hour.tolist()


def test_scaling_standardises_measurements_and_puts_flags_two_apart():
    matrix = np.column_stack([np.random.default_rng(0).normal(5, 1e200, 50), np.arange(50) == 0, np.ones(50)])
    scaled = fit_scaling(matrix)(matrix)
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose([scaled[:, 0].std(), np.ptp(scaled[:, 1]), np.ptp(scaled[:, 2])], [1, 2, 0])
