"""Check and time the networks on a GPU, beside the published equations in plain eager torch.

It needs neither VTK nor OpenFOAM, and fails if any result is wrong. With `--small` it also runs on
a CPU, in seconds, where its times mean nothing.

    python benchmarks/gpu/run.py
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

# GPU nodes often have a checkout, and no installation.
sys.path.insert(0, str(Path(__file__).parents[2]))

import plain

from surrogate.networks.bcat.network import Bcat, BcatConfig
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.sharded import ShardedTransolver
from surrogate.transient.sharded import ShardedBcat

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
IS_GPU = DEVICE.type == "cuda"
Work = Callable[[], Tensor]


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


def compare(title: str, published: Work, ours: Callable[..., Tensor], fast: str) -> bool:
    """`fast` names our option that only a GPU gains from. Returns whether all results agree."""
    expected, eager, memory = timed(published)
    eager_half = timed(torch.autocast(DEVICE.type, torch.bfloat16)(published))[1]
    print(f"{title}: plain {eager:.4f} s and {memory:.1f} GB; in bfloat16 {eager_half:.4f} s")
    agree = True
    for options in ([], [fast], ["half"], ["half", fast])[:: 1 if IS_GPU else 2]:
        output, seconds, memory = timed(partial(ours, **dict.fromkeys(options, True)))
        error = float((output - expected).norm() / expected.norm())
        equal, most = (eager_half, 0.03) if "half" in options else (eager, 1e-4)
        agree &= error < most
        print(
            f"  {' and '.join(options) or 'default':16} {seconds:.4f} s {memory:5.1f} GB"
            f" {eager / seconds:.2f}x, {equal / seconds:.2f}x at equal precision, error {error:.0e}"
        )
    return agree


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", action="store_true")
    small = parser.parse_args().small
    if not (IS_GPU or small):
        raise SystemExit("torch finds no GPU; --small checks the results on a CPU")
    print(torch.cuda.get_device_name() if IS_GPU else "CPU", "with torch", torch.__version__)
    torch.manual_seed(0)
    # The plain side's convolutions would otherwise round to 10 bits.
    torch.backends.cudnn.allow_tf32 = False

    steady = ShardedTransolver(Transolver(TransolverConfig(7, 4)).to(DEVICE))
    x = torch.randn(300 if small else 10**6, 7, device=DEVICE)
    ours = partial(steady.predict, x, noise=False)
    title = f"Transolver++, {len(x):,} points"
    agree = compare(title, partial(plain.transolver, steady.module, x), ours, "fused")

    tiny = BcatConfig(4, (2, 3), layers=2, width=32, heads=2, feed_forward=32)
    transient = ShardedBcat(Bcat(tiny if small else BcatConfig()).to(DEVICE))
    frames = torch.randn(10, *transient.module.config.grid, 4, device=DEVICE)
    ours = partial(transient.rollout, frames, 10)
    published = partial(plain.bcat, transient.module, frames, 10)
    agree &= compare("BCAT, ten frames", published, ours, "graphs")

    if not small:
        many = torch.randn(50 * 10**6, 7, device=DEVICE)
        output, seconds, memory = timed(partial(steady.predict, many, noise=False, half=True), 1)
        print(f"50,000,000 points in bfloat16: {seconds:.2f} s, {memory:.1f} GB")
        agree &= bool(output.isfinite().all())
    raise SystemExit(0 if agree else "some results are wrong")


if __name__ == "__main__":
    main()
