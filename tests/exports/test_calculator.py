"""The calculator, worked out by LibreOffice, gives what `predict` gives."""

import datetime as dt
import re
import zipfile
from dataclasses import replace
from functools import cache
from io import BytesIO
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from ndt_core.exports.calculator.limits import MOST_ANSWERS, has_calculator
from ndt_core.exports.calculator.workbook import calculator_workbook
from ndt_core.formulas.deriving import with_derived_columns
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.forms.scaled_card import scaled_card
from ndt_core.models.model import Model
from ndt_core.models.registry import RATE_SHEET, SCORECARD
from ndt_core.models.words.own_words import ColumnWords, OwnWords
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder, cells_of, fit_encoder
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.encoding.spectra import Spectra
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.number_rule import NumberRule
from tests.exports import calculators, made_up, test_rate_sheet_sql
from tests.formulas.random_formulas import GRADES, Maker, made_up_frame
from tests.views.fitting import refitter_for, seed_tree

N_ROWS = 30
ODD_LEVELS = ("=1+1", "a*", "ab", "?b", "007", "TRUE", "Aa", "aa", "AA", "NA", "2.5", '<r>"x", y</r>', "~", "{field0}")
LONG_LIST = tuple(f"Branch number {number}" for number in range(300))


class Case(NamedTuple):
    model: Model
    frame: pd.DataFrame  # for `predict`
    typed: pd.DataFrame | None = None  # for the spreadsheet, where that holds other values


def card_on(inputs, bands):
    """Return a card whose total tells every one of its answers, as each is a digit of its own."""
    blocks = []
    unit = 1
    for question in bands:
        blocks.append(Block(question, unit * np.arange(len(question))[:, None], np.zeros(1)))
        unit *= len(question)
    return Model("y", Encoder(tuple(inputs)), Card(tuple(blocks), (0,), 1.0, 0.0, True), NumberRule())


def each_level(source):
    return Bands(source.name, "set", groups=tuple((level,) for level in source.levels))


def random_card(seed, classes, event=None, cutoff=None, review=None):
    """A question on every column and part of a date, with "only if"s, and with edges that the rows lie on."""
    random = np.random.default_rng(seed)
    frame = made_up_frame(random, N_ROWS)
    table = table_from_frame(frame, ReadOptions(order={"Grade": tuple(GRADES)}))
    names = ["Amount", "booked", "Job"]
    if seed >= 10:
        maker = Maker(random, frame)
        names = [f"f{number}" for number in range(6)]
        table = with_derived_columns(table, [f"{name} = {maker.formula(name).text}" for name in names])
    cells = cells_of(table.frame, names)
    encoder = fit_encoder(cells, np.arange(N_ROWS), {column.name: column.format for column in table.columns})
    model = made_up.random_model(random, encoder, encoder.encode(cells), "card", classes, event, cutoff)
    if review:
        model = replace(model, decision_rule=replace(model.decision_rule, review=review))
    return Case(replace(model, target="outcome"), frame)


def multiplying_card():
    model, frame, _ = random_card(5, classes=0)
    rule = replace(model.decision_rule, edges=(1.1,), never_negative=True)
    return Case(replace(model, form=replace(model.form, multiplies=True), decision_rule=rule), frame)


def rate_sheet(link):
    frame = test_rate_sheet_sql.new_rows().head(N_ROWS)
    return Case(test_rate_sheet_sql.fitted(link)[1].model, frame)


def odd_levels():
    odd = Input("odd", "categorical", ODD_LEVELS, format=ColumnFormat(gap_codes=("unknown",)))
    answer = Input("answer", "categorical", ("No", "Yes"), format=ColumnFormat(codes=(("7", "Yes"),)))
    branch = Input("branch", "categorical", LONG_LIST, format=ColumnFormat())
    halves = Bands("branch", "set", groups=(LONG_LIST[::2], LONG_LIST[1::2]))
    model = card_on([odd, answer, branch], [each_level(odd), each_level(answer), halves])
    typed = [*ODD_LEVELS, "abc", "xb", "AB", " ab ", "ab.", "aA", "na", "n/a", "Unknown", None, 7, 2.5, True, "*", 2]
    frame = pd.DataFrame({"odd": typed})
    frame["answer"] = np.resize(np.array(["Yes", "no", True, False, 1, 0, 7, "maybe", None], object), len(frame))
    frame["branch"] = LONG_LIST[-len(frame) :]
    return Case(model, frame.map(lambda cell: None if cell is None else str(cell)), frame)


