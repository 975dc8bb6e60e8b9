"""A model's check on a later file, as sentences, tables, charts and a report."""
