"""The networks on random inputs, beside the published equations in plain torch."""

import time
from collections.abc import Callable
from functools import partial

import plain
import torch
from torch import Tensor

from surrogate.networks.bcat.network import Bcat, BcatConfig
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.sharded import ShardedTransolver
from surrogate.transient.sharded import ShardedBcat

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
IS_GPU = DEVICE.type == "cuda"
Work = Callable[[], Tensor]

# The plain side's convolutions would otherwise round to 10 bits.
torch.backends.cudnn.allow_tf32 = False


def timed(work: Work, repeats: int = 3) -> tuple[Tensor, float, float]:
    """The output, the least time after a first run, and the peak memory in GB."""
    output, seconds = work(), []
    if IS_GPU:
        torch.cuda.reset_peak_memory_stats()
    for _ in range(repeats):
        # Reading a value waits for the device.
        output.flatten()[0].item()
        started = time.perf_counter()
        (output := work()).flatten()[0].item()
        seconds.append(time.perf_counter() - started)
    return output.float(), min(seconds), torch.cuda.max_memory_allocated() / 1e9 if IS_GPU else 0


def compare(title: str, works: dict[str, Work]) -> bool:
    """Time all, and return whether they agree with the first."""
    print(title)
    expected, agree = None, True
    for name, work in works.items():
        output, seconds, memory = timed(work)
        expected = output if expected is None else expected
        error = float((output - expected).norm() / expected.norm())
        agree &= error < (0.03 if "half" in name else 1e-4)
        print(f"  {name:24} {seconds:8.4f} s {memory:5.1f} GB, error {error:.0e}", flush=True)
    return agree


def in_both_precisions(name: str, work: Work) -> dict[str, Work]:
    return {name: work, f"{name}, half": torch.autocast(DEVICE.type, torch.bfloat16)(work)}


def ours(name: str, work: Callable[..., Tensor], **options: bool) -> dict[str, Work]:
    return {name: partial(work, **options), f"{name}, half": partial(work, half=True, **options)}


@torch.no_grad()
def transolver(small: bool) -> bool:
    network = ShardedTransolver(Transolver(TransolverConfig(7, 4)).to(DEVICE))
    x = torch.randn(300 if small else 10**6, 7, device=DEVICE)
    published = partial(plain.transolver, network.module, x)
    predict = partial(network.predict, x, noise=False)
    works = in_both_precisions("plain", published) | ours("default", predict)
    if IS_GPU:
        compiled = partial(torch.compile(plain.transolver), network.module, x)
        works |= in_both_precisions("plain, compiled", compiled)
        works |= ours("fused", predict, fused=True)
    agree = compare(f"Transolver++, {len(x):,} points", works)
    if small:
        return agree

    # Copies of the same points leave the slice tokens as they were, so the answer is known.
    expected, many = predict(), x.repeat(100, 1)
    output, seconds, memory = timed(partial(network.predict, many, noise=False), 1)
    error = float((output[-len(x) :] - expected).norm() / expected.norm())
    print(f"  {len(many):,} points: {seconds:.1f} s, {memory:.1f} GB, error {error:.0e}")
    return agree and error < 1e-4


@torch.no_grad()
def bcat(small: bool) -> bool:
    tiny = BcatConfig(4, (2, 3), layers=2, width=32, heads=2, feed_forward=32)
    network = ShardedBcat(Bcat(tiny if small else BcatConfig()).to(DEVICE))
    frames = torch.randn(10, *network.module.config.grid, 4, device=DEVICE)
    works = in_both_precisions("plain", partial(plain.bcat, network.module, frames, 10))
    works |= ours("default", partial(network.rollout, frames, 10))
    agree = compare("BCAT, 10 frames", works)
    if small:
        return agree
    long = partial(network.rollout, frames, 200)
    works = ours("no graphs", long, graphs=False) | ours("graphs", long, graphs=True)
    return compare("BCAT, 200 frames", works) and agree
