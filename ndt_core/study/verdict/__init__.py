"""The answer, the price of plain rules, the remedy and the model to take."""
