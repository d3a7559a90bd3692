"""The members of an ensemble in training, each with an optimiser of its own."""

from collections.abc import Sequence

import torch
from torch import Tensor

from surrogate.training.optimiser import Soap


class Members:
    """One or more networks of the same size, which take turns.

    For the first `shared` fraction of the run, only the first is trained. The others then start as
    its copies, so that an ensemble costs little more training than a single network. `beta1` is
    the decay of their momentum.
    """

    def __init__(
        self, networks: Sequence[torch.nn.Module], beta1: float, shared: float = 0
    ) -> None:
        self.networks, self.shared = networks, shared if len(networks) > 1 else 0
        self.beta1 = beta1
        self.optimisers = [Soap(network.parameters()) for network in networks]
        self.steps, self.has_branched = 0, not self.shared

    def turn(self, done: float) -> int | None:
        """The number of the member that takes the next step, or None while they are all one."""
        if not self.has_branched and done >= self.shared:
            first, *others = self.optimisers
            for optimiser in others:
                optimiser.restore(first.state(), first.steps)
            self.has_branched = True
        return self.steps % len(self.networks) if self.has_branched else None

    def state(self) -> dict[str, Tensor]:
        """The tensors that a checkpoint holds."""
        counts = [
            self.has_branched,
            self.steps,
            *(optimiser.steps for optimiser in self.optimisers),
        ]
        return {"counts": torch.tensor(counts)} | {
            f"{number}.{name}": tensor
            for number, optimiser in enumerate(self.optimisers)
            for name, tensor in optimiser.state().items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        """Go on from a `state`."""
        has_branched, self.steps, *steps = state["counts"].tolist()
        self.has_branched = bool(has_branched)
        for number, optimiser in enumerate(self.optimisers):
            own = {name: state[f"{number}.{name}"] for name in optimiser.state()}
            optimiser.restore(own, steps[number])
