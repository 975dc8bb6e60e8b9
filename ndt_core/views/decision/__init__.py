"""A decision's sentences, tables and charts."""
