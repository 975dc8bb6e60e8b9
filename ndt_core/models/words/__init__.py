"""The pieces from which conditions and terms are put into the analyst's words."""
