"""Generated tables go through the command, the store and every output, and all that comes out agrees.

Between them the cases meet every kind of notice that a run keeps, both tasks and every form of model.
"""

import ast
import io
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from ndt_core import read_table
from tests import stored_road, support, warts
from tests.exports import made_up

ROWS = 160


def as_it_is(frame, *_):
    return frame


def as_csv(frame, _):
    return frame.to_csv(index=False).encode()


@dataclass(frozen=True)
class Case:
    """`change` adds to the table, and `save` gives the file to train on. With no `flags`, they are drawn at random."""

    classes: int
    kinds: tuple = ()
    flags: str | None = None
    change: Callable = as_it_is
    save: Callable = as_csv
    forms: tuple = ()


def in_time(frame, random):
    """The target drifts from day to day, and has a few extreme values."""
    drift = np.sin(np.arange(ROWS) / 9) * 30 + frame["y"]
    drift[[3, 80]] = 5_000
    days = pd.date_range("2022-01-01", periods=ROWS).strftime("%Y-%m-%d")
    return frame.assign(
        day=days, period=np.arange(ROWS) // 4, y=drift.round(2), survey_weight=random.uniform(0.5, 3, ROWS).round(2)
    )


def leaking(frame, random):
    gaps = {f"asked {n}": np.where((frame["y"] == "c0") & (frame.index % 3 == n), np.nan, 1.5) for n in range(3)}
    frame = frame.assign(letter=frame["y"].str.upper(), **gaps)
    return pd.concat([frame, frame[:20]], ignore_index=True)


