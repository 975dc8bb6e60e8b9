"""Notices keep the analyst's cells apart from their words."""

import ast
import io
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ndt_core import analyze, read_table
from ndt_core.notices import Notice, texts_of
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.views.files.report import report_html
from tests import support

PLANTED = (
    "Zqtitle",
    "Zqstray",
    "Zqtotal",
    "zqodd",
    "Zqodd",
    "Zqlong",
    "Zqstem",
    "Zqdropped",
    "7771.5",
    "03/04/2031",
)


@pytest.fixture(scope="module")
def result():
    """A table with a planted cell in each of many kinds of notice."""
    lines = ["Zqtitle of the export", "", "who,age,weight,seen,kind,score,y"]
    for row in range(160):
        age, weight = "Zqstray" if row == 9 else 20 + row % 47, 7771.5 if row == 0 else 50 + row % 31
        kind, score = "zqodd" if row == 5 else ["Zqodd", "b", "c"][row % 3], -999 if row % 20 == 7 else row % 17
        label = "Zqdropped" if row % 40 == 39 else ["no", "yes"][row % 47 > 20]
        lines.append(f"Zqstem{row // 4}_{row % 4},{age},{weight} kg,0{3 + row % 5}/04/2031,{kind},{score},{label}")
    lines.insert(50, "1,2,3,4,5,6,7,Zqlong")
    frame = read_table("\n".join([*lines, "Zqtotal: our own books,,,,,,"]).encode())
    return analyze(frame, "y", depth=2, repeats=1, sweep_only=True, group="who", drop_class="Zqdropped", as_is=True)


def test_the_owner_is_shown_the_cells_and_they_survive_a_run_file(result):
    assert [cell for cell in PLANTED if cell not in " ".join(texts_of(result.notices))] == []
    again = read_run_file(write_run_file("x", result, None)).result
    assert texts_of(again.notices) == texts_of(result.notices)
    assert texts_of(again.without_cells().notices) == texts_of(result.without_cells().notices)


def test_a_guest_gets_whole_sentences_and_no_cell(result):
    shown = texts_of(result.without_cells().notices)
    assert "Skipped 1 line of text above the table. If that is wrong, set the lines to skip." in shown
    assert any(text.startswith('Column "age" is numeric except for 1 cell on line 13. It counts') for text in shown)
    for text in shown:
        assert re.fullmatch(r'["A-Z0-9].*\.', text) and not re.search(r'…|""| [,.:;]|[,:][,.]|  |[$#<|>]', text), text
    stored = zipfile.ZipFile(io.BytesIO(write_run_file("x", result.without_cells(), None))).read("result.json")
    notices = report_html(result, "x").partition("About the data")[2].partition("</section>")[0]
    chosen = {"Zqdropped"}  # it is also one of the run's settings, which the report's command repeats
    assert [cell for cell in PLANTED if cell in notices] == []
    assert [cell for cell in set(PLANTED) - chosen - {"Zqodd"} if cell.encode() in stored] == []


@given(st.text("ab$#<|>[]0{}", min_size=1), st.text("xy$#<|>[]0{}", min_size=1))
def test_the_analysts_text_is_never_taken_for_a_template(column, cell):
    notice = Notice("odd", "$column has $rows<, such as $quoted>.", column, {"rows": 2}, (cell,))
    assert notice.text == f'"{column}" has 2 rows, such as "{cell}".'
    assert notice.without_cells().text == f'"{column}" has 2 rows.'


def test_every_template_can_do_without_its_cells():
    checked = 0
    for file in set((support.ROOT / "ndt_core").rglob("*.py")) - {support.ROOT / "ndt_core/notices.py"}:
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        pieces = {id(part) for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        for node in nodes:
            if isinstance(node, ast.JoinedStr | ast.Constant) and id(node) not in pieces:
                text = ast.unparse(node)
                checked += "$quoted" in text
                assert "$quoted" not in Notice("", text).without_cells().template, (file, text)
    assert checked > 20
