"""The models that are drawn and exported."""
