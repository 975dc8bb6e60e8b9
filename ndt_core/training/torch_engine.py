"""The same training in plain batched torch: the readable definition, and the CUDA path."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from ndt_core.arrays import Floats, Ints
from ndt_core.training.network import RELU, Network, Rows, Schedule

_THREADS = torch.get_num_threads()


@contextmanager
def _one_thread() -> Iterator[None]:
    """The tensors are tiny, and the other cores have repetitions of their own."""
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(_THREADS)


def _stacked(layers_by_network: Sequence[Sequence[Floats]], device: str) -> list[torch.Tensor]:
    """The weights, then the biases, of each layer in turn."""
    tensors = []
    for layers in zip(*layers_by_network, strict=True):
        units, width = np.max([layer.shape for layer in layers], axis=0)
        weights = np.zeros((len(layers), units, width - 1), np.float32)
        biases = np.zeros((len(layers), units, 1), np.float32)
        for index, layer in enumerate(layers):
            weights[index, : len(layer), : layer.shape[1] - 1] = layer[:, :-1]
            biases[index, : len(layer)] = layer[:, -1:]
        tensors += [torch.tensor(part, device=device) for part in (weights, biases)]
    return tensors


def _frozen(network: Network, schedule: Schedule) -> list[Floats]:
    """For each layer, 1 at the weights that must stay zero. Adam does not move a weight that gets no gradient."""
    return [
        ((layer == 0) & schedule.keeps_zeros(network, depth)).astype(np.float32)
        for depth, layer in enumerate(network.layers)
    ]


class _Stack:
    """Networks of one depth as `[network, unit, input]` tensors.

    Narrow networks are padded with units whose weights in and out are zero. Those get no gradient.
    """

    def __init__(self, members: list[int], networks: list[Network], schedule: Schedule, rows: int, device: str) -> None:
        self.members, self.rate, self.squared = np.array(members), schedule.rate, schedule.loss == "squared"
        self.tensors = [part.requires_grad_() for part in _stacked([each.layers for each in networks], device)]
        self.penalties = (
            _stacked([schedule.penalties(each, rows) for each in networks], device) if schedule.sparsity else []
        )
        frozen = [_frozen(each, schedule) for each in networks]
        self.frozen = _stacked(frozen, device) if any(layer.any() for each in frozen for layer in each) else []
        steepness = [network.steepness for network in networks]
        self.steepness = torch.tensor(steepness, dtype=torch.float32, device=device)[:, :, None, None]
        self.any_relu = any(RELU in each for each in steepness)
        self.optimizer = torch.optim.Adam(self.tensors, lr=self.rate, fused=True)

    def narrow_to(self, live: Ints) -> None:
        """Drop the networks that have stopped, with their moments."""
        stay = np.flatnonzero(np.isin(self.members, live))
        if len(stay) == len(self.members):
            return
        self.members, self.steepness = self.members[stay], self.steepness[stay]
        self.penalties = [penalty[stay] for penalty in self.penalties]
        self.frozen = [frozen[stay] for frozen in self.frozen]
        for tensor in self.tensors:
            tensor.grad, tensor.data = None, tensor.data[stay]
            moments = self.optimizer.state[tensor]
            for name in moments.keys() - {"step"}:
                moments[name] = moments[name][stay]

    def losses(self, values: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        count = len(self.members)
        units = values.T.expand(count, -1, -1)
        for depth, (weight, bias) in enumerate(zip(self.tensors[::2], self.tensors[1::2], strict=True)):
            units = torch.baddbmm(bias, weight, units)
            if depth < self.steepness.shape[1]:
                steepness = self.steepness[:, depth]
                smooth = torch.tanh(steepness * units)
                units = torch.where(steepness == RELU, torch.relu(units), smooth) if self.any_relu else smooth
        if self.squared:
            each = (units[:, 0] - labels) ** 2 / 2
        else:
            each = torch.nn.functional.cross_entropy(units, labels.expand(count, -1), reduction="none")
        return (each * weights).mean(dim=1)

    def step(self, *batch: torch.Tensor) -> None:
        self.optimizer.zero_grad()
        self.losses(*batch).sum().backward()
        for tensor, frozen in zip(self.tensors[::2], self.frozen[::2], strict=False):
            assert tensor.grad is not None
            tensor.grad *= 1 - frozen
        self.optimizer.step()
        for tensor, penalty in zip(self.tensors[::2], self.penalties[::2], strict=False):
            # Shrink each weight towards zero by its penalty, times the stride that Adam gave its gradient.
            state = self.optimizer.state[tensor]
            spread = (state["exp_avg_sq"] / (1 - 0.999 ** state["step"])).sqrt()
            stride = self.rate / (1 - 0.9 ** state["step"]) / (spread + 1e-8)
            tensor.data -= tensor.data.clamp(-penalty * stride, penalty * stride)

    def network(self, index: int, like: Network) -> Network:
        place = int(np.flatnonzero(self.members == index)[0])
        layers = []
        for weight, bias, layer in zip(self.tensors[::2], self.tensors[1::2], like.layers, strict=True):
            units, inputs = len(layer), layer.shape[1] - 1
            layers.append(torch.cat([weight[place, :units, :inputs], bias[place, :units]], dim=1))
        return Network(tuple(layer.detach().cpu().numpy() for layer in layers), like.steepness)


class TorchEngine:
    """The engine that uses autograd: see `Engine` for what its methods do."""

    def __init__(self, networks: Sequence[Network], rows: Rows, check: Rows | None, schedule: Schedule) -> None:
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._best, self._batch = list(networks), schedule.batch
        self._label_type = np.float32 if schedule.loss == "squared" else np.int64
        self._rows = self._tensors(rows)
        self._check = self._tensors(check) if check is not None else ()
        self._stacks = []
        for depth in sorted({len(network.layers) for network in networks}):
            members = [index for index, network in enumerate(networks) if len(network.layers) == depth]
            self._stacks.append(_Stack(members, [networks[i] for i in members], schedule, len(rows), self._device))

    def _tensors(self, rows: Rows) -> tuple[torch.Tensor, ...]:
        parts = (rows.values.astype(np.float32), rows.labels.astype(self._label_type), rows.weights.astype(np.float32))
        return tuple(torch.from_numpy(part).to(self._device) for part in parts)

    @_one_thread()
    def run_epoch(self, order: Ints, live: Ints) -> None:
        shuffled = [part[torch.from_numpy(order)].split(self._batch) for part in self._rows]
        self._stacks = [stack for stack in self._stacks if np.isin(stack.members, live).any()]
        for stack in self._stacks:
            stack.narrow_to(live)
            for batch in zip(*shuffled, strict=True):
                stack.step(*batch)

    @_one_thread()
    def losses(self, live: Ints) -> Floats:
        losses = np.zeros(len(self._best))
        with torch.no_grad():
            for stack in self._stacks:
                losses[stack.members] = stack.losses(*self._check).cpu().numpy()
        return losses[live]

    def keep(self, networks: Ints) -> None:
        for stack in self._stacks:
            for index in np.intersect1d(stack.members, networks):
                self._best[index] = stack.network(index, self._best[index])

    def kept(self) -> list[Network]:
        return self._best


class _SteepTanh(torch.nn.Module):
    def __init__(self, steepness: float) -> None:
        super().__init__()
        self.steepness = steepness

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return torch.tanh(self.steepness * values)

    def extra_repr(self) -> str:
        return f"steepness={self.steepness:g}"


class _Standardise(torch.nn.Module):
    def __init__(self, centre: Floats, scale: Floats) -> None:
        super().__init__()
        self.register_buffer("centre", torch.tensor(centre))
        self.register_buffer("scale", torch.tensor(scale))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return ((values - self.centre) / self.scale).float()


def as_module(network: Network, centre: Floats, scale: Floats) -> torch.nn.Module:
    """A module from unscaled rows to logits."""
    parts: list[torch.nn.Module] = [_Standardise(centre, scale)]
    for layer, steepness in zip(network.layers, (*network.steepness, None), strict=True):
        linear = torch.nn.Linear(layer.shape[1] - 1, len(layer), device="meta")
        linear.weight = torch.nn.Parameter(torch.tensor(layer[:, :-1], dtype=torch.float32))
        linear.bias = torch.nn.Parameter(torch.tensor(layer[:, -1], dtype=torch.float32))
        parts.append(linear)
        if steepness is not None:
            parts.append(torch.nn.ReLU() if steepness == RELU else _SteepTanh(steepness))
    return torch.nn.Sequential(*parts)
