"""From a model to a decision: the analyst's goal, its cut-off, and what follows from it on held-out rows."""
