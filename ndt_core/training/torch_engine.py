"""The same training in plain batched torch: the readable definition, and the CUDA path."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from ndt_core.arrays import Floats, Ints
from ndt_core.training.elementwise import BETA1, BETA2, EPSILON
from ndt_core.training.network import RELU, LabelledRows, Network, Schedule

_USUAL_THREADS = torch.get_num_threads()
_LARGEST_LOGARITHM = 27.7  # where the lane kernel also holds its exponential, at 2 ** 40


@contextmanager
def _one_thread() -> Iterator[None]:
    """Hold torch to one thread. The tensors are tiny, and the other cores have repetitions of their own."""
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(_USUAL_THREADS)


class _TensorRows(NamedTuple):
    values: torch.Tensor  # [row, input]
    y: torch.Tensor
    sample_weight: torch.Tensor

    def split_into_batches(self, order: Ints, batch_size: int) -> list["_TensorRows"]:
        index = torch.from_numpy(order)
        values = self.values[index].split(batch_size)
        y = self.y[index].split(batch_size)
        sample_weight = self.sample_weight[index].split(batch_size)
        return [_TensorRows(*batch) for batch in zip(values, y, sample_weight, strict=True)]


def _move_to_device(rows: LabelledRows, schedule: Schedule, device: str) -> _TensorRows:
    label_type = np.int64 if schedule.loss == "cross_entropy" else np.float32
    return _TensorRows(
        values=torch.from_numpy(rows.values.astype(np.float32)).to(device),
        y=torch.from_numpy(rows.labels.astype(label_type)).to(device),
        sample_weight=torch.from_numpy(rows.weights.astype(np.float32)).to(device),
    )


def _stack_layers(
    layers_by_network: Sequence[Sequence[Floats]], device: str
) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """Return, for each depth, the weights as `[network, unit, input]`, and then the biases as `[network, unit, 1]`.

    Layers that are smaller than the largest at their depth are padded with zeros.
    """
    stacked_weights = []
    stacked_biases = []
    for layers in zip(*layers_by_network, strict=True):
        most_units = max(len(layer) for layer in layers)
        most_inputs = max(layer.shape[1] - 1 for layer in layers)
        weights = np.zeros((len(layers), most_units, most_inputs), np.float32)
        biases = np.zeros((len(layers), most_units, 1), np.float32)
        for index, layer in enumerate(layers):
            weights[index, : len(layer), : layer.shape[1] - 1] = layer[:, :-1]
            biases[index, : len(layer)] = layer[:, -1:]
        stacked_weights.append(torch.tensor(weights, device=device))
        stacked_biases.append(torch.tensor(biases, device=device))
    return stacked_weights, stacked_biases


def _stack_frozen_flags(networks: Sequence[Network], schedule: Schedule, device: str) -> list[torch.Tensor]:
    """Return, for each depth, 1 at the weights that must stay zero. The list is empty if there are none at all."""
    flags_by_network = []
    any_frozen = False
    for network in networks:
        flags_by_layer = []
        for depth, layer in enumerate(network.layers):
            is_frozen = (layer == 0) & schedule.keeps_zeros(network, depth)
            any_frozen |= bool(is_frozen.any())
            flags_by_layer.append(is_frozen.astype(np.float32))
        flags_by_network.append(flags_by_layer)
    if not any_frozen:
        return []
    weight_flags, _ = _stack_layers(flags_by_network, device)
    return weight_flags


def _poisson_losses(logarithms: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Return half of each row's Poisson deviance, given the logarithms of the predictions."""
    # Past the limit the exponential goes on as its tangent, so that it cannot overflow and still has a gradient.
    held = logarithms.clamp(max=_LARGEST_LOGARITHM)
    predictions = held.exp() * (1 + logarithms - held)
    return torch.xlogy(y, y) - y * logarithms - y + predictions


