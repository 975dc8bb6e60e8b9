"""From the repetitions' records to intervals, tests and the verdict."""
