"""A readable family in one file: a plain total of the first few columns, with its own words, SQL and size control."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ndt_core import sql
from ndt_core.models.family import Family, Path, SizeControl
from ndt_core.models.forms.form import Form, Trace, sum_names
from ndt_core.models.stored_forms import StoredForm
from ndt_core.tables.encoding.features import Feature
from ndt_core.wording import TitledTable


@dataclass(frozen=True, eq=False)
class Total(Form):
    """The total is the log-odds of the second of two classes."""

    features: tuple

    name, parts = "total", "Addends"
    readable = has_reasons = has_sql = True

    def size(self, inputs):
        return len(self.features)

    def scores(self, columns):
        return np.outer(columns.matrix(self.features).sum(axis=1), [0, 1])

    def size_words(self, setting):
        return [setting]

    def lines(self, words):
        return [words.decision.sum_sentence(words.target, 1), *(f"Add {each.column}." for each in self.features)]

    def table(self, words, support, which):
        reading, *lines = self.lines(words)
        return TitledTable("What to add", reading, pd.DataFrame({"Step": lines}))

    def trace(self, words, row, which):
        steps = [(words.cells(each.column, row, [0])[0], float(row.values(each)[0])) for each in self.features]
        return Trace.of_sum("The addends", steps, words.decision.directions(words.target, which), words)

    def reasons(self, words, columns, chosen):
        strongest = (columns.matrix(self.features) * (2 * chosen[:, None] - 1)).argmax(axis=1)
        return {"reasons": [f"mostly {self.features[place].column}" for place in strongest]}

    def sql(self, words, inputs, explain):
        names = sum_names(sums := [sql.total([inputs.value(each) for each in self.features])])
        return dict(zip(names, sums, strict=True)), words.decision.sql(names, False, explain).outputs


class StoredTotal(StoredForm):
    form: Literal["total"]

    def load(self, features):
        return Total(features)


class TotalFamily(Family):
    controls = (SizeControl("addends", "Addends", "The columns that are added.", 4),)

    def fit_path(self, data):
        features = tuple(Feature(name, "value") for name in data.train.columns.inputs)
        counts = range(1, len(features) + 1)
        return Path.of([Total(features[:each]) for each in counts], [f"{each} addends" for each in counts], data)


FAMILY = TotalFamily("total", "Plain total", "the plain total", "slanted", tasks=("classification",))
