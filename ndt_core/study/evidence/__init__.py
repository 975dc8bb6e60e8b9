"""From the repetitions' records to mean scores, intervals and tests."""
