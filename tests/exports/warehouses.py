"""The databases in which the typed query is tried, each with its dialect.

MariaDB is real, and so is Spark where pyspark is installed. For any other dialect, sqlglot reads the query as that
dialect and translates it for DuckDB. That tries its quoting and its logic, but not the database's own behaviour.
"""

import os
import secrets
import tempfile
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

import duckdb
import pymysql
import pytest
import sqlalchemy as sa
import sqlglot
from sqlglot import exp

from ndt_core.exports.sql.dialects import STANDARD, dialect_named
from ndt_core.exports.sql.typed import typed_sql
from tests.exports import made_up

TRANSLATED = ["spark in duckdb", "bigquery in duckdb", "snowflake in duckdb", "tsql in duckdb"]
WAREHOUSES = [*made_up.DATABASES, "mariadb", *TRANSLATED]
if find_spec("pyspark"):
    WAREHOUSES.append("spark")


class Warehouse:
    """One of the three databases that read the standard dialect."""

    dialect = STANDARD

    def __init__(self, connection):
        self.connection = connection

    def fill(self, columns, types=None):
        """Make the table `data`, of texts unless `types` gives a column another of PostgreSQL's types."""
        made_up.fill(self.connection, columns, types)

    def ask(self, query):
        """Return each column of the result, by name."""
        return made_up.ask(self.connection, query)

    def score(self, model):
        return self.ask(typed_sql(model, self.dialect))


class Translated(Warehouse):
    def __init__(self, connection, name):
        super().__init__(connection)
        self.dialect = dialect_named(name)
        self._name = name

    def ask(self, query):
        tree = sqlglot.parse_one(query, read=self._name)
        # DuckDB compares texts exactly as it is, and has other names for its collations and for NCHAR.
        for collate in list(tree.find_all(exp.Collate)):
            collate.replace(collate.this)
        for call in tree.find_all(exp.Anonymous):
            if call.name == "NCHAR":
                call.set("this", "CHR")
        if self._name == "tsql":  # sqlglot takes SQL Server's FLOAT, which is a double, for DuckDB's, which is not.
            for data_type in tree.find_all(exp.DataType):
                if data_type.this == exp.DType.FLOAT:
                    data_type.set("this", exp.DType.DOUBLE)
        return super().ask(tree.sql("duckdb", comments=False, copy=False))


def _back_ticked(name):
    return "`" + name.replace("`", "``") + "`"


def _by_column(names, rows):
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


class MariaDb(Warehouse):
    """Its texts have the usual collation, which ignores letter case, accents and final spaces."""

    dialect = dialect_named("mysql")

    def fill(self, columns, types=None):
        types = {name: (types or {}).get(name, "TEXT").replace("TIMESTAMP", "DATETIME") for name in columns}
        cells = []
        for name, values in columns.items():
            if types[name] == "BOOLEAN":
                values = [{"true": 1, "false": 0, None: None}[value] for value in values]
            cells.append(values)
        declared = ", ".join(f"{_back_ticked(name)} {kind}" for name, kind in types.items())
        with self.connection.cursor() as cursor:
            cursor.execute("DROP TABLE IF EXISTS data")
            cursor.execute(f"CREATE TABLE data ({declared}) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci")
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO data VALUES ({marks})", list(zip(*cells, strict=True)))

    def ask(self, query):
        with self.connection.cursor() as cursor:
            cursor.execute(query)
            assert not cursor.warning_count, self.connection.show_warnings()
            return _by_column([column[0] for column in cursor.description], cursor.fetchall())


class Spark(Warehouse):
    dialect = dialect_named("spark")

    def fill(self, columns, types=None):
        spark_types = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE", "NUMERIC": "DECIMAL(20, 6)"}
        rows = [[None if cell is None else str(cell) for cell in row] for row in zip(*columns.values(), strict=True)]
        table = self.connection.createDataFrame(rows, ", ".join(f"c{place} STRING" for place in range(len(columns))))
        typed = []
        for place, name in enumerate(columns):
            kind = (types or {}).get(name, "TEXT")
            typed.append(table[place].cast(spark_types.get(kind, kind)).alias(name))
        table.select(*typed).createOrReplaceTempView("data")

    def ask(self, query):
        result = self.connection.sql(query)
        return _by_column(result.columns, result.collect())


@cache
def _spark_session():
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": tempfile.gettempdir(),  # Nothing is stored there.
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


@contextmanager
def _new_mariadb():
    """Yield a connection to a new, empty database."""
    if "TEST_MARIADB_URL" not in os.environ:
        pytest.skip("MariaDB is not running; .ci/run starts one and sets TEST_MARIADB_URL")
    url = sa.make_url(os.environ["TEST_MARIADB_URL"])
    name = f"test_{secrets.token_hex(6)}"
    with pymysql.connect(**url.translate_connect_args(username="user"), **url.query, autocommit=True) as connection:
        connection.query(f"CREATE DATABASE {name}")
        try:
            connection.select_db(name)
            yield connection
        finally:
            connection.query(f"DROP DATABASE {name}")


@contextmanager
def opened(name, request):
    """Yield one of `WAREHOUSES`."""
    if name == "mariadb":
        with _new_mariadb() as connection:
            yield MariaDb(connection)
    elif name == "spark":
        yield Spark(_spark_session())
    elif name in TRANSLATED:
        with duckdb.connect() as connection:
            yield Translated(connection, name.removesuffix(" in duckdb"))
    else:
        with made_up.connected(name, request) as connection:
            yield Warehouse(connection)
