"""Time Transolver++ inference at the released size against PhysicsNeMo's, in one run.

Both sides use float32, the same threads and Gumbel noise, and take turns in fresh processes.
PhysicsNeMo needs an environment of its own:

    python -m venv peer && peer/bin/pip install nvidia-physicsnemo
    python benchmarks/transolver_inference.py --peer-python peer/bin/python
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import torch

INPUTS, OUTPUTS = 7, 4


def ours() -> Callable[[torch.Tensor], torch.Tensor]:
    from surrogate.networks.transolver import Transolver, TransolverConfig
    from surrogate.sharded import ShardedTransolver

    network = ShardedTransolver(Transolver(TransolverConfig(INPUTS, OUTPUTS)))
    return lambda x: network.predict(x, noise=True)


def physicsnemo() -> Callable[[torch.Tensor], torch.Tensor]:
    from physicsnemo.models.transolver import Transolver

    size = {"n_layers": 4, "n_hidden": 256, "n_head": 8, "slice_num": 32, "mlp_ratio": 2}
    network = Transolver(INPUTS - 3, OUTPUTS, 3, use_te=False, plus=True, **size).eval()
    return lambda x: network(x[None, :, 3:], x[None, :, :3])[0]


def measure(side: str, points: int, threads: int) -> None:
    torch.set_num_threads(threads)
    predict, x = {"ours": ours, "physicsnemo": physicsnemo}[side](), torch.randn(points, INPUTS)
    with torch.inference_mode():
        predict(x[:4096])
        started = time.perf_counter()
        y = predict(x)
        seconds = time.perf_counter() - started
    if y.shape != (points, OUTPUTS) or not y.isfinite().all():
        raise SystemExit(f"{side} gave no valid output")
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(json.dumps({"seconds": seconds, "gigabytes": gigabytes, "torch": torch.__version__}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--points", type=int, default=200_000)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        return measure(options.side, options.points, options.threads)

    pythons = {"ours": sys.executable, "physicsnemo": options.peer_python}
    runs: dict[str, list[dict]] = {side: [] for side in pythons}
    for _ in range(options.repeats):
        for side, python in pythons.items():
            settings = [
                f"--side={side}",
                f"--points={options.points}",
                f"--threads={options.threads}",
            ]
            printed = subprocess.check_output([python, __file__, *settings], text=True)
            runs[side].append(json.loads(printed.splitlines()[-1]))
    print(f"{options.points:,} points, {options.threads} threads, median of {options.repeats}")
    seconds = {side: statistics.median(run["seconds"] for run in runs[side]) for side in runs}
    for side, (first, *_) in runs.items():
        print(
            f"{side:12} {seconds[side]:6.2f} s  {first['gigabytes']:.2f} GB  torch {first['torch']}"
        )
    print(f"ours is {seconds['physicsnemo'] / seconds['ours']:.2f}x as fast")


if __name__ == "__main__":
    main()