class _NetworkStack:
    """Networks with the same number of layers, which are trained together as `[network, unit, input]` tensors.

    Narrow networks are padded with units whose weights in and out are zero. Those get no gradient. `members` holds the
    index that each network of the stack has in the engine.
    """

    def __init__(
        self, members: list[int], networks: list[Network], schedule: Schedule, n_rows: int, device: str
    ) -> None:
        self.members = np.array(members)
        self._learning_rate = schedule.rate
        self._loss = schedule.loss

        self._weights, self._biases = _stack_layers([network.layers for network in networks], device)
        self._parameters = [tensor.requires_grad_() for tensor in (*self._weights, *self._biases)]
        self._optimizer = torch.optim.Adam(
            self._parameters, lr=self._learning_rate, betas=(BETA1, BETA2), eps=EPSILON, fused=True
        )

        # Each of these has a tensor for each depth, or else is empty, so that a step skips the work.
        self._frozen = _stack_frozen_flags(networks, schedule, device)
        self._penalties: list[torch.Tensor] = []
        if schedule.sparsity:
            self._penalties, _ = _stack_layers([schedule.penalties(network, n_rows) for network in networks], device)

        # [network, hidden layer, 1, 1], so that one layer's entry broadcasts over its units and rows.
        steepness = [network.steepness for network in networks]
        self._steepness = torch.tensor(steepness, dtype=torch.float32, device=device)[:, :, None, None]
        self._has_relu = any(RELU in network.steepness for network in networks)

    def drop_stopped(self, live: Ints) -> None:
        """Drop the networks that are not among the `live` ones, with their moments."""
        staying = np.flatnonzero(np.isin(self.members, live))
        if len(staying) == len(self.members):
            return
        self.members = self.members[staying]
        self._steepness = self._steepness[staying]
        self._penalties = [penalty[staying] for penalty in self._penalties]
        self._frozen = [frozen[staying] for frozen in self._frozen]
        # The optimiser knows each parameter by identity, so the data are swapped inside the same tensor.
        for parameter in self._parameters:
            parameter.grad = None
            parameter.data = parameter.data[staying]
            adam_state = self._optimizer.state[parameter]
            for name in adam_state.keys() - {"step"}:
                adam_state[name] = adam_state[name][staying]

    def _forward(self, values: torch.Tensor) -> torch.Tensor:
        """Return the outputs for `values[row, input]`, as `[network, output, row]`."""
        n_hidden_layers = self._steepness.shape[1]
        activations = values.T.expand(len(self.members), -1, -1)
        for depth, (weights, biases) in enumerate(zip(self._weights, self._biases, strict=True)):
            activations = torch.baddbmm(biases, weights, activations)
            if depth < n_hidden_layers:
                activations = self._activate(activations, self._steepness[:, depth])
        return activations

    def _activate(self, sums: torch.Tensor, steepness: torch.Tensor) -> torch.Tensor:
        smooth = torch.tanh(steepness * sums)
        if self._has_relu:
            return torch.where(steepness == RELU, torch.relu(sums), smooth)
        return smooth

    def losses(self, rows: _TensorRows) -> torch.Tensor:
        """Return each network's mean weighted loss on the rows."""
        outputs = self._forward(rows.values)
        if self._loss == "squared":
            row_losses = (outputs[:, 0] - rows.y) ** 2 / 2
        elif self._loss == "poisson":
            row_losses = _poisson_losses(outputs[:, 0], rows.y)
        else:
            y_by_network = rows.y.expand(len(self.members), -1)
            row_losses = torch.nn.functional.cross_entropy(outputs, y_by_network, reduction="none")
        return (row_losses * rows.sample_weight).mean(dim=1)

    def step(self, batch: _TensorRows) -> None:
        """Take one step of Adam for every network in the stack."""
        # The networks share no weight, so the gradient of the summed losses gives each network its own.
        self._optimizer.zero_grad()
        self.losses(batch).sum().backward()

        # Adam does not move a weight that never gets a gradient.
        for weights, frozen in zip(self._weights, self._frozen, strict=False):
            assert weights.grad is not None
            weights.grad *= 1 - frozen
        self._optimizer.step()

        # Shrink each weight towards zero, but not past it, by its penalty times the step size that Adam gave it.
        for weights, penalty in zip(self._weights, self._penalties, strict=False):
            adam_state = self._optimizer.state[weights]
            n_steps = adam_state["step"]
            root_mean_square = (adam_state["exp_avg_sq"] / (1 - BETA2**n_steps)).sqrt()
            step_size = self._learning_rate / (1 - BETA1**n_steps) / (root_mean_square + EPSILON)
            weights.data -= weights.data.clamp(-penalty * step_size, penalty * step_size)

    def extract(self, member: int, like: Network) -> Network:
        """Return one member with its present weights, and without padding. It takes its shape from `like`."""
        position = int(np.flatnonzero(self.members == member)[0])
        layers = []
        for weights, biases, old_layer in zip(self._weights, self._biases, like.layers, strict=True):
            n_units = len(old_layer)
            n_inputs = old_layer.shape[1] - 1
            layer = torch.cat([weights[position, :n_units, :n_inputs], biases[position, :n_units]], dim=1)
            layers.append(layer.detach().cpu().numpy())
        return Network(tuple(layers), like.steepness)


