"""The scorecard: a few questions, each with whole points for every answer.

In the order of the work: `teacher` adds labelled rows, `questions` lists what a card may ask, `selection` chooses the
terms, and `whole_points` rounds them. Selection leans on `fit` for coefficients, on `scan` for its compiled loops, and
on `gates` for questions under an "only if".
"""
