"""A readable family in one file: a plain total of the first few columns, with a size control.

Its form describes itself, and so gets words, reasons and SQL.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndt_core.models.description.description import Description
from ndt_core.models.description.terms import LinearTerm
from ndt_core.models.family import Family, ModelPath, SizeControl
from ndt_core.models.forms.form import Form
from ndt_core.models.stored_forms import StoredForm
from ndt_core.tables.encoding.features import Feature


@dataclass(frozen=True, eq=False)
class Total(Form):
    """The total is the log-odds of the second of two classes."""

    features: tuple

    name = "total"

    def size(self, inputs):
        return len(self.features)

    def scores(self, columns):
        return np.outer(columns.matrix(self.features).sum(axis=1), [0, 1])

    def describe(self, inputs, decision):
        terms = [LinearTerm(feature, centre=0.0, weights=np.array([0.0, 1.0])) for feature in self.features]
        return Description("formula", self.features, start=(0.0, 0.0), terms=terms)

    def size_words(self, setting):
        return [setting]


class StoredTotal(StoredForm):
    form: Literal["total"]

    def load(self, features):
        return Total(features)


class TotalFamily(Family):
    controls = (SizeControl("addends", "Addends", "The columns that are added.", 4),)

    def fit_path(self, data):
        features = tuple(Feature(name, "value") for name in data.train.columns.inputs)
        counts = range(1, len(features) + 1)
        return ModelPath.of([Total(features[:each]) for each in counts], [f"{each} addends" for each in counts], data)


FAMILY = TotalFamily("total", "Plain total", "the plain total", "slanted", tasks=("classification",))
