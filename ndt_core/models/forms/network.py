"""The form of a network."""

from collections.abc import Mapping
from dataclasses import dataclass

from ndt_core.arrays import Floats
from ndt_core.models.description.description import Description
from ndt_core.models.forms.form import Form
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input, level_score_count
from ndt_core.tables.encoding.scaling import Scaling
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import NumberLink, link_scores
from ndt_core.training.network import Network


@dataclass(frozen=True, eq=False)
class NeuralModel(Form):
    """A network that reads scaled features. Its outputs go through `link`."""

    features: tuple[Feature, ...]
    scaling: Scaling
    network: Network
    link: NumberLink = "identity"

    name = "network"

    def scores(self, columns: Columns) -> Floats:
        return link_scores(self.link, self.network.logits(self.scaling(columns.matrix(self.features))))

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        words = "This model is a black box, a network that weighs every column at once"
        return Description("opaque", self.features, opaque_words=words)

    def is_whole(self, outputs: int) -> bool:
        width = len(self.features)
        if self.scaling.centre.shape != (width,) or self.scaling.scale.shape != (width,):
            return False
        if not self.scaling.scale.all() or (self.link == "log" and outputs != 1):
            return False
        # Each unit has a weight for every unit of the layer before, and a bias.
        for layer in self.network.layers:
            if layer.ndim != 2 or layer.shape[1] != width + 1:
                return False
            width = len(layer)
        return width == outputs and len(self.network.layers) == len(self.network.steepness) + 1

    def size(self, inputs: Mapping[str, Input]) -> int:
        return self.network.weight_count + level_score_count(self.features)

    @property
    def questions(self) -> int:
        """The network's weights, since each unit is a decision on a sum."""
        return self.network.weight_count
