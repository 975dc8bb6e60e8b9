"""The quick scan of a sheet's XML finds what an XML parser finds."""

from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from ndt_core.reading.formats.workbook_limits import _scan_cells

CELLS = st.tuples(
    st.integers(1, 16_384),
    st.integers(1, 1_048_576),
    st.sampled_from(["s", "str", "n", "empty"]),
    st.integers(0, 10**8),
    st.booleans(),
)


@given(st.lists(CELLS, max_size=12), st.sampled_from("\"'"), st.sampled_from(["", "x:"]))
def test_it_finds_the_filled_cells_and_the_shared_texts(cells, quote, prefix):
    xml = f'<{prefix}sheet xmlns:x="x"><{prefix}row r="9999999" customFormat="1">'
    for column, row, kind, value, address_first in cells:
        attributes = [f'r="{get_column_letter(column)}{row}"', 's="3"', *[f't="{kind}"'] * (kind != "empty")]
        content = "/>" if kind == "empty" else f">\n<{prefix}v>{value}</{prefix}v></{prefix}c>"
        xml += f"<{prefix}c {' '.join(attributes[:: 1 if address_first else -1])}{content}"
    xml = f"{xml}</{prefix}row></{prefix}sheet>".replace('"', quote)
    filled = [each for each in ElementTree.fromstring(xml)[0] if len(each)]
    columns, rows, shared = _scan_cells(xml.encode())
    assert list(zip(rows, columns, strict=True)) == [coordinate_to_tuple(each.get("r")) for each in filled]
    assert shared.tolist() == [int(each[0].text) for each in filled if each.get("t") == "s"]
