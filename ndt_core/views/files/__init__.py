"""The files that an analyst takes away: the report, the scores and the models."""