def odd_numbers():
    """Gap codes, lists, per cents and times, which a spreadsheet holds in other ways than a file does."""
    codes = ColumnFormat(found_codes=("96", "98"), gap_codes=("-999", "refused"))
    early = ColumnFormat(found_codes=("1900-01-01",), gap_codes=("9999-12-31",))
    inputs = [
        Input("late", "numeric", format=codes),
        Input(
            "code", "categorical", ("96", "98", "no code"), format=replace(codes, part_of="late", part="number code")
        ),
        Input("joined", "date", format=early),
        Input("use", "numeric", format=ColumnFormat(unit="%")),
        Input("start", "numeric", format=ColumnFormat(display="time_of_day", hours_first=True)),
        Input("chat", "categorical", ("no", "yes"), format=ColumnFormat(listed_in="by", item="Chat", separators=",;")),
    ]
    over_29 = np.nextafter(29, 30).item()
    bands = [Bands("late", "value", (2.0,)), each_level(inputs[1]), Bands("joined", "date", (19_000.0,))]
    bands += [Bands("use", "value", (7.0, over_29)), Bands("start", "value", (50_700.0,)), each_level(inputs[5])]
    frame = pd.DataFrame(
        {
            "late": ["1", "2", "96", "98", "-999", "Refused", None],
            "joined": ["1900-01-01", "9999-12-31", "2022-01-07", "2022-01-08", "1950-05-05", None, "n/a"],
            "use": ["7%", "29%", "29.1%", "6.9%", None, "100%", "0%"],
            "start": ["14:05", "14:04", "00:00", "23:59", None, "14:05", "09:00"],
            "by": ["Chat", "Email, chat", "Chatter; Email", "Email;Chat ;Post", None, "n/a", "Post"],
        }
    )
    typed = frame.astype(object)
    typed["late"] = pd.Series([1, 2, 96, 98, -999, "Refused", None], dtype=object)
    typed.loc[:4, "joined"] = [dt.datetime.fromisoformat(day) for day in frame["joined"][:5]]
    typed.loc[0, "joined"] = 2  # as LibreOffice counts that day
    typed["use"] = [0.07, 0.29, 0.291, 0.069, None, 1, 0]
    typed["start"] = [None if pd.isna(time) else dt.time.fromisoformat(time) for time in frame["start"]]
    return Case(card_on(inputs, bands), frame, typed)


def last_digits():
    """Sums that a spreadsheet would take for 0.3 and for 0."""
    frame = pd.DataFrame({"a": [0.1, 0.15, 0.7, 0.25], "b": [0.2, 0.15, 0.1, 0.05], "c": [0.3, 0.3, 0.8, 0.3]})
    table = with_derived_columns(table_from_frame(frame), ["sum = a + b", "rest = a + b - c", "over = a + b > c"])
    formats = {column.name: column.format for column in table.columns}
    inputs = [Input(name, "numeric", format=formats[name]) for name in ("sum", "rest")]
    inputs.append(Input("over", "categorical", ("no", "yes"), format=formats["over"]))
    bands = [Bands("sum", "value", (np.nextafter(0.3, 1).item(), 0.8)), Bands("rest", "value", (0.0, 1e-20))]
    return Case(card_on(inputs, [*bands, each_level(inputs[2])]), frame)


def policies():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "driver_age": random.integers(18, 80, 1500),
            "area": random.choice(["city", "town", "far_out"], 1500),
            "cover": random.choice(["basic", "full", "fleet"], 1500, p=[0.2, 0.2, 0.6]),
            "years": random.uniform(0.2, 3, 1500).round(2),
        }
    )
    rate = np.exp(1.5 - frame["driver_age"] / 40 + 0.8 * (frame["area"] == "city"))
    return frame.assign(y=random.poisson(rate * frame["years"]))


@cache
def rate_with_a_filter():
    frame = policies()
    model = refitter_for(frame, exposure="years", where="cover is not fleet").refit(RATE_SHEET, 1).model
    frame = frame.head(N_ROWS).copy()
    frame.loc[::7, "years"] = [np.nan, -1, 0, np.nan, -1]
    frame.loc[1, "cover"] = None
    return Case(model, frame)


@cache
def worded_card():
    frame = policies()
    frame["y"] = np.where(frame["y"] > 1, "claims", "none")
    model = refitter_for(frame, drop=("years", "cover")).refit(SCORECARD, 1).model
    area = ColumnWords("area", label="Home", levels=(("city", "=big city"),))
    words = OwnWords(title="=Screening", act="refuse", leave="accept", columns=(area,))
    rule = replace(model.decision_rule.acting("claims", 0.5), review=(0.4, 0.6))
    return Case(replace(model, decision_rule=rule, own_words=words), frame.head(N_ROWS))


