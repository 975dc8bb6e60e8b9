"""A fitted network as a PyTorch module that reads the table's own rows."""

import math
from collections.abc import Sequence

import torch

from ndt_core.models.forms.network import NeuralModel
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.training.torch_engine import as_module


class _Features(torch.nn.Module):
    """Picks each feature's column, holds its wild values, and fills or flags its gaps."""

    # Each buffer has one entry for each feature.
    columns: torch.Tensor
    is_flag: torch.Tensor
    fill: torch.Tensor
    low: torch.Tensor
    high: torch.Tensor

    def __init__(self, features: Sequence[Feature], inputs: Sequence[Input]) -> None:
        super().__init__()
        positions = {source.name: position for position, source in enumerate(inputs)}
        lows = [-math.inf if feature.low is None else feature.low for feature in features]
        highs = [math.inf if feature.high is None else feature.high for feature in features]
        self.register_buffer("columns", torch.tensor([positions[feature.column] for feature in features]))
        self.register_buffer("is_flag", torch.tensor([feature.role == "gap" for feature in features]))
        self.register_buffer("fill", torch.tensor([float(feature.fill) for feature in features]))
        self.register_buffer("low", torch.tensor(lows))
        self.register_buffer("high", torch.tensor(highs))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """Return `[..., feature]` for `rows[..., column]`, in which a gap is NaN."""
        values = rows[..., self.columns]
        is_gap = values.isnan()
        filled = torch.where(is_gap, self.fill, values.clamp(self.low, self.high))
        return torch.where(self.is_flag, is_gap, filled)


def module_for_rows(model: NeuralModel, inputs: Sequence[Input]) -> torch.nn.Module:
    """Return a module that gives the model's scores for rows with one number for each of the `inputs`."""
    for source in inputs:
        if source.kind != "numeric":
            raise ValueError(
                f'Column "{source.name}" is not numeric, so a tensor cannot hold it. Encode it and fit again.'
            )
    network = as_module(model.network, model.scaling.centre, model.scaling.scale)
    return torch.nn.Sequential(_Features(model.features, inputs), *network.children())
