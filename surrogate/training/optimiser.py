"""The optimiser: Adam, run for each weight matrix in the eigenbasis of its gradients (SOAP).

See Vyas et al., arXiv 2409.11321. Matrices of one shape are stacked, since at these sizes a step
costs little more than its calls into torch.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

# The decay of the mean squares, and of the covariances whose eigenvectors are the basis.
_BETA2, _FACTOR_DECAY = 0.99, 0.99
_REFRESH_EVERY = 20
_SMALLEST_MATRIX = 4
# A longer side of a matrix keeps its axes, since its eigenvectors would cost too much.
_LONGEST_SIDE = 512


class Soap:
    """Parameters become views of the flat tensor `values`."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        by_shape: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        for parameter in parameters:
            sides = (len(parameter), parameter.numel() // len(parameter))
            by_shape[sides if min(sides) >= _SMALLEST_MATRIX else ()].append(parameter)
        self.parameters = [parameter for group in by_shape.values() for parameter in group]
        self.values = torch.cat([parameter.detach().flatten() for parameter in self.parameters])
        self.momentum, self.squares = torch.zeros_like(self.values), torch.zeros_like(self.values)
        self.steps = start = 0
        self.stacks = []
        for shape, group in by_shape.items():
            first = start
            for parameter in group:
                parameter.data = self.values[start : start + parameter.numel()].view_as(parameter)
                start += parameter.numel()
            if shape:
                self.stacks.append(_Stack(slice(first, start), (len(group), *shape), self.values))

    def state(self) -> dict[str, Tensor]:
        """The tensors that a checkpoint holds. They are not copies."""
        tensors = {"values": self.values, "momentum": self.momentum, "squares": self.squares}
        for number, stack in enumerate(self.stacks):
            tensors |= {f"factor.{number}.{side}": x for side, x in stack.factors.items()}
        return tensors

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor], steps: int) -> None:
        """Go on from a `state` that was taken after this many steps."""
        self.steps = steps
        for name, tensor in self.state().items():
            tensor.copy_(state[name])
        for stack in self.stacks:
            stack.refresh()

    def gradient(self, loss: Tensor) -> Tensor:
        """The gradient of `loss`, flat and in the order of `values`."""
        gradients = torch.autograd.grad(loss, self.parameters)
        return torch.cat([gradient.flatten() for gradient in gradients])

    @torch.no_grad()
    def step(self, gradient: Tensor, learning_rate: float, beta1: float) -> None:
        """Update the parameters from a flat gradient. `beta1` is the decay of momentum."""
        self.steps += 1
        self.momentum.lerp_(gradient, 1 - beta1)
        rotated, direction = gradient.clone(), self.momentum.clone()
        for stack in self.stacks:
            stack.observe(gradient)
            if self.steps < _REFRESH_EVERY or self.steps % _REFRESH_EVERY == 0:
                stack.refresh()
            stack.rotate(rotated)
            stack.rotate(direction)
        self.squares.lerp_(rotated.square_(), 1 - _BETA2)
        direction /= (self.squares / (1 - _BETA2**self.steps)).sqrt_().add_(1e-12)
        # A fresh basis may turn momentum into a direction whose recorded squares are tiny.
        direction.clamp_(-1, 1)
        for stack in self.stacks:
            stack.rotate(direction, back=True)
        self.values.sub_(direction, alpha=learning_rate / (1 - beta1**self.steps))


class _Stack:
    """Matrices of one shape, with the covariance of their gradients' rows and columns."""

    def __init__(self, span: slice, shape: tuple[int, ...], like: Tensor) -> None:
        self.span, self.shape = span, shape
        self.factors = {
            side: like.new_zeros(shape[0], size, size)
            for side, size in enumerate(shape[1:])
            if size <= _LONGEST_SIDE
        }
        self.bases: dict[int, Tensor] = {}

    def observe(self, gradient: Tensor) -> None:
        matrices = gradient[self.span].view(self.shape)
        for side, factor in self.factors.items():
            rows = matrices.mT if side else matrices
            factor.baddbmm_(rows, rows.mT, beta=_FACTOR_DECAY, alpha=1 - _FACTOR_DECAY)

    def refresh(self) -> None:
        for side, factor in self.factors.items():
            size = factor.diagonal(dim1=1, dim2=2).sum(1).view(-1, 1, 1) + 1e-30
            ridge = 1e-7 * torch.eye(factor.shape[1], device=factor.device)
            self.bases[side] = torch.linalg.eigh(factor / size + ridge).eigenvectors

    def rotate(self, flat: Tensor, back: bool = False) -> None:
        matrices = turned = flat[self.span].view(self.shape)
        for side, basis in self.bases.items():
            basis = basis.mT if back else basis
            turned = turned @ basis if side else basis.mT @ turned
        matrices.copy_(turned)