class TorchEngine:
    """The engine that uses autograd. `Engine` says what its methods do."""

    def __init__(
        self, networks: Sequence[Network], rows: LabelledRows, validation: LabelledRows | None, schedule: Schedule
    ) -> None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        self._best_networks = list(networks)
        self._batch_size = schedule.batch
        self._rows = _move_to_device(rows, schedule, device)
        if validation is not None:
            self._validation = _move_to_device(validation, schedule, device)

        self._stacks = []
        for n_layers in sorted({len(network.layers) for network in networks}):
            members = [index for index, network in enumerate(networks) if len(network.layers) == n_layers]
            member_networks = [networks[index] for index in members]
            self._stacks.append(_NetworkStack(members, member_networks, schedule, len(rows), device))

    @_one_thread()
    def run_epoch(self, order: Ints, live: Ints) -> None:
        batches = self._rows.split_into_batches(order, self._batch_size)
        self._stacks = [stack for stack in self._stacks if np.isin(stack.members, live).any()]
        for stack in self._stacks:
            stack.drop_stopped(live)
            for batch in batches:
                stack.step(batch)

    @_one_thread()
    def validation_losses(self, live: Ints) -> Floats:
        losses = np.zeros(len(self._best_networks))
        with torch.no_grad():
            for stack in self._stacks:
                losses[stack.members] = stack.losses(self._validation).cpu().numpy()
        return losses[live]

    def keep_as_best(self, networks: Ints) -> None:
        for stack in self._stacks:
            for member in np.intersect1d(stack.members, networks):
                self._best_networks[member] = stack.extract(member, like=self._best_networks[member])

    def best_networks(self) -> list[Network]:
        return self._best_networks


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
    """Return a torch module that standardises rows by `centre` and `scale`, and then applies the network."""
    modules: list[torch.nn.Module] = [_Standardise(centre, scale)]
    for layer, steepness in zip(network.layers, (*network.steepness, None), strict=True):
        # On the "meta" device torch makes no starting weights, which would be replaced at once.
        linear = torch.nn.Linear(layer.shape[1] - 1, len(layer), device="meta")
        linear.weight = torch.nn.Parameter(torch.tensor(layer[:, :-1], dtype=torch.float32))
        linear.bias = torch.nn.Parameter(torch.tensor(layer[:, -1], dtype=torch.float32))
        modules.append(linear)
        if steepness == RELU:
            modules.append(torch.nn.ReLU())
        elif steepness is not None:
            modules.append(_SteepTanh(steepness))
    return torch.nn.Sequential(*modules)
