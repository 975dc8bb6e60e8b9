"""The Data page: upload a table, ask the question and launch."""
