"""The command and the Export tab read one list of formats, and both offer the dialects of the typed query."""

import pytest

from ndt_core import load_model
from ndt_core.exports.sql.dialects import dialect_named
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.runs.run_file import read_run_file
from ndt_core.views.files.exports import FORMATS, ExportFormat
from tests import support
from tests.ui.driver import text_of, visit

# All that a new format takes: a function that writes it, and an entry in the list.
COLUMN_LIST = ExportFormat(
    "_columns.lst",
    "List of columns",
    suits=lambda model: model.description.layout == "leaf_tree",
    write=lambda request: "\n".join(sorted({feature.column for feature in request.model.description.features})),
    explanation="The list names the columns that the tree reads.",
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Return a function that runs the command with further flags, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    support.plane().to_csv("plane.csv", index=False)
    command = "run plane.csv --target y --depth 2 --repeats 1 --sweep-only --export models --run-file run.zip"
    return lambda *flags: support.call_command(*command.split(), *flags)


@pytest.fixture
def own_format():
    FORMATS.append(COLUMN_LIST)
    yield
    FORMATS.remove(COLUMN_LIST)


def export_tab(store, folder):
    """Open the Export tab of the Predict page, on the run that the command wrote."""
    stored = read_run_file((folder / "run.zip").read_bytes())
    link = store.import_run(stored.result, stored.parquet, "Plane", "ann").link
    return visit("predict", "ann", run=link, model="tree", tab="Export")


def downloaded(app, label):
    """Press a download button, and return the file's name and content."""
    app.button(key=f"download {label}").click().run()
    press = app.session_state["download presses"][-1]
    return press.file_name, press.start().result()


def test_a_new_format_is_found_by_the_command_and_by_the_page(run, own_format, app_store, tmp_path):
    assert run().returncode == 0
    assert [path.name for path in tmp_path.glob("models/*.lst")] == ["tree_columns.lst"]
    written = (tmp_path / "models/tree_columns.lst").read_bytes()
    assert written.decode().split() == sorted(load_model("models/tree.json").encoder.by_name)

    app = export_tab(app_store, tmp_path)
    assert COLUMN_LIST.explanation in text_of(app)
    file_name, content = downloaded(app, "List of columns")
    assert file_name.endswith("_columns.lst")
    assert content == written


def test_the_command_sees_a_clash_with_a_new_format_before_it_starts(run, own_format, tmp_path):
    refused = run("--report", "models/tree_columns.lst")
    assert refused.returncode == 2
    assert not (tmp_path / "run.zip").exists()


def test_the_flag_and_the_page_give_the_typed_query_in_a_dialect(run, app_store, tmp_path):
    assert run("--dialect", "BigQuery").returncode == 0
    written = (tmp_path / "models/tree_typed.sql").read_bytes()
    assert written.decode() == typed_sql(load_model("models/tree.json"), dialect_named("bigquery"))
    assert b"data.`" in written
    assert b'data."' in (tmp_path / "models/tree.sql").read_bytes()

    app = export_tab(app_store, tmp_path)
    assert b'data."' in downloaded(app, "Warehouse query")[1]
    app.selectbox(key="sql dialect").select("bigquery").run()
    assert "never been run on BigQuery" in text_of(app)
    assert downloaded(app, "Warehouse query")[1] == written


def test_an_unknown_dialect_is_refused_before_the_work_starts(run, home):
    refused = run("--dialect", "oracle")
    assert refused.returncode == 2
    assert 'no dialect "oracle". Choose one of: mysql, spark, bigquery, snowflake, sqlserver' in refused.stderr
    assert not home.exists()
