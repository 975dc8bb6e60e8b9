import numpy as np
import pandas as pd
import pytest

from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.audit.findings import audit, group_codes
from ndt_core.tables.target import make_labels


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
    return audit(table, make_labels(table, "y"), features, group=group)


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
    assert found(honest(60).assign(y=[0] * 50 + [1] * 10)) == [("skew", None), ("few_rows", None)]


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
    assert notice in notices[0]
