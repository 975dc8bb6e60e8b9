"""The scorecard: a few questions, each with whole points for every answer."""
