"""What Python and SQL share in ranking a row's reasons.

A column's *push* is how far its terms speak for the row's prediction. The reasons are the columns with the greatest
pushes above 0, and of two that tie, the one that the model reads first.

| term | adds to its column's push |
|---|---|
| `LinearTerm` | What it adds to the chosen sum, `against_the_others` |
| `PointsTable` | Its points less the usual ones, `against_the_others` |
| `RateLine` | Its effect less the usual one |
| `PathTree` | The value of each answer, shared among the columns of a slanted decision |

The one sum of two classes counts with the sign of the chosen class. For a number, a push counts by its size.
On a scaled card a push is the `points_lost`, whatever is predicted, as in the reasons that lenders give.
"""

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Description
from ndt_core.models.description.terms import look_up_points
from ndt_core.tables.encoding.columns import Columns

MOST_REASONS = 3


def against_the_others(values: Floats) -> Floats:
    """Return each sum's value less the mean of the other sums', along the last axis. A single sum stays as it is."""
    n_sums = values.shape[-1]
    if n_sums == 1:
        return values
    return (values - values.mean(axis=-1, keepdims=True)) * n_sums / (n_sums - 1)


def points_lost_by_column(description: Description, columns: Columns) -> dict[str, Floats]:
    """Return the points that each row loses by each column of a scaled card, against the best answers."""
    lost: dict[str, Floats] = {}
    for table in description.tables:
        name = table.bands.column
        by_this_question = look_up_points(table.points_lost, table.answers(columns))[:, 0]
        lost[name] = lost.get(name, 0) + by_this_question.astype(float)
    return lost


def formula_effects(description: Description, columns: Columns, weights: Floats, chosen: Ints) -> dict[str, Floats]:
    """Return how far each column of a formula moves each row from the average one, by `weights[chosen[row], term]`."""
    effects: dict[str, Floats] = {}
    for place, term in enumerate(description.linear_terms):
        name = term.feature.column
        distances = columns.values(term.feature) - term.centre
        effects[name] = effects.get(name, 0) + weights[chosen, place] * distances
    return effects
