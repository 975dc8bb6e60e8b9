import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.notices import texts_of
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import read_new_file
from ndt_core.reading.reader import load_table, read_table, table_from_frame
from ndt_core.tables.read_options import ReadOptions

MESSY = (
    "Export\nid;price;region;vote;grade;since;fixed\n"
    + "".join(
        f"{row};{row % 7},5 €;{['NA', 'EU'][row % 2]};{'yn?'[row % 3]};{row % 4};{row % 28 + 1}.03.2024;k\n"
        for row in range(30)
    )
).encode()


def kinds(table):
    return {column.name: column.kind for column in table.columns}


@pytest.mark.parametrize("options", [{}, {"keep": ("?",), "kinds": {"grade": "categorical", "id": "numeric"}}])
def test_a_frame_from_read_table_is_typed_as_its_file_is(options):
    frame = read_table(MESSY, **options)
    direct, again = load_table(MESSY, ReadOptions(**options)), table_from_frame(frame)
    pd.testing.assert_frame_equal(again.frame, direct.frame)
    assert [column.format for column in again.columns] == [column.format for column in direct.columns]
    assert (again.columns, texts_of(again.notices)) == (direct.columns, texts_of(direct.notices))
    assert (frame.attrs["kinds"], frame.attrs["notices"]) == (kinds(direct), texts_of(direct.notices))


def test_edits_after_read_table_count():
    frame = read_table(MESSY, kinds={"grade": "categorical"}).drop(columns="vote")
    frame.loc[0, "price"] = np.nan
    frame["id"] = frame["id"] % 3 + 0.5
    frame["fixed"] = ["a", "b"] * 15
    frame["new"] = "1"
    table = table_from_frame(frame.iloc[:20])
    assert list(kinds(table).values()) == [
        *("numeric", "numeric", "categorical", "categorical", "date", "categorical", "constant")
    ]
    assert [column.missing for column in table.columns[:3]] == [0, 1, 0]
    assert not any('"vote"' in notice for notice in texts_of(table.notices))


def test_a_frame_of_any_types():
    frame = pd.DataFrame(
        {
            "object": pd.Series([1, "2.5", None, "?"], dtype=object),
            "flag": [True, False, True, True],
            "maybe": pd.array([True, None, False, True]),
            "nullable": pd.array([1, None, 3, 4], dtype="Int64"),
            "category": pd.Categorical([1, 2, 2, None], categories=[3, 2, 1]),
            "zoned": pd.date_range("2024-01-01 01:00", periods=4, tz="Europe/Berlin"),
            7: [np.inf, 1, 2, -np.inf],
            "wait": pd.to_timedelta([1, 2, None, 4], unit="min"),
            "band": pd.cut([1, 2, 3, 4], [0, 2, 4]),
            "month": pd.period_range("2024-01", periods=4, freq="M"),
            "odd": [[1], {"a": 1}, 1j, [1]],
            "huge": [2**70, 2**70 + 1, 2**70, 2**70],
            "sparse": pd.arrays.SparseArray([0, 0, 1, 0]),
        }
    ).set_axis(["b", "b", "a", None])
    frame.insert(13, "flag", np.float32([0.1, 1, 2, 3]), allow_duplicates=True)
    before = frame.copy()
    table = table_from_frame(frame)
    assert table.frame.iloc[0].dropna().to_dict() == {
        **{"object": 1, "flag": "True", "maybe": "True", "nullable": 1, "category": "1"},
        **{"zoned": pd.Timestamp("2024-01-01 01:00"), "wait": 60, "band": "(0, 2]", "month": pd.Timestamp("2024-01")},
        **{"odd": "[1]", "huge": str(2**70), "sparse": 0, "flag_2": 0.1, "7": np.inf},
    }
    assert [column.missing for column in table.columns[:8]] == [2, 0, 1, 1, 1, 0, 0, 1]
    assert {str(dtype) for dtype in table.frame.dtypes} == {"float64", "category", "datetime64[us]"}
    assert table.frame.index.tolist() == [0, 1, 2, 3]
    pd.testing.assert_frame_equal(frame, before)


def test_the_table_does_not_follow_later_edits_of_the_frame():
    frame = pd.DataFrame({"x": [1.0, 2.0], "day": pd.to_datetime(["2024-01-01", "2024-01-02"])})
    table = table_from_frame(frame)
    frame.iloc[0] = frame.iloc[1]
    assert table.frame.iloc[0].tolist() == [1, pd.Timestamp("2024-01-01")]


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame({"a": []}), pd.DataFrame(index=[1]), [[1, 2]]])
def test_no_table(frame):
    with pytest.raises(InputError, match="table"):
        table_from_frame(frame)


MODEL = [ExpectedColumn("age", "numeric"), ExpectedColumn("grade", "categorical"), ExpectedColumn("since", "date")]


def test_one_row_to_score():
    file = read_new_file(b"code,age,grade,since\n007,,1.0,2024-01-31\n", MODEL)
    assert np.isnan(file.cells["age"][0])
    assert [file.cells["grade"][0], file.cells["since"][0]] == ["1", pd.Timestamp("2024-01-31")]
    assert [cells[0].as_py() or "" for cells in file.grid.cells] == ["007", "", "1.0", "2024-01-31"]


def test_empty_columns_to_score_have_the_types_of_their_kinds():
    cells = read_new_file(b"code,age,grade,since\n1,,,\n2,,,\n", MODEL).cells
    assert [str(each.dtype) for each in cells.values()] == ["float64", "category", "datetime64[us]"]


def test_known_names_settle_the_header():
    expected = [ExpectedColumn(name, "numeric") for name in ("400", "402")]
    file = read_new_file(b"a,b\n400,402\n401,403\n\n399,405\n", expected)
    assert {name: cells.tolist() for name, cells in file.cells.items()} == {"400": [401, 399], "402": [403, 405]}
    assert file.grid.cells[0].to_pylist() == ["401", "399"]


def test_rows_to_score_without_a_header():
    file = read_new_file(b"red,small,\n", [ExpectedColumn(f"column_{index}", "categorical") for index in (1, 2, 3)])
    assert (file.count, len(file.cells)) == (1, 3)


def test_only_the_model_says_which_markers_are_levels():
    data, model = b"grade,x\nNA,1\nEU,2\n", [ExpectedColumn("grade", "categorical")]
    assert read_new_file(data, model).cells["grade"].isna().sum() == 1
    assert read_new_file(data, model, ReadOptions(keep=("NA",))).cells["grade"].isna().sum() == 0


def test_parquet_to_score_keeps_its_cells():
    data = pd.DataFrame({"age": pd.array([2**60 + 1, None], dtype="Int64"), "grade": ["a", "b"]}).to_parquet()
    assert [cells[0].as_py() for cells in read_new_file(data, MODEL[:2]).grid.cells] == [2**60 + 1, "a"]


@pytest.mark.parametrize(("header", "kind"), [('"","x","y"\n', "identifier"), ("", "numeric")])
def test_row_names_of_a_filtered_table_are_no_feature(header, kind):
    rows = "".join(f'"{row * 37 % 1009}",{row % 7}.5,{"ab"[row % 2]}\n' for row in range(60))
    assert load_table((header + rows).encode()).columns[0].kind == kind


def test_a_frame_can_be_transposed():
    frame = pd.DataFrame({"gene": ["a", "b"], "s1": [1, 2], "s2": [3, 4], "s3": [3, 5]})
    table = table_from_frame(frame, ReadOptions(transpose=True))
    assert table.frame[["a", "b"]].to_numpy().tolist() == [[1, 2], [3, 4], [3, 5]]
