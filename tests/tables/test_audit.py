import numpy as np
import pandas as pd
import pytest

from ndt_core.preparation.audit.findings import audit
from ndt_core.preparation.audit.gap_codes import suspected_gaps
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.row_groups import group_codes
from ndt_core.tables.target.classes import is_numeric_target, make_labels
from ndt_core.tables.target.values import make_values


def honest(rows=300, classes=2):
    random = np.random.default_rng(0)
    target = random.integers(classes, size=rows)
    return pd.DataFrame(
        {
            "strong": 2 * target + random.normal(size=rows),
            "gappy": np.where(random.random(rows) < 0.3, np.nan, random.normal(size=rows)),
            "town": random.choice([f"town {index}" for index in range(40)], rows),
            "y": target,
        }
    )


def findings(frame, group=None):
    table = table_from_frame(frame)
    features = [column.name for column in table.columns if column.used and column.name not in ("y", group)]
    make_target = make_values if is_numeric_target(table, "y") else make_labels
    return audit(table, make_target(table, "y"), features, group=group)


def found(frame, group=None):
    return [(finding.kind, finding.column) for finding in findings(frame, group)]


@pytest.mark.parametrize("classes", [2, 5])
def test_an_honest_table_raises_no_alarm(classes):
    assert found(honest(classes=classes)) == []


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    "leak",
    [
        lambda frame: frame["y"] * 10 + frame["strong"] % 1,
        lambda frame: frame["y"].map("outcome {}".format),
        lambda frame: pd.Timestamp("2024") + pd.to_timedelta(frame["y"] * 50 + frame.index % 40, unit="D"),
    ],
)
def test_a_column_that_gives_the_class_away(leak, classes):
    assert found(honest(classes=classes).assign(after=leak)) == [("leak", "after")]


def test_gaps_that_give_the_class_away():
    frame = honest()
    [finding] = findings(frame.assign(refund=frame["strong"].where(frame["y"] == 1)))
    assert finding.text.startswith('The gaps in "refund"')


def test_a_leak_is_found_for_a_rare_class_and_not_made_up():
    frame = honest(40_000).assign(y=np.arange(40_000) < 30)
    frame["after"] = frame["y"] + frame["strong"] % 0.5
    assert found(frame) == [("leak", "after"), ("skew", None)]


def test_many_leaks_are_one_finding():
    frame = honest()
    [finding] = findings(frame.assign(**{f"copy {index}": frame["y"] + index for index in range(9)}))
    assert "each of 9 columns" in finding.text


def test_duplicates():
    frame = honest().assign(visit=np.arange(300) // 2)
    frame = pd.concat([frame, frame.iloc[:30]])
    assert findings(frame)[0].text.startswith("30 rows of 330")
    assert found(frame, group="visit") == []


def test_a_few_coarse_columns_repeat_by_chance():
    assert found(honest()[["town", "y"]]) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("patient_id", lambda row: row // 5 * 3),
        ("source", lambda row: f"S{row // 5}"),
        ("recording", lambda row: f"S{row // 5}_{row % 5}"),
    ],
)
def test_a_likely_group(name, value):
    frame = honest().assign(y=np.arange(300) // 5 % 2, **{name: [value(row) for row in range(300)]})
    assert ("group", name) in found(frame)
    assert found(frame, group=name) == []


def test_skew_and_few_rows():
    assert found(honest(60).assign(y=[0] * 50 + [1] * 10)) == [("skew", None), ("few rows", None)]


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


@pytest.mark.parametrize("mixed_rows", [8, 90])
@pytest.mark.parametrize(
    "spell", [lambda fee: fee, lambda fee: np.where(fee > 0, "paid", "none"), lambda fee: fee.where(fee > 0)]
)
def test_a_leak_that_tells_only_some_classes_apart(mixed_rows, spell):
    frame = honest()
    fee = frame["y"] * (20 + frame["strong"] % 1)
    frame.loc[: mixed_rows - 1, "y"] = 2
    [leak] = [each for each in findings(frame.assign(fee=spell(fee))) if each.kind == "leak"]
    assert leak.column == "fee"
    assert "apart" in leak.text


@pytest.mark.parametrize("numeric", [False, True])
def test_a_pattern_of_gaps_that_no_single_column_shows(numeric):
    frame, random = honest(600), np.random.default_rng(1)
    for index in range(8):
        frame[f"test {index}"] = np.where(
            random.random(600) < 0.05 + 0.25 * frame["y"], np.nan, random.normal(size=600)
        )
    if numeric:
        frame["y"] += random.normal(0, 0.2, 600)
    assert [kind for kind, _ in found(frame)] == ["gap pattern"]
    assert found(frame.assign(y=random.permutation(frame["y"]))) == []


def measured():
    frame = honest()
    return frame.assign(y=np.exp(frame["strong"] + np.random.default_rng(1).normal(0, 0.5, 300)))


@pytest.mark.parametrize(
    "leak", [lambda y: np.log(y), lambda y: -0.2 * y, lambda y: y.where(y > y.median()) * 0 + np.arange(300) % 7]
)
def test_a_leak_of_a_numeric_target(leak):
    frame = measured()
    assert found(frame) == []
    assert found(frame.assign(after=leak(frame["y"]))) == [("leak", "after")]


def test_groups_and_duplicates_with_a_numeric_target():
    frame = measured()
    assert found(pd.concat([frame, frame[:30]])) == [("duplicates", None)]
    frame = frame.assign(source=[f"S{row // 5}" for row in range(300)])
    assert found(frame) == []
    assert ("group", "source") in found(frame.assign(y=np.repeat(frame["y"][:60].to_numpy(), 5)))


AGES = list(range(18, 80)) * 2


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([*AGES, -99, -99, 999], ("-99", "999")),
        ([1, 2, 3, 4, 5] * 9 + [98, 98, 99], ("98", "99")),
        ([*range(300), *[-1] * 40], ("-1",)),
        ([*pd.date_range("2024", periods=50), *[pd.Timestamp("1900")] * 3], ("1900-01-01",)),
        ([*AGES, 99, 99], ()),
        ([-1, 0, 1] * 20, ()),
        (list(range(-9, 100)), ()),
        ([9.99, 19.99, 49.99, 99.99] * 9, ()),
    ],
)
def test_likely_gap_codes_are_offered_in_a_form_that_blanks_them(cells, codes):
    frame = pd.DataFrame({"x": cells})
    suspects = suspected_gaps(table_from_frame(frame))
    assert [each.quoted for each in suspects] == [codes] * bool(codes)
    for each in suspects:
        assert (
            table_from_frame(frame, ReadOptions(missing_in={"x": each.quoted})).columns[0].missing
            == each.counts["cells"]
        )


def test_the_audit_warns_of_gap_codes():
    frame = honest()
    frame.loc[:9, "gappy"] = -999
    assert found(frame) == [("gap codes", "gappy")]
