"""What differs between the dialects of the typed query: quoting, collations, numbers and dates."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pymysql
import pytest
import sqlglot
from sqlglot import exp

from ndt_core import InputError, load_model
from ndt_core.exports.sql.dialects import DIALECTS, STANDARD, dialect_named
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.model import Model
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import DATE_ROLES, Feature, Input
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.number_rule import NumberRule
from tests import support
from tests.exports import customers, warehouses
from tests.exports.test_sql import GAP, LEVEL_PIECES, LEVELS, UNSEEN, echo, junk

AWKWARD_TEXTS = (
    "it's",
    'say "no"',
    "back\\slash",
    "ends in \\",
    "\\' OR 1 = 1 --",
    "`tick`",
    "[x]]",
    "*/ 1 /*",
    "50%_",
    "${spark.app.name}",
    "__SENTINEL_LB__",
    "Größe",
    "東京",
    "smile 🙂",
)


@pytest.fixture(params=warehouses.WAREHOUSES)
def warehouse(request):
    with warehouses.opened(request.param, request) as opened:
        yield opened


@pytest.fixture
def mariadb(request):
    with warehouses.opened("mariadb", request) as opened:
        yield opened


def read(warehouse, model, cells, kind="TEXT"):
    warehouse.fill({"x": cells}, {"x": kind})
    return warehouse.score(model)["prediction"]


def formula_on(names, weights, decision):
    """Return a linear model on numeric columns, with `weights[output, column]`."""
    features = tuple(Feature(name, "value") for name in names)
    form = LinearModel(features, np.zeros(len(names)), np.array(weights, float), np.zeros(len(weights)))
    inputs = tuple(Input(name, "numeric", format=ColumnFormat()) for name in names)
    return Model("y", Encoder(inputs), form, decision)


def test_levels_stay_text(warehouse):
    model = echo("categorical", "code", AWKWARD_TEXTS)
    assert read(warehouse, model, [*AWKWARD_TEXTS, "other", None]) == [*range(len(AWKWARD_TEXTS)), UNSEEN, GAP]


def test_names_and_classes_stay_text(warehouse):
    # Spark fills in a variable even within a name, which then fails. MariaDB allows a name no emoji.
    names = [text for text in AWKWARD_TEXTS if "$" not in text and "🙂" not in text] + ["select", "data"]
    names.append("a-b" if warehouse.dialect.name == "bigquery" else "a.b")  # BigQuery allows a name no point.
    classes = (*AWKWARD_TEXTS, "two\nlines")
    model = formula_on(names, np.eye(len(names)), ClassRule(classes, (1.0,) * len(classes)))
    warehouse.fill(dict(zip(names, np.eye(len(names)).tolist(), strict=True)), dict.fromkeys(names, "DOUBLE PRECISION"))
    result = warehouse.score(model)
    assert result["prediction"] == list(classes)
    assert result["reason_1"] == names


def test_letter_case_accents_and_final_spaces_count_where_python_minds_them(warehouse):
    model = echo("categorical", "code", ("a", "A", "e", "é", "b"))
    cells = ["a", "A", "e", "é", "a ", "B", "b.", "b .", "c"]
    assert read(warehouse, model, cells) == model.predict(pd.DataFrame({"x": cells})).tolist()


def test_classes_that_differ_only_in_letter_case_get_their_own_actions_and_reasons(warehouse):
    model = formula_on(["up", "down"], [[0, 0], [1, -1]], ClassRule(("a", "A"), (1.0, 1.0), 1, 0.5))
    warehouse.fill({"up": [2, 0], "down": [0, 2]}, {"up": "INTEGER", "down": "INTEGER"})
    result = warehouse.score(model)
    assert result["prediction"] == ["A", "a"]
    assert result["action"] == ["flag", "do not flag"]
    assert result["reason_1"] == ["up", "down"]


def test_any_text_gives_pythons_level_or_null(warehouse):
    model = echo("categorical", "code", LEVELS, gap_codes=("x",))
    cells = [*LEVELS, *junk([*LEVEL_PIECES, "\v", "\f", "v", "f", "\n"])]
    expected = model.predict(pd.DataFrame({"x": cells}))
    levels = np.array(read(warehouse, model, cells), float)
    is_sure = ~np.isnan(levels)
    assert np.array(cells)[is_sure & (levels != expected)].tolist() == []
    assert is_sure[: len(LEVELS)].all()
    assert is_sure.mean() > 0.7


@pytest.mark.parametrize("kind", ["TIMESTAMP", "DATE"])
def test_the_parts_of_a_date_are_those_of_pandas(warehouse, kind):
    moments = pd.date_range("1896", "2104", periods=60).floor("min").append(pd.DatetimeIndex(["2000-02-29"]))
    if kind == "DATE":
        moments = moments.normalize()
    days = (moments.normalize() - pd.Timestamp("1970")).days
    parts = {"date": days, "month": moments.month, "weekday": moments.day_of_week + 1, "hour": moments.hour}
    warehouse.fill({"x": [*moments.astype("str"), None]}, {"x": kind})
    for role in DATE_ROLES:
        assert warehouse.score(echo("date", role))["prediction"] == [*parts[role], GAP], role


def test_an_item_is_found_in_a_list(warehouse):
    learned = ColumnFormat(listed_in="x", item="Live chat", separators=",;")
    source = Input("x includes Live chat", "categorical", ("no", "yes"), format=learned)
    form = LinearModel((Feature(source.name, "code", GAP),), np.zeros(1), np.ones((1, 1)), np.zeros(1))
    model = Model("y", Encoder((source,)), form, NumberRule())
    cells = ["Mail, Live chat", "LIVE CHAT;mail", "Mail", "Live chatter", "Live chât", None]
    assert read(warehouse, model, cells) == [1, 1, 0, 0, 0, GAP]


def test_declared_gap_codes_are_gaps(warehouse):
    assert read(warehouse, echo("numeric", gap_codes=("-999", "n/a")), [-999, 3], "INTEGER") == [GAP, 3]
    months = echo("date", "month", gap_codes=("1900-01-01",))
    assert read(warehouse, months, ["1900-01-01", "2024-03-04"], "DATE") == [GAP, 3]


def test_whole_numbers_and_decimals_are_scored_as_doubles(warehouse):
    model = formula_on(["whole", "decimal"], [[1 / 3, 1e-20]], NumberRule())
    warehouse.fill({"whole": [1, 0], "decimal": [0, 7]}, {"whole": "INTEGER", "decimal": "NUMERIC"})
    assert warehouse.score(model)["prediction"] == pytest.approx([1 / 3, 7e-20], rel=1e-15, abs=0)


def test_every_model_that_the_command_exports_for_mysql_equals_predict(mariadb, tmp_path):
    file = support.ROOT / "sample_data" / "penguins.csv"
    flags = "--target species --event Chinstrap --capacity 0.2 --repeats 1 --dialect mysql --export"
    assert support.call_command("run", file, *flags.split(), tmp_path).returncode == 0
    frame = pd.read_csv(file)
    cells = frame.astype(object).where(frame.notna(), None).to_dict("list")
    mariadb.fill(cells, dict.fromkeys(frame.select_dtypes("number"), "DOUBLE"))
    queries = list(tmp_path.glob("*_typed.sql"))
    assert len(queries) >= 6
    for query in queries:
        model = load_model(tmp_path / query.name.replace("_typed.sql", ".json"))
        assert mariadb.ask(query.read_text(encoding="utf-8"))["prediction"] == model.predict(frame).tolist(), query.name


def test_mariadb_keeps_the_order_of_the_rows(mariadb):
    lengths = np.random.default_rng(0).integers(1, 3000, 300)
    mariadb.fill({"x": list(range(300)), "note": ["n" * length for length in lengths]}, {"x": "INTEGER"})
    assert mariadb.score(echo("numeric"))["prediction"] == list(range(300))


def test_mariadbs_zero_date_is_a_gap(mariadb):
    mariadb.fill({"x": ["0000-00-00", "2024-03-04"]}, {"x": "DATE"})
    with mariadb.connection.cursor() as cursor:
        cursor.execute(typed_sql(echo("date", "month"), mariadb.dialect))
        place = [column[0] for column in cursor.description].index("prediction")
        assert [row[place] for row in cursor.fetchall()] == [GAP, 3]


@pytest.mark.parametrize("mode", ["ANSI", "TRADITIONAL", "HIGH_NOT_PRECEDENCE", "NO_BACKSLASH_ESCAPES"])
def test_mariadbs_modes_give_the_same_level_or_none(mariadb, mode):
    mariadb.fill({"x": list(AWKWARD_TEXTS)})
    mariadb.connection.query(f"SET sql_mode = '{mode}'")
    model = echo("categorical", "code", AWKWARD_TEXTS)
    if mode != "NO_BACKSLASH_ESCAPES":
        assert mariadb.score(model)["prediction"] == list(range(len(AWKWARD_TEXTS)))
        return
    try:
        assert set(mariadb.score(model)["prediction"]) == {None}
    except pymysql.Error as error:
        assert "Regex" in str(error)


def test_mariadb_refuses_an_earlier_result(mariadb):
    mariadb.fill({"x": [1]}, {"x": "INTEGER"})
    working = [name for name in mariadb.score(echo("numeric")) if name.startswith(("w", "model_"))]
    mariadb.fill(dict.fromkeys(["x", *working], (1,)))
    with pytest.raises(pymysql.Error, match="ambiguous"):
        mariadb.score(echo("numeric"))


@pytest.mark.parametrize("name", ["scorecard", "tree", "adtree", "logistic", "boosting"])
def test_sql_servers_query_has_no_test_as_a_value_and_no_text_without_its_n(name):
    tree = sqlglot.parse_one(typed_sql(customers.fitted(name), dialect_named("sqlserver")), read="tsql")
    assert not tree.find(exp.Boolean)
    for test in tree.find_all(exp.Predicate, exp.Connector, exp.Not):
        follows_when = isinstance(test.parent, exp.If) and test.arg_key == "this"
        assert follows_when or isinstance(test.parent, exp.Connector | exp.Not | exp.Paren | exp.Where)
    assert not [literal for literal in tree.find_all(exp.Literal) if literal.is_string]


def test_a_sum_of_thousands_of_terms_needs_no_deep_recursion():
    names = [f"x{place}" for place in range(3000)]
    model = formula_on(names, np.ones((1, len(names))), NumberRule())
    for dialect in DIALECTS:
        assert typed_sql(model, dialect).count("COALESCE") == len(names)


def test_a_row_that_cannot_be_read_has_no_reasons(warehouse):
    model = echo("categorical", "code", ("Gold", "Silver"))
    form = replace(model.form, centre=np.array([0.5]), coefficients=np.array([[0.0], [1.0]]), intercepts=np.zeros(2))
    warehouse.fill({"x": ["Gold", "Ｇold"]})
    result = warehouse.score(replace(model, form=form, decision_rule=ClassRule(("a", "b"), (1.0, 1.0))))
    assert result["prediction"] == ["a", None]
    assert result["reason_1"] == ["x", ""]


def test_both_queries_keep_their_comments():
    model = customers.fitted("scorecard")
    for query in (raw_sql(model), *(typed_sql(model, dialect) for dialect in DIALECTS)):
        assert "/* One spelling for each cell */" in query
        assert "/* The model */" in query


def test_a_dialect_is_known_by_its_usual_names():
    assert {dialect_named(name).name for name in ("SQL Server", "sql-server", "tsql", "MSSQL")} == {"sqlserver"}
    assert dialect_named("PostgreSQL") == dialect_named("duckdb") == STANDARD
    with pytest.raises(InputError, match="mysql, spark, bigquery, snowflake, sqlserver, or standard for SQLite"):
        dialect_named("oracle")


def test_neither_the_command_nor_the_export_tab_loads_sqlglot_before_a_query_is_asked_for():
    code = "import sys, ndt_core.cli.run, ndt_core.ui.models.export_tab; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
