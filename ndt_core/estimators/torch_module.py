"""A fitted network as a PyTorch module that reads the table's own rows."""

import math
from collections.abc import Sequence

import torch

from ndt_core.models.forms.network import NeuralModel
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.training.torch_engine import as_module


class _Features(torch.nn.Module):
    """Picks each feature's column, holds its wild values, and fills or flags its gaps."""

    columns: torch.Tensor
    is_flag: torch.Tensor
    fill: torch.Tensor
    low: torch.Tensor
    high: torch.Tensor

    def __init__(self, features: Sequence[Feature], inputs: Sequence[Input]) -> None:
        super().__init__()
        places = {source.name: place for place, source in enumerate(inputs)}
        self.register_buffer("columns", torch.tensor([places[each.column] for each in features]))
        self.register_buffer("is_flag", torch.tensor([each.role == "gap" for each in features]))
        self.register_buffer("fill", torch.tensor([float(each.fill) for each in features]))
        self.register_buffer("low", torch.tensor([-math.inf if each.low is None else each.low for each in features]))
        self.register_buffer("high", torch.tensor([math.inf if each.high is None else each.high for each in features]))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        values = rows[..., self.columns]
        gaps = values.isnan()
        return torch.where(self.is_flag, gaps, torch.where(gaps, self.fill, values.clamp(self.low, self.high)))


def module_for_rows(model: NeuralModel, inputs: Sequence[Input]) -> torch.nn.Module:
    if others := [source.name for source in inputs if source.kind != "numeric"]:
        raise ValueError(f'Column "{others[0]}" is not numeric, so a tensor cannot hold it. Encode it and fit again.')
    network = as_module(model.network, model.scaling.centre, model.scaling.scale)
    return torch.nn.Sequential(_Features(model.features, inputs), *network.children())