def scaled():
    model, frame, _ = random_card(6, classes=2, event=1, cutoff=0.5, review=(0.4, 0.6))
    columns = model.encoder.encode(read_new_frame(frame, model.expected).cells)
    card = scaled_card(model.form, ScoreScale.parse("600:50:20"), model.decision_rule, columns, None, lambda _: True)
    return Case(replace(model, form=card), frame)


CASES = {
    "scaled": scaled,
    "two classes": lambda: random_card(0, classes=2),
    "the first is the event": lambda: random_card(1, classes=2, event=0, cutoff=0.4, review=(0.3, 0.55)),
    "three classes": lambda: random_card(2, classes=3),
    "three with a cut-off": lambda: random_card(3, classes=3, event=1, cutoff=0.3, review=(0.2, 0.5)),
    "a number": lambda: random_card(4, classes=0),
    "a card that multiplies": multiplying_card,
    **{f"formulas {seed}": lambda seed=seed: random_card(seed, classes=0) for seed in range(10, 14)},
    "a sheet that adds": lambda: rate_sheet("identity"),
    "a sheet that multiplies": lambda: rate_sheet("log"),
    "odd levels": odd_levels,
    "odd numbers": odd_numbers,
    "last digits": last_digits,
    "a rate with a filter": rate_with_a_filter,
    "words": worded_card,
}
SLIPS = {"driver age": "forty", "Home": "=big city"}
TYPED_IN = {"driver age": 19, "Home": "=big city"}


@cache
def case_and_file(name):
    case = CASES[name]()
    assert has_calculator(case.model)
    return case, calculator_workbook(case.model)


def filled_form(answers):
    book = calculators.opened(case_and_file("words")[1])
    for label, answer in answers.items():
        calculators.put(calculators.form_line(book, label)[1], answer)
    bad_rows = {"driver_age": ["40", True, "40 years", 4000, 40], "area": ["town", "town", "town", "town", "twon"]}
    calculators.paste(book, pd.DataFrame(bad_rows))
    return calculators.saved(book)


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    files = {"slips": filled_form(SLIPS), "typed in": filled_form(TYPED_IN), "untouched": case_and_file("words")[1]}
    for name in CASES:
        case, data = case_and_file(name)
        book = calculators.opened(data)
        calculators.paste(book, case.frame if case.typed is None else case.typed)
        files[name] = calculators.saved(book)
    return calculators.recalculated(files, tmp_path_factory.mktemp("calculators"))


def column_starting(results, start):
    return results[next(name for name in results if name.startswith(start))]


def assert_close(shown, expected):
    np.testing.assert_allclose(shown.astype(float), expected, rtol=1e-10, atol=1e-10)


def check_number(model, frame, results):
    predictions = model.predict(frame, strict=bool(model.formulas.row_tests))
    assert_close(column_starting(results, "Predicted"), predictions)
    if any(model.decision_rule.above):
        low, high = model.decision_rule.ranges(predictions[:, None])
        assert_close(results["80% range, from"], low)
        assert_close(results["80% range, to"], high)
    if model.decision_rule.exposure:
        assert_close(column_starting(results, "Expected"), model.predict_count(frame))


def check_classes(model, frame, results):
    rule = model.decision_rule
    chances = model.predict_proba(frame, strict=False)
    if len(rule.classes) > 2 or rule.cutoff is None:
        assert column_starting(results, "Predicted").tolist() == model.predict(frame, strict=False).tolist()
    if len(rule.classes) > 2:
        assert_close(results["Its chance"], rule.columns(np.log(chances * rule.class_weights))["probability"])
    if rule.acted_on_class() is not None:
        assert_close(column_starting(results, "Chance that"), chances[:, rule.acted_on_class()])
    if rule.cutoff is not None:
        scores = model.scores(read_new_frame(frame, model.expected).cells, len(frame))
        assert results["Action"].str.lower().tolist() == model.words.worded_rule.named_actions(scores).tolist()
        assert results["Action"].nunique() == 3


def check_equals_predict(case, book):
    results = calculators.pasted_results(book, len(case.frame))
    check = check_classes if case.model.classes else check_number
    check(case.model, case.frame, results)


@pytest.mark.parametrize("name", CASES)
def test_every_pasted_row_gets_what_predict_gives(books, name):
    check_equals_predict(case_and_file(name)[0], books[name])


def test_a_scaled_cards_score_is_on_the_lenders_scale(books):
    model, frame, _ = scaled()
    good, bad = model.predict_proba(frame, strict=False).T
    assert_close(calculators.pasted_results(books["scaled"], N_ROWS)["Score"], 600 + 20 * np.log2(good / bad / 50))


def test_a_row_outside_the_filter_is_told_so_and_an_empty_one_stays_empty(books):
    filtered = calculators.pasted_results(books["a rate with a filter"], N_ROWS + 1)
    is_outside = filtered["cover"][:N_ROWS].isin(["fleet", None, np.nan])
    assert set(filtered["Message"][:N_ROWS][is_outside]) == {
        "No result: this is only for cases where cover is not fleet."
    }
    assert filtered.iloc[-1].isna().all()  # an empty row


