"""The scorecard: a few questions, each with whole points for every answer.

In the order of the work: `teacher` adds labelled rows, `questions` lists what a card may ask, `selection` chooses the
terms, and `whole_points` rounds them. Selection leans on `fit` for coefficients, on `scan` for its compiled loops, and
on `gates` for questions under an "only if". For a number, `link_choice` settles whether points add or multiply.

The words:

- A *gap* is a missing cell.
- A *bin* is one of the fine groups into which a column's rows are sorted before any term is chosen.
- A *shape* gives each bin a value, and a *term* is a shape with a coefficient.
- A *question* holds the terms on one column, or on one part of a date. The same column under a *gate*, which is an
  "only if", is a further question, and the card must also ask the question that the gate reads.
- A *band* is one line of a question on the card: the bins that its terms do not tell apart. The class `Bands` can
  describe bins as well, and is then called a `binning`.
- A column with a *direction* may move the prediction only one way as it rises. For classes, that prediction is the
  probability of one class, the *event*.
- A *required* question is on a column that the analyst says a card must ask about. That is one demand of their
  `Shape`, which is the look of a whole card, and is called a `card_shape` here to tell it from a term's.
- An *output* is one of a row's scores. A numeric target has one, as have two classes. More classes have one each.
"""
