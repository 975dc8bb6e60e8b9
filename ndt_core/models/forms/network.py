"""The form of a network."""

from collections.abc import Mapping
from dataclasses import dataclass

from ndt_core.arrays import Floats
from ndt_core.models.forms.form import Form
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input, level_score_count
from ndt_core.tables.encoding.scaling import Scaling
from ndt_core.training.network import Network


@dataclass(frozen=True, eq=False)
class NeuralModel(Form):
    """A network that reads scaled features."""

    features: tuple[Feature, ...]
    scaling: Scaling
    network: Network

    name, opaque_words = "network", "This model is a black box, a network that weighs every column at once"

    def size(self, inputs: Mapping[str, Input]) -> int:
        return self.network.weight_count + level_score_count(self.features)

    @property
    def questions(self) -> int:
        """Each unit is a decision on a sum."""
        return self.network.weight_count

    def scores(self, columns: Columns) -> Floats:
        return self.network.logits(self.scaling(columns.matrix(self.features)))

    def is_whole(self, outputs: int) -> bool:
        layers, scaling, width = self.network.layers, self.scaling, len(self.features)
        if scaling.centre.shape != (width,) or scaling.scale.shape != (width,) or not scaling.scale.all():
            return False
        for layer in layers:
            if layer.ndim != 2 or layer.shape[1] != width + 1:
                return False
            width = len(layer)
        return width == outputs and len(layers) == len(self.network.steepness) + 1
