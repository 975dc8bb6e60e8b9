"""The study: its plan, its repetitions, their statistics, and the answer that those give."""
