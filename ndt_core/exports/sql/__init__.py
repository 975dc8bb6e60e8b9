"""A model as one SELECT that SQLite, DuckDB and PostgreSQL all read alike. Start at `statement.py`."""
