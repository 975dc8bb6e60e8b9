import pytest
from hypothesis import given
from hypothesis import strategies as st

from ndt_core.migrations.text_notices import notices_from
from ndt_core.notices import Notice
from ndt_core.stored import from_content
from ndt_core.wording import quote


def without_cells(text, names):
    """A notice that was stored as text, as a guest sees it. Its owner sees it whole."""
    (stored,) = notices_from([text], names)
    notice = from_content(Notice, stored)
    assert (notice.text, notice.without_cells().quoted) == (text, ())
    return notice.without_cells().text


@pytest.mark.parametrize(
    ("notice", "shown"),
    [
        ('Column "id" has text, such as "Jo" on line 3.', 'Column "id" has text, such as "…" on line 3.'),
        ('"n/a" counts as missing in 2 cells of "age".', '"…" counts as missing in 2 cells of "age".'),
        ('Skewed: "yes" has 9 rows and "no" has 1.', 'Skewed: "yes" has 9 rows and "no" has 1.'),
        ('Left out "yes" x 3" pipe", a total.', 'Left out "…", a total.'),
        ('Left out "Jo Smith', 'Left out "…"'),
        # As the first release worded them, with the value outside quotes.
        ('Column "age" has no unit: "41.5 y" is 41.5.', 'Column "age" has no unit: "…" is ….'),
        ('"1,234" is unclear. It is read as 1234; if not, say.', '"…" is unclear. It is read as …; if not, say.'),
        ('Column "age" is read as dates: 45000 is 2023-03-15. If', 'Column "age" is read as dates: …. If'),
    ],
)
def test_cells_are_blanked_and_names_stay(notice, shown):
    assert without_cells(notice, ["age", "yes", "no"]) == shown


cells = st.text('ZQ" ,.($<|>#', max_size=14)


@given(cells, cells)
def test_no_part_of_a_cell_survives_whatever_quotes_it_holds(first, second):
    for notice in (f'In column "age", {quote(first)} joins {quote(second)}.', f'{quote(first)} is a gap in "age".'):
        assert not set("ZQ") & set(without_cells(notice, ["age"]))


def test_quotes_inside_a_cell_cannot_pass_part_of_it_off_as_a_name():
    cell = 'age" Jo Smith "age'
    assert "Jo" not in without_cells(f"It has odd cells, such as {quote(cell)} on line 3.", ["age"])
