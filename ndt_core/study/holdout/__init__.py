"""The analyst's own test rows: how their file is read, prepared as the table was, and checked."""