@pytest.mark.parametrize("name", CASES)
def test_a_preview_shows_what_the_formulas_give_for_the_example(books, name):
    stored = calculators.stored_form(case_and_file(name)[1])
    assert stored[2][1] not in (None, "")
    for stored_row, row in zip(stored, books[name].worksheets[0].values, strict=True):
        for stored_cell, cell in zip(stored_row, row, strict=True):
            if isinstance(cell, int | float):
                assert stored_cell == pytest.approx(cell)
            else:
                assert (stored_cell or None) == (cell or None)


def test_the_working_is_worked_out_as_the_file_opens(books):
    working = dict(books["untouched"]["Working"].values)
    assert working["Total"] == calculators.form_line(books["untouched"], "Total")[1].value != 0


def test_the_form_speaks_the_analysts_words_and_adds_up(books):
    model = worded_card().model
    book = books["typed in"]
    ((chance, _),) = model.predict_proba(pd.DataFrame({"driver_age": [19], "area": ["city"]}))
    assert book.worksheets[0]["A1"].value == "=Screening"
    assert calculators.form_line(book, "Action")[1].value == "Refuse"
    assert calculators.form_line(book, "Chance that")[1].value == pytest.approx(chance)
    assert calculators.form_line(book, "Home")[2].value == "=big city"
    points = [calculators.form_line(book, label)[3].value for label in TYPED_IN]
    assert sum(points) == calculators.form_line(book, "Total")[1].value


def test_text_where_a_number_belongs_gives_a_message_and_no_score(books):
    book = books["slips"]
    assert "“driver age” is not a number" in calculators.form_line(book, "No result")[0].value
    assert not any(calculators.form_line(book, label)[1].value for label in ("Action", "Chance that", "Total"))
    assert not calculators.form_line(book, "Home")[3].value

    results = calculators.pasted_results(book, 5)
    assert results["Total"].notna().tolist() == [False, False, False, True, True]
    assert results["Message"][:3].str.contains("is not a number").all()
    assert "is far from" in results["Message"][3]
    assert "counts as any other level" in results["Message"][4]


def test_the_lists_to_pick_from_hold_every_level_as_text():
    book = calculators.opened(case_and_file("odd levels")[1])
    form = book.worksheets[0]
    offered = []
    for validation in form.data_validations.dataValidation:
        assert form[str(validation.sqref)].number_format == "@"
        cells = [cell for (cell,) in book["Lists"][validation.formula1.removeprefix("Lists!")]]
        assert {cell.data_type for cell in cells} == {"s"}
        offered.append(tuple(cell.value for cell in cells[:-1]))
    assert offered == [ODD_LEVELS, ("No", "Yes"), LONG_LIST]


def test_the_formulas_need_only_old_functions_and_the_file_is_repeatable():
    old_functions = {"ABS", "AND", "CHOOSE", "COUNT", "COUNTA", "DATE", "DAY", "EXACT", "EXP", "FIND", "IF", "IFERROR"}
    old_functions |= {"INDEX", "INT", "ISERROR", "ISLOGICAL", "ISNUMBER", "LOWER", "MATCH", "MAX", "MIN", "MOD"}
    old_functions |= {"MONTH", "OR", "ROUND", "ROW", "SUBSTITUTE", "SUMPRODUCT", "TRIM", "YEAR"}
    for name in CASES:
        with zipfile.ZipFile(BytesIO(case_and_file(name)[1])) as archive:
            sheets = "".join(archive.read(f"xl/worksheets/sheet{number}.xml").decode() for number in (1, 3))
            assert "2000-01-01" in archive.read("docProps/core.xml").decode()
        formulas = " ".join(re.findall("<f>(.*?)</f>", sheets))
        assert set(re.findall(r"([A-Za-z_.]+)\(", formulas)) <= old_functions
    case, data = case_and_file("a rate with a filter")
    assert calculator_workbook(case.model) == data


def test_a_model_that_no_spreadsheet_could_follow_has_no_calculator():
    assert not has_calculator(seed_tree(refitter_for(policies())).model)

    source = Input("400", "numeric")
    card = card_on([source], [Bands("400", "value", (1.0,))])
    spectrum = Encoder((source,), (Spectra(columns=("400",), wavelengths=(400.0,), method="snv"),))
    assert has_calculator(card)
    assert not has_calculator(replace(card, encoder=spectrum))
    assert not has_calculator(card_on([source], [Bands("400", "value", tuple(map(float, range(MOST_ANSWERS))))]))
