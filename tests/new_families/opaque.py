"""An opaque family in one file: the nearest class centre, with a form and a stored form of its own."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndt_core.models.family import Family, ModelPath
from ndt_core.models.forms.form import Form
from ndt_core.models.stored_forms import StoredForm
from ndt_core.tables.encoding.features import Feature


@dataclass(frozen=True, eq=False)
class Centres(Form):
    features: tuple
    centres: np.ndarray  # [class, feature]

    name = "centres"

    def size(self, inputs):
        return self.centres.size

    def scores(self, columns):
        return -((columns.matrix(self.features)[:, None] - self.centres) ** 2).sum(axis=-1) / 2


class StoredCentres(StoredForm):
    form: Literal["centres"]
    centres: list[list[float]]

    def load(self, features):
        return Centres(features, np.array(self.centres))


class CentreFamily(Family):
    def fit_path(self, data):
        features = tuple(Feature(name, "value") for name in data.train.columns.inputs)
        matrix, classes = data.train.columns.matrix(features), range(data.task.outputs)
        centres = np.array([matrix[data.train.targets == each].mean(axis=0) for each in classes])
        return ModelPath.of([Centres(features, centres)], [""], data)


FAMILY = CentreFamily("centres", "Nearest centre", "the nearest centre", "smooth", tasks=("classification",))
