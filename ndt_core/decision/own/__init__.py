"""The analyst's own models: today's policy, which is typed, and an edited card."""
