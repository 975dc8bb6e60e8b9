"""The dialects in which the typed query can be written, and the models that have such a query."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ndt_core.errors import InputError

if TYPE_CHECKING:
    from ndt_core.models.model import Model


@dataclass(frozen=True)
class SqlDialect:
    name: str  # as `--dialect` takes it
    label: str  # the databases that read it
    other_names: tuple[str, ...] = ()
    caveat: str = ""  # what must be said beside a query in this dialect


_NEVER_RUN = "This dialect has never been run on {}, so compare its first results with a scored file."

STANDARD = SqlDialect("standard", "SQLite, DuckDB or PostgreSQL", ("sqlite", "duckdb", "postgres", "postgresql"))
DIALECTS = (
    STANDARD,
    SqlDialect("mysql", "MySQL or MariaDB", ("mariadb",), "It is tested on MariaDB, and has never been run on MySQL."),
    SqlDialect("spark", "Spark"),
    SqlDialect("bigquery", "BigQuery", caveat=_NEVER_RUN.format("BigQuery")),
    SqlDialect("snowflake", "Snowflake", caveat=_NEVER_RUN.format("Snowflake")),
    SqlDialect("sqlserver", "SQL Server", ("tsql", "mssql"), _NEVER_RUN.format("SQL Server")),
)
_OTHER_DIALECTS = ", ".join(dialect.name for dialect in DIALECTS if dialect != STANDARD)
DIALECT_CHOICES = f"{_OTHER_DIALECTS}, or {STANDARD.name} for {STANDARD.label}"


def dialect_named(name: str) -> SqlDialect:
    """Return the dialect with this name. Letter case, spaces, hyphens and underscores do not count."""
    wanted = "".join(letter for letter in name.lower() if letter not in " -_")
    for dialect in DIALECTS:
        if wanted == dialect.name or wanted in dialect.other_names:
            return dialect
    raise InputError(f'There is no dialect "{name}". Choose one of: {DIALECT_CHOICES}.')


def has_typed_sql(model: "Model") -> bool:
    """Return whether a model has a typed query. Corrected spectra, and dates read as numbers, need the raw one."""
    from ndt_core.reading.cell_types.date_column import DAYS_SINCE_1970  # the command's help must not wait for it

    if model.description.is_opaque or model.encoder.spectra:
        return False
    return not any(source.format and source.format.unit == DAYS_SINCE_1970 for source in model.queried_inputs)
