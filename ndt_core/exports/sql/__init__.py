"""A model as one SELECT that SQLite, DuckDB and PostgreSQL all read alike."""

from ndt_core.exports.sql.statement import has_sql, model_sql

__all__ = ["has_sql", "model_sql"]
