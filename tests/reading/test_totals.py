"""A total is left out on two signs, its mark and its sums. A clean table keeps every row."""

import numpy as np
import pandas as pd
import pytest

from ndt_core import read_table


def read(frame):
    return read_table(frame.to_csv(index=False).encode())


def notices(frame):
    return " ".join(frame.attrs["notices"])


def sales(rows):
    random = np.random.default_rng(rows)
    parts = np.sort(random.choice(list("pqrs"), rows))
    return pd.DataFrame({"part": parts, "a": random.normal(5, 9, rows).round(2), "b": random.integers(1, 50, rows)})


def total_of(rows, label):
    return pd.DataFrame([{"part": label, "a": round(rows["a"].sum(), 2), "b": rows["b"].sum()}])


@pytest.mark.parametrize(("subtotal", "grand"), [("{} 合計", "Итого"), ("{} Σ", None), (None, "Jumlah"), ("", "")])
@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("rows", [24, 5000])
def test_totals_are_known_by_a_word_an_odd_label_or_a_blank(subtotal, grand, above, rows):
    frame, pieces = sales(rows), []
    for name, group in frame.groupby("part"):
        pieces.append(group)
        if subtotal is not None:
            pieces.append(total_of(group, subtotal.format(name)))
    if grand is not None:
        pieces.append(total_of(frame, grand))
    step = -1 if above else 1
    found = read(pd.concat(pieces)[::step])
    assert found["a"].tolist() == frame["a"].tolist()[::step]
    assert "total row" in notices(found)


@pytest.mark.parametrize("label", ["Total", "Jumlah", ""])
def test_a_total_among_codes_adds_up_to_the_printed_rounding(label):
    exact = np.random.default_rng(0).uniform(0, 900, (200, 2))
    frame = pd.DataFrame({"id": [f"C{n}" for n in range(200)], "a": exact[:, 0].round(), "b": exact[:, 1].round(1)})
    total = pd.DataFrame([{"id": label, "a": exact[:, 0].sum().round(), "b": exact[:, 1].sum().round(1)}])
    assert total["a"][0] != frame["a"].sum()
    assert len(read(pd.concat([frame, total]))) == 200


def test_a_total_and_an_average_go_together_beside_rows_with_gaps_and_like_names():
    frame = sales(40).assign(part=["Total Oil", *(f"firm {letter}" for letter in map(chr, range(192, 231)))])
    frame.loc[[3, 39], "a"] = np.nan
    average = pd.DataFrame([{"part": "Average", "a": round(frame["a"].mean(), 2), "b": round(frame["b"].mean(), 1)}])
    assert len(read(pd.concat([frame, total_of(frame, "Total"), average]))) == 40


def test_a_row_with_one_sign_alone_stays():
    frame = sales(40)
    named = read(pd.concat([frame, total_of(frame[:20], "Total")]))
    assert (len(named), "Kept the last row, on line 42" in notices(named)) == (41, True)
    assert len(read(pd.concat([frame, total_of(frame, "s")]))) == 41


def clean_table(random):
    """Columns whose neighbouring rows often equal or add up to each other, beside labels that may seem marked."""
    rows = int(random.choice([6, 9, 15, 40, 300]))
    numbers = {
        "year": lambda: random.integers(2020, 2023, rows),
        "latitude": lambda: random.normal(52.5, 0.01, rows).round(5),
        "count": lambda: random.integers(0, 4, rows),
        "flag": lambda: random.integers(0, 2, rows),
        "cycle": lambda: np.resize([1, 2, 3], rows),
        "doubling": lambda: 2.0 ** np.arange(rows),
        "ratio": lambda: np.where(random.random(rows) < 0.4, np.inf, random.integers(1, 90, rows)),
        "gappy": lambda: np.where(random.random(rows) < 0.3, np.nan, random.integers(0, 3, rows)),
    }
    labels = {
        "id": lambda: [f"C{n}" for n in range(rows)],
        "name": lambda: ["".join(random.choice(list("bcdfgh"), 8)) for _ in range(rows)],
        "kind": lambda: np.resize(["a", "b", "c"], rows),
        "eclipse": lambda: random.choice(["Total", "Partial", "Annular"], rows),
    }
    columns = {name: labels[name]() for name in random.choice(list(labels), 2, replace=False).tolist()}
    for name in random.choice(list(numbers), random.integers(2, 4), replace=False).tolist():
        columns[name] = numbers[name]()
    return pd.DataFrame(columns)


def test_clean_tables_keep_every_row():
    for seed in range(400):
        frame = clean_table(np.random.default_rng(seed))
        assert len(read(frame)) == len(frame), seed


@pytest.mark.parametrize(
    ("last", "is_a_note"),
    [
        ("New Zealand", False),
        ("Zeta Inc.", False),
        ("Trinidad and Tobago", False),
        ("Source: our books", True),
        ("* estimated", True),
    ],
)
def test_a_last_row_with_only_its_name_is_no_note(last, is_a_note):
    countries = ["Chad", "Peru", "Costa Rica", "Nepal", "Fiji", "Sri Lanka"]
    text = "country,area,people\n" + "".join(f"{name},{n * 7},{n * 3}\n" for n, name in enumerate(countries))
    assert len(read_table(f"{text}{last},,\n".encode())) == 7 - is_a_note


def test_a_short_row_that_starts_like_a_comment_stays():
    rows = ["#1,5,a,x", "#2,6,b", "# checked, twice, today", "#3,7,a,y", "#4,8,b,x"]
    assert read_table("\n".join(["ticket,n,kind,more", *rows]).encode())["n"].tolist() == [5, 6, 7, 8]


def test_years_above_growing_amounts_are_a_header():
    frame = pd.DataFrame({"country": ["Chad", "Peru", "Fiji"], "1999": [745, 37737, 212], "2000": [2666, 80488, 213]})
    assert list(read(frame)) == list(frame)


@pytest.mark.parametrize("step", [1, -1])
def test_a_pivot_table_has_subtotals_on_one_side_and_its_total_on_the_other(step):
    frame = sales(40).assign(rep=np.resize(list("uvw"), 40))
    pieces = [piece for name, group in frame.groupby("part") for piece in (total_of(group, name), group)]
    assert len(read(pd.concat([*pieces, total_of(frame, "Grand Total")])[::step])) == 40


@pytest.mark.parametrize(
    "last", ["Virgin Média,2024,900,2", "Average,2024,51,1", "Jo Sum,2023,40,3", "Social Media,,,", "Jo Sum,,,"]
)
def test_a_name_that_holds_a_word_for_a_total_stays(last):
    rows = ["Al,2024,10,1", "Bea Lee,2024,25,1", "Cy,2024,31,1", "Di,2024,7,0", "Ed,2024,12,0", last]
    assert len(read_table("\n".join(["name,year,staff,kids", *rows]).encode())) == 6
