"""What is shown of a model apart from its drawing: its terms, its scorecard and one row's way through it."""
