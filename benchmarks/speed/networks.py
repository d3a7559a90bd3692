"""One timing of a bare network, ours or PhysicsNeMo's. Usage: SIDE WORK WIDTH POINTS"""

import sys
from collections.abc import Callable

import torch
from timing import report

INPUTS, OUTPUTS = 7, 4
# The released size, with the width that is asked for.
LAYERS, HEADS, SLICES = 4, 8, 32


def ours(side: str, work: str, width: int, x: torch.Tensor) -> Callable[[], object]:
    from adapters import world
    from surrogate.networks.transolver.network import Transolver, TransolverConfig
    from surrogate.networks.transolver.noise import keyed_noise
    from surrogate.steady.sharded import ShardedTransolver

    module, ranks = Transolver(TransolverConfig(INPUTS, OUTPUTS, width=width)), world()
    if work == "step":
        cells = torch.arange(len(x))
        return stepping(module, lambda: module(x[None], None, keyed_noise(cells, HEADS * SLICES)))
    own, memory = x[ranks.rank :: ranks.size].clone(), 0.0 if side == "frugal" else None
    network = ShardedTransolver(module)
    network.predict(own[:4096], comm=ranks)
    return lambda: network.predict(own, comm=ranks, noise=side == "noisy", memory=memory)


def physicsnemo(side: str, work: str, width: int, x: torch.Tensor) -> Callable[[], object]:
    from physicsnemo.models.transolver import Transolver

    size = {"n_layers": LAYERS, "n_hidden": width, "n_head": HEADS, "slice_num": SLICES}
    module = Transolver(INPUTS - 3, OUTPUTS, 3, use_te=False, plus=True, mlp_ratio=2, **size)
    if work == "step":
        return stepping(module, lambda: module(x[None, :, 3:], x[None, :, :3]))
    network = torch.compile(module.eval()) if side == "compiled" else module.eval()

    @torch.inference_mode()
    def predict(points: torch.Tensor = x) -> torch.Tensor:
        return network(points[None, :, 3:], points[None, :, :3])

    predict(x if side == "compiled" else x[:4096])
    return predict


def stepping(module: torch.nn.Module, forward: Callable[[], torch.Tensor]) -> Callable[[], None]:
    """The same loss and optimiser on both sides."""
    optimiser = torch.optim.AdamW(module.parameters(), 1e-4)

    def step() -> None:
        optimiser.zero_grad()
        forward().square().mean().backward()
        optimiser.step()

    step()
    return step


def rollout() -> Callable[[], object]:
    from adapters import world
    from surrogate.networks.bcat.network import Bcat, BcatConfig
    from surrogate.transient.sharded import ShardedBcat

    network, frames = ShardedBcat(Bcat(BcatConfig())), torch.randn(10, 128, 128, 4)
    network.rollout(frames[:1], 1, ranks := world())
    return lambda: network.rollout(frames, 10, ranks)


def product(size: int) -> Callable[[], object]:
    """The fastest route that we know to a large product."""
    from surrogate.networks.linear import linear

    a, b = torch.randn(2, size, size)
    return torch.no_grad()(lambda: linear(a, b))


if __name__ == "__main__":
    side, work, width, points = *sys.argv[1:3], *map(int, sys.argv[3:])
    torch.manual_seed(0)
    if work == "product":
        report(product(width), 15)
    elif work == "rollout":
        report(rollout())
    else:
        build = physicsnemo if side in ("peer", "compiled") else ours
        report(build(side, work, width, torch.randn(points, INPUTS)), 5 if points < 50_000 else 1)
