"""The optimiser: Adam, run for each weight matrix in the eigenbasis of its gradients (SOAP).

See Vyas et al., arXiv 2409.11321. Matrices of one shape are stacked, since at these sizes a step
costs little more than its calls into torch.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_SQUARES, _FACTORS = 0.99, 0.99
_REFRESH_EVERY = 20
_SMALLEST_MATRIX = 4
# A longer side of a matrix keeps its own axes, since its eigenvectors would cost too much.
_LONGEST_SIDE = 512


class Soap:
    """Parameters become views of the flat tensor `values`. `memory` is the decay of momentum."""

    def __init__(self, parameters: Iterable[Tensor], memory: float) -> None:
        self.memory = memory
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
        tensors = {"values": self.values, "momentum": self.momentum, "squares": self.squares}
        for number, stack in enumerate(self.stacks):
            tensors |= {f"factor.{number}.{side}": own for side, own in stack.factors.items()}
        return tensors

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor], steps: int) -> None:
        self.steps = steps
        for name, tensor in self.state().items():
            tensor.copy_(state[name])
        for stack in self.stacks:
            stack.refresh()

    def gradient(self, loss: Tensor) -> Tensor:
        gradients = torch.autograd.grad(loss, self.parameters)
        return torch.cat([gradient.flatten() for gradient in gradients])

    @torch.no_grad()
    def step(self, gradient: Tensor, rate: float) -> None:
        self.steps += 1
        self.momentum.lerp_(gradient, 1 - self.memory)
        rotated, direction = gradient.clone(), self.momentum.clone()
        for stack in self.stacks:
            stack.observe(gradient)
            if self.steps < _REFRESH_EVERY or self.steps % _REFRESH_EVERY == 0:
                stack.refresh()
            stack.rotate(rotated)
            stack.rotate(direction)
        self.squares.lerp_(rotated.square_(), 1 - _SQUARES)
        direction /= (self.squares / (1 - _SQUARES**self.steps)).sqrt_().add_(1e-12)
        # A fresh basis may turn momentum into a direction whose recorded squares are tiny.
        direction.clamp_(-1, 1)
        for stack in self.stacks:
            stack.rotate(direction, back=True)
        self.values.sub_(direction, alpha=rate / (1 - self.memory**self.steps))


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
        own = gradient[self.span].view(self.shape)
        for side, factor in self.factors.items():
            rows = own.mT if side else own
            factor.baddbmm_(rows, rows.mT, beta=_FACTORS, alpha=1 - _FACTORS)

    def refresh(self) -> None:
        for side, factor in self.factors.items():
            size = factor.diagonal(dim1=1, dim2=2).sum(1).view(-1, 1, 1) + 1e-30
            ridge = 1e-7 * torch.eye(factor.shape[1], device=factor.device)
            self.bases[side] = torch.linalg.eigh(factor / size + ridge).eigenvectors

    def rotate(self, flat: Tensor, back: bool = False) -> None:
        own = turned = flat[self.span].view(self.shape)
        for side, basis in self.bases.items():
            basis = basis.mT if back else basis
            turned = turned @ basis if side else basis.mT @ turned
        own.copy_(turned)