def visits(frame, random):
    """Each patient has four rows, and one target."""
    frame = frame.iloc[np.arange(ROWS) // 4].reset_index(drop=True)
    doctors = random.choice(["lee@example.org", "kim@example.org"], ROWS)
    return frame.assign(patient_id=[f"P{n // 4}" for n in range(ROWS)], pulse=random.integers(50, 99, ROWS), by=doctors)


def coded(frame, random):
    """A count that goes by a shop's number, and by a column that is there twice."""
    frame = pd.DataFrame({"x0": random.normal(size=900).round(2), "shop_id": random.integers(100, 125, 900)})
    rate = np.exp(0.8 + 0.3 * frame["x0"] + 0.3 * np.sin(frame["shop_id"] * 7))
    return frame.assign(tenfold=10 * frame["x0"], y=random.poisson(rate))


def seated(frame, random):
    """The seats look like grades, but every second one is the dearer."""
    seats = random.integers(0, 9, ROWS)
    names = [f"{'ABC'[seat // 3]}{seat % 3 + 1}" for seat in seats]
    return frame.assign(seat=names, y=frame["y"] + 12 * (seats % 2))


def from_a_pivot(frame, random):
    """Each region stands only on the first row of its block, and the fees are in two currencies."""
    regions = np.array(["East", "North", "South", "West", "Coast", "Hills", "Lakes", "Plain"]).repeat(ROWS // 8)
    fees = [f"{random.choice(['USD', 'EUR'])} {amount:.2f}" for amount in 50 + 9 * frame["x0"]]
    is_first = np.arange(ROWS) % (ROWS // 8) == 0
    target = frame["y"] + 9 * np.isin(regions, ["East", "South", "Lakes"])
    return pd.DataFrame({"region": np.where(is_first, regions, None), "fee": fees, "x1": frame["x1"], "y": target})


def insured(frame, random):
    """Claims that grow with the years for which a policy ran, and with the ratio of two columns."""
    years = random.uniform(0.2, 4, ROWS).round(2)
    power = random.uniform(40, 200, ROWS).round()
    mass = random.uniform(8, 20, ROWS).round(1)
    claims = random.poisson(years * np.exp(0.4 * frame["x0"]) * power / mass / 3)
    return pd.DataFrame({"x0": frame["x0"], "power": power, "mass": mass, "policy_years": years, "y": claims})


def rare_classes(frame, random):
    labels = frame["y"].to_numpy(object).copy()
    labels[:26] = ["odd"] * 6 + ["rare"] * 8 + ["rarer"] * 8 + [None] * 4
    return frame.assign(y=labels, site=[f"s{n // 4}_{n % 4}" for n in range(ROWS)])


def counted(frame, random):
    mixes = pd.MultiIndex.from_product([list("abcde"), list("pqrs"), ["c0", "c1"]], names=["u", "v", "y"])
    return mixes.to_frame(index=False).assign(freq=random.integers(1, 9, len(mixes)))


def chequered(frame, random):
    """Boosting is the best model here, and so is exported."""
    values = random.uniform(0, 1, (700, 4)).round(3)
    steps = (values * 3).astype(int) % 2
    return pd.DataFrame(values).add_prefix("x").assign(y=steps[:, 0] * steps[:, 1] * 3 + steps.sum(1) + values[:, 3])


def spectra(frame, random):
    channels = random.normal(size=(ROWS, 24)).cumsum(axis=1) + (frame["y"] == "c0").to_numpy()[:, None] * np.arange(24)
    return pd.DataFrame(channels.round(3), columns=[str(1100 + 2 * n) for n in range(24)]).assign(y=frame["y"])


def seems_sideways(frame, random):
    """Its first row holds repeated words, where the others hold numbers."""
    values = pd.DataFrame(random.normal(size=(ROWS, 6)).round(2)).add_prefix("s")
    return pd.concat([pd.DataFrame({"gene": [f"g{n}" for n in range(ROWS)]}), values], axis=1).assign(y=frame["y"])


def in_thousands(frame, random):
    """No number of this table shows its decimal mark."""
    amounts = random.integers(1_000, 9_000, ROWS)
    return pd.DataFrame(
        {"sum": [f"{amount:,}" for amount in amounts], "y": amounts // 7 + random.integers(0, 99, ROWS)}
    )


def untidy_csv(frame, _):
    header, *lines = frame.assign(**{"": range(len(frame)), " ": None}).to_csv(index=False).splitlines()
    odd = ["# checked", "   ", "1,2", "1," * 40, lines[0].replace(",", ',"', 1), header]
    text = "\n".join(["Résumé des ventes à Orléans", "", header, *lines[:50], *odd, *lines[50:], "3,4,5"])
    return text.encode("cp1252", "replace")


def untidy_workbook(frame, _):
    book = openpyxl.Workbook()
    book.create_sheet("Notes")
    sheet = book.active
    sheet.append(["shop", "twice", *frame.columns])
    sheet.append(["", "", *["(unit)"] * frame.shape[1]])
    for row in frame.itertuples(index=False):
        sheet.append(["a", "=1+1", *row])
    sheet.append(["Total", None, *frame.iloc[0]])
    sheet.merge_cells("A3:A9")
    sheet.row_dimensions[12].hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def spss(frame, folder):
    coded = frame.assign(mood=np.arange(ROWS) % 9.0)
    declared = {"variable_value_labels": {"mood": {0: "sad"}}, "missing_ranges": {"mood": [8]}}
    pyreadstat.write_sav(coded, folder / "table.sav", **declared)
    return (folder / "table.sav").read_bytes()


CASES = {
    "two classes": Case(2, ("few rows",), change=lambda frame, _: frame[:90]),
    "three classes": Case(
        3, flags="--event c1 --sensitivity 0.6 --by x1", forms=("rules", "card", "linear", "network")
    ),
    "a number": Case(0),
    "neighbours in time": Case(
        0,
        ("time", "calendar", "heavy tail", "weight", "row weights"),
        "--seed 1",
        in_time,
    ),
    "later rows": Case(
        0,
        ("split", "metric", "dates that are read as numbers"),
        "--time day --metric d2_absolute_error --weight survey_weight --kind day=numeric",
        in_time,
    ),
    "leaks": Case(2, ("copies",), "--event c0 --capacity 0.2", leaking),
    "leaks, as they are": Case(2, ("leak", "copies"), "--as-is", leaking),
    "groups": Case(2, ("key", "persons"), change=visits),
    "codes and a count": Case(0, ("labels", "counted target", "twin"), "--increasing x0", coded),
    "a pivot's copy": Case(0, ("filled down", "currencies"), "--depth 2", from_a_pivot),
    "a table of counts": Case(2, ("count", "row weights"), "--depth 1", counted),
    "rare classes": Case(
        2,
        ("no target", "classes dropped", "classes merged", "groups", "class weights"),
        "--drop-class odd --merge-class rare --merge-class rarer --group site",
        rare_classes,
    ),
    "counts": Case(2, ("count", "protocol"), "--protocol paper --depth 1", counted),
    "boosting": Case(0, ("sample",), "--depth 2", chequered, forms=("boosting",)),
    "spectra": Case(2, ("spectra", "direction"), "--depth 1 --increasing 1146", spectra),
    "sideways": Case(0, ("sideways", "empty classes"), "--cut 0 --cut 1000", seems_sideways),
    "untidy text": Case(
        2,
        (
            *("encoding", "lines skipped", "column names", "empty columns", "rows left out"),
            *("comment rows", "blank rows", "short rows", "long rows", "quote rows", "tail rows"),
        ),
        "--drop column_4",
        lambda frame, _: frame[["x0", "x1", "y"]],
        untidy_csv,
    ),
    "workbook": Case(
        2,
        ("sheets", "header", "merged cells", "hidden rows", "formulas", "doubtful total"),
        "--drop shop",
        lambda frame, _: frame[["x0", "x1", "y"]],
        untidy_workbook,
    ),
    "decimal commas": Case(
        0,
        ("decimal comma", "skew"),
        "--cut 4 --metric accuracy",
        lambda frame, _: frame[["x0", "x1", "y"]].assign(x0=(frame["x0"] * 3).round()),
        lambda frame, _: frame.to_csv(index=False, sep=";", decimal=",").encode(),
    ),
    "thousands": Case(0, ("numbers that read two ways",), "--depth 2", in_thousands),
    "rates and formulas": Case(
        0,
        ("exposure",),
        "--exposure policy_years --derive pace=power/mass --increasing power --suggest --depth 2",
        insured,
        forms=("rate_sheet",),
    ),
    "SPSS": Case(2, ("value labels", "declared gaps"), "--drop mood", lambda frame, _: frame[["x0", "x1", "y"]], spss),
    "a shape": Case(0, ("order",), "--bands 3 --must x1 --no-only-if --depth 2", seated),
}
# The warts are dealt out among these cases, and the others keep their tables plain.
WITH_WARTS = ("two classes", "three classes", "a number", "later rows")


def wart_kinds(name):
    return list(warts.COLUMNS)[WITH_WARTS.index(name) :: len(WITH_WARTS)] if name in WITH_WARTS else []


def table_for(name, random):
    """Every column bears on the target, so that the models read it."""
    awkward = random.choice(warts.AWKWARD_NAMES, 3, replace=False).tolist()
    frame = pd.DataFrame(random.normal(size=(ROWS, 5)).round(2), columns=["x0", "x1", *awkward])
    signal = frame.sum(axis=1) + 2 * frame["x0"]
    for kind in wart_kinds(name):
        column, make_cells = warts.COLUMNS[kind]
        frame[column] = make_cells(random, ROWS)
        signal += 5 * frame[column].astype(str).rank(pct=True)
    classes = CASES[name].classes
    frame["y"] = pd.qcut(signal, classes, [f"c{n}" for n in range(classes)]).astype(str) if classes else signal.round(2)
    return CASES[name].change(frame, random)


@pytest.mark.parametrize("name", CASES)
def test_all_that_comes_out_agrees(name, tmp_path, request, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_SAMPLE_ROWS", "600")
    case, seed = CASES[name], list(CASES).index(name)
    random = np.random.default_rng(seed)
    frame = table_for(name, random)
    (file := tmp_path / "table").write_bytes(case.save(frame, tmp_path))
    (rows := tmp_path / "rows.csv").write_bytes(as_csv(frame, tmp_path))
    if case.flags is None:
        flags = stored_road.random_flags(read_table(rows), "y", [f"c{n}" for n in range(case.classes)], random)
    else:
        flags = ["--repeats", 2, *case.flags.split()]
    with ExitStack() as stack:
        databases = ["sqlite", "postgres" if seed % 2 and support.has_postgres() else "duckdb"]
        connections = {each: stack.enter_context(made_up.connected(each, request)) for each in databases}
        journey = stored_road.travel(file, "y", flags, tmp_path, connections, name in WITH_WARTS, rows)

    assert (journey.refusal, journey.scoring_refusal, journey.crashes, journey.differences) == ("", "", [], [])
    assert journey.queries
    # A query cannot fill a column down, as a table's rows have no order.
    assert bool(journey.null_rows["_typed.sql"]) == ("filled down" in case.kinds)
    notices = [*journey.result.notices, *journey.result.plan.preparation.repairs]
    assert {*case.kinds, *wart_kinds(name)} - {notice.kind for notice in notices} == set()
    assert journey.was_asked or name != "leaks"
    assert set(case.forms) <= {final.model.form.name for final in journey.result.decision.exported.values()}


def test_the_cases_meet_every_kind_of_notice_that_a_run_keeps_and_every_form():
    # These are said of a file that is being scored, of one that cannot be run, or of a run that its owner cut short.
    not_kept = {"total rows", "dates for numbers", "one column", "stopped early", "question"}
    package = support.ROOT / "ndt_core"
    files = [file for folder in ("reading", "tables", "preparation") for file in (package / folder).rglob("*.py")]
    files += package.glob("study/[dpt]*.py")
    kinds = set()
    for file in files:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            is_a_notice = isinstance(node, ast.Call) and ast.unparse(node.func) in ("Notice", "Proposal", "about_cells")
            if is_a_notice and node.args and isinstance(node.args[0], ast.Constant):
                kinds.add(node.args[0].value)
    met = {*warts.COLUMNS, *(kind for case in CASES.values() for kind in case.kinds)}
    assert len(kinds) > 50
    assert {kind for kind in kinds - met - not_kept if not kind.endswith("in training")} == set()
    assert {form for case in CASES.values() for form in case.forms} == {
        *("rules", "card", "rate_sheet", "linear", "network", "boosting")
    }


def test_the_classes_of_a_balanced_table_tie_in_the_same_way_everywhere(tmp_path, request):
    cards = pd.MultiIndex.from_product([list("abcdefgh"), list("stuvwxyz")], names=["rank", "y"]).to_frame(index=False)
    (file := tmp_path / "cards.csv").write_bytes(as_csv(cards.assign(value=cards.index // 8), None))
    with made_up.connected("sqlite", request) as connection:
        journey = stored_road.travel(file, "y", ["--repeats", 2, "--seed", 0], tmp_path, {"sqlite": connection})
    assert not journey.scoring_refusal
    assert (journey.crashes, journey.differences, journey.null_rows.total()) == ([], [], 0)
