"""The analyst's own models, today's policy and an edited card, and how the run's models compare with them."""
