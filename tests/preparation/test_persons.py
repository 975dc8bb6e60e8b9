"""Which columns are taken to name people."""

import pandas as pd
import pytest

from ndt_core.preparation.audit.persons import names_persons


def column_of(levels: str) -> pd.Series:
    return pd.Series(levels.split("|") * 12, dtype="category")


@pytest.mark.parametrize(
    ("header", "levels"),
    [
        ("x", "a.kranz@example.com|bo@example.org"),
        ("source", "web|shop|fair|post|radio|Anna <anna@example.com>"),
        ("x", "+49 30 1234567|+44 20 7946 0958"),
        ("x", "(415) 555-0134|212-555-0188"),
        ("Telefon", "0301234567|0897654321"),
        ("x", "@zorblat|@quux_9"),
        ("user_name", "zorblat|quux9|xx_wolf"),
        ("created_by", "jsmith|mgarcia|pkrawiec"),
        ("x", "anna.schmidt|peter.krawiec|zed.quill"),
        ("x", "Anna Schmidt|Peter Krawiec|Oluwaseun Balogun"),
        ("x", "SCHMIDT, Anna|KRAWIEC, Peter|BALOGUN, Oluwaseun"),
        ("x", "Dr. Lee|Dr. Quill|Dr. Balogun"),
        ("x", "J. Smith|M. García|P. Krawiec"),
        ("x", "Alice|Bob|Carol|Dave"),
        ("x", "Anna Schmidt (4711)|Peter Krawiec (4712)|Unassigned"),
        ("sales_rep", "Anna|Tariq|Bjørn"),
        ("store manager", "Smith|Quill|Balogun"),
        ("doctor", "Quill|Balogun|Krawiec|Oyelaran|Thorne"),
        ("Kunde", "Müller|Schäfer|Kranz|Obermoser"),
        ("nombre", "José|Lucía|Itziar|Unai"),
        ("Last Name", "Quill|Balogun"),
        ("менеджер", "Иванов|Петрова|Шойгу"),
        ("姓名", "王伟|李娜|张敏"),
    ],
)
def test_people_are_found(header: str, levels: str) -> None:
    assert names_persons(header, column_of(levels))


@pytest.mark.parametrize(
    ("header", "levels"),
    [
        ("x", "San Diego|San Jose|Santa Clara|St. Paul|San Antonio"),
        ("x", "North Carolina|Virginia|Georgia|Maryland"),
        ("name", "Virginia|Georgia|Washington|Jackson|Ohio|Texas"),
        ("customer", "Acme|Globex|Initech|Umbrella|Hooli|Stark"),
        ("customer", "John Lewis plc|Robert Bosch GmbH|Thomas Cook Group"),
        ("customer", "New|Returning"),
        ("brand", "Ralph Lauren|Hugo Boss|Tom Ford"),
        ("name", "Iris setosa|Iris virginica|Rosa canina"),
        ("manager", "yes|no"),
        ("manager", "Senior Manager|Team Lead|Director|Vice President|Store Manager"),
        ("doctor", "Cardiologist|Dermatologist|Neurologist|Pediatrician|Surgeon|GP"),
        ("doctor", "Cardiology|Oncology|Radiology|Pediatrics|Psychiatry"),
        ("sales_rep", "A|B|C|D|E|F"),
        ("sales_rep", "Rep 1|Rep 2|Rep 3|Rep 4|Rep 5"),
        ("manager_region", "Anderson|Jackson|Wilson"),
        ("inbox", "sales@example.com|support@example.com"),
        ("login", "password|google|sso"),
        ("phone", "iPhone 12|Pixel 7|none"),
        ("x", "2024-01-05|2024-02-06"),
        ("x", "100-200|200-300|1000-2000"),
        ("month", "April|May|June|August"),
    ],
)
def test_places_firms_things_and_roles_are_not_people(header: str, levels: str) -> None:
    assert not names_persons(header, column_of(levels))


def test_one_stray_address_does_not_cost_a_column() -> None:
    cells = pd.Series(["web", "shop"] * 100 + ["anna@example.com"], dtype="category")
    assert not names_persons("source", cells)


def test_numbers_are_phone_numbers_only_under_such_a_header() -> None:
    numbers = pd.Series([4155550134.0, 2125550188.0] * 10)
    assert names_persons("phone_number", numbers)
    assert not names_persons("mobile_revenue", numbers)
